"""Small files that would fill the memory."""

import io
import re
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from evinam_core.data import limits
from evinam_core.data.tables import read_table
from evinam_core.errors import InputError


def workbook(write, edit=lambda xml: xml):
    with xlsxwriter.Workbook(plain := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["n", 5, 7])
        write(sheet, book)
    packed = io.BytesIO()
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if "sheet1" in name else old.read(name))
    return packed.getvalue()


def parquet(column, **options):
    pyarrow.parquet.write_table(
        pa.table({"a": column}), out := io.BytesIO(), store_schema=False, **options
    )
    return out.getvalue()


def test_a_far_cell_is_refused_whatever_extent_the_sheet_states():
    content = workbook(
        lambda sheet, _: sheet.write("XFD1048576", 1),
        lambda xml: re.sub(b"<dimension.*?>", b"", xml),
    )
    with pytest.raises(InputError, match="reaches to row 1,048,576 and column 16,384"):
        read_table(content)


def test_far_formatting_is_harmless():
    content = workbook(lambda sheet, book: sheet.write("XFD1048576", "", book.add_format()))
    assert read_table(content)["n"].tolist() == [5, 7]


def test_a_workbook_of_padding():
    with pytest.raises(InputError, match="times its size"):
        read_table(workbook(lambda *_: None, lambda xml: xml + b" " * 101_000_000))


def test_a_workbook_that_repeats_a_long_text(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000_000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(workbook(lambda sheet, _: sheet.write_column(0, 1, ["x" * 30_000] * 500)))


def test_parquet_that_repeats_a_long_text():
    column = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), ["x" * 500_000])
    with pytest.raises(InputError, match="unpacks to 100,0"):
        read_table(parquet(column))


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ("x" * 10_000, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
        (["x" * 10_000], {}),
        ([0] * 1000, {}),
    ],
    ids=["shared prefixes", "lists of text", "lists of numbers"],
)
def test_other_ways_for_parquet_to_expand(monkeypatch, value, options):
    content = parquet([value] * 500, **options)
    assert len(read_table(content)) == 500
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(content)


def test_sparse_arff():
    attributes = "".join(f"@attribute a{at} numeric\n" for at in range(4000))
    with pytest.raises(InputError, match="cells; the limit"):
        read_table((f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 100_000).encode())
