import csv
import io

import pandas as pd
import pytest

from evinam_core.export import to_csv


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
