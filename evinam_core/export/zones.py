"""A time zone as a table, for programs that know none."""

import numpy as np
import pandas as pd

from evinam_core.data.cycles import DAY, by_the_clocks
from evinam_core.export.tables import Term

_YEARS_BEFORE, _YEARS_AFTER = 20, 80


def years(date: Term) -> tuple[int, int]:
    """The first and last year that `offsets` covers: those of training, and decades around."""
    first, last = (pd.Timestamp(int(end), unit="s").year for end in date.range or (0, 0))
    return first - _YEARS_BEFORE, last + _YEARS_AFTER


def offsets(date: Term) -> tuple[np.ndarray, np.ndarray]:
    """The m moments at which the zone's clocks change, and its m + 1 offsets from UTC.

    All are in seconds. The first offset holds before the first moment.
    """

    def offset(seconds: np.ndarray) -> np.ndarray:
        utc = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
        return (by_the_clocks(utc, date.zone or "UTC") - utc).total_seconds().to_numpy()

    first, last = years(date)
    start, stop = (np.datetime64(f"{year:04}", "s").astype(np.int64) for year in (first, last + 1))
    days = np.arange(start, stop, int(DAY))
    daily = offset(days)
    changed = np.flatnonzero(np.diff(daily))
    # Bisection finds the second of each change within its day.
    early, late = days[changed], days[changed + 1]
    while (late - early > 1).any():
        middle = (early + late) // 2
        same = offset(middle) == daily[changed]
        early, late = np.where(same, middle, early), np.where(same, late, middle)
    return late.astype(float), daily[np.append(0, changed + 1)]
