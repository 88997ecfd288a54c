"""Tables as files that are safe to open in a spreadsheet."""

import codecs
import io
from collections.abc import Iterable
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from evinam_core.data.read.known import proven_marks
from evinam_core.data.read.layout import distinct_names
from evinam_core.data.write.chunks import as_arrow, as_text, row_chunks
from evinam_core.data.write.excel import TemporaryFolderError, write_excel

# A spreadsheet may run a cell that starts like this, even after blanks.
_FORMULA = r"^(?:[\t\r]|[\s\pZ\pC]*[=+\-@＝＋－＠])"
_DIGITS = r"(\d+([.,']\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)?"
_NUMBER = rf"^ *[+-]?{_DIGITS}%? *$"
# These start like a formula, but a spreadsheet finds nothing in them to work out.
_INERT = "^ *({}) *$".format(
    "|".join(
        [
            r"[-+=@][-+=@/ ]*",  # signs alone: -, ++, +/-
            rf"[+-] ?\p{{Sc}}? ?{_DIGITS}(\pZ?[%\p{{Sc}}]|\pZ[\pL°]+)?",  # -3, -$5, -2,5 kg
            r"[+-]\d+\pZ\(?\d[-\d\pZ().,]*[%\p{Sc}]?",  # +44 20 7946 0000, -1 250,50 €
        ]
    )
)


def to_csv(table: pd.DataFrame | pd.Series) -> bytes:
    """The table as CSV, with an apostrophe before any text that a spreadsheet would run.

    The index is written if it has a name or holds labels rather than row positions. The bytes
    are UTF-8 with a byte order mark, without which Excel garbles accents. Beside the cells of a
    file with decimal commas, numbers get one too, and semicolons separate the cells.

    >>> to_csv(pd.DataFrame({"@name": ["=A1"], "change": [-1.5]})).decode("utf-8-sig").split()
    ["'@name,change", "'=A1,-1.5"]
    """
    table = _with_labels(table)
    write_csv((table.iloc[rows] for rows in row_chunks(*table.shape)), file := io.BytesIO())
    return file.getvalue()


def to_excel(table: pd.DataFrame | pd.Series) -> bytes:
    """The table as an Excel workbook, in which text is text whatever it looks like.

    The index is written as in `to_csv`. A table that Excel cannot hold raises `InputError`.

    >>> from evinam_core import read_table
    >>> read_table(to_excel(pd.DataFrame({"zip": ["00501"], "note": ["=A1"], "change": [-1.5]})))
         zip note  change
    0  00501  =A1    -1.5
    """
    table, file = _with_labels(table), io.BytesIO()
    try:
        write_excel(table, file)
    except TemporaryFolderError:
        write_excel(table, file, in_memory=True)
    return file.getvalue()


def write_csv(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Write consecutive parts of one table as `to_csv` does, without their index."""
    for number, chunk in enumerate(chunks):
        if not number:
            separator = ";" if _has_decimal_commas(chunk) else ","
            names = [_text(pa.array([str(name)]), separator) for name in chunk.columns]
            file.write(codecs.BOM_UTF8 + _lines(names, separator))
        file.write(_lines([_cells(column, separator) for _, column in chunk.items()], separator))


def write_parquet(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Write consecutive parts of one table, with repeated names numbered."""
    tables = (
        pa.table([_stable(column) for _, column in chunk.items()], names=_readable(chunk.columns))
        for chunk in chunks
    )
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _stable(column: pd.Series) -> pa.Array:
    """A column in a type that holds for all parts: one part of a mixed column may look uniform."""
    return (
        as_text(column.where(column.notna(), None)) if column.dtype == object else as_arrow(column)
    )


def _readable(names: pd.Index) -> list[str]:
    return list(map(str, names)) if names.is_unique else distinct_names(list(map(str, names)))


def _with_labels(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    table = pd.DataFrame(table)
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        return table.reset_index(allow_duplicates=True)
    return table


def _has_decimal_commas(table: pd.DataFrame) -> bool:
    """The cells of a CSV file arrive as Arrow's plain strings."""
    return proven_marks(
        as_arrow(column.head(1000))
        for _, column in table.items()
        if column.dtype == pd.ArrowDtype(pa.string())
    ) == {","}


def _cells(column: pd.Series, separator: str) -> pa.Array:
    """A column as it stands in a CSV file."""
    cells = as_arrow(column)
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    kind = cells.type
    if pa.types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_date(kind):
        return cells.cast(pa.string())
    if kind in (pa.float32(), pa.float64()):
        text = cells.cast(pa.string())
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        text = pc.if_else(whole, pc.binary_join_element_wise(text, ".0", ""), text)
        return pc.replace_substring(text, ".", ",") if separator == ";" else text
    if pa.types.is_timestamp(kind):
        text = pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+\b", "")
        days = pc.all(pc.ends_with(text, " 00:00:00")).as_py()
        return pc.replace_substring(text, " 00:00:00", "") if days else text
    if kind not in (pa.string(), pa.large_string()):
        cells = as_text(cells.to_pylist())
    return _text(cells.cast(pa.string()), separator)


def _text(cells: pa.Array, separator: str) -> pa.Array:
    """Cells with formulas disarmed, and in quotation marks where they need them."""
    formula = pc.match_substring_regex(cells, _FORMULA)
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(cells, _INERT))
        cells = pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)
    # Where Excel splits at semicolons or tabs, what follows one would start a cell of its own.
    special = pc.match_substring_regex(cells, r'[",;\t\r\n]')
    if separator == ";":
        special = pc.and_not(special, pc.match_substring_regex(cells, _NUMBER))
    if pc.any(special).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(special, quoted, cells)
    return cells


def _lines(columns: list[pa.Array], separator: str) -> bytes:
    """Arrow's own writer would put every text in quotation marks, numbers from a CSV file too."""
    if not columns or not len(columns[0]):
        return b""
    rows = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
    if len(columns) == 1:  # Readers pass over blank lines.
        rows = pc.if_else(pc.equal(rows, ""), '""', rows)
    together = pa.ListArray.from_arrays([0, len(rows)], rows)
    return pc.binary_join(together, "\r\n")[0].as_buffer().to_pybytes() + b"\r\n"
