import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from tests import made_up


@pytest.mark.parametrize("feature", ["wave", "size", "idle"])
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_the_noise_band_holds_its_share_of_fresh_partial_residuals(
    trained, evidence, feature, level
):
    model = trained(0, evidence)[0]
    X, y = made_up.regression(4000, seed=1)
    X, y = X[X[feature].notna()], y[X[feature].notna()]
    frame = model.bands(feature, confidence_level=level).frame.dropna(subset="value")
    low, high = (
        np.interp(X[feature], frame["value"], frame[end]) for end in ("noise_low", "noise_high")
    )
    assert model.partial_residuals(X, y, feature).between(low, high).mean() == pytest.approx(
        level, abs=0.05
    )


@pytest.mark.parametrize("span", [0.05, 0.3, 1.0])
def test_smoothing_keeps_the_widening_in_a_gap_and_beyond_the_data(span):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(1, 3, 1000) * rng.choice([-1, 1], 1000)})
    model = EviNAMRegressor().fit(X, np.sin(2 * X["x"]) + rng.normal(0, 0.3, 1000))
    frame = model.bands("x", span=span).frame
    width = frame["epistemic_high"] - frame["epistemic_low"]
    typical = width[frame["count"] > 1].median()
    assert frame["value"].is_monotonic_increasing
    assert width[frame["value"].abs() < 0.5].min() > 3 * typical
    assert width.iloc[[0, -1]].min() > 3 * typical


def test_each_kind_of_column_is_drawn_in_its_own_way(any_model):
    model, X, _ = any_model
    drawn = {name: model.bands(name) for name in X}
    assert [bands.style for bands in drawn.values()] == ["curve"] * 2 + ["levels"] * 2 + [
        "curve"
    ] * 2
    assert drawn["size"].frame["place"].iloc[-1] == "missing"
    assert drawn["size"].frame["count"].iloc[-1] == pytest.approx(X["size"].isna().sum())
    assert drawn["city"].frame["value"].tolist() == ["Lyon", "Oslo", "Turin"]
    assert X["sold"].between(*drawn["sold"].central).mean() == pytest.approx(0.99, abs=0.005)
    for bands in drawn.values():
        assert bands.frame["count"].sum() == pytest.approx(len(X))
        assert np.isfinite(
            bands.frame[["contribution", "noise", "aleatoric_share", "epistemic_share"]]
        ).all(axis=None)


def test_a_mostly_zero_column_keeps_its_noise_at_the_tie():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "debt": rng.lognormal(size=3000) * (rng.random(3000) < 0.2),
            "rooms": rng.integers(1, 5, 3000),
        }
    )
    model = EviNAMRegressor().fit(X, X["rooms"] + rng.normal(0, 1, 3000))
    at_zero = model.bands("debt").frame.query("value == 0").iloc[0]
    assert at_zero["noise_high"] - at_zero["noise_low"] == pytest.approx(2 * 1.645, rel=0.1)
    assert model.bands("rooms").style == "points"
