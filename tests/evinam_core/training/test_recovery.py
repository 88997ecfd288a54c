"""Known shapes and noise come back, and the uncertainties mean what they say."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evinam_core import EviNAMClassifier, EviNAMRegressor
from tests import made_up


def sine(n_rows, seed, gap=0.0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(gap, 3, n_rows) * rng.choice([-1, 1], n_rows)
    X = pd.DataFrame({"x": x, "other": rng.normal(size=n_rows)})
    return X, sine_mean(X) + rng.normal(0, 0.3, n_rows)


def sine_mean(X):
    return np.sin(2 * X["x"]) + 0.5 * X["other"]


def test_known_shapes_are_recovered(trained, evidence):
    model, X, _ = trained(0, evidence)
    wave = model.shape("wave")
    truth = 2 * np.sin(wave["value"]) - 2 * np.sin(X["wave"]).mean()
    assert np.sqrt(np.mean((wave["contribution"] - truth) ** 2)) < 0.08
    city = model.shape("city").set_index("value")["contribution"]
    assert (city - city["Oslo"]).to_dict() == pytest.approx(made_up.CITY_EFFECT, abs=0.1)
    missing = model.shape("size").iloc[-1]
    assert np.isnan(missing["value"])
    assert missing["contribution"] == pytest.approx(3 - X["size"].fillna(3).mean(), abs=0.12)
    assert set(model.importance().index[-2:]) == {"idle", "sold"}


def test_known_noise_is_recovered(trained, evidence):
    model, _, _ = trained(0, evidence)
    X, y = made_up.regression(4000, seed=1)
    doubt = model.predict_uncertainty(X)
    deviation = doubt["aleatoric"] * stats.t.std(2 * doubt["alpha"])
    assert np.abs(np.log(deviation / made_up.true_noise(X))).mean() < 0.15
    low, high = model.predict_interval(X).T
    covered = (low <= y) & (y <= high)
    for part in (X["wave"] < -1, X["wave"] > 1):
        assert covered[part].mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_known_probabilities_are_recovered(trained, n_classes):
    X = made_up.mixed_features(2000, seed=1)
    error = trained(n_classes, "counted")[0].predict_proba(X) - made_up.true_probabilities(
        X, n_classes
    )
    assert np.abs(error).mean() < 0.03


def test_learned_evidence_classifies_nearly_as_well_as_the_truth(trained):
    X, y = made_up.classification(2000, seed=1)
    best = np.mean(np.array(["a", "b"])[made_up.true_probabilities(X, 2).argmax(1)] == y)
    assert trained(2, "learned")[0].score(X, y) > best - 0.03


@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
def test_sixteen_times_the_rows_at_least_halve_the_epistemic_uncertainty(estimator):
    def epistemic(n_rows):
        X, y = sine(n_rows, seed=0)
        model = estimator().fit(X, y if estimator is EviNAMRegressor else y > 0)
        return model.predict_uncertainty(sine(500, seed=1)[0])["epistemic"].median()

    assert epistemic(16 * 300) < epistemic(300) / 2


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_gap_triples_the_epistemic_uncertainty(seed):
    X, y = sine(1000, seed, gap=1.0)
    model = EviNAMRegressor().fit(X, y)
    in_gap = pd.DataFrame({"x": np.linspace(-0.5, 0.5, 11), "other": 0.0})
    typical = model.predict_uncertainty(X)["epistemic"].median()
    assert model.predict_uncertainty(in_gap)["epistemic"].min() > 3 * typical


def test_the_epistemic_band_holds_the_true_mean_nine_times_in_ten():
    held = []
    for seed in range(20):
        fresh = sine(300, seed + 100)[0]
        doubt = EviNAMRegressor().fit(*sine(500, seed)).predict_uncertainty(fresh)
        held.append(np.abs(doubt["prediction"] - sine_mean(fresh)) < 1.645 * doubt["epistemic"])
    assert np.mean(held) == pytest.approx(0.9, abs=0.05)


def test_what_training_never_saw_raises_the_epistemic_uncertainty(any_model):
    model, X, _ = any_model
    before, after = (
        model.predict_uncertainty(rows)["epistemic"] for rows in (X[:40], made_up.strange_rows(X))
    )
    far = [0, 3] if model.evidence == "learned" and hasattr(model, "classes_") else [0, 1, 2, 3]
    assert (after.iloc[far] > 2 * before.iloc[far]).all()


def test_thousands_of_levels_each_get_their_effect():
    rng = np.random.default_rng(0)
    effects, shop = rng.normal(size=2000), rng.integers(0, 2000, 20_000)
    X = pd.DataFrame({"shop": shop.astype(str), "x": rng.normal(size=len(shop))})
    mean = effects[shop] + X["x"]
    doubt = EviNAMRegressor().fit(X, mean + rng.normal(0, 0.5, len(X))).predict_uncertainty(X)
    error = np.abs(doubt["prediction"] - mean)
    # The mean of ten rows per level is off by 0.5 / √10 = 0.16.
    assert np.sqrt(np.mean(error**2)) < 0.18
    assert np.mean(error < 1.645 * doubt["epistemic"]) == pytest.approx(0.9, abs=0.04)


def test_noise_that_follows_the_prediction_is_recovered():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (6000, 4))
    mean = X.sum(1)
    noise = 0.05 + 0.4 * np.abs(mean)
    model = EviNAMRegressor().fit(X, mean + noise * rng.normal(size=len(X)))
    found = model.predict_uncertainty(X)["aleatoric"]
    assert np.median(np.abs(found / noise - 1)) < 0.15


def test_a_row_in_the_middle_of_a_gap_does_not_widen_it():
    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], 400) * rng.uniform(1.5, 3.5, 400)
    y = x**3 + rng.normal(0, 8, 400)
    before, after = (
        EviNAMRegressor().fit(a[:, None], b).predict_uncertainty([[0.0]])["epistemic"].item()
        for a, b in ((x, y), (np.append(x, 0), np.append(y, 0)))
    )
    assert after < 1.1 * before


def test_a_heavy_regulariser_still_leaves_a_trained_model():
    x = np.linspace(-3, 3, 400)
    y = np.sin(2 * x) + np.random.default_rng(0).normal(0, 0.2, 400)
    model = EviNAMRegressor(evidence="learned", regularisation=1.0).fit(x[:, None], y)
    assert np.abs(model.predict(x[:, None]) - np.sin(2 * x)).mean() < 0.15
