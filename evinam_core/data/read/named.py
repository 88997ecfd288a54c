"""Columns of numbers that are no quantities, told by their name and their cells together."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from evinam_core.data.read.cells import Cells
from evinam_core.data.read.dates import parse_numbered_dates
from evinam_core.data.read.numbers import Numbers
from evinam_core.data.read.options import Kind
from evinam_core.data.roles import kind_of, words_of

_POSTAL = re.compile(r"(.* )?(zip( ?code)?|post(al)? ?code|plz|postleitzahl)|code postal")
_DATE = re.compile(r"(.* )?(?<!to )(date|datum|fecha)|(date|datum|fecha) .*")
_EVENT = re.compile(r"(.* )?(\w{3,}ed|sold|born|built|paid|due|start|end|day|when|dob)( on| at)?")
# 1970 to 2064. Stata and SAS count from 1960, so their recent days fall below this.
_FIRST_DAY, _LAST_DAY = 25_569, 60_000
_RECENT_YEARS = 25


def kind_by_name(name: str, cells: Cells) -> Kind | None:
    """Labels for postcodes, and dates for numbers such as 45335 and 20240213."""
    if not isinstance(cells.parsed, Numbers) or cells.parsed.signs:
        return None
    words = " ".join(words_of(name))
    postal, dated = _POSTAL.fullmatch(words), _DATE.fullmatch(words)
    if not (postal or dated):
        return None
    values = cells.parsed.with_point[np.isfinite(cells.parsed.with_point)]
    if not len(values):
        return None
    if postal:
        return "category" if (values % 1 == 0).all() and values.max() >= 1000 else None
    return None if _as_dates(values) is None else "date"


def possible_dates(table: pd.DataFrame) -> dict[str, str]:
    """The columns of numbers that could all be dates, each with a sentence that says so.

    >>> possible_dates(pd.DataFrame({"sold": [45335, 45012, 44871], "rooms": [3, 4, 2]}))
    {'sold': "The numbers in 'sold' could be dates: 45335 would be 2024-02-13."}
    """
    found = {}
    for name, column in table.items():
        # The first rows rule out nearly every column.
        if kind_of(column) != "number" or column.head(100).min() < _FIRST_DAY:
            continue
        values, words = column.dropna().unique().astype(float), words_of(name)
        if len(values) < 3 or "id" in words or (values % 10 == 0).all():
            continue
        if (dates := _as_dates(values)) is None:
            continue
        # Many a wage or price is in the range of day numbers, but few are only in recent years.
        age = date.today().year - pd.DatetimeIndex(dates).year
        recent = age.min() >= -1 and age.max() <= _RECENT_YEARS
        if recent or values[0] > _LAST_DAY or _EVENT.fullmatch(" ".join(words)):
            example = f"{values[0]:.15g} would be {dates[0].astype('M8[D]')}"
            found[str(name)] = f"The numbers in {name!r} could be dates: {example}."
    return found


def _as_dates(values: np.ndarray) -> np.ndarray | None:
    """The dates that the numbers stand for, if nearly all do."""
    if values.min() < _FIRST_DAY or values.min() <= _LAST_DAY < values.max():
        return None
    if values.min() > _LAST_DAY and (values.min() < 190_000 or values.max() > 1e14):
        return None
    written = pa.array(values.astype(np.int64) if values.min() > _LAST_DAY else values)
    dates = parse_numbered_dates(written.cast(pa.string()))
    return None if np.isnat(dates[0]) or np.isnat(dates).mean() > 0.02 else dates
