"""A fitted model's scores on held-out rows, beside those of ignoring the features."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evinam_core import metrics
from evinam_core.data.weights import as_weights
from evinam_core.diagnostics.outcomes import class_codes
from evinam_core.errors import InputError
from evinam_core.metrics import Scores, Weights
from evinam_core.model.protocols import (
    ClassificationModel,
    Model,
    RegressionModel,
    is_classifier,
    is_regressor,
)


def score_held_out(
    model: Model,
    X: Any,
    y: ArrayLike,
    y_train: ArrayLike,
    confidence_level: float = 0.9,
    *,
    sample_weight: ArrayLike | None = None,
    train_weight: ArrayLike | None = None,
) -> Scores:
    """Score a fitted regressor or classifier on rows that it was not trained on.

    A regressor gets mae, rmse, r2, coverage, width, nll and crps, in the target's units; a
    classifier gets accuracy, brier, auroc and calibration_error. ``sample_weight`` goes with
    ``y``, and ``train_weight`` with ``y_train``.
    """
    y, y_train = np.asarray(y), np.asarray(y_train)
    if not len(y):
        raise InputError("There are no held-out rows to score.")
    weights = (
        as_weights(sample_weight, len(y)),
        as_weights(train_weight, len(y_train), "train_weight"),
    )
    if is_classifier(model):
        return _score_classifier(model, X, y, y_train, confidence_level, *weights)
    assert is_regressor(model)
    y, y_train = y.astype(float), y_train.astype(float)
    return _score_regressor(model, X, y, y_train, confidence_level, *weights)


def row_scores(model: RegressionModel, X: Any, y: ArrayLike) -> pd.DataFrame:
    """Each row's ``nll`` and ``crps`` under a regressor, in the target's units."""
    y, distribution = np.asarray(y, dtype=float), model.predictive(X)
    return pd.DataFrame({"nll": distribution.nll(y), "crps": distribution.crps(y)})


def _score_regressor(
    model: RegressionModel,
    X: Any,
    y: np.ndarray,
    y_train: np.ndarray,
    level: float,
    weights: Weights,
    train_weights: Weights,
) -> Scores:
    def scores(prediction: Any, intervals: np.ndarray, nll: float, crps: float) -> dict[str, float]:
        return {
            "mae": metrics.mae(y, prediction, weights),
            "rmse": metrics.rmse(y, prediction, weights),
            "r2": metrics.r_squared(y, prediction, weights),
            "coverage": metrics.coverage(y, intervals, weights),
            "width": metrics.mean(np.broadcast_to(np.diff(intervals)[:, 0], len(y)), weights),
            "nll": nll,
            "crps": crps,
        }

    nll, crps = (metrics.mean(rows, weights) for _, rows in row_scores(model, X, y).items())
    ours = scores(model.predict(X), model.predict_interval(X, level), nll, crps)
    ends, mean = [[(1 - level) / 2, (1 + level) / 2]], metrics.mean(y_train, train_weights)
    if train_weights is None:
        central, count = np.quantile(y_train, ends), float(len(y_train))
    else:
        central = np.quantile(y_train, ends, weights=train_weights, method="inverted_cdf")
        # The CRPS needs more than one degree of freedom, however uneven the weights.
        count = max(metrics.effective_rows(train_weights), 3)
    student_t = (
        mean,
        metrics.rmse(y_train, mean, train_weights) * math.sqrt(count / (count - 1)),
        count - 1,
    )
    nll, crps = (
        metrics.student_t_nll(y, *student_t, weights),
        metrics.student_t_crps(y, *student_t, weights),
    )
    return Scores(ours, scores(mean, central, nll, crps), len(y), level)


def _score_classifier(
    model: ClassificationModel,
    X: Any,
    y: np.ndarray,
    y_train: np.ndarray,
    level: float,
    weights: Weights,
    train_weights: Weights,
) -> Scores:
    codes, train_codes = class_codes(model, y), class_codes(model, y_train)
    n_classes = len(model.classes_)

    def scores(probabilities: np.ndarray) -> dict[str, float]:
        each = (metrics.accuracy, metrics.brier, metrics.auroc, metrics.calibration_error)
        return {metric.__name__: metric(codes, probabilities, weights) for metric in each}

    # A class whose training rows all weigh 0 is not among the model's, and has the code −1.
    counts = np.bincount(train_codes + 1, train_weights, n_classes + 1)[1:]
    trivial = scores(np.broadcast_to(counts / counts.sum(), (len(y), n_classes)))
    return Scores(scores(model.predict_proba(X)), trivial, len(y), level, int(np.sum(codes < 0)))
