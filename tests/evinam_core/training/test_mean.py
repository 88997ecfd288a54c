"""The prediction is the mean, in every level and range, whatever the noise is like."""

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor


def features(n, rng):
    X = pd.DataFrame(
        {"x": rng.uniform(-2, 2, n), "group": rng.choice(list("abc"), n, p=[0.6, 0.3, 0.1])}
    )
    return X, (np.sin(2 * X["x"]) + (X["group"] == "b")).to_numpy()


NOISES = {
    "exponential": lambda X, rng: rng.exponential(size=len(X)) - 1,
    "growing": lambda X, rng: (rng.exponential(size=len(X)) - 1) * (1.2 + X["x"] / 2),
    "log-normal": lambda X, rng: rng.lognormal(size=len(X)) - np.exp(0.5),
    "late in one group": lambda X, rng: (
        rng.normal(size=len(X)) + (X["group"] == "c") * (20 * (rng.random(len(X)) < 0.1) - 2)
    ),
}


def drawn(noise, n, seed):
    rng = np.random.default_rng(seed)
    X, mean = features(n, rng)
    return X, mean + np.asarray(NOISES[noise](X, rng)), mean


@pytest.mark.parametrize("noise", NOISES)
def test_predictions_average_what_the_targets_do_in_each_level_and_range(noise):
    X, y, _ = drawn(noise, 20_000, 0)
    errors = pd.Series(y - EviNAMRegressor().fit(X, y).predict(X))
    for parts in (X["group"], pd.qcut(X["x"], 5)):
        by_part = errors.groupby(parts)
        assert (by_part.mean().abs() < 3 * by_part.sem()).all()


@pytest.mark.parametrize(("n", "n_tables"), [(3000, 8), (100_000, 1)])
@pytest.mark.parametrize("noise", NOISES)
def test_the_epistemic_band_holds_the_true_mean_under_skewed_noise(noise, n, n_tables):
    fresh, _, mean = drawn(noise, 1000, 99)
    found = [
        EviNAMRegressor().fit(*drawn(noise, n, seed)[:2]).predict_uncertainty(fresh)
        for seed in range(n_tables)
    ]
    sizes = np.concatenate(
        [np.abs(each["prediction"] - mean) / each["epistemic"] for each in found]
    )
    assert np.mean(sizes < 1.645) > 0.82
    assert np.median(sizes) > 0.3


def test_a_group_that_is_usually_quicker_but_slower_on_average_is_shown_so():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"line": np.where(rng.random(20_000) < 0.1, "B", "A")})
    y = np.where(X["line"] == "A", 30, 27 + 60 * (rng.random(20_000) < 0.1)) + rng.normal(
        0, 3, 20_000
    )
    model, both = EviNAMRegressor().fit(X, y), pd.DataFrame({"line": ["A", "B"]})
    by_line = pd.Series(y).groupby(X["line"])
    np.testing.assert_allclose(model.predict(both), by_line.mean(), atol=0.15)
    np.testing.assert_allclose(model.predict_quantile(both), by_line.median(), atol=0.4)
    np.testing.assert_allclose(
        model.predict_uncertainty(both)["epistemic"], by_line.sem(), rtol=0.5
    )
    assert model.n_outliers_ == 0


def error(y, X, mean, **settings):
    model = EviNAMRegressor(**settings).fit(X, y)
    return np.sqrt(np.mean((model.predict(X) - mean) ** 2)), model.n_outliers_


@pytest.mark.parametrize("df", [1, 2])
def test_heavy_symmetric_tails_do_little_harm(df):
    found = []
    for seed in range(5):
        X, mean = features(2000, rng := np.random.default_rng(seed))
        found.append(
            [
                error(mean + noise, X, mean)[0]
                for noise in (rng.normal(size=2000), rng.standard_t(df, 2000))
            ]
        )
    gaussian, heavy = np.mean(found, axis=0)
    # No estimate does better than 1.29 for two degrees of freedom, or 1.41 for one.
    assert heavy < 1.7 * gaussian


@pytest.mark.parametrize("link", ["identity", "log"])
def test_a_few_slipped_decimals_are_left_out_and_counted(link):
    X, mean = features(2000, rng := np.random.default_rng(0))
    y = mean + 10 + rng.normal(size=2000)
    clean, none = error(y, X, mean + 10, link=link)
    y[:8] *= [10, 100] * 4
    dirty, some = error(y, X, mean + 10, link=link)
    assert (none, some) == (0, 8)
    assert dirty < 1.2 * clean


def test_far_values_that_one_level_has_are_no_mistakes():
    X, mean = features(4000, rng := np.random.default_rng(0))
    y = mean + rng.normal(size=4000) + 500 * (X["group"] == "c") * (rng.random(4000) < 0.08)
    predicted = EviNAMRegressor().fit(X, y).predict(X)
    assert predicted[X["group"] == "c"].mean() == pytest.approx(
        y[X["group"] == "c"].mean(), rel=0.1
    )


def test_groups_with_different_spreads_get_their_own_means_under_the_log_link():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noisy": rng.random(20_000) < 0.5})
    spread = np.where(X["noisy"], 1.2, 0.2)
    y = pd.Series(np.where(X["noisy"], 110, 100) * rng.lognormal(-(spread**2) / 2, spread))
    predicted = (
        EviNAMRegressor(link="log").fit(X, y).predict(pd.DataFrame({"noisy": [False, True]}))
    )
    np.testing.assert_allclose(predicted, y.groupby(X["noisy"]).mean(), rtol=0.01)


@pytest.mark.parametrize("link", ["auto", "identity"])
def test_no_prediction_is_negative_and_explanations_still_add_up(link):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(3000, 3)))
    y = 10 * X.sum(axis=1) - 8 + rng.normal(size=3000)
    model = EviNAMRegressor(link=link, interactions=[(0, 1)]).fit(X[y > 0], y[y > 0])
    X.iloc[0] = -5.0
    why, predicted = model.explain(X), model.predict(X)
    assert 0 <= min(predicted.min(), why.prediction.min()) < 1e-6
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), predicted, atol=1e-12)


def test_effects_that_multiply_stop_at_the_largest_target():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.eye(4)[rng.integers(0, 4, 2000)][:, :3] > 0)
    y = rng.poisson(0.5 * 20.0 ** X.sum(axis=1))
    model, all_three = EviNAMRegressor().fit(X, y), pd.DataFrame([[True] * 3])
    why = model.explain(all_three)
    assert model.predict(all_three).item() == pytest.approx(y.max())
    assert why.base * why.factors.prod(axis=1).item() == pytest.approx(y.max())
