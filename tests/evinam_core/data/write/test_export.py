import csv
import io

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from evinam_core import InputError
from evinam_core.data.write.export import to_csv, to_excel


def cells(table):
    return list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1x", "\r=1"])
def test_a_formula_stays_text_in_cells_headers_and_index(text, dtype):
    table = pd.DataFrame({text: pd.array([text], dtype=dtype)}, pd.Index([text], name="row"))
    assert cells(table) == [["row", f"'{text}"], [f"'{text}", f"'{text}"]]
    assert table.iloc[0, 0] == text


def test_numbers_and_ordinary_text_are_untouched():
    table = pd.DataFrame({"number": [-1.5, None, 2], "mixed": ["-3e2", -4, "é, a=b\n=c"]})
    assert cells(table)[1:] == [["-1.5", "-3e2"], ["", "-4"], ["2.0", "é, a=b\n=c"]]


def test_labels_are_written_and_row_positions_are_not():
    assert cells(pd.Series({"age": 1}, name="size")) == [["index", "size"], ["age", "1"]]
    assert cells(pd.Series({7: 1}, name="size")) == [["size"], ["1"]]


def sheet(table):
    return list(openpyxl.load_workbook(io.BytesIO(to_excel(table))).active.iter_rows())


def test_awkward_cells_read_back_as_they_were():
    texts = ['say "hi"', "a,b", "a;=b", "two\r\nlines", "", " padded ", "00501", "日本"]
    assert cells(pd.DataFrame({"a,b": texts})) == [[text] for text in ["a,b", *texts]]
    table = pd.DataFrame(
        {"on": pd.to_datetime(["2024-02-01", None]), "ok": [True, False], "x": [0.1 + 0.2, 1e-9]}
    )
    pd.testing.assert_frame_equal(
        pd.read_csv(io.BytesIO(to_csv(table)), parse_dates=["on"]),
        table,
    )


def test_a_long_table_has_one_header_and_all_its_rows():
    table = pd.DataFrame({"n": range(250_001)})
    assert pd.read_csv(io.BytesIO(to_csv(table))).equals(table)
    assert cells(table[:0]) == [["n"]]


@pytest.mark.parametrize(
    "text", ["=1+1", "{=A1}", "-2+3", "@A1", "00501", "https://a.example", "<r>a&b</r>"]
)
def test_text_is_a_text_cell_in_excel(text):
    for (cell,) in sheet(pd.DataFrame({text: [text]})):
        assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_excel_gets_numbers_dates_and_blanks():
    day = pd.Timestamp("2024-02-01")
    table = pd.DataFrame({"n": [-1.5], "id": [2**60], "on": [day], "no": [None], "ok": [True]})
    assert [cell.value for cell in sheet(table)[1]] == [-1.5, str(2**60), day, None, True]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["-3", "4.5"], [-3, 4.5]),
        (["-3,25", "n/a"], [-3.25, "n/a"]),
        (["10115", "00501"], ["10115", "00501"]),
        (["1,234", "$5"], ["1,234", "$5"]),
        (["+4930123456", "1" * 18], ["+4930123456", "1" * 18]),
        (["2024-02-01", "01/02/2024"], [pd.Timestamp("2024-02-01"), "01/02/2024"]),
    ],
)
def test_cells_of_a_csv_file_become_numbers_only_where_nothing_is_lost(written, expected):
    table = pd.DataFrame({"it": pd.array(written, pd.ArrowDtype(pa.string()))})
    assert [cell.value for (cell,) in sheet(table)[1:]] == expected


@pytest.mark.parametrize("column", [range(1_048_576), ["x" * 40_000]])
def test_what_excel_cannot_hold_is_refused(column):
    with pytest.raises(InputError, match="Choose CSV"):
        to_excel(pd.DataFrame({"it": column}))
