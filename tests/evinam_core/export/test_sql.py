"""The exported query, run on each real engine."""

import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor, load
from evinam_core.errors import InputError
from evinam_core.export.description import describe
from evinam_core.export.sql.query import to_sql
from evinam_core.export.sql.syntax import DIALECTS
from tests.evinam_core.export.engines import started
from tests.evinam_core.export.models import FIXTURES, NAMES, case, people


@pytest.fixture(scope="module", params=DIALECTS)
def engine(request):
    with started(request.param) as running:
        yield running


def assert_agrees(model, rows, result):
    if model.task == "regression":
        np.testing.assert_allclose(result["prediction"], model.predict(rows), rtol=1e-9, atol=1e-9)
    else:
        chances = result[[f"probability_{each}" for each in model.classes_]]
        np.testing.assert_allclose(chances, model.predict_proba(rows), rtol=0, atol=1e-9)
        # Where the evidence has wholly faded, equal rates tie.
        clear = np.diff(np.sort(chances)[:, -2:])[:, 0] > 1e-12
        assert result["prediction"][clear].tolist() == model.predict(rows)[clear].tolist()


@pytest.mark.parametrize("name", NAMES)
def test_it_predicts_what_the_model_does(engine, name):
    model, rows = case(name)
    assert_agrees(model, rows, engine.score(model, rows))


@pytest.mark.parametrize("name", ["pairs", "limits", "exposure", "zone", "edited"])
def test_the_contributions_are_the_models_and_add_up(engine, name):
    model, rows = case(name)
    result, explained = engine.score(model, rows), model.explain(rows)
    logs = model.link_ == "log"
    expected = np.log(explained.factors) if logs else explained.contributions
    parts, held = result.filter(regex="^contribution_"), result.get("limit_adjustment", 0)
    assert list(parts) == [f"contribution_{name}" for name in expected]
    free = np.broadcast_to(held == 0, len(rows))
    np.testing.assert_allclose(parts[free], expected[free], atol=1e-9)
    total = result["base"] + parts.sum(axis=1) + held
    np.testing.assert_allclose(np.exp(total) if logs else total, result["prediction"], atol=1e-9)


def test_the_contributions_of_classes_add_up_to_their_log_odds(engine):
    rows = people()[0].head(20)
    result = engine.score(case("two classes").model, rows)
    odds = np.exp(result.filter(regex="^(base|contribution_)").sum(axis=1))
    np.testing.assert_allclose(odds, result["probability_yes"] / result["probability_no"])
    result = engine.score(case("many classes").model, rows)
    three, eight = (result.filter(regex=f"^(base|contribution)_{c}").sum(axis=1) for c in (3, 8))
    odds = result["probability_3"] / result["probability_8"]
    np.testing.assert_allclose(np.exp(three - eight), odds)


def test_it_flags_what_training_never_saw_and_nothing_else(engine):
    model, X = case("number").model, people()[0].astype({"grade": int})
    assert not engine.score(model, X)["outside_training"].any()
    rows = X.head(5).astype({"age": float}).assign(town=["NORTH", "Leeds", None, "North", "Hull"])
    rows.loc[2:, "age"] = [17.9, np.nan, 90]
    result = engine.score(model, rows)
    assert result["outside_training"].tolist() == [0, 1, 1, 1, 1]
    assert result["outside_columns"].tolist() == ["", "town", "age", "age", "age, town"]


@pytest.mark.parametrize("stored", [int, float, bool])
def test_labels_may_be_stored_as_numbers_or_booleans(engine, stored):
    model, rows = case("pairs").model, people()[0].head(30)
    rows = rows.astype({"smoker": stored, "grade": int if stored is bool else stored})
    result = engine.score(model, rows)
    assert_agrees(model, rows, result)
    assert not result["outside_training"].any()


def test_infinity_is_missing_and_accents_may_be_apart(engine):
    model = case("two classes").model
    rows = people()[0].head(3).astype({"grade": int}).assign(dose=[np.inf, -np.inf, 1e-300])
    rows["town"] = ["E\u0301VRY", "new\xa0\t york\n", "STRASSE"]
    result = engine.score(model, rows)
    assert_agrees(model, rows, result)
    assert not result["outside_training"].any()


def test_other_columns_are_kept_and_never_taken_for_the_querys_own(engine):
    model, rows = case("number")
    rows = rows.assign(prediction=7, x1_age=8, total1=9)
    result = engine.score(model, rows, table="step1_inputs", keep=["prediction", "total1"])
    assert_agrees(model, rows, result)
    assert result.iloc[0, -2:].to_dict() == {"prediction (2)": 7, "total1": 9}


def test_a_table_may_be_in_a_schema_and_have_any_name(engine):
    model, rows = case("number")
    schema = "public" if engine.dialect == "postgresql" else "main"
    assert_agrees(model, rows, engine.score(model, rows, 'my "rows"; --', schema=schema))


def test_a_column_that_the_table_lacks_is_an_error(engine):
    model, rows = case("number")
    with pytest.raises(Exception, match="town"):
        engine.score(model, rows.drop(columns="town"), keep=[])


def test_sqlite_takes_an_empty_cell_for_missing_and_text_for_its_number():
    model, rows = case("number").model, people()[0].head(2)
    with started("sqlite") as engine:
        result = engine.score(model, rows.assign(dose=["", "0.25"]))
        assert_agrees(model, rows.assign(dose=[np.nan, 0.25]), result)
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            engine.run(model.to_sql("absent"))


@pytest.mark.parametrize(("name", "copies"), [("two classes", 1100), ("many classes", 700)])
def test_a_wide_model_keeps_within_the_engines_limits(engine, name, copies):
    model, rows = case(name)
    plain, rows = describe(model), rows.head(11).astype({"age": int})
    age, nothing = plain.terms[0], np.zeros((1, len(plain.intercept)))
    shape = type(age.effect.shape).through(np.zeros(1), nothing)
    idle = replace(age, effect=replace(age.effect, shape=shape))
    extra = [replace(idle, name=f"a{at}", source=len(plain.terms) + at) for at in range(copies)]
    wide = pd.concat([rows, pd.DataFrame({term.name: rows["age"] for term in extra})], axis=1)
    engine.execute("DROP TABLE IF EXISTS wide")
    engine.load(wide, "wide")
    query = to_sql(replace(plain, terms=(*plain.terms, *extra)), "wide", engine.dialect)
    result = engine.run(query)
    assert_agrees(model, rows, result)
    assert ("contributions are left out" in query) == result.filter(like="contribution").empty


def test_a_hundred_and_fifty_classes_and_labels(engine):
    codes = np.arange(600) % 150
    rows = pd.DataFrame({"shop": [f"shop {code}" for code in codes]})
    model = EviNAMClassifier().fit(rows, codes)
    assert_agrees(model, rows.head(20), engine.score(model, rows.head(20)))


def test_it_says_what_it_leaves_out_and_the_target_stays_in_the_comment():
    X = pd.DataFrame({"dose": np.arange(20.0)})
    model = EviNAMRegressor().fit(X, (X["dose"] - 9).rename("a\rb\nSELECT 1;"))
    top = model.to_sql().partition("\nWITH\n")[0]
    assert all(line.startswith("--") for line in top.splitlines())
    assert "Left out: intervals" in top


def test_what_cannot_be_exported_is_refused():
    X = pd.DataFrame({"dose": np.arange(20.0), "Dose": np.arange(20.0) % 3})
    twins = EviNAMRegressor().fit(X, X.sum(axis=1) - 9)
    assert twins.to_sql(dialect="Postgres")
    for export, words in [
        (EviNAMRegressor().to_sql, "has not been trained"),
        (load(FIXTURES / "v1-classifier-learned.evinam").to_sql, "learned evidence"),
        (lambda: twins.to_sql(dialect="oracle"), "not 'oracle'"),
        (twins.to_sql, "cannot tell the columns 'dose' and 'Dose' apart"),
        (lambda: twins.to_sql("", "postgresql"), "no empty names"),
        (lambda: twins.to_sql("a\0", "postgresql"), "cannot hold a character"),
    ]:
        with pytest.raises(InputError, match=words):
            export()
