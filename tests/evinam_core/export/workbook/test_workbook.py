"""The workbook gives the model's answers when rows are typed into it and it is recalculated."""

import io
import re
from dataclasses import replace
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.data.cycles import clock_seconds
from evinam_core.export.description import describe
from evinam_core.export.tables import Lookup, Polyline
from evinam_core.export.workbook import workbook
from tests.evinam_core.export import models
from tests.evinam_core.export.workbook.office import Typed, type_rows

# openpyxl cannot read the data bars, and says so.
pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")

CODES = [
    "007",
    "7",
    "7.0",
    "1e3",
    "1000",
    "a*",
    "ab",
    "a?",
    "~a",
    "TRUE",
    "#N/A",
    "<r>x</r>",
    "1/2",
]
NAMES = [*models.NAMES, "codes"]
PERSON = [40, 0.5, 0.0, "North", "True", "2"]
FAULTS = {
    "number": [[cell, *PERSON[1:]] for cell in ("forty", "40", "4,5", Typed("=1/0"))],
    "exposure": [[*PERSON, -1]],
    "dates": [["soon", 0.5], [12, 0.5], [1e9, 0.5], [44_000, 930], [44_000, "noon"]],
}
JUMPS = {-5: 1, 0: 2, 0.5: 3.5, 1: 4, 1.5: 4.5, 2: 6, 3: 7}


@cache
def case(name):
    if name != "codes":
        return models.case(name)
    at = np.arange(390) % len(CODES)
    X = pd.DataFrame({"'[a]:b*?'": np.array(CODES)[at]})
    y = pd.Series(at + np.random.default_rng(0).normal(0, 0.1, len(at)), name="=A1")
    labels = [*CODES, "*", "a~*", "??", "07", "a.", "true"]
    return models.Case(EviNAMRegressor().fit(X, y), pd.DataFrame({X.columns[0]: labels}))


@cache
def exported(name):
    return workbook(describe(case(name).model))


def jumping():
    """A line that jumps on both sides of its first knot, and just before and after its last."""
    model = describe(case("codes").model)
    sides = (np.array(side, float)[:, None] for side in ([2, 4, 6], [1, 4, 5], [3, 4, 7]))
    effect = Lookup(Polyline(np.arange(3.0), *sides), np.zeros(1))
    term = replace(model.terms[0], kind="number", effect=effect, range=(0, 2), spellings={})
    return replace(model, terms=(term,), intercept=np.zeros(1), limits=(-np.inf, np.inf))


def cells(model, rows):
    """The rows as a sheet holds them: dates by their own clocks, and times, as days."""
    columns = []
    for column in model.columns_:
        values = rows[column.name]
        if column.kind == "date":
            values = pd.to_datetime(values, utc=True).dt.tz_convert(column.zone or "UTC")
            values = (values.dt.tz_localize(None) - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")
        elif column.kind == "clock":
            values = clock_seconds(values) / 86_400
        columns.append([None if pd.isna(cell) else cell for cell in values.tolist()])
    return list(zip(*columns, strict=True))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("workbooks")


@pytest.fixture(scope="module")
def typed(folder):
    books = {name: (exported(name), cells(*case(name))) for name in NAMES}
    books |= {f"faults {name}": (exported(name), rows) for name, rows in FAULTS.items()}
    books["jumps"] = workbook(jumping()), [[value] for value in JUMPS]
    for name, (contents, _) in books.items():
        (folder / file_name(name)).write_bytes(contents)
    results = type_rows(folder, {file_name(name): rows for name, (_, rows) in books.items()})
    return {name: pd.DataFrame(results[file_name(name)]) for name in books}


def file_name(name):
    return name.replace(" ", "-") + ".xlsx"


def opened(name, **options):
    return openpyxl.load_workbook(io.BytesIO(exported(name)), **options)


def every_cell(book):
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row]


@pytest.mark.parametrize("name", NAMES)
def test_typed_rows_get_the_models_predictions(typed, name):
    (model, rows), read = case(name), typed[name]
    predictions = read["Prediction"].str[0].tolist()
    if hasattr(model, "classes_"):
        assert predictions == [str(label) for label in model.predict(rows)]
        np.testing.assert_allclose(read["Chances"].tolist(), model.predict_proba(rows), atol=1e-9)
    else:
        np.testing.assert_allclose(predictions, model.predict(rows), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", ["pairs", "limits", "log", "exposure", "dates"])
def test_the_parts_make_up_the_prediction_and_are_those_of_explain(typed, name):
    (model, rows), parts = case(name), np.array(typed[name]["Parts"].tolist())
    explanation, multiplies = model.explain(rows), model.link_ == "log"
    whole = parts.prod(1) if multiplies else parts.sum(1)
    np.testing.assert_allclose(whole, model.predict(rows), rtol=1e-9, atol=1e-9)
    expected = (explanation.factors if multiplies else explanation.contributions).to_numpy()
    # At a limit, explain shares out what the calculator shows on a line of its own.
    free = np.isclose(parts[:, 1 + expected.shape[1] :], multiplies, atol=1e-12).all(1)
    assert free.mean() > 0.5
    own = parts[free, 1 : 1 + expected.shape[1]]
    np.testing.assert_allclose(own, expected[free], rtol=1e-9, atol=1e-9)


def test_values_outside_training_are_flagged_and_no_others(typed):
    (_, rows), (X, _, _), read = case("number"), models.people(), typed["number"]
    notes = pd.DataFrame(read["Notes"].tolist(), columns=X.columns)
    for name in ("age", "dose", "two humps"):
        outside = {
            "Below the training range": rows[name] < X[name].min(),
            "Above the training range": rows[name] > X[name].max(),
            "Never empty in training": rows[name].isna() & X[name].notna().all(),
        }
        assert notes[name].tolist() == np.select([*outside.values()], [*outside], "").tolist()
    assert (
        notes["town"].tolist() == np.where(rows["town"] == "never seen", "New label", "").tolist()
    )
    starts = read["Status"].str[0].str.split().str[0]
    assert starts.tolist() == [
        {0: "No", 1: "One"}.get(n, str(n)) for n in (notes != "").sum(axis=1)
    ]


def test_wildcards_and_lookalike_numbers_match_no_other_label(typed):
    labels = case("codes").rows.iloc[:, 0]
    new = typed["codes"]["Notes"].str[0] == "New label"
    assert labels[new].tolist() == ["*", "a~*", "??", "07", "a."]


@pytest.mark.parametrize("name", FAULTS)
def test_a_cell_that_cannot_be_read_gives_a_message_and_no_answer(typed, name):
    for row in typed[f"faults {name}"].itertuples():
        assert row.Prediction == ["No prediction"]
        assert set(row.Parts) == {""}
        assert sum(note.startswith("Type a") for note in row.Notes) == 1
        assert "cannot be read" in row.Status[0]


def test_a_line_that_jumps_is_read_on_the_right_side(typed):
    assert typed["jumps"]["Prediction"].str[0].tolist() == pytest.approx(list(JUMPS.values()))


@pytest.mark.parametrize("name", NAMES)
def test_stored_results_are_those_of_a_recalculation(typed, folder, name):
    stored = opened(name, data_only=True)
    path = folder / f"{file_name(name)}.recalculated.xlsx"
    fresh = openpyxl.load_workbook(path, data_only=True, read_only=True)
    assert stored["Calculator"]["B5"].value not in (None, 0, "No prediction")
    for sheet in ("Calculator", "Working"):
        for ours, theirs in zip(stored[sheet].values, fresh[sheet].values, strict=False):
            for one, other in zip(ours, theirs, strict=False):
                if isinstance(other, int | float):
                    assert one == pytest.approx(other, rel=1e-9, abs=1e-9)
                else:
                    assert (one or "") == (other or "")
    fresh.close()


@pytest.mark.parametrize("name", ["tricky", "tricky classes", "codes"])
def test_names_and_labels_stay_text(name):
    model, book = case(name).model, opened(name)
    texts = {cell.value for cell in every_cell(book) if cell.data_type == "s"}
    for column in model.columns_:
        assert {column.name, *column.levels} <= texts
    formulas = [cell for cell in every_cell(book) if cell.data_type == "f"]
    assert {cell.parent.title for cell in formulas} == {"Calculator", "Working"}
    assert not {"=1+1", "=A1"} & {cell.value for cell in formulas}


def test_only_functions_that_excel_2016_has_are_used():
    # Any later one would need the prefix _xlfn, and none of these works on whole arrays.
    known = """AND ASINH CHAR DATE DAY EXACT EXP IF INDEX INT ISERROR ISNUMBER LEN LN LOWER MATCH
        MAX MIN MOD MONTH NOT OR ROUND SUBSTITUTE SUM SUMPRODUCT TRIM"""
    for name in ("zone", "many classes", "exposure", "threshold"):
        for cell in every_cell(opened(name)):
            if cell.data_type == "f":
                bare = re.sub(r"""'[^']*'|"[^"]*\"""", "", cell.value)
                assert set(re.findall(r"([\w.]+)\(", bare)) <= set(known.split())
                assert len(cell.value) < 8192


def test_it_says_what_it_leaves_out_and_what_was_edited():
    model = replace(describe(case("number").model), edits=("age was made flat.",))
    about = openpyxl.load_workbook(io.BytesIO(workbook(model)))["About"]
    texts = [cell for row in about.values for cell in row]
    assert "intervals" in model.left_out
    assert {model.left_out, *model.edits} <= set(texts)
