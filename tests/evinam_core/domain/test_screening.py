import datetime
import io
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from evinam_core import InputError
from evinam_core.data.columns import Column
from evinam_core.data.write.export import to_csv, to_excel
from evinam_core.domain.screening import read_for, score_rows, with_results

ZIP = Column("zip", "category", ("00501", "10115"))
SIZE = Column("size", "number")
SOLD = Column("sold", "date")


def model(*columns, seen=(0, 5000), corrections=None, **more):
    shape = pd.DataFrame({"value": seen})
    task = "classification" if "classes_" in more else "regression"
    return SimpleNamespace(
        columns_=columns,
        target_name_="price",
        task=task,
        exposure_=None,
        corrections_=corrections or {},
        units_={},
        shape=lambda _: shape,
        **more,
    )


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        (ZIP, "00501", "00501"),
        (ZIP, "10115", "10115"),
        (ZIP, "501", "00501"),
        (ZIP, "00777", "00777"),
        (Column("grade", "category", ("1", "2", "4+")), "1.0", "1"),
        (Column("lift", "category", ("False", "True")), "TRUE", "True"),
        (Column("land", "category", ("DE", "NA")), "NA", "NA"),
        (Column("city", "category", ("Lyon", "Oslo")), " OSLO ", "Oslo"),
        (SIZE, '"1,234"', 1234),
        (SIZE, "1.234", 1.234),
        (SIZE, "007", 7),
        (SOLD, "13/02/2024", pd.Timestamp("2024-02-13")),
    ],
)
def test_one_row_is_typed_as_in_training(column, cell, expected):
    rows = read_for(model(column), f"id,{column.name}\n7,{cell}\n".encode())
    assert rows.typed[column.name].tolist() == [expected]
    assert rows.written[column.name].tolist() == [cell.strip('"')]


@pytest.mark.parametrize(
    ("column", "cell", "option", "witness", "expected"),
    [
        (SIZE, "1,234", {"decimal": ","}, "2,5", 1.234),
        (SOLD, "01/02/2024", {"day_first": True}, "25/12/2023", pd.Timestamp("2024-02-01")),
    ],
)
def test_an_ambiguous_cell_needs_an_option_or_a_witness(column, cell, option, witness, expected):
    def read(other, **options):
        content = f"other;{column.name}\n{other};{cell}\n".encode()
        return read_for(model(column), content, **options).typed[column.name].tolist()

    with pytest.raises(InputError, match=f"{column.name}.*{cell}"):
        read("x")
    assert read("x", **option) == read(witness) == [expected]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_guessed_decimal_mark_is_checked_against_training(separator):
    def read(seen, other="7", **options):
        content = f"id{separator}size\n{other}{separator}1.234\n".encode()
        _, typed, notes = read_for(model(SIZE, seen=seen), content, **options)
        return typed["size"].item(), notes

    assert read((1, 2)) == (1.234, ())
    assert read((1, 2000)) == (1.234, ("Read with a decimal point, so 1.234 is 1.234: 'size'.",))
    with pytest.raises(InputError, match=r"1234 is more like training\. Choose the decimal mark"):
        read((900, 2000))
    assert read((900, 2000), decimal=",")[0] == 1234
    assert read((900, 2000), decimal=".") == read((900, 2000), other="2.5") == (1.234, ())


def test_a_workbooks_stored_number_is_no_guess():
    content = to_excel(pd.DataFrame({"id": ["a", "b"], "size": [1.234, 5.678]}))
    _, typed, notes = read_for(model(SIZE, seen=(900, 9000)), content)
    assert (typed["size"].tolist(), notes) == ([1.234, 5.678], ())


def test_results_are_written_with_the_tables_own_decimal_mark():
    written = read_for(model(SIZE), b"name;size\na, b;2,5\n").written
    text = to_csv(with_results(written, pd.DataFrame({"prediction": [0.25]}))).decode("utf-8-sig")
    assert text.splitlines() == ["name;size;prediction", '"a, b";2,5;0,25']


def test_every_row_and_extra_column_is_kept():
    content = (
        b"Stock list\n\n Z_I_P ,when,when,,Size\n"
        b"00501,01/02/2024,$1,a,3\n,,,,\n\n,03/04/2024,2 EUR,b,\n10115,,,,big\nTotal,,,,3\n"
    )
    written, typed, notes = read_for(model(SIZE, ZIP), content)
    assert list(typed) == ["size", "zip"]
    assert typed["size"].fillna(-1).tolist() == [3, -1, -1, -1, 3]
    assert typed["zip"].isna().tolist() == [False, True, True, False, False]
    assert written.iloc[2].tolist() == ["", "03/04/2024", "2 EUR", "b", ""]
    assert any("Row 4 has 'big'" in note for note in notes)
    joined = with_results(written, pd.DataFrame({"size": range(5)}))
    assert list(joined) == [" Z_I_P ", "when", "when", "", "Size", "size (2)"]


def test_a_row_with_too_many_cells_is_kept_but_not_guessed_at():
    written, typed, notes = read_for(model(SIZE), b"name,size\n" + b"a,1\n" * 30 + b"b,2,3\n")
    assert written.iloc[-1].tolist() == ["b", "2", "3"]
    assert typed["size"].isna().tolist() == [False] * 30 + [True]
    assert "row 31" in notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"size,other\n1,2\n", "new.csv: The table lacks 'zip'"),
        (b"size,zip\nlarge,00501\n", "'size' held numbers in training.*'large'"),
        ("size,zip\n$1,00501\n€2,00501\n".encode(), "mixes"),
        (b"size,zip\n", "no rows"),
    ],
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_for(model(SIZE, ZIP), content, name="new.csv")


def test_the_target_comes_in_the_models_classes_and_never_causes_a_refusal():
    classifier = model(SIZE, classes_=np.array([0, 1]))
    typed = read_for(classifier, b"size,PRICE\n1,1.0\n2,\n3,7\n").typed
    assert typed["price"].tolist() == [1, None, "7"]
    _, typed, notes = read_for(model(SIZE), b"size,price\n1,ask us\n")
    assert list(typed) == ["size"]
    assert "ask us" in notes[0]


def test_parquet_keeps_its_own_types():
    table = pa.table(
        {
            "id": [2**60 + 1, None],
            "tags": [["a"], []],
            "zip": [501, None],
            "size": ["1.5", None],
            "sold": [datetime.date(2024, 2, 1), None],
        }
    )
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    written, typed, _ = read_for(model(ZIP, SIZE, SOLD), file.getvalue())
    assert pa.table(written).to_pydict() == table.to_pydict()
    assert typed.iloc[0].tolist() == ["00501", 1.5, pd.Timestamp("2024-02-01")]
    assert typed.iloc[1].isna().all()


def test_a_workbook_keeps_its_values():
    book = openpyxl.Workbook()
    for row in (["zip", "size", "sold"], ["00501", 1.234, datetime.date(2024, 2, 1)]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    written, typed, _ = read_for(model(ZIP, SIZE, SOLD), file.getvalue())
    assert written.iloc[0].tolist() == ["00501", 1.234, datetime.date(2024, 2, 1)]
    assert typed.iloc[0].tolist() == ["00501", 1.234, pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_file_scores_as_the_frame_it_was_written_from(trained, n_classes):
    fitted, X, y = trained(n_classes, "counted")
    X = X.iloc[:50].reset_index(drop=True)
    typed = read_for(fitted, X.iloc[:, ::-1].to_csv(index=False).encode()).typed
    results = score_rows(fitted, typed)
    pd.testing.assert_frame_equal(results, score_rows(fitted, X))
    assert results["prediction"].tolist() == pytest.approx(fitted.predict(X).tolist())
    assert y.name not in typed


def test_the_models_corrections_are_made_in_features_and_target():
    corrections = {"size": {"999": None}, "zip": {"00777": "00501"}, "price": {"9": None}}
    classifier = model(SIZE, ZIP, classes_=np.array([0.0, 1.0]), corrections=corrections)
    written, typed, notes = read_for(classifier, b"Size,ZIP,price\n999.0,777,9\n5,10115,1\n")
    assert typed["size"].isna().tolist() == typed["price"].isna().tolist() == [True, False]
    assert typed["zip"].tolist() == ["00501", "10115"]
    assert written.iloc[0].tolist() == ["999.0", "777", "9"]
    assert "Treated as missing in 'size': 999 (1 cell)." in notes


@pytest.mark.parametrize(
    ("classes", "corrections", "cells", "expected"),
    [
        (["no", "yes"], {}, ["True", "FALSE"], ["yes", "no"]),
        (["No", "Yes"], {}, ["1", "0"], ["Yes", "No"]),
        ([False, True], {}, ["Y", "no"], [True, False]),
        ([0, 1], {}, ["yes", "no"], [1, 0]),
        (["ill", "well"], {"yes": "ill", "no": "well"}, ["Y", "no"], ["ill", "well"]),
        (["no", "yes"], {"x": "yes", "": "no"}, ["X", ""], ["yes", "no"]),
    ],
)
def test_a_target_is_matched_in_another_spelling(classes, corrections, cells, expected):
    classifier = model(SIZE, classes_=np.array(classes), corrections={"price": corrections})
    _, typed, notes = read_for(classifier, "size,price\n1,{}\n2,{}\n".format(*cells).encode())
    assert typed["price"].tolist() == expected
    assert "is read as" in notes[0]


def test_a_target_that_cannot_be_matched_or_is_empty_is_not_scored():
    ticks = {"price": {"x": "yes", "": "no"}}
    classifier = model(SIZE, classes_=np.array(["no", "yes"]), corrections=ticks)
    assert list(read_for(classifier, b"size,price\n1,\n2,\n").typed) == ["size"]
    _, typed, notes = read_for(classifier, b"size,price\n1,1\n2,2\n")
    assert list(typed) == ["size"]
    assert "'price' has '1' and '2', but the model's classes are 'no' and 'yes'" in notes[0]


def test_a_new_code_is_not_taken_for_an_answer():
    plant = Column("plant", "category", ("K", "N", "Y"))
    assert read_for(model(plant), b"id,plant\n1,F\n").typed["plant"].tolist() == ["F"]


@pytest.mark.parametrize("workbook", [False, True])
def test_a_survey_exports_extra_header_rows_are_no_rows(workbook):
    header = [["How old?", "Which site?"], ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']]
    table = pd.DataFrame(header + [[age, "East"] for age in range(120)], columns=["Q1", "Q2"])
    file = io.BytesIO()
    (table.to_excel if workbook else table.to_csv)(file, index=False)
    new = read_for(model(Column("Q1", "number")), file.getvalue())
    assert new.typed["Q1"].tolist() == list(range(120))
    assert new.written["Q2"].tolist() == ["East"] * 120
    assert "starts below the units" in new.notes[0]
