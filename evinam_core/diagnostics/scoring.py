"""A fitted model's scores on held-out rows, beside those of ignoring the features."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evinam_core import metrics
from evinam_core.data.weights import as_weights
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.expected_coverage import expected_coverage
from evinam_core.diagnostics.outcomes import class_codes
from evinam_core.diagnostics.trivial import Forecast, trivial_forecast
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
    X_train: Any = None,
) -> Scores:
    """Score a fitted regressor or classifier on rows that it was not trained on.

    A regressor gets mae, rmse, r2, coverage, width, nll and crps, in the target's units; a
    classifier gets accuracy, brier, auroc and calibration_error. ``sample_weight`` goes with
    ``y``, and ``train_weight`` with ``y_train``.

    A heavily skewed target also gets total_ratio, the predicted total over the true one. Intervals
    that should hold more than their level, as those of counts do, get expected_coverage. With an
    exposure the trivial predictor is proportional to it too, and takes its rate from ``X_train``.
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
    trivial = trivial_forecast(model, X, y, X_train, y_train, confidence_level, weights[1])
    skewed = _favours_the_median(y_train, weights[1])
    return _score_regressor(model, X, y, trivial, skewed, confidence_level, weights[0])


def row_scores(model: RegressionModel, X: Any, y: ArrayLike) -> pd.DataFrame:
    """Each row's ``nll`` and ``crps`` under a regressor, in the target's units."""
    y, distribution = np.asarray(y, dtype=float), model.predictive(X)
    return pd.DataFrame({"nll": distribution.nll(y), "crps": distribution.crps(y)})


def _favours_the_median(y: np.ndarray, weights: Weights) -> bool:
    """Whether a target is so skewed that a right mean has a poor MAE."""
    if y.min() < 0:
        return False
    if metrics.mean(y == 0, weights) > 0.5:
        return True
    y = y.clip(max=np.quantile(y, 0.99))  # A few wrong values are not skew.
    median = np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
    of_median, of_mean = (metrics.mae(y, at, weights) for at in (median, metrics.mean(y, weights)))
    return of_median < (1 - constants.MEDIAN_ADVANTAGE) * of_mean


def _score_regressor(
    model: RegressionModel,
    X: Any,
    y: np.ndarray,
    trivial: Forecast,
    skewed: bool,
    level: float,
    weights: Weights,
) -> Scores:
    def scores(forecast: Forecast) -> dict[str, float]:
        found = {
            "mae": metrics.mae(y, forecast.mean, weights),
            "rmse": metrics.rmse(y, forecast.mean, weights),
            "r2": metrics.r_squared(y, forecast.mean, weights),
            "coverage": metrics.coverage(y, forecast.intervals, weights),
            "width": metrics.mean(np.diff(forecast.intervals)[:, 0], weights),
            "nll": metrics.mean(forecast.nll, weights),
            "crps": metrics.mean(forecast.crps, weights),
        }
        if skewed:
            total = metrics.mean(y, weights) or math.nan
            found["total_ratio"] = metrics.mean(forecast.mean, weights) / total
        return found

    nll, crps = row_scores(model, X, y).to_numpy().T
    ours = scores(Forecast(model.predict(X), model.predict_interval(X, level), nll, crps))
    (expected,) = expected_coverage(model, X, [level], weights)
    if expected >= level + constants.LEAST_EXCESS_COVERAGE:
        ours["expected_coverage"] = float(expected)
    return Scores(ours, scores(trivial), len(y), level)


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
