import io
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, evaluate, load
from evinam_core.diagnostics.edits import review_edit
from evinam_core.model.edits import ACTIONS

KINDS = ["number", "count", "class"]


@cache
def case(kind):
    rng, n = np.random.default_rng(0), 800
    X = pd.DataFrame({"a": rng.uniform(-2, 2, n), "b": rng.normal(size=n)})
    X["c"] = rng.choice(["x", "y", "z", None], n)
    total = X["a"] ** 2 / 2 + X["b"] / 2 + (X["c"] == "x") + X["a"] * X["b"] / 4 - 1
    if kind == "count":
        X["years"] = rng.uniform(0.5, 2, n)
        return EviNAMRegressor(exposure="years").fit(X, rng.poisson(X["years"] * np.exp(total))), X
    if kind == "class":
        return EviNAMClassifier().fit(X, rng.random(n) < special.expit(total)), X
    return EviNAMRegressor(interactions=[("a", "b")]).fit(X, total + rng.normal(size=n)), X


def said(model, X):
    return model.predict(X) if model.task == "regression" else model.predict_proba(X)[:, 1]


def reopened(model):
    return load(io.BytesIO(model.to_bytes()))


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("kind", KINDS)
def test_an_edit_changes_its_range_only_and_keeps_the_average(kind, action):
    model, X = case(kind)
    asked = {"between": (-0.7, 1.3), "value": -0.5 if action == "set" else None}
    edited = model.edit("a", action, **asked)
    assert said(edited, X).mean() == pytest.approx(said(model, X).mean(), abs=1e-12)
    from_file = said(reopened(model).edit("a", action, **asked), X).mean()
    assert abs(from_file - said(model, X).mean()) < 0.01 * said(model, X).std()
    np.testing.assert_allclose(edited.explain(X).prediction, said(edited, X), atol=1e-12)

    link = {"number": np.asarray, "count": np.log, "class": special.logit}[kind]
    rows = X.iloc[[0] * 4].assign(a=[-1.9, np.nextafter(-0.7, -1), np.nextafter(1.3, 2), 1.9])
    moves = link(said(edited, rows)) - link(said(model, rows))
    np.testing.assert_allclose(moves, review_edit(model, edited).shift, atol=1e-12)

    inside = X[X["a"].between(-0.7, 1.3)]
    new, old = (each.predict_uncertainty(inside)["epistemic"] for each in (edited, model))
    moved = ~np.isclose(
        link(said(edited, inside)) - link(said(model, inside)), moves[0], atol=1e-12
    )
    assert (new >= old * (1 - 1e-9))[moved].all()
    frame = edited.bands("a").frame.query("edited")
    assert frame["value"].iloc[[0, -1]].tolist() == [-0.7, 1.3]
    shape = frame["contribution"].to_numpy()
    wanted = {
        "flat": shape[0],
        "line": np.interp(frame["value"], [-0.7, 1.3], shape[[0, -1]]),
        "rising": np.sort(shape),
        "falling": np.sort(shape)[::-1],
        "set": -0.5,
        "remove": 0,
    }
    np.testing.assert_allclose(shape, wanted[action], atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_edits_are_saved_and_undone_exactly(kind):
    model, X = case(kind)
    first = model.edit("c", "flat", levels=["x", None], reason="The same")
    second = reopened(first.edit("b", "remove"))
    assert second.edits_[0].reason == "The same"
    assert not second.explain(X).contributions["b"].any()
    np.testing.assert_array_equal(said(second.without_edit(), X), said(first, X))
    assert second.without_edit(0).without_edit(0).to_bytes() == model.to_bytes()


def test_a_pair_is_removed():
    model, X = case("number")
    edited = model.edit(("b", "a"), "remove")
    assert not edited.explain(X).contributions["a × b"].any()
    assert edited.surface("a × b").removed


def test_the_what_if_is_that_of_the_edited_classifier():
    model, X = case("class")
    edited = model.edit("a", "flat", between=(0, None))
    for name in ("a", "b"):
        frame = edited.shape(name).iloc[::4]
        direct = [said(edited, X.assign(**{name: value})).mean() for value in frame["value"]]
        np.testing.assert_allclose(frame["chance"], direct, atol=0.002)


def test_dates_and_their_cycles_are_edited_and_scores_are_withdrawn():
    X = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=900)})
    t = np.arange(900)
    y = t / 100 + 3 * np.sin(t / 58.1) + 2 * (X["day"].dt.day_of_week > 4) - 9
    y += np.random.default_rng(0).normal(size=900)
    model, result = EviNAMRegressor().fit(X, y), evaluate(EviNAMRegressor(), X, y)
    model.held_out_ = result.scores
    edited = model.edit("day (season)", "set", between=("2000-11-01", "2000-02-29"), value=1)
    edited = edited.edit("day (weekday)", "remove").edit(
        "day", "flat", between=("2023-01-01", None)
    )
    why = reopened(edited).explain(X).contributions
    assert (
        np.isclose(why["day (season)"], 1).tolist()
        == X["day"].dt.month.isin([11, 12, 1, 2]).tolist()
    )
    later = edited.explain(pd.DataFrame({"day": pd.to_datetime(["2023-01-01", "2030-01-01"])}))
    assert np.ptp(later.contributions["day"]) < 1e-9
    assert edited.bands("day (season)").frame["edited"].iloc[[0, -1]].all()
    assert edited.held_out_ is None
    assert reopened(edited).without_edit().without_edit().without_edit().held_out_ is not None
    assert review_edit(model, edited, X, result).cost.low > 0


def test_true_edits_are_rarely_contradicted_and_false_ones_are():
    found = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"a": rng.uniform(-2, 2, 500)})
        model = EviNAMRegressor().fit(X, X["a"].clip(upper=0) + rng.normal(size=500))
        asked = [("flat", (0.5, 2)), ("line", (-2, -0.5)), ("rising", None), ("flat", (-2, 0))]
        edits = [model.edit("a", action, between=ends) for action, ends in asked]
        found.append([review_edit(model, edited).contradicted for edited in edits])
    assert np.mean(np.array(found)[:, :3]) <= 0.1
    assert np.array(found)[:, 3].all()


def test_what_cannot_be_edited_is_refused():
    model, X = case("count")
    for feature, action, more, complaint in [
        ("years", "flat", {}, "exposure"),
        ("c", "rising", {}, "no order"),
        ("c", "flat", {"levels": ["w"]}, "no level 'w'"),
        ("a", "flat", {"between": (1, 0)}, "low to high"),
        ("a", "set", {}, "needs a number"),
    ]:
        with pytest.raises(InputError, match=complaint):
            model.edit(feature, action, **more)
    with pytest.raises(InputError, match="two classes"):
        EviNAMClassifier().fit(X[:90], np.arange(90) % 3).edit("a", "flat")


@pytest.mark.parametrize("kind", ["number", "count"])
def test_exported_sql_has_the_edits(kind):
    model, X = case(kind)
    edited = model.edit("a", "set", between=(0, 1), value=1).edit("c", "remove")
    X = X[:5].assign(a=[-1e-9, 0, 1, 1 + 1e-9, 3])
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("rows", database, index=False)
        found = pd.read_sql(edited.to_sql(table="rows", dialect="sqlite"), database)
    np.testing.assert_allclose(found["prediction"], edited.predict(X), atol=1e-6)
