"""Read dates in the usual spellings, without guessing between day and month."""

import re
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import as_numpy, matches

_TIME = r"(?:[T, ]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|[-+]\d\d:?\d*))?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = rf"\d{{4}}[-/.](?:0?[1-9]|1[0-2])[-/.]\d{{1,2}}{_TIME}|[12]\d{{3}}-(?:0[1-9]|1[0-2])"
# Two-digit years need padded parts beside dots or dashes: 1.2.10 is a version number.
_YEAR_LAST = (
    rf"(?:\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{4}}|\d{{1,2}}/\d{{1,2}}/\d\d|\d\d[-.]\d\d[-.]\d\d){_TIME}"
)
_NAMED = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{_DAY}[- /]?{_MONTH}[-, /]*(?:\d\d){{1,2}}"
    rf"|{_MONTH} {_DAY},? \d{{4}}|{_MONTH}[- ]\d{{4}}){_TIME}"
)
_MONTHLY = rf"{_MONTH}-\d\d|(?:0[1-9]|1[0-2])/(?:19|20)\d\d"
DATE_LIKE = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|{_MONTHLY}"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PART = r"(?P<unit>[qhmw])(?P<number>\d\d?)"
_PERIODS = (
    rf"{_YEAR}[-/: ]?{_PART}",
    rf"{_PART}[-/ ]{_YEAR}",
    rf"(?P<number>\d)(?P<unit>q) ?{_YEAR}",
)
PERIOD = "|".join(re.sub(r"\?P<\w+>", "?:", pattern) for pattern in _PERIODS)
_MONTHS_IN = {"m": 1, "q": 3, "h": 6}
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
DAY_NUMBER = r"[1-7]\d{4}(?:[.,]\d+)?"
_EXCEL_START = np.datetime64("1899-12-30", "us")


@dataclass(frozen=True, eq=False)
class Dates:
    """Cells read day first and month first. A cell that is no date in that order is NaT."""

    day_first: np.ndarray
    month_first: np.ndarray
    year_may_be_first: bool = False

    def proof(self, day_first: bool) -> np.ndarray:
        """Which cells are dates only in that order."""
        by_day, by_month = ~np.isnat(self.day_first), ~np.isnat(self.month_first)
        return by_day & ~by_month if day_first else by_month & ~by_day

    @property
    def ambiguous(self) -> np.ndarray:
        """Which cells are two different dates."""
        both = ~np.isnat(self.day_first) & ~np.isnat(self.month_first)
        return both & (self.day_first != self.month_first)


def parse_dates(cells: pa.Array) -> Dates:
    """Read trimmed cells. Times with a zone are converted to UTC.

    >>> dates = parse_dates(pa.array(["01/02/2024", "13/02/2024", "3 Feb 2024"]))
    >>> dates.ambiguous.tolist(), dates.proof(day_first=True).tolist()
    ([True, False, False], [False, True, False])
    """
    if (monthly := matches(cells, _MONTHLY)).any():  # Excel shows a month as Jan-24.
        whole = pc.replace_substring_regex(cells, r"^(\d\d)/(\d+)$", r"\2-\1")
        whole = pc.replace_substring_regex(whole, r"^(\pL)", r"01-\1")
        cells = pc.if_else(monthly, whole, cells)
    known = np.full(len(cells), np.datetime64("NaT", "us"))
    clear = matches(cells, f"{_YEAR_FIRST}|{_NAMED}")
    known[clear] = _timestamps(cells.filter(clear))
    if (periods := matches(cells, PERIOD)).any():
        known[periods] = [_first_day(text) for text in cells.filter(periods).to_pylist()]
    year_last = matches(cells, _YEAR_LAST)
    if not year_last.any():
        return Dates(known, known)

    parts = pc.extract_regex(cells.filter(year_last), r"(?P<a>\d+).(?P<b>\d+).(?P<y>\d+)(?P<t>.*)")
    first, second, written_year, time = parts.flatten()
    year = as_numpy(written_year.cast(pa.int64()))
    latest = date.today().year + 10
    year = np.where(year < 100, latest - (latest - year) % 100, year)

    def read(day: pa.Array, month: pa.Array) -> np.ndarray:
        text = pc.binary_join_element_wise(pa.array(year).cast(pa.string()), month, day, "-")
        text = pc.binary_join_element_wise(text, time, "")
        valid = matches(text, _YEAR_FIRST)
        values = known.copy()
        values[np.flatnonzero(year_last)[valid]] = _timestamps(text.filter(valid))
        return values

    numbers = [as_numpy(part.cast(pa.int64())) for part in (first, second, written_year)]
    return Dates(read(first, second), read(second, first), _like_year_month_day(*numbers))


def with_numbered_dates(dates: Dates, cells: pa.Array) -> Dates:
    """Also read the cells that `parse_numbered_dates` can."""
    numbered = parse_numbered_dates(cells)
    by_day, by_month = (
        np.where(np.isnat(numbered), read, numbered)
        for read in (dates.day_first, dates.month_first)
    )
    return replace(dates, day_first=by_day, month_first=by_month)


def parse_numbered_dates(cells: pa.Array) -> np.ndarray:
    """Read the cells that count days as Excel does, or run year, month and day together.

    >>> parse_numbered_dates(pa.array(["45335.5", "20211017", "202113"])).astype("M8[h]").tolist()
    [datetime.datetime(2024, 2, 13, 12, 0), datetime.datetime(2021, 10, 17, 0, 0), None]
    """
    grouped = matches(cells, r"\d{2,3}(?:[,.'\pZ]\d{3})+")
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, r"\D", ""), cells)
    values = np.full(len(cells), np.datetime64("NaT", "us"))
    counted = matches(cells, DAY_NUMBER)
    days = as_numpy(pc.replace_substring(cells.filter(counted), ",", ".").cast(pa.float64()))
    values[counted] = _EXCEL_START + np.round(days * 86_400).astype("m8[s]")
    for digits, spelling in _COMPACT.items():
        which = matches(cells, rf"(?:19|20)\d\d(?:0[1-9]|1[0-2])\d{{{digits - 6}}}(?:\.0)?")
        texts = as_numpy(pc.utf8_slice_codeunits(cells.filter(which), 0, digits))
        values[which] = pd.to_datetime(texts, format=spelling, errors="coerce").to_numpy("M8[us]")
    return values


def _first_day(period: str) -> date | None:
    """The start of a quarter, half-year, month or ISO week, if the year has such a one."""
    found = next(filter(None, (re.fullmatch(each, period.lower()) for each in _PERIODS)))
    year, unit, number = int(found["year"]), found["unit"], int(found["number"])
    try:
        if unit == "w":
            return date.fromisocalendar(year, number, 1)
        return date(year, (number - 1) * _MONTHS_IN[unit] + 1, 1)
    except ValueError:
        return None


def _like_year_month_day(first: np.ndarray, second: np.ndarray, last: np.ndarray) -> bool:
    """Whether the last part runs up to a month's end, and varies more than the first."""
    days = last.min() >= 1 and 28 <= last.max() <= 31
    return bool(days and second.max() <= 12 and len(np.unique(first)) < len(np.unique(last)))


def _timestamps(cells: pa.Array) -> np.ndarray:
    texts = as_numpy(cells)
    values = np.full(len(texts), np.datetime64("NaT", "us"))
    for spelling in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "mixed"):
        left = np.isnat(values)
        parsed = pd.to_datetime(texts[left], format=spelling, errors="coerce", utc=True)
        values[left] = parsed.tz_localize(None).as_unit("us").to_numpy()
    return values
