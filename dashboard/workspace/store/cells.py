"""A table's cell to JSON and back. It can be of more types than a label in a model file."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.records import labels

_READERS: dict[str, Callable[[Any], Any]] = {
    "missing": {"<NA>": pd.NA, "NaT": pd.NaT}.__getitem__,
    "time": datetime.time.fromisoformat,
    "duration": pd.Timedelta,
}


def write(value: Any) -> Any:
    """A cell as JSON.

    >>> [read(write(each)) for each in (pd.NaT, datetime.time(9, 30), 1.5)]
    [NaT, datetime.time(9, 30), 1.5]
    """
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if value is pd.NA or value is pd.NaT:
        return {"missing": str(value)}
    if isinstance(value, datetime.time):
        return {"time": value.isoformat()}
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return {"duration": str(pd.Timedelta(value))}
    return labels.write(value)


def read(written: Any) -> Any:
    if isinstance(written, dict) and (tag := next(iter(written))) in _READERS:
        return _READERS[tag](written[tag])
    return labels.read(written)
