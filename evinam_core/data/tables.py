"""The one reader of tables, whatever their file format."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from evinam_core.data.columns import match_columns
from evinam_core.data.limits import MAX_FILE_BYTES, check_bytes
from evinam_core.data.percentages import PERCENTAGES
from evinam_core.data.read import stored
from evinam_core.data.read.archives import unpack
from evinam_core.data.read.conversion import type_columns
from evinam_core.data.read.corrections import correct
from evinam_core.data.read.delimited import SCRIPTS, decode, split_text
from evinam_core.data.read.grid import Grid
from evinam_core.data.read.layout import find_table
from evinam_core.data.read.options import ReadOptions, SetAside
from evinam_core.data.read.subtotals import subtotal_rows
from evinam_core.data.read.totals import closing_totals
from evinam_core.data.read.workbook import read_workbook
from evinam_core.data.roles import kind_of
from evinam_core.errors import InputError

Source = str | os.PathLike[str] | bytes | BinaryIO

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class SetAsideWarning(UserWarning):
    """`read_table` left out rows or cells that may be data.

    Examples
    --------
    To refuse such files instead:

    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", SetAsideWarning)
    ...     table = read_table(b"item,price\\ntea,2\\nrye,4\\n")
    """


@dataclass(frozen=True, eq=False)
class Reading:
    """A typed table, and how it was got from the file.

    Attributes
    ----------
    table : DataFrame
    written : DataFrame
        The same cells as text, as the file has them.
    options : ReadOptions
        The separator, encoding, sheet and header row that were used, where they apply.
    row_numbers : array of int
        Each row's place in the file, counting from 1.
    notes : tuple of str
        What the reader decided, in sentences.
    set_aside : tuple of SetAside
        The rows and cells that were left out. ``str`` of each is a sentence.
    sheets : tuple of str
        The names of a workbook's sheets.
    units : dict
        The currency sign or unit that was taken off a column's numbers, by its name.

    Examples
    --------
    >>> read_with_notes(b"item,price\\ntea,2\\nrye,4\\n").row_numbers.tolist()
    [2, 3]
    """

    table: pd.DataFrame
    options: ReadOptions
    row_numbers: np.ndarray
    notes: tuple[str, ...]
    set_aside: tuple[SetAside, ...]
    _cells: Callable[[str], pa.Array]
    sheets: tuple[str, ...] = ()
    units: dict[str, str] = field(default_factory=dict)

    @cached_property
    def written(self) -> pd.DataFrame:
        """The table's cells as text, as the file has them."""
        columns = {name: self._cells(name) for name in self.table.columns}
        return pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)


def read_table(source: Source, *, name: str | None = None, **options: Any) -> pd.DataFrame:
    """Read a path, bytes or a binary file into a DataFrame of numbers, dates and categories.

    A file that can be read in two ways raises `InputError`, and rows or cells that cannot be read
    give a `SetAsideWarning`.

    Parameters
    ----------
    source : str, Path, bytes or binary file
        CSV, TSV, Excel, Parquet, JSON Lines, SPSS, Stata or ARFF, compressed or not. The format is
        told from the content.
    name : str, optional
        Names the file in messages.
    **options
        ``separator``, ``decimal``, ``header_row``, ``sheet``, ``encoding``, ``day_first``,
        ``types``, ``ignore`` and ``corrections``: see
        :class:`evinam_core.data.read.options.ReadOptions`.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> read_table(b"Prices 2024\\n\\nzip;price\\n00501;1.250,50\\n10115;n/a\\n")
         zip   price
    0  00501  1250.5
    1  10115     NaN
    """
    reading = read_with_notes(source, ReadOptions(**options), name=name)
    for entry in reading.set_aside:
        if entry.data:
            warnings.warn(str(entry), SetAsideWarning, stacklevel=2)
    if percentages := [column for column, unit in reading.units.items() if unit == "%"]:
        reading.table.attrs[PERCENTAGES] = percentages
    return reading.table


def read_with_notes(
    source: Source, options: ReadOptions | None = None, *, name: str | None = None
) -> Reading:
    """Read as `read_table` does, and also return what was decided and set aside.

    Parameters
    ----------
    source : str, Path, bytes or binary file
        CSV, TSV, Excel, Parquet, JSON Lines, SPSS, Stata or ARFF, compressed or not. The format is
        told from the content.
    options : ReadOptions, optional
        Overrides for what the reader would decide.
    name : str, optional
        Names the file in messages.

    Returns
    -------
    Reading

    Examples
    --------
    >>> reading = read_with_notes(b"item;price\\ntea;2,50\\nrye;4\\nTotal;6,50\\n")
    >>> reading.options.separator, reading.written["price"].tolist()
    (';', ['2,50', '4'])
    >>> print(*reading.set_aside)
    1 row set aside (totals or notes below the table). Row 4 has 'Total | 6,50'.
    """
    with naming(source, name):
        cells, options, sheets = open_cells(source, options or ReadOptions())
        if isinstance(cells, Grid):
            return _corrected(replace(_read_grid(cells, options), sheets=sheets))
        return read_frame(cells, options)


@contextmanager
def naming(source: Source, name: str | None) -> Iterator[None]:
    """Put the file's name before the message of any `InputError`."""
    if name is None and isinstance(source, str | os.PathLike):
        name = Path(source).name
    try:
        yield
    except InputError as error:
        if name is None:
            raise
        raise type(error)(f"{name}: {error}") from error


def read_frame(frame: pd.DataFrame, options: ReadOptions | None = None) -> Reading:
    """Bring a frame to the reader's types. Text is typed as a file's is; other columns are kept."""
    options = options or ReadOptions()
    columns = _wanted(stored.plain_columns(frame), options)
    text = {
        name: stored.as_text(column)
        for name, column in columns.items()
        if column.dtype == object or options.types.get(name) not in (None, kind_of(column))
    }
    rows = np.arange(1, len(frame) + 1)
    typed = type_columns(text, rows, options)
    table = pd.DataFrame(columns | typed.columns)

    def cells(name: str) -> pa.Array:
        return text[name] if name in text else stored.as_text(table[name])

    notes, set_aside = tuple(typed.notes), tuple(typed.set_aside)
    return _corrected(Reading(table, options, rows, notes, set_aside, cells, units=typed.units))


def _corrected(reading: Reading) -> Reading:
    corrections = reading.options.corrections
    if unknown := [name for name in corrections if name not in reading.table.columns]:
        raise InputError(f"A correction is set for {unknown[0]!r}, but there is no such column.")
    table, told = correct(reading.table, corrections)
    return replace(reading, table=table, notes=(*reading.notes, *told.values()))


def _content(source: Source) -> bytes:
    try:
        if isinstance(source, str | os.PathLike):
            check_bytes(Path(source).stat().st_size)
            return Path(source).read_bytes()
        content = source if isinstance(source, bytes) else source.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror or error}.") from error
    if not isinstance(content, bytes):
        raise InputError("The file must be opened in binary mode ('rb').")
    check_bytes(len(content))
    return content


def open_cells(
    source: Source, options: ReadOptions, *, exact: bool = False
) -> tuple[Grid | pd.DataFrame, ReadOptions, tuple[str, ...]]:
    """A file's cells before typing, the options that apply to it, and the names of its sheets.

    ``exact`` keeps what is needed to write the same table out again.
    """
    content = unpack(_content(source))
    if not content:
        raise InputError("The file is empty.")
    untextual = replace(options, separator=None, encoding=None)
    if content.startswith(b"PAR1") and b"\0" in content[:1000]:
        return stored.read_parquet(content, exact), replace(untextual, header_row=None), ()
    if program := stored.statistics_program(content):
        return stored.read_labelled(content, program), replace(untextual, header_row=None), ()
    if content.startswith(_WORKBOOKS):
        grid, sheet, sheets = read_workbook(content, options.sheet)
        return grid, replace(untextual, sheet=sheet), sheets
    text, encoding = decode(content, options.encoding)
    del content
    if stored.is_arff(text) or stored.is_json(text):
        frame = stored.read_arff(text) if stored.is_arff(text) else stored.read_json(text)
        return frame, replace(untextual, encoding=encoding, header_row=None), ()
    grid, separator = split_text(text, options.separator, mark_blank_lines=exact)
    if options.encoding is None and encoding in SCRIPTS:
        note = f"The text seems to be {SCRIPTS[encoding]}. If it looks wrong, choose the encoding."
        grid = replace(grid, notes=(*grid.notes, note))
    return grid, replace(options, separator=separator, encoding=encoding, sheet=None), ()


def _read_grid(grid: Grid, options: ReadOptions) -> Reading:
    layout = find_table(grid, options.header_row)
    layout = replace(layout, cells=_wanted(layout.cells, options))
    typed = type_columns(layout.cells, layout.row_numbers, options)
    table = pd.DataFrame(typed.columns, copy=False)
    totals = subtotal_rows(table, layout.cells)
    data = np.flatnonzero(~totals)
    totals[data[len(data) - closing_totals(table[~totals] if totals.any() else table) :]] = True
    if totals.any() and not totals.all():
        layout = layout.without(totals, "totals of other rows")
        typed = type_columns(layout.cells, layout.row_numbers, options)
        table = pd.DataFrame(typed.columns, copy=False)
    return Reading(
        table,
        replace(options, header_row=layout.header_row),
        layout.row_numbers,
        (*layout.notes, *typed.notes),
        (*layout.set_aside, *typed.set_aside),
        layout.cells.__getitem__,
        units=typed.units,
    )


def _wanted(columns: dict[str, Any], options: ReadOptions) -> dict[str, Any]:
    """The columns that are not ignored. An option that names no column is refused."""
    names = list(columns)
    if unknown := [name for name in options.types if name not in names]:
        raise InputError(f"A type is set for {unknown[0]!r}, but there is no such column.")
    ignored = match_columns(options.ignore, names, "There is no column {} to ignore.")
    return {name: columns[name] for at, name in enumerate(names) if at not in ignored}
