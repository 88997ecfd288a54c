"""Decide from all of a column's cells whether it holds numbers, dates or labels."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.codes import are_codes
from evinam_core.data.read.dates import DATE_LIKE, PERIOD, Dates, parse_dates, with_numbered_dates
from evinam_core.data.read.grid import among, as_numpy, matches, trimmed
from evinam_core.data.read.markers import NO_VALUE
from evinam_core.data.read.numbers import (
    Numbers,
    has_leading_zeros,
    parse_durations,
    parse_numbers,
    plain_numbers,
)
from evinam_core.data.read.options import Kind

# How Excel's accounting format exports a zero.
_PADDED_DASHES = pa.array([" -   ", "-   "])


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct ``spellings``, and ``codes`` that pick one for each row.

    ``parsed`` is None for labels. ``absent`` marks the spellings that stand for no value.
    ``coded`` says that the labels are codes which could be taken for numbers.
    """

    spellings: pa.Array
    codes: np.ndarray
    absent: np.ndarray
    parsed: Numbers | Dates | None
    coded: bool = False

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
    plain = plain_numbers(cells) if kind in (None, "number") else None
    if plain is not None and (kind == "number" or not _may_be_sections(cells)):
        each = np.arange(len(cells), dtype=np.int32)
        return Cells(written, each, np.isnan(plain.with_point), plain)

    encoded = cells.dictionary_encode()
    spellings, codes = encoded.dictionary, as_numpy(encoded.indices)
    absent = among(spellings, NO_VALUE)
    parsed: Numbers | Dates | None = None
    if kind == "number":
        readings = (parse_numbers(spellings), parse_durations(spellings))
        parsed = min(readings, key=lambda numbers: np.isnan(numbers.with_point).sum())
    elif kind == "date":
        parsed = with_numbered_dates(parse_dates(spellings), spellings)
    elif kind is None:
        rows = np.bincount(codes)
        parsed = _best_fit(spellings, rows, absent)
        if isinstance(parsed, Numbers):
            read = ~np.isnan(parsed.with_point)
            if are_codes(spellings.filter(read), rows[read], complete=bool(read.all())):
                return Cells(spellings, codes, absent, None, coded=True)
    return Cells(spellings, codes, absent, parsed)


def _may_be_sections(cells: pa.Array) -> bool:
    """Whether 1.10 stands beside 1.9. A program that writes the one would write 1.90."""
    return bool(pc.any(pc.ends_with(cells, ".10")).as_py() and matches(cells, r"\d+\.\d").any())


def _best_fit(spellings: pa.Array, rows: np.ndarray, absent: np.ndarray) -> Numbers | Dates | None:
    if absent.all():
        return None
    # A sample of the distinct cells can reject a type cheaply. Accepting it takes all of them.
    present = np.flatnonzero(~absent)
    spread = spellings.take(present[:: max(1, len(present) // 1000)])
    if matches(spread, f"{DATE_LIKE}|{PERIOD}").mean() >= 0.25:
        dates = parse_dates(spellings)
        if fits(~np.isnat(dates.day_first) | ~np.isnat(dates.month_first), rows, absent):
            return dates
    if np.isnan(parse_numbers(spread).with_point).mean() > 0.75:
        return None
    numbers = parse_numbers(spellings)
    if numbers.mark is None and has_leading_zeros(spellings):
        return None
    read = ~np.isnan(numbers.with_point)
    # Among a few whole numbers, ">3" and "10K" are levels. Among measurements they are numbers.
    exact = numbers.with_point[read & ~numbers.vague]
    if read.sum() <= 10 and (exact == exact.round()).all():
        read &= ~numbers.vague
    return numbers if fits(read, rows, absent) else None


def fits(read: np.ndarray, rows: np.ndarray, absent: np.ndarray) -> bool:
    """Whether the cells that were not read are strays, and not levels such as "4 or more"."""
    stray = ~read & ~absent
    good, bad = rows[read].sum(), rows[stray].sum()
    if bad <= 2:
        return bool(good >= max(1, 3 * bad))
    if read.sum() <= 10:
        return bool(bad <= good / 200)
    return bool(bad <= good / 10 or (stray.sum() <= 3 and read.sum() >= 20))
