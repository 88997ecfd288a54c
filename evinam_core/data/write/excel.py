"""A table as an Excel workbook. No cell becomes a formula or a link."""

import datetime
import io
import math
import numbers
import tempfile
import traceback
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from evinam_core.data.write.chunks import as_arrow, row_chunks
from evinam_core.data.write.excel_cells import Formatted, cell_reader, percentage
from evinam_core.errors import InputError

MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767
_EXACT = 10**15
"""Excel keeps 15 digits."""


class TemporaryFolderError(InputError):
    """The temporary folder cannot take a workbook's rows."""


def check_rows(rows: int) -> None:
    """Refuse a table that is longer than a sheet."""
    if rows > MAX_ROWS:
        raise InputError(
            f"An Excel sheet holds {MAX_ROWS:,} rows below its header, and this table has "
            f"{rows:,}. Choose CSV instead."
        )


def has_overlong_text(table: pd.DataFrame) -> bool:
    """Whether some text is longer than a cell holds."""
    for _, column in table.items():
        cells = as_arrow(column)
        cells = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
        is_text = cells.type in (pa.string(), pa.large_string())
        if is_text and (pc.max(pc.utf8_length(cells)).as_py() or 0) > MAX_CHARACTERS:
            return True
    return False


def write_excel(
    table: pd.DataFrame,
    file: BinaryIO,
    progress: Callable[[float], None] = lambda done: None,
    *,
    in_memory: bool = False,
) -> None:
    """Write the table without its index, telling ``progress`` the share that is done.

    Rows wait in the temporary folder, or ``in_memory``, where they take many times the room.
    """
    check_rows(len(table))
    # Packed apart from ``file``, so that a full temporary folder is not taken for a full disk.
    packed = io.BytesIO()
    if in_memory:
        _pack(table, packed, progress, {"in_memory": True})
    else:
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                _pack(table, packed, progress, {"constant_memory": True, "tmpdir": folder})
        except (OSError, FileCreateError) as error:
            # The library's half-written archive must be let go while ``packed`` is still open.
            traceback.clear_frames((error.__context__ or error).__traceback__)
            raise TemporaryFolderError(
                "The temporary folder is full or cannot be written to, and an Excel file is put "
                "together there. Make room, name another folder in TMPDIR, or choose CSV instead."
            ) from error
    file.write(packed.getbuffer())


def _pack(
    table: pd.DataFrame, file: BinaryIO, progress: Callable[[float], None], options: dict[str, Any]
) -> None:
    readers = [cell_reader(column) for _, column in table.items()]
    with xlsxwriter.Workbook(file, options | {"use_zip64": table.size > 1e7}) as book:
        sheet = _Sheet(book)
        for at, (name, read) in enumerate(zip(table.columns, readers, strict=True)):
            sheet.head(at, str(name), read(slice(200)))
        for rows in row_chunks(len(table), 10 * table.shape[1]):
            columns = [read(rows) for read in readers]
            for row, cells in enumerate(zip(*columns, strict=True), rows.start + 1):
                for at, cell in enumerate(cells):
                    sheet.put(row, at, cell)
            progress(min(1, rows.stop / max(1, len(table))))
        sheet.cells.autofilter(0, 0, len(table), table.shape[1] - 1)


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.cells = book.add_worksheet("Rows")
        self.cells.freeze_panes(1, 0)
        self.bold = book.add_format({"bold": True, "num_format": "@"})
        # Without the prefix, "=1+1" would turn into a formula as soon as its cell is edited.
        self.literal = book.add_format({"quote_prefix": True})
        self.style = cache(lambda pattern: book.add_format({"num_format": pattern}))

    def head(self, at: int, name: str, first: list[Any]) -> None:
        widths = map(_width, first)
        self.cells.set_column(at, at, min(60, max([len(name) + 2, 8, *widths]) + 2))
        self._text(0, at, name, self.bold)

    def put(self, row: int, at: int, cell: Any) -> None:
        if isinstance(cell, str) and cell.endswith("%"):
            cell = percentage(cell) or cell
        if isinstance(cell, str):
            self._text(row, at, cell, None if cell[:1].isalpha() else self.literal)
        elif isinstance(cell, bool | np.bool_):
            self.cells.write_boolean(row, at, bool(cell))
        elif cell is None or cell is pd.NA or cell is pd.NaT or cell != cell:
            return
        elif isinstance(cell, Formatted):
            self.cells.write_number(row, at, cell.value, self.style(cell.pattern))
        elif _is_number(cell):
            style = self.style("0") if _is_long(cell) else None
            self.cells.write_number(row, at, float(cell), style)
        elif pattern := _time_pattern(cell):
            self.cells.write_datetime(row, at, cell, self.style(pattern))
        else:
            self._text(row, at, str(cell), self.literal)

    def _text(self, row: int, at: int, text: str, style: Any) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"An Excel cell holds {MAX_CHARACTERS:,} characters, and one in row {row + 1:,} "
                f"has {len(text):,}. Choose CSV instead."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library takes such a text for its own markup, and would not escape it.
            self.cells.write_rich_string(row, at, text[0], text[1], text[2:])
        elif text:
            self.cells.write_string(row, at, text, style)


def _is_number(cell: Any) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, numbers.Real | Decimal) and abs(float(cell)) < _EXACT


def _is_long(number: Any) -> bool:
    """Whether Excel would show a whole number, such as a bar code, as 4.00638E+12."""
    return 1e11 <= abs(number) < _EXACT and number % 1 == 0


def _width(cell: Any) -> int:
    if isinstance(cell, Formatted):
        return len(f"{cell.value:,.0f}") + len(cell.pattern)
    return 11 if isinstance(cell, float) and not _is_long(cell) else len(str(cell))


def _time_pattern(cell: Any) -> str | None:
    """The format of a date or time, if Excel can hold it: it has no zones, and starts in 1900."""
    if getattr(cell, "tzinfo", None) is not None:
        return None
    if isinstance(cell, datetime.date) and cell.year > 1900:
        timed = isinstance(cell, datetime.datetime) and cell.time() != datetime.time()
        return "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"
    if isinstance(cell, datetime.timedelta) and cell.days >= 0:
        return "[h]:mm:ss"
    return "hh:mm:ss" if isinstance(cell, datetime.time) else None
