"""From the bytes of an Excel or OpenDocument workbook to a grid."""

import io
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from evinam_core.data.limits import check_shape, check_sheet
from evinam_core.data.read.grid import Grid
from evinam_core.data.read.layout import likeliest_sheet
from evinam_core.data.read.percent_cells import percent_cells
from evinam_core.data.read.unpacked import check_workbook
from evinam_core.errors import InputError


def read_workbook(content: bytes, sheet: str | None) -> tuple[Grid, str, tuple[str, ...]]:
    """The cells of one sheet, its name, and the names of all the sheets.

    The default is the `likeliest_sheet` of the visible ones.
    """
    try:
        if content.startswith(b"PK"):
            check_workbook(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = tuple(book.sheet_names)
        knows_merges = b"opendocument" not in content[:100]
        opened = partial(book.get_sheet_by_name, load_merged_cells=knows_merges)
        if sheet is None:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = [opened(name) for name in shown or names]
            chosen = sheets[likeliest_sheet([(s.height, s.width) for s in sheets])]
        elif sheet in names:
            chosen = opened(sheet)
        else:
            raise InputError(f"There is no sheet {sheet!r}. The sheets are: {', '.join(names)}.")
        check_shape(chosen.total_height, chosen.total_width)
        check_sheet(chosen.total_height, chosen.total_width)
        rows = chosen.to_python(skip_empty_area=False)
        for at, column in percent_cells(content, chosen.name):
            if at < len(rows) and column < len(rows[at]):
                rows[at][column] = _as_percentage(rows[at][column])
        # A cell merged down several rows is stored once, and means all of them.
        for (top, left), (bottom, right) in (knows_merges and chosen.merged_cell_ranges) or []:
            if left == right and left < len(rows[0]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            "The file cannot be opened as a workbook. It may be damaged, protected by a password, "
            "or an archive that needs unpacking first."
        ) from error
    values = list(zip(*rows, strict=True))
    columns = [pa.array(map(_text, cells), pa.string()) for cells in values]
    return Grid(columns, np.full(len(rows), len(columns)), values), chosen.name, names


def _as_percentage(cell: Any) -> Any:
    """A stored 0.12 as the 12% that the sheet shows, and that a CSV file of it would hold."""
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return cell
    # In floats, 0.07 * 100 is not 7.
    return _text(float(Decimal(repr(cell)) * 100)) + "%"


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta) and cell.days > 0:  # Python would write "1 day, 2:00:00".
        hours, rest = str(cell - timedelta(cell.days)).split(":", 1)
        return f"{24 * cell.days + int(hours)}:{rest}"
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    text = repr(cell)
    # A fourth decimal keeps a stored 1.234 from being taken for a grouped 1234.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
