"""Decide from all of a column's cells whether it holds numbers, dates or labels."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.dates import DATE_LIKE, Dates, parse_dates, with_day_numbers
from evinam_core.data.read.grid import among, as_numpy, matches, trimmed
from evinam_core.data.read.markers import NO_VALUE
from evinam_core.data.read.numbers import Numbers, has_leading_zeros, parse_numbers, plain_numbers
from evinam_core.data.read.options import Kind

# How Excel's accounting format exports a zero.
_PADDED_DASHES = pa.array([" -   ", "-   "])


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct ``spellings``, and ``codes`` that pick one for each row.

    ``parsed`` is None for labels. ``absent`` marks the spellings that stand for no value.
    """

    spellings: pa.Array
    codes: np.ndarray
    absent: np.ndarray
    parsed: Numbers | Dates | None

    def example(self, which: np.ndarray) -> str:
        """The first of some spellings."""
        return self.spellings[int(np.argmax(which))].as_py()


def examine(written: pa.Array, kind: Kind | None) -> Cells:
    """Parse a column as ``kind``, or as the kind that fits it."""
    if kind in (None, "number") and pc.any(zeros := pc.is_in(written, _PADDED_DASHES)).as_py():
        accounts = examine(pc.if_else(zeros, "0", written), kind)
        if isinstance(accounts.parsed, Numbers):
            return accounts
    cells = trimmed(written)
    if kind in (None, "number") and (plain := plain_numbers(cells)) is not None:
        rows = np.arange(len(cells), dtype=np.int32)
        return Cells(written, rows, np.isnan(plain.with_point), plain)

    encoded = cells.dictionary_encode()
    spellings, codes = encoded.dictionary, as_numpy(encoded.indices)
    absent = among(spellings, NO_VALUE)
    parsed: Numbers | Dates | None = None
    if kind == "number":
        parsed = parse_numbers(spellings)
    elif kind == "date":
        parsed = with_day_numbers(parse_dates(spellings), spellings)
    elif kind is None:
        parsed = _best_fit(spellings, np.bincount(codes), absent)
    return Cells(spellings, codes, absent, parsed)


def _best_fit(spellings: pa.Array, rows: np.ndarray, absent: np.ndarray) -> Numbers | Dates | None:
    if absent.all():
        return None
    # A sample of the distinct cells can reject a type cheaply. Accepting it takes all of them.
    present = np.flatnonzero(~absent)
    spread = spellings.take(present[:: max(1, len(present) // 1000)])
    if matches(spread, DATE_LIKE).mean() >= 0.25:
        dates = parse_dates(spellings)
        if fits(~np.isnat(dates.day_first) | ~np.isnat(dates.month_first), rows, absent):
            return dates
    if np.isnan(parse_numbers(spread).with_point).mean() > 0.75:
        return None
    numbers = parse_numbers(spellings)
    if numbers.mark is None and has_leading_zeros(spellings):
        return None
    return numbers if fits(~np.isnan(numbers.with_point), rows, absent) else None


def fits(read: np.ndarray, rows: np.ndarray, absent: np.ndarray) -> bool:
    """Whether the cells that were not read are strays, and not levels such as "4 or more"."""
    stray = ~read & ~absent
    good, bad = rows[read].sum(), rows[stray].sum()
    if bad <= 2:
        return bool(good >= max(1, 3 * bad))
    if read.sum() <= 10:
        return bool(bad <= good / 200)
    return bool(bad <= good / 10 or (stray.sum() <= 3 and read.sum() >= 20))
