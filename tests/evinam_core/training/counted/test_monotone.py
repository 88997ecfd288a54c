import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError

GRID = pd.DataFrame({"x": np.linspace(-30, 30, 3001), "other": 0.0, "town": "Ayr"})


def wavy(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(-3, 3, n), "other": rng.normal(size=n)})
    X["town"] = rng.choice(["Ayr", "Bath", "Cork"], n)
    return X, (X["x"] + 1.5 * np.sin(3 * X["x"]) + X["other"]).to_numpy(), rng


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n", [40, 2000])
def test_predictions_never_turn_back_even_against_the_data(sign, n):
    X, mean, rng = wavy(n, n)
    X.loc[::9, "x"] = np.nan
    settings = {"monotone": {"x": sign}, "interactions": 3}
    y = mean + rng.normal(size=n) + X["x"].fillna(0) * X["other"]
    assert (sign * np.diff(EviNAMRegressor(**settings).fit(X, y).predict(GRID)) > -1e-12).all()
    chances = EviNAMClassifier(**settings).fit(X, y > 0).predict_proba(GRID)[:, 1]
    assert (sign * np.diff(chances) > -1e-12).all()


def test_the_shape_is_close_to_isotonic_regression():
    X, mean, rng = wavy(4000, 0)
    y = mean - X["other"] + rng.normal(0, 1.5, len(X))
    model = EviNAMRegressor(monotone={"x": 1}).fit(X[["x"]], y)
    reference = IsotonicRegression().fit_transform(X["x"], y)
    assert np.abs(model.predict(X) - reference).mean() < 0.12
    assert model.explain(X).contributions["x"].mean() == pytest.approx(0, abs=1e-9)


def test_a_true_constraint_costs_nothing():
    X, _, rng = wavy(2000, 1)
    logit = 2 * np.tanh(2 * X["x"]) + X["other"]
    y, truth = logit + rng.logistic(size=len(X)) > 0, 1 / (1 + np.exp(-logit))
    free, held = (
        np.abs(EviNAMClassifier(monotone=given).fit(X, y).predict_proba(X)[:, 1] - truth).mean()
        for given in (None, {"x": 1, "other": 1})
    )
    assert held < 1.05 * free


def test_ordered_levels_can_be_monotone():
    grade = pd.Categorical(list("CBA") * 100, categories=list("CBA"), ordered=True)
    y = np.tile([0, 3, 2], 100) + np.random.default_rng(0).normal(0, 0.3, 300)
    model = EviNAMRegressor(monotone={"grade": 1}).fit(pd.DataFrame({"grade": grade}), y)
    low, middle, high = model.predict(pd.DataFrame({"grade": list("CBA")}))
    assert low == pytest.approx(0, abs=0.1) and 2 < middle <= high < 3


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (EviNAMRegressor(monotone={"town": 1}), "its levels have no order"),
        (EviNAMRegressor(monotone={"age": 1}), "names 'age', which is not a feature"),
        (EviNAMRegressor(monotone={"x": "up"}), "takes 1, -1 or 0"),
        (EviNAMRegressor(monotone=["x"]), "must be like"),
        (EviNAMClassifier(monotone={"x": 1}), "two classes to predict, not 3"),
    ],
)
def test_bad_settings_are_named(model, message):
    X, _, _ = wavy(60, 0)
    with pytest.raises(InputError, match=message):
        model.fit(X, np.arange(60) % 3)
