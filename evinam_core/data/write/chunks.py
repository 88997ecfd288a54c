"""A table in the pieces that the writers take: runs of rows, and Arrow arrays."""

from collections.abc import Iterable, Iterator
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
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return as_text(None if cell is pd.NA or cell != cell else cell for cell in column)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def as_text(cells: Iterable[Any]) -> pa.Array:
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
