"""Find the row of column names among the first rows of a grid."""

import re
from collections import Counter
from statistics import median

from evinam_core.data.read.dates import DATE_LIKE
from evinam_core.data.read.markers import NO_VALUE

_NUMBER_LIKE = re.compile(r"[-−+($€£¥ ]*[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?[-)%$€£¥\s]*", re.IGNORECASE)
_DATE_LIKE = re.compile(DATE_LIKE, re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%$€£¥‰#]|°.?|\w{1,4}[/²³]\w{0,4}|[kmcµn]?[gmlswv]|h|min|kwh|k?pa|ppm|lbs?"
    r"|usd|eur|gbp|years?|yrs?|months?|days?|hours?|units?|count|percent",
    re.IGNORECASE,
)
_MOST_DESCRIPTIONS = 3

Row = list[str]


def find_header(rows: list[Row]) -> tuple[int | None, int]:
    """Among rows that are not blank, the position of the header, if any, and of the first data.

    >>> find_header([["Sales", ""], ["age", "pay"], ["years", "$"], ["31", "900"], ["45", "700"]])
    (1, 3)
    """
    rows = [list(row) for row in zip(*filter(any, zip(*rows, strict=True)), strict=True)]
    # An index column has no name.
    filled = [len(row) if all(row[1:]) else sum(map(bool, row)) for row in rows]
    usual = median(filled[len(rows) // 3 :])
    wide = [i for i, count in enumerate(filled) if count >= max(min(2, usual), 0.6 * usual)]
    typed = typed_columns([rows[i] for i in wide[len(wide) // 2 :]]) if len(wide) > 1 else {}

    runs = (wide[at : at + 3] for at in range(len(wide)))
    start = next((run[0] for run in runs if all(_is_data(rows[i], typed) for i in run)), 0)
    named = [i for i in wide if i < start and _words_over_values(rows[i], typed)]
    if named:
        plain = [i for i in named if not _is_units(rows[i], typed)]
        candidates = sorted({named[0], *plain})
        if usual <= 2 and len(candidates) > 1 and _is_detail(rows, candidates, typed):
            candidates.reverse()
        header = max(candidates, key=lambda i: (filled[i], len(set(rows[i]))))
        return header, first_data_row(rows, header, typed)

    # Nothing but text, names that are numbers, or no names at all.
    header = next((i for i in wide[:20] if filled[i] >= usual), wide[0])
    if header > wide[0] and filled[wide[0]] > 2:
        header = wide[0]
    if typed and _is_observation(rows[header], rows[wide[-1]], typed):
        # Names for only some of the columns are a fault to report, not a title to pass over.
        above = rows[wide[0] - 1] if wide[0] else []
        return wide[0] - 1 if sum(cell_kind(cell) == "text" for cell in above) > 1 else None, wide[
            0
        ]
    return header, first_data_row(rows, header, {})


def first_data_row(rows: list[Row], header: int, typed: dict[int, str] | None = None) -> int:
    """The position after the header and after any rows of units or descriptions below it."""
    if typed is None:
        typed = typed_columns(rows[header + 2 :])
    below = rows[header + 1 : header + 3]
    if len(below) == 2 and re.fullmatch("[-–—=]+", "".join(below[0])):
        return header + 2
    last = min(header + _MOST_DESCRIPTIONS, len(rows) - 2)
    for at in range(header + 1, last + 1):
        if all(re.fullmatch(r'\{".*\}', cell) for cell in rows[at]):
            return at + 1  # Survey tools end their header with a row of JSON.
    for at in range(header + 1, last + 1):
        if not _describes(rows[at], rows[at + 1 :], typed):
            break
        if not _words_over_values(rows[at + 1], typed):
            return at + 1
    return header + 1


def _describes(row: Row, below: list[Row], typed: dict[int, str]) -> bool:
    """Whether a row has units or descriptions where the rows below it have values."""
    words = _words_over_values(row, typed)
    # "<0.5" is a measurement, and so is a "not tested" that comes again further down.
    measured = any(
        re.match(r"[<>≤≥~]", cell) or any(other[at] == cell for other in below)
        for at in typed
        if (cell := row[at])
    )
    return bool(words) and (_is_units(row, typed) or (words > 1 and not measured))


def cell_kind(cell: str) -> str:
    """What one trimmed cell looks like: "missing", "date", "number" or "text"."""
    if cell.lower() in NO_VALUE:
        return "missing"
    if _DATE_LIKE.fullmatch(cell):
        return "date"
    return "number" if _NUMBER_LIKE.fullmatch(cell) else "text"


def typed_columns(rows: list[Row]) -> dict[int, str]:
    """The columns that mostly hold numbers or dates, with which of the two."""
    typed = {}
    for position, cells in enumerate(zip(*rows[:40], strict=True)):
        kinds = Counter(map(cell_kind, cells))
        for kind in ("number", "date"):
            if kinds[kind] and kinds[kind] >= (len(cells) - kinds["missing"]) / 2:
                typed[position] = kind
    return typed


def _is_data(row: Row, typed: dict[int, str]) -> bool:
    fitting = sum(cell_kind(row[at]) in (kind, "missing") for at, kind in typed.items())
    return fitting > len(typed) / 2


def _words_over_values(row: Row, typed: dict[int, str]) -> int:
    """How many typed columns have a word in this row; 0 if any has a value."""
    kinds = {at: cell_kind(row[at]) for at in typed}
    if any(kinds[at] == kind for at, kind in typed.items()):
        return 0
    return sum(kind != "missing" for kind in kinds.values())


def _is_units(row: Row, typed: dict[int, str]) -> bool:
    cells = [row[at] for at in typed if row[at]]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)


def _is_detail(rows: list[Row], candidates: list[int], typed: dict[int, str]) -> bool:
    """Over two columns, "Source, CRM" is as wide as the header. Is the first candidate such?"""
    key = rows[candidates[0]][0].lower()
    keyed = re.search(r":$|^(#|export|source|author|report|created|generated|title)", key)
    return len(typed) > 1 or bool(keyed)


def _is_observation(row: Row, later: Row, typed: dict[int, str]) -> bool:
    """Whether a first row is data, and not names that are numbers: years, or 0, 1, 2."""
    if any(cell_kind(row[at]) not in (kind, "missing") for at, kind in typed.items()):
        return False
    cells = [row[at] for at in typed if row[at]]
    counting = [[str(n) for n in range(first, first + len(cells))] for first in (0, 1)]
    if not cells or (len(cells) > 2 and cells in counting):
        return False
    year = re.compile(r"(19|20)\d\d").fullmatch
    return not (all(map(year, cells)) and not all(year(later[at]) for at in typed))
