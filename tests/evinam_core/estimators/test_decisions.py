"""The classifier's threshold, and the interval for a chance."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.base import clone

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load
from evinam_core.diagnostics.outcomes import outcomes


def patients(n, rng, intercept=0.0, curved=False):
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=["a", "b", "c", "d"])
    X["smoker"] = rng.choice(["no", "yes"], n)
    effect = np.sin(2 * X["a"]) + 0.4 * X["b"] ** 2 if curved else 0.8 * X["a"] - 0.5 * X["b"]
    return X, special.expit(intercept + effect + 0.7 * (X["smoker"] == "yes")).to_numpy()


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X, chance = patients(1000, rng, -3)
    return X, pd.Series(np.where(rng.random(1000) < chance, "yes", "no"))


def test_the_threshold_decides_everywhere_and_is_saved(table):
    X, y = table
    model = EviNAMClassifier(threshold=0.06).fit(X, y)
    expected = np.where(model.predict_proba(X)[:, 1] >= 0.06, "yes", "no").tolist()
    assert 200 < expected.count("yes") < 800
    assert model.predict(X).tolist() == expected
    assert model.predict_uncertainty(X)["prediction"].tolist() == expected
    assert model.classes_[outcomes(model, X, y)["predicted"]].tolist() == expected
    assert load(io.BytesIO(model.to_bytes())).predict(X).tolist() == expected
    assert clone(model).threshold == 0.06


def test_a_chance_equal_to_the_threshold_is_called(table):
    X, y = table
    model = EviNAMClassifier().fit(X, y)
    chance = model.predict_proba(X[:1])[0, 1]
    assert model.set_params(threshold=chance).predict(X[:1]) == ["yes"]
    assert model.set_params(threshold=np.nextafter(chance, 1)).predict(X[:1]) == ["no"]


@pytest.mark.parametrize("threshold", [-0.1, 6, np.nan, "0.5", True])
def test_a_threshold_must_be_a_chance(table, threshold):
    with pytest.raises(InputError, match="a chance from 0 to 1"):
        EviNAMClassifier(threshold=threshold).fit(*table)


def test_a_threshold_needs_two_classes(table):
    X, _ = table
    with pytest.raises(InputError, match="the target has 3"):
        EviNAMClassifier(threshold=0.2).fit(X, np.arange(len(X)) % 3)
    with pytest.raises(InputError, match="the target is a number"):
        EviNAMRegressor(threshold=0.2).fit(X, X["a"])


@pytest.mark.parametrize("curved", [False, True])
@pytest.mark.parametrize(("n", "intercept"), [(300, 0), (2000, 0), (1000, -3.8), (4000, -4.5)])
def test_intervals_hold_the_true_chance(n, intercept, curved):
    held = []
    for seed in range(12):
        rng = np.random.default_rng(100 + seed)
        X, chance = patients(n, rng, intercept, curved)
        model = EviNAMClassifier().fit(X, rng.random(n) < chance)
        new, truth = patients(500, rng, intercept, curved)
        low, high = model.predict_interval(new).T
        held.append((low <= truth) & (truth <= high))
    assert 0.85 <= np.mean(held) <= 0.97


def test_intervals_hold_the_true_chance_of_each_of_several_classes():
    held = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2500, 3))
        truth = special.softmax(X @ [[1, 0, -1], [0, 0.7, 0], [0, 0, 0]] + [0.5, 0, -1], axis=1)
        y = (rng.random(2500)[:, None] > truth.cumsum(1)).sum(1)
        model = EviNAMClassifier().fit(X[:2000], y[:2000])
        ends = np.stack([model.predict_interval(X[2000:], target_class=c) for c in range(3)], 1)
        held.append((ends[..., 0] <= truth[2000:]) & (truth[2000:] <= ends[..., 1]))
    assert np.mean(held, axis=(0, 1)) == pytest.approx([0.91] * 3, abs=0.06)


def test_the_interval_surrounds_the_chance_and_opens_far_from_the_data(table):
    X, y = table
    model = EviNAMClassifier().fit(X, y)
    new = X.assign(a=np.linspace(-3, 100, len(X)))
    (low, high), chance = model.predict_interval(new).T, model.predict_proba(new)[:, 1]
    assert ((low >= 0) & (low <= chance) & (chance <= high) & (high <= 1)).all()
    assert high[-1] - low[-1] > 0.95
    other = model.predict_interval(new, target_class="no")
    np.testing.assert_allclose(other, 1 - np.column_stack([high, low]), atol=1e-9)


def test_a_learned_interval_is_that_of_its_dirichlet(table):
    X, y = table
    model = EviNAMClassifier(evidence="learned").fit(X[:200], y[:200])
    alpha = model.predict_proba(X) * 2 / model.predict_uncertainty(X)[["epistemic"]].to_numpy()
    expected = stats.beta(alpha[:, 1], alpha[:, 0]).interval(0.8)
    np.testing.assert_allclose(model.predict_interval(X, 0.8).T, expected, rtol=1e-6)
