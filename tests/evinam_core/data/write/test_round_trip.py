"""A user's cells come back from a download as they went in."""

import csv
import datetime
import gc
import io
import tempfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evinam_core import InputError
from evinam_core.data.originals import original_rows
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.read.verbatim import verbatim_grid
from evinam_core.data.tables import open_cells
from evinam_core.data.write.excel import has_overlong_text, write_excel
from evinam_core.data.write.export import to_csv, to_excel, write_parquet

CODES = [
    ["lot", "clause", "ticket", "genotype", "remark", "zip", "day"],
    ["10E0", "1.1", "1234567890123456000", "AA", "+44 20 7946 0000", "00501", "01.02"],
    ["11E1", "1.10", "1234567890123456001", "Aa", "-", "10115", "11.5"],
    ["1E2", "2.3", "1234567890123456002", "aa", "NA", "02134", "12.03"],
]
MIXED = [
    ["id", "when", "dose", "code", "at", "took"],
    [1003, datetime.datetime(2024, 2, 1), 1.234, "1003", datetime.time(9, 30), 1.5],
    ["A-7", datetime.datetime(2024, 2, 1, 9, 30), 2, "17", datetime.time(11), "x"],
    ["1004", 45000, 0.5, "18", None, datetime.timedelta(hours=30)],
    [True, None, 7, "19", datetime.time(12), None],
]


def csv_of(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def workbook_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def in_csv(table):
    return list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"), newline="")))


def sheet(table):
    return openpyxl.load_workbook(io.BytesIO(to_excel(table))).active


def in_excel(table):
    return [list(row) for row in sheet(table).values]


def written(*cells):
    return pd.DataFrame({"it": pd.array(cells, pd.ArrowDtype(pa.string()))})


def screened(content):
    return verbatim_grid(open_cells(content, ReadOptions(), exact=True)[0], (), 1).table


def held_out(content):
    return original_rows(content, ReadOptions())


@pytest.mark.parametrize("download", [in_csv, in_excel])
@pytest.mark.parametrize("read", [screened, held_out])
@pytest.mark.parametrize("upload", [csv_of, workbook_of])
def test_ids_codes_and_text_come_back(upload, read, download):
    assert download(read(upload(CODES))) == CODES


@pytest.mark.parametrize("read", [screened, held_out])
def test_a_workbook_keeps_the_type_of_each_cell(read):
    table = read(workbook_of(MIXED))
    assert repr(in_excel(table)) == repr(MIXED)
    assert [row[:2] for row in in_csv(table)[1:]] == [
        ["1003", "2024-02-01"],
        ["A-7", "2024-02-01 09:30:00"],
        ["1004", "45000"],
        ["True", ""],
    ]


def test_a_workbooks_percentages_come_back_as_numbers():
    book = openpyxl.load_workbook(io.BytesIO(workbook_of([["rate"], [0.07], [0.125]])))
    for cell in book.active["A"][1:]:
        cell.number_format = "0.0%"
    book.save(file := io.BytesIO())
    assert in_excel(screened(file.getvalue())) == [["rate"], [0.07], [0.125]]


def test_a_mixed_column_is_text_in_every_part_of_a_parquet_file():
    table = screened(workbook_of(MIXED))
    write_parquet([table[:1], table[1:]], file := io.BytesIO())
    assert pd.read_parquet(file)["id"].tolist() == ["1003", "A-7", "1004", "True"]


def test_held_out_rows_are_the_rows_that_the_reader_kept():
    rows = [["item", "price"], [1003, 2], ["B", 4], ["C", 1.5]]
    content = workbook_of([["Prices"], [], *rows[:2], [], *rows[2:], ["Total", 7.5]])
    assert in_excel(held_out(content)) == rows


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.text("aE01_x<>r/&\"',;=+- \t\né日", min_size=1), min_size=1, max_size=20))
def test_any_text_is_the_same_text_in_excel(texts):
    texts = [f"{text}." for text in texts] + ["_x0041_", " padded ", "a\r\nb"]
    content = to_excel(pd.DataFrame({"it": texts}))
    assert screened(content)["it"].tolist() == texts


@pytest.mark.parametrize(
    "text",
    ["-", "--", "+/-", "=", "+44 20 7946 0000", "+1 (555) 010-4477", "-$5.00", "-5 €", "-2 kg"],
)
def test_what_no_spreadsheet_would_run_gets_no_apostrophe(text):
    assert in_csv(written(text))[1] == [text]


@pytest.mark.parametrize(
    "text",
    ["+44-20-7946", "+1 -2", "-$A$1", "+ve", "- late", "+1 2+A1", "-2 kg+A1", "-\n=A1", "=1"],
)
def test_what_only_starts_as_harmlessly_gets_one(text):
    assert in_csv(written(text))[1] == [f"'{text}"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2.50", "2.0", "2"], [(2.5, "0.00"), (2, "0.0"), (2, "General")]),
        (["1.250,50", "3,5"], [(1250.5, "#,##0.00"), (3.5, "General")]),
        (["7%", "-12.50%", "1.234%"], [(0.07, "0%"), (-0.125, "0.00%"), ("1.234%", "General")]),
        (["1e-05", "2.5E+10"], [(1e-5, "General"), (2.5e10, "General")]),
        (["4006381333931", "12"], [(4006381333931, "0"), (12, "General")]),
    ],
)
def test_numbers_stay_numbers_and_look_as_written(cells, expected):
    assert [
        (cell.value, cell.number_format) for cell in sheet(written(*cells))["A"][1:]
    ] == expected


@pytest.mark.parametrize("arrow", [False, True])
def test_a_zoned_time_is_the_same_instant_in_both_formats(arrow):
    times = pd.to_datetime(["2024-01-15 23:00", "2024-07-15 08:30"], utc=True)
    table = pd.DataFrame({"at": times.tz_convert("Europe/Berlin")})
    table = table.convert_dtypes(dtype_backend="pyarrow") if arrow else table
    for rows in (in_csv(table), in_excel(table)):
        assert [pd.Timestamp(cell) for (cell,) in rows[1:]] == list(times)


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_text_too_long_for_excel_is_found_beforehand(dtype):
    for length in (32_767, 32_768):
        table = pd.DataFrame({"n": [1, 2], "it": pd.Series(["é" * length, None], dtype=dtype)})
        assert has_overlong_text(table) == (length == 32_768)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("rows", [2, 2000])
def test_a_full_temporary_folder_is_named_and_a_download_does_without(rows, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table, limits = pd.DataFrame({"n": range(rows)}), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(InputError, match="temporary folder is full"):
            write_excel(table, io.BytesIO())
        content = to_excel(table)
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert screened(content)["n"].tolist() == list(range(rows))
    assert not list(tmp_path.iterdir())
