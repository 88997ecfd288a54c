"""The change in the average prediction, against the training rows' own predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from evinam_core import EviNAMClassifier, EviNAMRegressor, load
from evinam_core.diagnostics.batch import judge_batch
from evinam_core.explain.averages import LIMIT


def table(n=500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)})
    X["site"] = rng.choice(["north", "south"], n)
    signal = 0.6 * X["a"] + 0.4 * X["b"] + 0.3 * X["a"] * X["b"] + 0.3 * (X["site"] == "north")
    return X, signal + rng.normal(0, 0.3, n)


def average_of(model, X, change):
    if change.scale == "log_odds":
        centre = special.softmax(np.log(model.predict_proba(X)).mean(0))
        return centre[list(map(str, model.classes_)).index(change.target_class)]
    predicted = model.predict(X)
    return np.exp(np.log(predicted).mean()) if change.scale == "log" else predicted.mean()


@pytest.mark.parametrize("kind", ["plain", "weighted", "log", "two classes", "three classes"])
def test_parts_add_up_to_the_change_and_spare_unmoved_columns(kind, tmp_path):
    (X, y), pairs = table(), {"interactions": [("a", "b")]}
    if "classes" in kind:
        model = EviNAMClassifier(**pairs).fit(X, np.digitize(y, [0, 0.8][: 1 + ("three" in kind)]))
    elif kind == "log":
        model = EviNAMRegressor(link="log", **pairs).fit(X, np.exp(y))
    else:
        weights = np.exp(X["a"] / 2) if kind == "weighted" else None
        model = EviNAMRegressor(**pairs).fit(X, y, sample_weight=weights)
    model.save(tmp_path / "m.evinam")
    batch = X.assign(a=(X["a"] + 0.7).clip(upper=X["a"].max()))
    change = judge_batch(load(tmp_path / "m.evinam"), batch).average
    assert change.before == pytest.approx(average_of(model, X, change), abs=1e-4)
    assert change.after == pytest.approx(average_of(model, batch, change), abs=1e-4)
    assert change.before + sum(change.parts.values()) == pytest.approx(change.after, abs=1e-7)
    # Under the log link a few rows reach the ceiling on predictions, which has a part of its own.
    assert (LIMIT in change.parts) == (kind == "log")
    assert [name for name in change.parts if name != LIMIT][:2] == ["a", "a × b"]
    assert [change.parts["b"], change.parts["site"]] == pytest.approx([0, 0], abs=1e-5)


@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
def test_learned_evidence(estimator):
    X, y = table(200)
    model = estimator(evidence="learned", random_state=0)
    model.fit(X, y > 0 if estimator is EviNAMClassifier else y)
    change = judge_batch(model, X.assign(a=X["a"].abs())).average
    assert change.after != pytest.approx(change.before, abs=1e-4)
    assert change.parts["a"] == pytest.approx(change.after - change.before, abs=1e-5)


def test_a_date_takes_the_part_of_its_cycles():
    days = pd.date_range("2021-01-01", periods=1200)
    noise = np.random.default_rng(0).normal(0, 0.3, 1200)
    X, y = pd.DataFrame({"day": days}), np.arange(1200) / 400 + 2 * (days.day_of_week > 4) + noise
    model = EviNAMRegressor().fit(X[:1100], y[:1100])
    change = judge_batch(model, X[1100:]).average
    assert model.cycles_
    moved = model.predict(X[1100:]).mean() - model.predict(X[:1100]).mean()
    assert change.parts == {"day": pytest.approx(moved, abs=1e-4)}


def test_doubled_exposures_double_the_average_and_empty_ones_are_left_out():
    X, y = table()
    rng = np.random.default_rng(1)
    X["years"] = rng.uniform(0.2, 3, len(X))
    model = EviNAMRegressor(exposure="years").fit(X, rng.poisson(X["years"] * np.exp(y)))
    batch = pd.concat([X.assign(years=2 * X["years"]), X[:3].assign(years=0.0)])
    change = judge_batch(model, batch).average
    assert change.after == pytest.approx(2 * change.before, rel=1e-3)
    assert change.parts["years"] == pytest.approx(change.before, rel=1e-3)
