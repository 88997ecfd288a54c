"""Counts, amounts with zeros and exposures, against known truths and statsmodels."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load

DRAWS = {
    "poisson": lambda mean, X, rng: rng.poisson(mean),
    "overdispersed": lambda mean, X, rng: rng.poisson(mean * rng.gamma(0.7, 1 / 0.7, len(X))),
    "underdispersed": lambda mean, X, rng: rng.binomial(6, (mean / 6).clip(max=1)),
    "inflated in towns": lambda mean, X, rng: rng.poisson(
        mean * np.where(X["town"], 2 * (rng.random(len(X)) < 0.5), 1)
    ),
    "tweedie": lambda mean, X, rng: rng.gamma(2 * rng.poisson(mean / 3), 1.5),
    "rare but large in towns": lambda mean, X, rng: (
        mean
        * rng.lognormal(-0.5, 1, len(X))
        * np.where(X["town"], 5 * (rng.random(len(X)) < 0.2), 1.25 * (rng.random(len(X)) < 0.8))
    ),
}


def drawn(kind, n, seed, years=False):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.uniform(-1, 1, n), "town": rng.random(n) < 0.4, "idle": rng.normal(size=n)}
    )
    mean = np.exp(0.8 * X["age"] + 0.4 * X["town"]).to_numpy()
    if years:
        X["years"] = rng.uniform(0.05, 2, n)
        mean = mean * X["years"].to_numpy()
    return X, DRAWS[kind](mean, X, rng), mean


@pytest.mark.parametrize("kind", DRAWS)
def test_the_mean_the_chance_of_zero_and_the_quantiles_hold_in_each_group(kind):
    model, (X, y, mean) = EviNAMRegressor().fit(*drawn(kind, 20_000, 0)[:2]), drawn(kind, 20_000, 1)
    predicted, chance, high = (
        model.predict(X),
        model.predict_exceedance(X, 0),
        model.predict_quantile(X, 0.9),
    )
    assert np.abs(predicted / mean - 1).mean() < 0.08
    for part in (X["town"], ~X["town"], X["age"] < -0.5, X["age"] > 0.5):
        assert chance[part].mean() == pytest.approx(np.mean(y[part] > 0), abs=0.03)
        assert np.mean(y[part] < high[part]) - 0.02 < 0.9 < np.mean(y[part] <= high[part]) + 0.02
    ends = model.predict_interval(X)
    assert (ends % 1 == 0).all() == (y.dtype.kind == "i")


def test_a_log_linear_truth_matches_a_poisson_glm():
    X, y, _ = drawn("poisson", 20_000, 0, years=True)
    exog = sm.add_constant(X[["age", "town"]].astype(float))
    glm = sm.GLM(y, exog, sm.families.Poisson(), exposure=X["years"]).fit()
    model = EviNAMRegressor(exposure="years").fit(X, y)
    assert np.abs(model.predict(X) / glm.fittedvalues - 1).mean() < 0.01
    town = model.shape("town")
    assert np.diff(town["contribution"]).item() == pytest.approx(glm.params["town"], abs=0.003)
    assert town["epistemic"].sum() == pytest.approx(glm.bse["town"], rel=0.1)
    assert np.median(
        model.predict_uncertainty(X)["aleatoric"] ** 2 / glm.fittedvalues
    ) == pytest.approx(1, abs=0.05)


def test_the_epistemic_band_holds_the_true_mean():
    X, _, mean = drawn("overdispersed", 500, 99)
    found = [
        EviNAMRegressor().fit(*drawn("overdispersed", 2000, seed)[:2]).predict_uncertainty(X)
        for seed in range(50)
    ]
    assert np.mean(
        [abs(each["prediction"] - mean) < 1.645 * each["epistemic"] for each in found]
    ) == pytest.approx(0.9, abs=0.04)


def test_a_level_with_only_zeros_is_not_taken_for_certain():
    X, y, _ = drawn("tweedie", 1000, 0)
    X["shop"], y[:20] = ["new"] * 20 + ["old"] * 980, 0
    assert 0.01 < EviNAMRegressor().fit(X, y).predict(X[:20]).mean() / y.mean() < 0.5


@pytest.mark.parametrize("zeros", [True, False])
def test_twice_the_exposure_gives_twice_the_prediction_at_any_size(zeros):
    X, y, mean = drawn("poisson", 2000, 0, years=True)
    y = y if zeros else mean * np.random.default_rng(0).gamma(5, 0.2, 2000)
    model = EviNAMRegressor(exposure="years", interactions=2, monotone={"age": 1}).fit(
        X, y, groups=np.arange(2000) // 4
    )
    model, once = load(io.BytesIO(model.to_bytes())), model.predict(X)
    assert once.sum() == pytest.approx(y.sum()) and np.abs(once / mean - 1).mean() < 0.06
    for times in (2, 1000, 0):
        np.testing.assert_allclose(
            model.predict(X.assign(years=times * X["years"])), times * once, atol=1e-30
        )
    why, shape = model.explain(X), model.shape("years")
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), once)
    assert np.ptp(why.factors["years"] / X["years"]) < 1e-9
    assert (
        np.ptp(shape["contribution"] - np.log(shape["value"])) < 1e-9
        and shape["epistemic"].max() < 1e-9
    )
    assert (np.diff(model.shape("age")["contribution"]) > -1e-12).all()


def test_an_exposure_that_cannot_be_one_is_refused_with_its_cause():
    X, y, _ = drawn("poisson", 100, 0, years=True)
    for settings, rows, cause in [
        ({"exposure": "months"}, X, "not a feature"),
        ({"exposure": "town"}, X, "must hold numbers"),
        ({"link": "identity"}, X, "needs the log link"),
        ({"evidence": "learned"}, X, "counted evidence"),
        ({"monotone": {"years": 1}}, X, "effect is fixed"),
        ({"interactions": [("age", "years")]}, X, "effect is fixed"),
        ({}, X.assign(years=X["years"].mask(X.index < 3, 0)), "missing in 3 of the 100 rows"),
    ]:
        with pytest.raises(InputError, match=cause):
            EviNAMRegressor(**{"exposure": "years"} | settings).fit(rows, y)
    with pytest.raises(InputError, match="is for numbers"):
        EviNAMClassifier(exposure="years").fit(X, y > 0)
    with pytest.raises(InputError, match="negative in 100 of the rows"):
        EviNAMRegressor(exposure="years").fit(X, y).predict(X.assign(years=-1.0))


def test_pairs_and_weights_work_with_zeros():
    X, _, mean = drawn("poisson", 6000, 0)
    rng = np.random.default_rng(1)
    y, weights = rng.poisson(mean := mean * np.exp(X["age"] * X["town"])), rng.uniform(0.2, 2, 6000)
    assert set(EviNAMRegressor().fit(X, y).rank_pairs(X, y).iloc[0, :2]) == {"age", "town"}
    model = EviNAMRegressor(interactions=3).fit(X, y, sample_weight=weights)
    assert list(map(set, model.pairs_.values())) == [{"age", "town"}]
    assert np.abs(model.predict(X) / mean - 1).mean() < 0.05
    assert weights @ model.predict(X) == pytest.approx(weights @ y)


@pytest.mark.parametrize(
    "y", [[0, 0, 0, 0, 1], [0, 0, 0, 0, 0.5], [0, 1, 0, 1, 1], [0, 1e15, 3, 0, 9]]
)
@pytest.mark.parametrize("times", [1, 40])
def test_a_target_with_hardly_any_values_gives_finite_answers(y, times):
    X = np.random.default_rng(0).normal(size=(5 * times, 2))
    model = EviNAMRegressor().fit(X, y * times)
    assert np.isfinite(model.predict_interval(X)).all() and (model.predict(X) > 0).all()
    assert np.isfinite(model.predictive(X).crps(np.array(y * times, float))).all()
