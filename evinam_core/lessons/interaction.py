"""When confident bands are wrong: counted EviNAM on y = x1 + x2 + strength·x1·x2 + ε."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.estimators.regressor import EviNAMRegressor
from evinam_core.lessons.fits import LEVEL, bands, holds_truth, remembered
from evinam_core.metrics import coverage

NOISE, NEAR = 0.2, 0.1
_FRESH_ROWS = 4000


class AdditiveSlice(NamedTuple):
    rows: pd.DataFrame
    """The training rows with their ``error``, and whether they are ``near`` the slice."""
    strength: float
    x2: float
    table: pd.DataFrame
    """The fit and the ``truth`` along x1, at that x2."""
    band_coverage: float
    """The share of fresh rows whose true mean lies in the epistemic band."""
    interval_coverage: float
    """The share of fresh rows that lie in their interval."""
    aleatoric: float


def run(strength: float, rows: int, x2: float) -> AdditiveSlice:
    model, toy, scores = _fit(strength, rows)
    line = pd.DataFrame({"x1": np.linspace(-0.95, 0.95, 96), "x2": float(x2)})
    table = bands(model, line).assign(truth=_truth(line, strength))
    near = (toy["x2"] - x2).abs() <= NEAR
    return AdditiveSlice(toy.assign(near=near), strength, x2, table, *scores)


def _truth(X: pd.DataFrame, strength: float) -> pd.Series:
    return X["x1"] + X["x2"] + strength * X["x1"] * X["x2"]


def _square(strength: float, rows: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 2)), columns=["x1", "x2"])
    return X, _truth(X, strength) + rng.normal(0, NOISE, rows)


@remembered
def _fit(strength: float, rows: int) -> tuple[EviNAMRegressor, pd.DataFrame, list[float]]:
    X, y = _square(strength, rows, seed=0)
    model = EviNAMRegressor(link="identity", device="cpu").fit(X, y)
    fresh, observed = _square(strength, _FRESH_ROWS, seed=1)
    answer, intervals = bands(model, fresh), model.predict_interval(fresh, LEVEL)
    scores = [
        float(holds_truth(answer.assign(truth=_truth(fresh, strength))).mean()),
        coverage(observed, intervals),
        float(answer["aleatoric"].mean()),
    ]
    return model, X.assign(y=y, error=y - model.predict(X)), scores
