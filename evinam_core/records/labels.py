"""Values whose type the user chose (column names, classes and settings), to JSON and back."""

import datetime
import decimal
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.errors import InputError


def write(value: Any) -> Any:
    """The value itself where JSON has its type, and ``{tag: text or parts}`` otherwise.

    >>> write(("price", 2020)), read(write(pd.Interval(0, 5)))
    ({'tuple': ['price', 2020]}, Interval(0, 5, closed='right'))
    """
    match value:
        case np.bool_() | np.integer() | np.floating() if not isinstance(value, np.timedelta64):
            return write(value.item())
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case tuple() | list():
            return {"tuple" if isinstance(value, tuple) else "list": [*map(write, value)]}
        case dict():
            return {"dict": [[write(key), write(item)] for key, item in value.items()]}
        case pd.Interval():
            return {"interval": [write(value.left), write(value.right), value.closed]}
        case datetime.datetime():
            return {"timestamp": value.isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
        case datetime.timedelta():
            return {"timedelta": pd.Timedelta(value).isoformat()}
        case decimal.Decimal():
            return {"decimal": str(value)}
        case bytes():
            return {"bytes": value.hex()}
    raise InputError(
        f"A model file cannot hold {value!r}, a {type(value).__name__}. "
        "Use text or numbers for column names and classes."
    )


def read(written: Any) -> Any:
    """The reverse of ``write``."""
    if written is None or isinstance(written, bool | int | float | str):
        return written
    ((tag, parts),) = written.items()
    return _READERS[tag](parts)


_READERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": lambda parts: tuple(map(read, parts)),
    "list": lambda parts: list(map(read, parts)),
    "dict": lambda pairs: {read(key): read(item) for key, item in pairs},
    "interval": lambda parts: pd.Interval(*map(read, parts)),
    "timestamp": pd.Timestamp,
    "date": datetime.date.fromisoformat,
    "timedelta": pd.Timedelta,
    "decimal": decimal.Decimal,
    "bytes": bytes.fromhex,
}
