"""A table as an Excel workbook. No cell becomes a formula or a link."""

import datetime
import math
import numbers
import tempfile
from collections.abc import Callable
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import xlsxwriter

from evinam_core.data.read.cells import examine
from evinam_core.data.read.dates import Dates
from evinam_core.data.read.grid import matches
from evinam_core.data.read.numbers import Numbers
from evinam_core.data.write.chunks import as_arrow, row_chunks
from evinam_core.errors import InputError

MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767
_EXACT = 10**15
"""Excel keeps 15 digits."""
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?"


def check_rows(rows: int) -> None:
    """Refuse a table that is longer than a sheet."""
    if rows > MAX_ROWS:
        raise InputError(
            f"An Excel sheet holds {MAX_ROWS:,} rows below its header, and this table has "
            f"{rows:,}. Choose CSV instead."
        )


def write_excel(
    table: pd.DataFrame, file: BinaryIO, progress: Callable[[float], None] = lambda done: None
) -> None:
    """Write the table without its index, telling ``progress`` the share that is done."""
    check_rows(len(table))
    readers = [_reader(column) for _, column in table.items()]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "remove_timezone": True}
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
        self.day = book.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def head(self, at: int, name: str, first: list[Any]) -> None:
        widths = [11 if isinstance(cell, float) else len(str(cell)) for cell in first]
        self.cells.set_column(at, at, min(60, max([len(name) + 2, 8, *widths]) + 2))
        self._text(0, at, name, self.bold)

    def put(self, row: int, at: int, cell: Any) -> None:
        if isinstance(cell, str):
            self._text(row, at, cell, None if cell[:1].isalpha() else self.literal)
        elif isinstance(cell, bool | np.bool_):
            self.cells.write_boolean(row, at, bool(cell))
        elif cell is None or cell is pd.NA or cell is pd.NaT or cell != cell:
            return
        elif _is_number(cell):
            self.cells.write_number(row, at, float(cell))
        elif isinstance(cell, datetime.date) and cell.year > 1900:
            timed = isinstance(cell, datetime.datetime) and cell.time() != datetime.time()
            self.cells.write_datetime(row, at, cell, self.moment if timed else self.day)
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


def _reader(column: pd.Series) -> Callable[[slice], list[Any]]:
    """A function that gives some rows' values.

    The cells of a CSV file arrive as Arrow's plain strings. Those that can only be a number or a
    date become one, and codes such as 00501 stay text.
    """
    if column.dtype != pd.ArrowDtype(pa.string()):
        return lambda rows: column.iloc[rows].tolist()
    text = as_arrow(column).fill_null("")
    cells = examine(text, None)
    parsed, spellings = cells.parsed, cells.spellings
    if isinstance(parsed, Numbers) and (parsed.mark or not parsed.ambiguous.any()):
        values = parsed.with_comma if parsed.mark == "," else parsed.with_point
        dressed = ~matches(spellings, r"[-−]?[\d.,]+(e[-+]?\d+)?")
        codes = matches(spellings, r"\d{16,}").any()
        clear = np.isfinite(values) & ~dressed & ~codes
    elif isinstance(parsed, Dates):
        values = parsed.day_first
        clear = matches(spellings, _ISO) & (values >= np.datetime64("1901"))
    else:
        return lambda rows: text[rows].to_pylist()

    def read(rows: slice) -> list[Any]:
        picks = cells.codes[rows]
        choices = zip(clear[picks], values[picks].tolist(), text[rows].to_pylist(), strict=True)
        return [value if typed else written for typed, value, written in choices]

    return read
