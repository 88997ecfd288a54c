"""The parts of a date that come round again: the season, the weekday and the time of day."""

from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pandas.api import types

Cycle = Literal["season", "weekday", "hour"]

DAY = 86_400.0
LENGTHS: dict[Cycle, float] = {"season": 365.25 * DAY, "weekday": 7 * DAY, "hour": DAY}
"""In seconds."""
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PERIODS = {"season": 366.0, "clock": DAY}
"""For each kind of column that is a circle, the encoded value that is the same as 0."""
LEAP_YEAR = pd.Timestamp("2000-01-01")
"""Seasons are days of this year, so that a day of the calendar is the same in every year."""

_CLOCK = r"\s*([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?\s*"
_MONTH_STARTS = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30])


def cycle_values(cycle: Cycle, seconds: np.ndarray, zone: str | None = None) -> np.ndarray:
    """From seconds since 1970, each date's encoded place in a cycle, by the clocks of ``zone``.

    >>> saturday_noon = np.array([pd.Timestamp("2021-03-06 12:00").timestamp()])
    >>> [cycle_values(cycle, saturday_noon).item() for cycle in LENGTHS]
    [65.0, 5.0, 43200.0]
    """
    local = pd.DatetimeIndex(np.round(seconds * 1e3).astype("datetime64[ms]"))
    if zone is not None:
        local = by_the_clocks(local, zone)
    if cycle == "season":
        months = local.month.fillna(1).to_numpy(int)
        return _MONTH_STARTS[months - 1] + local.day.to_numpy(float) - 1
    if cycle == "weekday":
        return local.day_of_week.to_numpy(float)
    return (local - local.normalize()).total_seconds().to_numpy(float)


def by_the_clocks(utc: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    """Given only a name, pandas 2 would use pytz, which knows no summer time after 2037."""
    rules = zone if zone.startswith(("+", "-")) else ZoneInfo(zone)
    return utc.tz_localize("UTC").tz_convert(rules).tz_localize(None)


def zone_of(dates: pd.Series) -> str | None:
    """The name of the dates' time zone or, if it has none, its offset."""
    if not isinstance(dates.dtype, pd.DatetimeTZDtype) or dates.isna().all():
        return None
    name = getattr(dates.dt.tz, "key", None) or getattr(dates.dt.tz, "zone", None)
    return name or dates.dropna().iloc[0].isoformat()[-6:]


def is_clock(cells: pd.Series) -> bool:
    """Whether a column holds times of day, as objects or as text.

    >>> is_clock(pd.Series(["9:30", None, "23:05:10"])), is_clock(pd.Series(["9:30", "61:10"]))
    (True, False)
    """
    if types.is_numeric_dtype(cells) or types.is_timedelta64_dtype(cells):
        return False
    # The reader orders times of day, and leaves them unordered when asked for labels.
    if isinstance(cells.dtype, pd.CategoricalDtype) and not cells.cat.ordered:
        return False
    known = np.flatnonzero(pd.notna(cells.array))
    if not len(known) or ":" not in str(cells.iloc[known[0]]):
        return False
    return bool(pd.Series(cells.dropna().unique()).astype(str).str.fullmatch(_CLOCK).all())


def clock_seconds(cells: pd.Series) -> pd.Series:
    """Times of day as seconds since midnight. NaN for a cell that is none."""
    if types.is_timedelta64_dtype(cells):
        return cells.dt.total_seconds() % DAY
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct, dtype=object).astype(str)
    parts = (text.where(text.str.fullmatch(_CLOCK), "nan:0") + ":0").str.split(":", expand=True)
    seconds = parts[[0, 1, 2]].astype(float).to_numpy() @ [3600, 60, 1]
    return pd.Series(np.append(seconds, np.nan)[codes], cells.index)
