"""Every answer of an edited model follows the edit."""

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, load
from tests import made_up
from tests.evinam_core.model_file.write_fixtures import path_of

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.uniform(20, 90, 1500), "site": RNG.choice(["a", "b", "c"], 1500)})
SUM = X["age"] / 35 + (X["site"] == "b") - 2
NOISE = RNG.normal(0, 0.3, 1500)


@pytest.mark.parametrize("link", ["identity", "log"])
def test_quantiles_effects_and_importance_follow(link):
    y = SUM + NOISE if link == "identity" else np.exp(SUM + NOISE)
    model = EviNAMRegressor(link=link).fit(X, y)
    edited = model.edit("site", "remove")
    as_sum = np.log if link == "log" else np.asarray
    moved = as_sum(edited.predict(X)) - as_sum(model.predict(X))
    medians = as_sum(edited.predict_quantile(X)) - as_sum(model.predict_quantile(X))
    assert np.abs(moved).min() > 0.2
    np.testing.assert_allclose(medians, moved, atol=0.03)
    before, after = (np.ptp(as_sum(each.predict_interval(X)), axis=1) for each in (model, edited))
    assert (after > before).all()
    assert edited.importance()["site"] == pytest.approx(0, abs=1e-9)
    effects = edited.effects().query("feature == 'site'")["effect"]
    np.testing.assert_allclose(effects, float(link == "log"), atol=1e-9)


def test_weights_count_in_the_average_that_is_kept():
    weights = np.where(X["age"] > 70, 7.5, 1.0)
    model = EviNAMRegressor().fit(X, SUM + NOISE, weights)
    edited = model.edit("age", "set", between=(70, 90), value=0)
    means = [np.average(each.predict(X), weights=weights) for each in (model, edited)]
    assert means[1] == pytest.approx(means[0], abs=1e-9)


@pytest.mark.parametrize("kind", ["regressor-counted", "regressor-structured"])
def test_a_model_of_format_1_can_be_edited(kind):
    model, rows = load(path_of(kind, version=1)), made_up.regression(730)[0][:700]
    edited = model.edit("wave", "flat", between=(0, 2))
    inside = edited.explain(rows).contributions["wave"][rows["wave"].between(0, 2)]
    assert inside.std() < model.explain(rows).contributions["wave"][inside.index].std() / 2
    drift = edited.predict(rows).mean() - model.predict(rows).mean()
    assert abs(drift) < 0.02 * model.predict(rows).std()
