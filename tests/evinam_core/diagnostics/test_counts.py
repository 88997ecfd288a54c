"""Scores and calibration for targets with zeros."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evinam_core import EviNAMRegressor
from evinam_core.diagnostics import calibration
from evinam_core.diagnostics.scoring import score_held_out
from evinam_core.text import link, quality


@cache
def claims():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"idle": rng.normal(size=4000), "years": rng.uniform(0.05, 2, 4000)})
    y = pd.Series(rng.poisson(0.4 * X["years"]))
    return EviNAMRegressor(exposure="years").fit(X[:3000], y[:3000]), X, y


def test_expected_coverage_is_the_mass_between_the_ends():
    model, X, y = claims()
    curve, rows = calibration.coverage_curve(model, X[3000:], y[3000:]), model.predictive(X[3000:])
    at_most = np.array([1 - rows.exceedance(count) for count in range(-1, 30)])
    for level, expected in zip(curve["promised"], curve["expected"], strict=True):
        low, high = rows.interval(level).astype(int).T
        mass = at_most[high + 1, np.arange(1000)] - at_most[low, np.arange(1000)]
        assert expected == pytest.approx(mass.mean(), abs=0.005)
    assert calibration.miscalibrated(curve).empty
    assert len(calibration.miscalibrated(calibration.coverage_curve(model, X, 3 * y)))


def test_a_model_of_idle_features_ties_with_the_trivial_predictor():
    model, X, y = claims()
    scores = score_held_out(model, X[3000:], y[3000:], y[:3000], X_train=X[:3000])
    mean = X["years"][3000:] * y[:3000].sum() / X["years"][:3000].sum()
    assert scores.trivial["rmse"] == pytest.approx(np.mean((y[3000:] - mean) ** 2) ** 0.5)
    poisson = -stats.poisson.logpmf(y[3000:], mean).mean()
    assert scores.trivial["nll"] == pytest.approx(poisson, abs=0.01)
    assert scores.trivial["crps"] == pytest.approx(scores.model["crps"], rel=0.02)
    total = model.predict(X[3000:]).sum() / y[3000:].sum()
    assert scores.model["total_ratio"] == pytest.approx(total)
    assert "RMSE" in quality.leading(scores)[0].label


def test_without_an_exposure_the_trivial_predictor_counts_too():
    _, X, _ = claims()
    y = np.random.default_rng(1).poisson(0.1, 4000)
    scores = score_held_out(EviNAMRegressor().fit(X[:3000], y[:3000]), X[3000:], y[3000:], y[:3000])
    poisson = -stats.poisson.logpmf(y[3000:], y[:3000].mean()).mean()
    assert scores.trivial["nll"] == pytest.approx(poisson, abs=0.01)


def test_two_rows_can_be_scored_against_themselves():
    model, X, _ = claims()
    scores = score_held_out(model, X[:2].assign(years=1.0), [0, 1], [0, 1])
    assert scores.trivial["mae"] == 0.5


def test_a_wrong_value_is_mentioned_and_is_not_taken_for_skew():
    _, X, _ = claims()
    y = 50 + X["idle"][:400] + np.random.default_rng(1).normal(size=400)
    y[7] = 1e6
    model = EviNAMRegressor().fit(X[:300], y[:300])
    assert link.caveats(model)[0].startswith("1 training value")
    scores = score_held_out(model, X[300:400], y[300:], y[:300])
    assert not {"total_ratio", "expected_coverage"} & set(scores.model)
