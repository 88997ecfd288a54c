"""However wide the table, the dense covariance stays small, and holds the features that matter."""

import io

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, load
from evinam_core.model import budgets


def joint_names(model):
    layout = model.fitted_.layout
    return {t.column.name for t, joint in zip(layout.terms, layout.joint, strict=True) if joint}


def test_equally_large_categories_share_the_budget_whatever_their_order():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 50, (1500, 40))
    X, truth = pd.DataFrame(codes).astype(str), rng.normal(size=50)[codes[:, 30]]
    y = truth + rng.normal(0, 0.5, 1500)
    model, turned = (EviNAMRegressor().fit(table, y) for table in (X, X.iloc[:, ::-1]))
    assert 30 in joint_names(model) and joint_names(model) == joint_names(turned)
    assert 50 * len(joint_names(model)) <= budgets.JOINT_LEVELS_TIED
    assert np.std(model.predict(X) - truth) < 0.15


def test_a_line_outside_the_dense_covariance_keeps_its_uncertainty(monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 610)))
    X = X.mask(rng.random(X.shape) < 0.02)
    y = 2 * X[0].fillna(0) + rng.normal(size=200)
    monkeypatch.setattr(budgets, "JOINT_CURVES", 609)
    whole = EviNAMRegressor(monotone={7: 1}).fit(X, y).predict_uncertainty(X)
    monkeypatch.setattr(budgets, "JOINT_CURVES", 50)
    model = load(io.BytesIO(EviNAMRegressor(monotone={7: 1}).fit(X, y).to_bytes()))
    assert {0, 7} <= joint_names(model) and len(joint_names(model)) <= 51
    found = model.predict_uncertainty(X)
    assert np.std(found["prediction"] - whole["prediction"]) < 0.05
    assert found["epistemic"].mean() == pytest.approx(whole["epistemic"].mean(), rel=0.1)
