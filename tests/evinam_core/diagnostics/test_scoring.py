import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evinam_core
from evinam_core import InputError
from evinam_core.diagnostics.scoring import score_held_out
from tests import made_up


@pytest.mark.parametrize("evidence", ["counted", "learned"])
def test_a_regressor_scores_near_the_known_noise(evidence):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(-1, 1, 3000)})
    y = 100 + 30 * X["x"] + rng.normal(0, 2, 3000)
    model = evinam_core.EviNAMRegressor(evidence=evidence).fit(X[:1000], y[:1000])
    scores = score_held_out(model, X[1000:], y[1000:], y[:1000])
    assert scores.rows == 2000
    assert scores.model["nll"] == pytest.approx(stats.norm(0, 2).entropy(), abs=0.1)
    assert scores.model["crps"] == pytest.approx(2 / math.sqrt(math.pi), rel=0.1)
    assert scores.model["coverage"] == pytest.approx(0.9, abs=0.04)
    assert scores.trivial["coverage"] == pytest.approx(0.9, abs=0.04)
    assert scores.trivial["mae"] == pytest.approx((y[1000:] - y[:1000].mean()).abs().mean())


@pytest.mark.parametrize("labels", [("no", "yes", "new"), (0, 1, 2), (2.0, 4.0, 3.0)])
def test_a_class_that_training_lacked_counts_as_wrong(labels):
    low, high, new = labels
    X = pd.DataFrame({"x": np.linspace(-1, 3, 200)})
    y = pd.Series(np.where(X["x"] > 0, high, low))
    model = evinam_core.EviNAMClassifier().fit(X, y)
    scores = score_held_out(model, pd.DataFrame({"x": [-0.8, 2, 2]}), [low, high, new], y)
    assert scores.unseen_class_rows == 1
    assert scores.model["accuracy"] == pytest.approx(2 / 3)
    assert scores.model["brier"] == pytest.approx(2 / 3, abs=0.1)
    assert scores.trivial["accuracy"] == pytest.approx(1 / 3)
    assert scores.trivial["auroc"] == 0.5


@pytest.mark.parametrize("classes", [False, True])
def test_whole_weights_score_as_repeated_rows_do(classes):
    X, y = (made_up.classification if classes else made_up.regression)(900)
    kind = evinam_core.EviNAMClassifier if classes else evinam_core.EviNAMRegressor
    model, times = kind().fit(X, y), np.where(y.rank() > 450, 4, np.arange(900) % 2)
    again = np.repeat(np.arange(900), times)
    weighted = score_held_out(model, X, y, y, sample_weight=times, train_weight=times)
    repeated = score_held_out(model, X.iloc[again], y.iloc[again], y.iloc[again])
    assert weighted.model == pytest.approx(repeated.model)
    if not classes:  # Weighted quantiles are not interpolated.
        ends = np.quantile(y.iloc[again], [0.05, 0.95], method="inverted_cdf")
        repeated.trivial["width"] = np.ptp(ends)
    assert weighted.trivial == pytest.approx(repeated.trivial, rel=5e-3, abs=1e-9)
    with pytest.raises(InputError, match="finite weight of 0 or more"):
        score_held_out(model, X, y, y, sample_weight=-times)
