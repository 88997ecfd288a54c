"""The short cuts for long tables change answers by less than sampling error."""

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.model import budgets


@pytest.mark.parametrize("interactions", [0, 1])
def test_sampled_precisions_and_rough_rounds_keep_predictions_and_bands(monkeypatch, interactions):
    rng, n = np.random.default_rng(0), 12_000
    X = pd.DataFrame({"a": rng.uniform(-2, 2, n), "b": rng.uniform(-2, 2, n)})
    X["shop"] = rng.choice(["large", "small", "rare"], n, p=[0.8, 0.195, 0.005])
    y = np.sin(2 * X.a) + interactions * X.a * X.b + (X.shop == "rare") + rng.normal(size=n)

    def answers():
        model = EviNAMRegressor(interactions=interactions, random_state=0).fit(X, y)
        return model.predict(X), np.asarray(model.predict_uncertainty(X).epistemic)

    exact, band = answers()
    monkeypatch.setattr(budgets, "LONG_TABLE", 6_000)
    monkeypatch.setattr(budgets, "PRECISION_ROWS", (2_000, 30))
    monkeypatch.setattr(budgets, "LAST_PRECISION_ROWS", (6_000, 100))
    quick, quick_band = answers()
    assert np.sqrt(np.mean(((quick - exact) / band) ** 2)) < 0.3
    np.testing.assert_allclose(quick_band, band, rtol=0.15)
