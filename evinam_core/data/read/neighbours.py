"""Find other tables below and beside the one that is being read."""

from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import Grid, among, trimmed
from evinam_core.data.read.header import Row, cell_kind, typed_columns

_MAX_GAPS = 20
_TITLE_ROWS = 3
_HEAD_ROWS = 40


def table_below(grid: Grid, rows: np.ndarray, names: Row) -> tuple[int, int] | None:
    """Where in ``rows`` another table starts, title included, and where its header is."""
    gaps = np.flatnonzero(np.diff(rows) > 1) + 1
    reordered = _reordered_header(grid, rows, names)
    # If blank rows come every few rows, one of them does not mark the end of a table.
    for start in gaps[:_MAX_GAPS].tolist() if len(gaps) <= max(3, len(rows) / 5) else []:
        if reordered is not None and start > reordered:
            break
        typed = typed_columns(grid.rows(rows[: min(start, _HEAD_ROWS)]))
        block = grid.rows(rows[start : start + _TITLE_ROWS + 2])
        at = next((at for at, row in enumerate(block[:-1]) if sum(map(bool, row)) > 1), None)
        if at is None or not _heads(block[at], block[at + 1], typed):
            continue
        if not _recurs(grid, np.delete(rows, start + at), block[at], names):
            return start, start + at
    return None if reordered is None else (reordered, reordered)


def columns_beside(filled: list[np.ndarray], rows: np.ndarray, kept: list[int]) -> list[int]:
    """The columns past an empty one that end far above or below the largest block of cells."""
    runs = groupby(enumerate(kept), key=lambda pair: pair[1] - pair[0])
    blocks = [[at for _, at in run] for _, run in runs]
    if len(blocks) == 1:
        return []
    counts = [np.sum([filled[at][rows] for at in block], axis=0) for block in blocks]
    lengths = [np.flatnonzero(count).max(initial=-1) + 1 for count in counts]
    main = lengths[int(np.argmax([count.sum() for count in counts]))]
    return [
        at
        for block, length in zip(blocks, lengths, strict=True)
        if len(block) > 1 and not main / 2 < length < main * 2
        for at in block
    ]


def _heads(row: Row, below: Row, typed: dict[int, str]) -> bool:
    """Whether a row is words above values, and would not fit the table so far."""
    cells = [cell for cell in row if cell]
    if len(set(cells)) < len(cells) or any(
        cell_kind(cell) != "text" or cell[0] in "<>≤≥~" for cell in cells
    ):
        return False
    valued = [at for at, cell in enumerate(below) if cell_kind(cell) in ("number", "date")]
    misfit = any(row[at] for at in typed) or any(at not in typed for at in valued)
    return misfit and any(row[at] for at in valued)


def _recurs(grid: Grid, others: np.ndarray, row: Row, names: Row) -> bool:
    """Whether a cell comes again in its column, as labels do and names do not."""
    return any(
        pc.any(pc.equal(trimmed(column.take(others)), cell)).as_py()
        for column, cell, name in zip(grid.columns, row, names, strict=True)
        if cell and cell != name
    )


def _reordered_header(grid: Grid, rows: np.ndarray, names: Row) -> int | None:
    """Exports that were pasted together need not have their columns in the same order."""
    words = frozenset(name.lower() for name in names if cell_kind(name) == "text")
    if len(words) < 2:
        return None
    found = np.arange(len(rows))
    for column, name in zip(grid.columns, names, strict=True):
        if name.lower() in words and len(found):
            found = found[among(trimmed(column.take(pa.array(rows[found]))), words)]
    for at, row in zip(found.tolist(), grid.rows(rows[found[:_MAX_GAPS]]), strict=False):
        if at and words <= {cell.lower() for cell in row}:
            return at
    return None
