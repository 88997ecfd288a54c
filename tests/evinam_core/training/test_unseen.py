"""The epistemic band grows wherever there are no rows, and stays honest where there are few."""

import numpy as np
import pandas as pd
import plotly.express as px
import pytest
from scipy.special import expit

from evinam_core import EviNAMClassifier, EviNAMRegressor
from evinam_core.data.samples import cubic_2d


@pytest.mark.parametrize("n", [80, 3000])
@pytest.mark.parametrize("slope", [0, 1])
@pytest.mark.parametrize("kind", ["number", "count", "class"])
def test_a_wide_gap_at_least_doubles_the_uncertainty_even_of_a_straight_shape(kind, slope, n):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(2, 5, n) * rng.choice([-1, 1], n), "z": rng.normal(size=n)})
    mean = slope * X["x"] / 5
    y = {
        "number": mean + rng.normal(size=n),
        "count": rng.poisson(np.exp(mean)),
        "class": rng.random(n) < expit(mean),
    }[kind]
    model = (EviNAMClassifier if kind == "class" else EviNAMRegressor)().fit(X, y)
    found = [model.predict_uncertainty(rows) for rows in (X.assign(x=0.0), X)]
    gap, among = (
        (each["epistemic"] / (each["prediction"] if kind == "count" else 1)).median()
        for each in found
    )
    shape = model.shape("x")
    assert gap > 2 * among
    assert (
        shape["epistemic"][shape["value"].abs() < 1].max()
        > 2 * shape["epistemic"][shape["count"] > 1].median()
    )


@pytest.mark.parametrize(("edge", "noise"), [(3, 2), (4, 3)])
def test_the_band_holds_a_cubic_for_a_quarter_of_its_range_on_either_side(edge, noise):
    for seed in range(5):
        rng, beyond = np.random.default_rng(seed), np.linspace(1.02, 1.5, 25) * edge
        x, beyond = rng.uniform(-edge, edge, 500), np.append(-beyond, beyond)
        found = (
            EviNAMRegressor()
            .fit(x[:, None], x**3 + rng.normal(0, noise, 500))
            .predict_uncertainty(beyond[:, None])
        )
        assert (np.abs(found["prediction"] - beyond**3) < 1.645 * found["epistemic"]).all()


@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
def test_the_band_grows_faster_past_a_steep_edge_than_past_a_flat_one(estimator):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 6000)
    mean = 4 * (x - 2).clip(0) - 2
    y = (
        mean + rng.normal(size=6000)
        if estimator is EviNAMRegressor
        else rng.random(6000) < expit(mean)
    )
    band = estimator().fit(x[:, None], y).bands("x0").frame
    width = band["epistemic_high"] - band["epistemic_low"]
    assert width.iloc[-1] > 2 * width.iloc[0] > 4 * width[band["place"] == "data"].median()


SHAPES = {
    "wave": lambda x: np.sin(2 * x),
    "weak line": lambda x: 0.15 * x,
    "bowl": lambda x: 0.4 * x**2,
    "step": lambda x: 1.0 * (x > 0),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
def test_with_thirty_rows_the_band_still_holds_the_shape(estimator, name):
    held, shape = [], SHAPES[name]
    for seed in range(100, 120):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(-2, 2, (30, 3)))
        mean = shape(X[0]) + X[1] / 2
        y = (
            mean + rng.normal(size=30)
            if estimator is EviNAMRegressor
            else rng.random(30) < expit(mean)
        )
        band = estimator().fit(X, y).bands(0, beyond=False).frame
        truth = shape(band["value"]) - shape(X[0]).mean()
        held.append(
            np.average(
                truth.between(band["epistemic_low"], band["epistemic_high"]), weights=band["count"]
            )
        )
    assert np.mean(held) > 0.8


def test_learned_shapes_carry_on_as_the_papers_networks_do():
    train, test = cubic_2d(limit=3, seed=0), cubic_2d(limit=4, seed=1)
    model = EviNAMRegressor(evidence="learned").fit(train.drop(columns="y"), train["y"])
    assert model.score(test, test["y"]) > 0.88
    np.testing.assert_allclose(model.explain(test).prediction, model.predict(test))
    shape = model.bands(train.columns[0]).frame
    assert (np.diff(shape["contribution"].tail(12)) > 0).all()


@pytest.mark.parametrize("n", [30, 60, 120])
def test_wide_bands_on_few_rows_leave_the_intervals_at_their_level(n):
    held = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n + 1000, 9))
        y = 0.6 * X[:, ::2].sum(1) + rng.normal(size=len(X))
        low, high = EviNAMRegressor().fit(X[:n], y[:n]).predict_interval(X[n:]).T
        held.append(np.mean((low <= y[n:]) & (y[n:] <= high)))
    assert 0.86 <= np.mean(held) <= 0.93


def test_a_narrow_gap_adds_little():
    rng = np.random.default_rng(0)
    year = rng.choice([*range(1940, 1950, 2), *range(1975, 2015)], 400)
    X = pd.DataFrame({"renovated": np.append(year, np.zeros(400))})
    shape = EviNAMRegressor().fit(X, rng.normal(size=800)).shape("renovated")
    recent = shape[shape["value"] > 1930]
    empty = recent["count"] == 0
    assert empty.any()
    assert recent["epistemic"][empty].max() < 1.3 * recent["epistemic"][~empty].max()


def test_the_ordinary_steps_of_a_sparse_tail_raise_no_needle():
    table = px.data.gapminder()
    X = table[["gdpPercap", "year", "continent"]]
    shape = EviNAMRegressor().fit(X, table["lifeExp"], groups=table["country"]).shape("gdpPercap")
    epistemic = shape["epistemic"][shape["value"].between(35_000, 41_000)]
    assert epistemic.max() < 1.3 * epistemic.min()
