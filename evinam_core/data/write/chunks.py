"""A table in the pieces that the writers take: runs of rows, and Arrow arrays."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

_CHUNK_CELLS = 1_000_000


def row_chunks(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows that take little memory each; an empty table has one."""
    size = max(1000, _CHUNK_CELLS // max(columns, 10))
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def as_arrow(column: pd.Series) -> pa.Array:
    """A column as one Arrow array: text, if its cells have no type in common."""
    # Arrow would take a number among dates for a date, and drop a time of day among days.
    if column.dtype != object or len(set(map(type, column.dropna()))) <= 1:
        with suppress(pa.ArrowException, OverflowError):
            cells = pa.array(column, from_pandas=True)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return as_text(column.astype(object).where(column.notna(), None))


def as_text(cells: Iterable[Any]) -> pa.Array:
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
