"""Effects against a reference, compared with statsmodels where the truth is linear."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError

REFERENCE = {"age": 50, "smoker": "no", "site": "b"}
SITES = {"a": 0.4, "b": 0.0, "c": -0.5}


def cohort(n, rng):
    X = pd.DataFrame({"age": rng.normal(50, 10, n), "site": rng.choice(list(SITES), n)})
    # Smoking goes with age, so only the joint posterior gives its interval the right width.
    X["smoker"] = np.where(X["age"] + rng.normal(0, 5, n) > 52, "yes", "no")
    return X, 0.04 * (X["age"] - 50) + 0.6 * (X["smoker"] == "yes") + X["site"].map(SITES)


@pytest.mark.parametrize("kind", ["difference", "odds", "counts"])
def test_effects_agree_with_a_linear_model(kind):
    rng = np.random.default_rng(0)
    X, eta = cohort(6000, rng)
    y, model, family, scale = {
        "difference": (eta + rng.normal(size=6000), EviNAMRegressor(), "Gaussian", np.asarray),
        "odds": (rng.binomial(1, special.expit(eta)), EviNAMClassifier(), "Binomial", np.log),
        "counts": (rng.poisson(np.exp(eta - 1)), EviNAMRegressor(), "Poisson", np.log),
    }[kind]
    formula = "y ~ age + smoker + C(site, Treatment('b'))"
    linear = smf.glm(formula, X.assign(y=y), family=getattr(sm.families, family)()).fit()
    effects = model.fit(X, y).effects(REFERENCE, confidence_level=0.95)
    assert effects.columns.tolist() == ["feature", "value", "effect", "low", "high"]
    for feature, value, *ends in effects.itertuples(index=False):
        effect, low, high = scale(ends)
        if value == REFERENCE[feature]:
            assert (effect, low, high) == (0, 0, 0)
            continue
        name = next(n for n in linear.params.index if n == feature or f"[T.{value}]" in n)
        step = value - 50 if feature == "age" else 1
        expected, error = step * linear.params[name], abs(step) * linear.bse[name]
        wider = (high - low) / (2 * 1.96 * error)
        if feature == "age":
            # A curve may bend, so it is less certain than a line.
            assert low < expected < high
            assert 0.9 < wider < 3
        else:
            assert abs(effect - expected) < 0.7 * error
            assert 0.9 < wider < 1.25


def test_intervals_hold_the_true_odds_ratios():
    held = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, eta = cohort(1000, rng)
        model = EviNAMClassifier().fit(X, rng.random(1000) < special.expit(eta - 1))
        for feature, value, _, low, high in model.effects(REFERENCE).itertuples(index=False):
            if value != REFERENCE[feature]:
                truth = 0.04 * (value - 50) if feature == "age" else {"yes": 0.6, **SITES}[value]
                held.append((feature, low < np.exp(truth) < high))
    assert pd.DataFrame(held).groupby(0)[1].mean().between(0.8, 0.99).all()


@pytest.fixture(scope="module")
def tariff():
    rng = np.random.default_rng(1)
    X, eta = cohort(1500, rng)
    X["years"], X["cars"] = rng.uniform(0.2, 3, 1500), rng.choice([1, 2, 3, np.nan], 1500)
    return X, EviNAMRegressor(exposure="years").fit(X, rng.poisson(np.exp(eta) * X["years"]))


def test_a_ratio_is_that_of_two_predictions(tariff):
    X, model = tariff
    effects = model.effects()
    assert "years" not in set(effects["feature"])
    references = effects[effects["low"] == effects["high"]].set_index("feature")["value"].to_dict()
    assert references == {
        "age": 50,
        "site": X["site"].mode()[0],
        "smoker": "no",
        "cars": X["cars"].median(),
    }
    row = references | {"years": 1}
    changed = pd.DataFrame([row | {each.feature: each.value} for each in effects.itertuples()])
    ratios = model.predict(changed) / model.predict(pd.DataFrame([row]))
    np.testing.assert_allclose(effects["effect"], ratios, rtol=1e-6)
    assert effects.query("feature == 'cars'")["value"].isna().sum() == 1


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ({"site": "z"}, "no training row has it"),
        ({"age": None}, "no training row has it"),
        ({"height": 1}, "no feature"),
        ({"age": "old"}, "age"),
        ("no", "must be like"),
    ],
)
def test_a_bad_reference_is_refused(tariff, reference, message):
    with pytest.raises(InputError, match=message):
        tariff[1].effects(reference)


@pytest.mark.parametrize("evidence", ["counted", "learned"])
def test_every_kind_of_column_has_one_reference(evidence):
    rng = np.random.default_rng(2)
    day = pd.date_range("2022-01-01", periods=400)
    X = pd.DataFrame({"day": day, "same": 1, "empty": np.nan, "flag": rng.random(400) < 0.3})
    y = 3 * (day.day_of_week > 4) + X["flag"] + rng.normal(size=400)
    model = EviNAMRegressor(evidence=evidence).fit(X, y)
    effects = model.effects({"day": "2022-03-01"})
    is_reference = effects["low"] == effects["high"]
    assert effects["feature"][is_reference].tolist() == [term.name for term in model.terms_]
    assert effects["value"][is_reference].iloc[0] == pd.Timestamp("2022-03-01")
    assert effects["low"][~is_reference].isna().eq(evidence == "learned").all()


def test_a_very_wide_table_has_central_references_and_no_certain_effects():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 650))
    effects = EviNAMRegressor().fit(X, X[:, 0] + rng.normal(size=200)).effects()
    references = effects[effects["low"] == effects["high"]]
    assert references["feature"].tolist() == [f"x{j}" for j in range(650)]
    assert references["value"].abs().max() < 0.6


def test_dates_are_listed_as_whole_days():
    rng = np.random.default_rng(0)
    seconds = rng.uniform(0, 3e7, 300)
    X = pd.DataFrame({"when": pd.Timestamp("2020-01-01") + pd.to_timedelta(seconds, "s")})
    listed = EviNAMRegressor().fit(X, seconds / 1e7 + rng.normal(size=300)).effects()["value"]
    assert [day == day.normalize() for day in listed] == [True] * 5
