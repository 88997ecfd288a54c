import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError


def houses(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"area": rng.uniform(30, 200, n), "garden": rng.random(n) < 0.5})
    median = 2000 * X["area"] * np.where(X["garden"], 1.25, 1)
    return X, median * rng.lognormal(0, 0.6, n), median * np.exp(0.18)


def test_effects_multiply_and_the_prediction_is_the_mean(evidence):
    X, y, _ = houses(4000, 0)
    model = EviNAMRegressor(link="log", evidence=evidence).fit(X, y)
    assert model.shape_scale == model.bands("area").scale == "log"
    assert np.exp(np.diff(model.shape("garden")["contribution"])) == pytest.approx(1.25, rel=0.06)
    new, y, mean = houses(2000, 1)
    assert np.abs(model.predict(new) / mean - 1).mean() < 0.06
    low, high = model.predict_interval(new).T
    assert 0.87 < np.mean((low < y) & (y < high)) < 0.93
    assert model.predict_exceedance(new[:1], high[0]) == pytest.approx(0.05)
    assert model.predict_exceedance(new[:1], 0) == model.predict_exceedance(new[:1], -5) == 1
    partial = model.partial_residuals(new, y, "garden")[new["garden"]]
    band = model.bands("garden").frame.iloc[1]
    assert 0.86 < partial.between(band["noise_low"], band["noise_high"]).mean() < 0.94


def test_sums_and_products_are_exact_and_intervals_positive(evidence):
    X, y, _ = houses(500, 0)
    settings = {"interactions": [("area", "garden")]} if evidence == "counted" else {}
    model = EviNAMRegressor(link="log", evidence=evidence, **settings).fit(X, y * 1e-9)
    X.loc[0, "area"], X.loc[1, "area"] = -1e200, np.nan
    why, doubts = model.explain(X), model.predict_uncertainty(X)
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), model.predict(X))
    np.testing.assert_allclose(why.base * why.factors.prod(axis=1), doubts["prediction"])
    np.testing.assert_allclose(why.epistemic.total, doubts["epistemic"] ** 2)
    assert (np.sign(why.contributions) == np.sign(np.log(why.factors))).all(axis=None)
    ends = model.predict_interval(X, 0.999)
    assert (ends > 0).all() and np.isfinite(ends).all()
    far, near = np.diff(np.log(model.predict_interval(X)))[[0, 2], 0]
    assert 1.2 * near < far < 3 * near


def test_quiet_rows_are_not_lifted_with_the_noisy_ones(evidence):
    X = pd.DataFrame({"noisy": [False, True] * 1500})
    y = np.random.default_rng(0).lognormal(0, np.where(X["noisy"], 1, 0.05))
    model = EviNAMRegressor(link="log", evidence=evidence).fit(X, y)
    (low, high), predicted = model.predict_interval(X[:2]).T, model.predict(X[:2])
    assert ((low < predicted) & (predicted < high)).all()
    np.testing.assert_allclose(predicted, [1, np.exp(0.5)], rtol=0.06)


def test_a_monotone_shape_stays_so_where_the_noise_falls():
    X, y, _ = houses(2000, 0)
    y = np.random.default_rng(0).lognormal(0, np.where(X["area"] < 100, 1, 0.1))
    model = EviNAMRegressor(link="log", monotone={"area": 1}).fit(X, y)
    assert (np.diff(model.shape("area")["contribution"]) > -1e-12).all()


def test_one_wild_price_does_not_lift_the_others():
    X, y, mean = houses(1000, 0)
    y[0] *= 1e6
    predicted = EviNAMRegressor(link="log").fit(X, y).predict(X)
    assert predicted.sum() == pytest.approx(mean.sum(), rel=0.1)


def test_targets_that_have_no_log_are_refused():
    X, y, _ = houses(50, 0)
    with pytest.raises(InputError, match="negative in 2 of the 50 rows"):
        EviNAMRegressor(link="log").fit(X, y.mask(y.index < 2, -1))
    with pytest.raises(InputError, match=r"zero in 2 of the 50 rows. Counted evidence takes zeros"):
        EviNAMRegressor(link="log", evidence="learned").fit(X, y.mask(y.index < 2, 0))
    with pytest.raises(InputError, match="is for numbers"):
        EviNAMClassifier(link="log").fit(X, y > y.median())


def test_heavy_tails_of_the_log_give_no_absurd_quantiles():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(size=2000)})
    y = np.exp(X["x"] + np.where(X["x"] > 0.9, 0.8, 0.02) * rng.standard_t(2, 2000).clip(-4, 4))
    model = EviNAMRegressor(link="log").fit(X, y + 0.5)
    assert model.predict_quantile(X, 0.99999).max() <= 10.001 * (y.max() + 0.5)
