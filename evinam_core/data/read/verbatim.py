"""Cut out a table whose column names are known, keeping every row and cell as it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.columns import match_columns
from evinam_core.data.read import stored
from evinam_core.data.read.grid import Grid, trimmed
from evinam_core.data.read.header import first_data_row
from evinam_core.data.read.layout import distinct_names, overlong
from evinam_core.errors import InputError

_HEAD_ROWS = 200
_NAMES_TRIED = 20


@dataclass(frozen=True, eq=False)
class Verbatim:
    """A file's table under distinct names, with the ``header`` as it was written.

    ``text`` holds the cells of a file that has no types of its own, ready for typing.
    """

    table: pd.DataFrame
    header: list[str]
    row_numbers: np.ndarray
    text: dict[str, pa.Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def cells(self, name: str) -> pa.Array | pd.Series:
        """One column as text or, if it has a type of its own, in the reader's dtypes."""
        if name in self.text:
            return self.text[name]
        column = self.table[name]
        if isinstance(column.dtype, pd.ArrowDtype):
            cells = pa.table({name: column})[name].combine_chunks()
            if cells.type in (pa.string(), pa.large_string()):
                return cells.cast(pa.string()).fill_null("")
            column = cells.to_pandas(date_as_object=False)
        return stored.plain_columns(column.to_frame("it"))["it"]


def verbatim_frame(frame: pd.DataFrame) -> Verbatim:
    """A table that came with types."""
    if frame.empty:
        raise InputError("The table has no rows.")
    header = [str(name) for name in frame.columns]
    table = frame.set_axis(distinct_names(header), axis=1).reset_index(drop=True)
    return Verbatim(table, header, np.arange(1, len(frame) + 1))


def verbatim_grid(grid: Grid, names: Sequence[str], header_row: int | None) -> Verbatim:
    """Everything below the row that holds ``names``. Blank lines are no rows, but ``,,`` is.

    Given ``names``, rows of units or descriptions below them count as header, as in training.
    """
    if header_row is None:
        header_row = _row_of(grid, names)
    if header_row >= len(grid.widths):
        raise InputError("The file has no rows below its column names.")
    width = int(grid.widths[header_row - 1] if header_row else np.median(grid.widths))
    rows = header_row + np.flatnonzero((grid.widths[header_row:] > 0) | (width == 1))
    if not len(rows):
        raise InputError("The file has no rows below its column names.")
    notes, start = list(grid.notes), header_row
    if names and header_row:
        extra = first_data_row(grid.rows(np.r_[header_row - 1, rows[:_HEAD_ROWS]]), 0) - 1
        if extra:
            rows = rows[extra:]
            start = int(rows[0])
            notes.append(
                "The table starts below the units or descriptions of its columns, and its rows "
                "count from there."
            )
    too_long = overlong(grid, rows, width)

    header, table, text = [], [], []
    for at, column in enumerate(grid.columns):
        name = column[header_row - 1].as_py() if header_row else ""
        cells = column[start:] if len(rows) == len(column) - start else column.take(rows)
        padding = at >= width or grid.values is not None
        if padding and not name and not pc.any(pc.not_equal(trimmed(cells), "")).as_py():
            continue
        header.append(name)
        stored_cells = grid.values and grid.values[at][start:]
        table.append(
            _stored(stored_cells) if stored_cells else pd.arrays.ArrowExtensionArray(cells)
        )
        # Nobody can tell which cell of such a row belongs to which column.
        text.append(pc.if_else(too_long, "", cells) if too_long.any() else cells)

    if too_long.any():
        notes.append(
            f"Rows with more cells than column names count as empty: {too_long.sum():,} of them, "
            f"starting with row {too_long.argmax() + 1}."
        )
    distinct = distinct_names(header)
    frame = pd.DataFrame(dict(zip(distinct, table, strict=True)), copy=False)
    return Verbatim(frame, header, rows + 1, dict(zip(distinct, text, strict=True)), tuple(notes))


def _row_of(grid: Grid, names: Sequence[str]) -> int:
    """The first row, from 1, that holds the most ``names``; 0 if the reader made them up."""
    wanted = names[:_NAMES_TRIED]
    best, most = 1, 0
    for number, row in enumerate(grid.rows(np.arange(min(len(grid.widths), _HEAD_ROWS))), 1):
        cells = list(dict.fromkeys(filter(None, row)))
        found = sum(_holds(cells, name) for name in wanted)
        if found > most:
            best, most = number, found
        if most == len(wanted):
            break
    made_up = set(names) <= set(distinct_names([""] * len(grid.columns)))
    return 0 if made_up and not most else best


def _holds(cells: list[str], name: str) -> bool:
    try:
        return bool(match_columns([name], cells))
    except InputError:
        return False


def _stored(cells: tuple[Any, ...]) -> pd.Series:
    """A workbook's column in its own type, or as objects if it has several."""
    values = [None if cell == "" else _whole(cell) for cell in cells]
    kinds = {type(value) for value in values if value is not None}
    if kinds == {str}:  # Plain strings stand for cells whose type is open.
        return pd.Series(values, dtype=pd.ArrowDtype(pa.large_string()))
    if len(kinds) <= 1 or kinds == {int, float}:
        cells_of_one_type = pa.array(values, None if kinds else pa.string())
        return pd.Series(pd.arrays.ArrowExtensionArray(cells_of_one_type))
    return pd.Series([pd.NA if value is None else value for value in values], dtype=object)


def _whole(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell
