"""Find the table in a grid: its names, its rows, and the rows that are something else."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import Grid, as_numpy, trimmed
from evinam_core.data.read.header import find_header, first_data_row
from evinam_core.data.read.neighbours import columns_beside, table_below
from evinam_core.data.read.options import MAX_EXAMPLES, SetAside
from evinam_core.data.read.pivots import has_group_rows
from evinam_core.errors import InputError

_HEAD_ROWS = 200
_FOOT_ROWS = 30
_TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(total(?:es|[esi])?|totaal|sum|summe|somme|suma|gesamt|insgesamt"
    r"|итого|合计|合計)( \(.*\))?:?",
    re.IGNORECASE,
)
_AVERAGE = re.compile("(average|mean|median):?", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(average|avg|mean|median|min(imum)?|max(imum)?|count|sum|total|variance|sd"
    r"|st(andard|d)?\.? ?(dev(iation)?)?)\.?:?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"[#*©(`]|.*:|(\S+ +){3}|\d+ (rows|records)|end of|page \d", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TableLayout:
    """The table's cells by column name, with the file's row number of each of its rows."""

    cells: dict[str, pa.Array]
    row_numbers: np.ndarray
    header_row: int
    set_aside: list[SetAside]
    notes: list[str]

    def without(self, which: np.ndarray, reason: str) -> "TableLayout":
        """The same table with the rows marked in ``which`` set aside."""
        grid = Grid(list(self.cells.values()), self.row_numbers)
        entry = _set_aside(grid, np.flatnonzero(which), reason)
        examples = tuple((int(self.row_numbers[at - 1]), text) for at, text in entry.examples)
        return replace(
            self,
            cells={name: column.filter(~which) for name, column in self.cells.items()},
            row_numbers=self.row_numbers[~which],
            set_aside=[*self.set_aside, replace(entry, examples=examples)],
        )


def find_table(grid: Grid, header_row: int | None) -> TableLayout:
    """Cut the table out of a grid. ``header_row`` is as in `ReadOptions`."""
    filled = [as_numpy(pc.not_equal(trimmed(column), "")) for column in grid.columns]
    counts = sum(filled, np.zeros(len(grid.widths), dtype=np.int32))
    used = np.flatnonzero(counts)
    if not len(used):
        raise InputError("The file is empty.")
    header, start = _top(grid, used, header_row)
    rows = used[start:]
    above = used[: start if header is None else header]
    aside = [_set_aside(grid, above, "above the table")]

    names, width = [""] * len(filled), int(np.median(grid.widths[used]))
    if header is not None:
        names, width = grid.rows([used[header]])[0], grid.widths[used[header]]
        aside.append(_set_aside(grid, used[header + 1 : start], "units or descriptions"))
        repeats = _equal_rows(grid, rows, names)
        aside.append(_set_aside(grid, repeats, "the header again"))
        rows = rows[~np.isin(rows, repeats)]
        if below := table_below(grid, rows, names):
            end, second = below
            if header_row is None and len(rows) - second > 2 * end:
                raise InputError(
                    f"There are two tables, with their column names in rows {used[header] + 1} "
                    f"and {rows[second] + 1}. Choose the header row."
                )
            reason = f"another table, with its column names in row {rows[second] + 1}"
            aside.append(_set_aside(grid, rows[end:], reason, data=True))
            rows = rows[:end]

    end = _end_of_data(grid, rows, counts, width)
    aside.append(_set_aside(grid, rows[end:], "totals or notes below the table"))
    rows = rows[:end]
    if not len(rows):
        raise InputError("The file has column names but no rows below them.")

    too_long = overlong(grid, rows, width)
    aside.append(_set_aside(grid, rows[too_long], "more cells than column names", data=True))
    rows = rows[~too_long]

    kept = [at for at in range(width) if names[at] or filled[at][rows].any()]
    notes = list(grid.notes)
    if beside := columns_beside(filled, rows, kept):
        kept = [at for at in kept if at not in beside]
        rows = rows[np.any([filled[at][rows] for at in kept], axis=0)]
        listed = ", ".join(repr(names[at] or f"Column {at + 1}") for at in beside[:5])
        notes.append(f"Another table beside this one is left out: {listed}.")
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    cells = {
        name: grid.columns[at][rows[0] : rows[-1] + 1] if unbroken else grid.columns[at].take(rows)
        for name, at in zip(distinct_names([names[at] for at in kept]), kept, strict=True)
    }
    found = 0 if header is None else int(used[header]) + 1
    if header_row is None and has_group_rows(cells):
        raise InputError(
            "This is a pivot table whose groups and items share one column, so some rows sum up "
            "others. Use the table that it was made from. To read it as it is, choose row "
            f"{found} as the header row."
        )
    if len(short := rows[grid.widths[rows] <= kept[-1]]):
        notes.append(
            f"Rows with too few cells are missing their last values: {len(short):,} of them, "
            f"starting with row {short[0] + 1}."
        )
    return TableLayout(cells, rows + 1, found, [entry for entry in aside if entry.count], notes)


def likeliest_sheet(shapes: list[tuple[int, int]]) -> int:
    """Among sheets of these heights and widths, the first at least half as large as the largest.

    That passes over covers and legends. Two columns are usually a list of codes, which may well
    be longer than the data, so only their first rows count.

    >>> likeliest_sheet([(3, 2), (120, 6), (1000, 2)])
    1
    """
    sizes = [(min(rows, _HEAD_ROWS) if width <= 2 else rows) * width for rows, width in shapes]
    return next(at for at, size in enumerate(sizes) if size >= max(sizes) / 2)


def overlong(grid: Grid, rows: np.ndarray, width: int) -> np.ndarray:
    """Which ``rows`` have cells past the last name. More than a few raise `InputError`."""
    too_long = np.zeros(len(rows), dtype=bool)
    for column in grid.columns[width:]:
        too_long |= as_numpy(pc.not_equal(trimmed(column), ""))[rows]
    if too_long.sum() > (1 if len(rows) >= 20 else 0) + len(rows) // 100:
        first = rows[too_long][0]
        raise InputError(
            f"Row {first + 1} has {grid.widths[first]} cells, but there are {width} column names "
            f"({too_long.sum():,} rows are too long). A name may be missing, or a value may hold "
            "the separator without quotation marks. Check the separator and the header row."
        )
    return too_long


def distinct_names(names: list[str]) -> list[str]:
    """Trim column names, name the empty ones and number the repeats.

    >>> distinct_names([" age ", "", "age", "age (2)"])
    ['age', 'Column 2', 'age (3)', 'age (2)']
    """
    names = [" ".join(name.split()) or f"Column {at + 1}" for at, name in enumerate(names)]
    written = set(names)
    distinct: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in distinct or (number > 1 and candidate in written):
            number += 1
            candidate = f"{name} ({number})"
        distinct[candidate] = None
    return list(distinct)


def _top(grid: Grid, used: np.ndarray, header_row: int | None) -> tuple[int | None, int]:
    """Positions in ``used`` of the header and of the first row of data."""
    if header_row is None:
        return find_header(grid.rows(used[:_HEAD_ROWS]))
    if header_row == 0:
        return None, 0
    if header_row - 1 not in used:
        raise InputError(f"Row {header_row} is empty, so it cannot hold the column names.")
    header = int(np.searchsorted(used, header_row - 1))
    return header, header + first_data_row(grid.rows(used[header : header + _HEAD_ROWS]), 0)


def _equal_rows(grid: Grid, rows: np.ndarray, cells: list[str]) -> np.ndarray:
    if not any(re.search(r"[^\W\d]", cell) for cell in cells):
        return rows[:0]  # Names that are numbers can recur as data.
    for column, cell in zip(grid.columns, cells, strict=True):
        rows = rows[as_numpy(pc.equal(trimmed(column.take(rows)), cell))]
    return rows


def _end_of_data(grid: Grid, rows: np.ndarray, counts: np.ndarray, width: int) -> int:
    """How many of ``rows`` come before the totals and notes at the bottom."""
    end = len(rows)
    while end > max(1, len(rows) - _FOOT_ROWS):
        row, above = rows[end - 1], rows[: end - 1]
        usual = np.median(counts[above[:_HEAD_ROWS]])
        cells = [(at, cell) for at, cell in enumerate(grid.rows([row])[0]) if cell]
        totals = (pair for pair in cells if counts[row] < usual and _TOTAL.fullmatch(pair[1]))
        at, label = next(totals, cells[0])
        apart = bool((np.diff(rows[max(0, end - 6) : end]) > 1).any())
        alone = counts[row] == 1 and usual >= 2 and not re.fullmatch(r"[-+\d.,:/ T]+", label)
        note = alone and (apart or grid.widths[row] < width or _NOTE.match(label))
        detail = apart and counts[row] == 2 and usual >= 4 and label.endswith(":")
        # In a short table, "Average" may be a rating that only the last row happens to have.
        average = _AVERAGE.fullmatch(label) and (apart or counts[row] < usual or end > 20)
        # Max is also a name, so it takes a second such label next to it.
        near = [next(filter(None, other)) for other in grid.rows(rows[end - 2 : end + 1])]
        summary = _STATISTIC.fullmatch(label) and len(set(filter(_STATISTIC.fullmatch, near))) > 1
        if not (note or detail or average or summary or _TOTAL.fullmatch(label)):
            break
        if pc.any(pc.equal(trimmed(grid.columns[at].take(above)), label)).as_py():
            break  # A level of that column, such as "Total" beside "Women" and "Men".
        end -= 1
    return end


def _set_aside(grid: Grid, rows: np.ndarray, reason: str, data: bool = False) -> SetAside:
    first = rows[:MAX_EXAMPLES]
    texts = [" | ".join(filter(None, cells)) for cells in grid.rows(first)]
    examples = tuple(zip((first + 1).tolist(), texts, strict=True))
    return SetAside(reason, len(rows), examples, data=data)
