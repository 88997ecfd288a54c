"""A fitted model's scores on held-out rows, beside those of ignoring the features."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evinam_core import metrics
from evinam_core.data.weights import as_weights
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.expected_coverage import expected_coverage
from evinam_core.diagnostics.outcomes import UNSEEN, class_codes
from evinam_core.diagnostics.trivial import trivial_forecast
from evinam_core.errors import InputError
from evinam_core.metrics import Scores, Weights
from evinam_core.model.protocols import (
    Model,
    RegressionModel,
    is_classifier,
    is_regressor,
    threshold_of,
)


class Forecasts(NamedTuple):
    """What a model and the trivial predictor said of each held-out row, and what was true.

    For a regressor, ``ours`` and ``trivial`` are (rows, 5): the mean, the interval's two ends, the
    NLL and the CRPS. For a classifier they are (rows, classes) chances, and ``y`` has class codes.
    """

    y: np.ndarray
    ours: np.ndarray
    trivial: np.ndarray
    expected_coverage: np.ndarray | None = None

    @classmethod
    def joined(cls, parts: Sequence["Forecasts"]) -> "Forecasts":
        """One part's rows after another's."""
        fields: list[Any] = [
            None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True)
        ]
        return cls(*fields)

    @property
    def of_classes(self) -> bool:
        return self.expected_coverage is None

    def squared_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's, for the model and the trivial predictor. Of chances, it is Brier's score."""
        if self.of_classes:
            return metrics.brier_by_row(self.y, self.ours), metrics.brier_by_row(
                self.y, self.trivial
            )
        return (self.y - self.ours[:, 0]) ** 2, (self.y - self.trivial[:, 0]) ** 2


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
    weights = as_weights(sample_weight, len(y))
    train_weights = as_weights(train_weight, len(y_train), "train_weight")
    found = forecast(model, X, y, X_train, y_train, confidence_level, weights, train_weights)
    skewed = is_regressor(model) and favours_the_median(y_train.astype(float), train_weights)
    return scores_of(found, confidence_level, weights, skewed, threshold_of(model))


def forecast(
    model: Model,
    X: Any,
    y: np.ndarray,
    X_train: Any,
    y_train: np.ndarray,
    level: float,
    weights: Weights,
    train_weights: Weights,
) -> Forecasts:
    """Forecast held-out rows with a model, and from its training targets alone."""
    if is_classifier(model):
        # A class whose training rows all weigh 0 is not among the model's, and has the code −1.
        size = len(model.classes_)
        counts = np.bincount(class_codes(model, y_train) + 1, train_weights, size + 1)[1:]
        rates = np.broadcast_to(counts / counts.sum(), (len(y), size))
        return Forecasts(class_codes(model, y), model.predict_proba(X), rates)
    assert is_regressor(model)
    y, y_train = y.astype(float), y_train.astype(float)
    trivial = trivial_forecast(model, X, y, X_train, y_train, level, train_weights)
    ours = [model.predict(X), model.predict_interval(X, level), row_scores(model, X, y).to_numpy()]
    expected = expected_coverage(model, X, [level], weights).repeat(len(y))
    return Forecasts(y, np.column_stack(ours), np.column_stack(trivial), expected)


def scores_of(
    found: Forecasts, level: float, weights: Weights, skewed: bool, threshold: float | None = None
) -> Scores:
    """The scores of some forecasts, without intervals. ``skewed`` adds total_ratio."""
    y = found.y
    if found.expected_coverage is None:
        each = (metrics.accuracy, metrics.brier, metrics.auroc, metrics.calibration_error)
        ours, trivial = (
            {metric.__name__: metric(y, chances, weights) for metric in each}
            for chances in (found.ours, found.trivial)
        )
        # A fold with more cases leaves fewer to train on, which alone ranks below chance. But
        # a rate that drifts in time can truly rank the folds.
        trivial["auroc"] = float(np.maximum(trivial["auroc"], 0.5))
        scores = Scores(ours, trivial, len(y), level, int(np.sum(y == UNSEEN)))
        return scores if threshold is None else _at_threshold(scores, found, weights, threshold)
    ours, trivial = (
        _score_numbers(y, said, weights, skewed) for said in (found.ours, found.trivial)
    )
    expected = metrics.mean(found.expected_coverage, weights)
    if expected >= level + constants.LEAST_EXCESS_COVERAGE:
        ours["expected_coverage"] = expected
    return Scores(ours, trivial, len(y), level)


def _at_threshold(scores: Scores, found: Forecasts, weights: Weights, threshold: float) -> Scores:
    """Only the model's accuracy changes: the trivial predictor still names the commonest class."""
    accuracy = metrics.accuracy(found.y, found.ours, weights, threshold)
    predicted = metrics.decisions(found.ours, threshold)
    true_no, false_yes, false_no, true_yes = (
        scores.rows * metrics.mean((found.y == actual) & (predicted == said), weights)
        for actual in (0, 1)
        for said in (0, 1)
    )
    return replace(
        scores,
        model=scores.model | {"accuracy": accuracy},
        threshold=float(threshold),
        confusion=(true_no, false_yes, false_no, true_yes),
    )


def row_scores(model: RegressionModel, X: Any, y: ArrayLike) -> pd.DataFrame:
    """Each row's ``nll`` and ``crps`` under a regressor, in the target's units."""
    y, distribution = np.asarray(y, dtype=float), model.predictive(X)
    return pd.DataFrame({"nll": distribution.nll(y), "crps": distribution.crps(y)})


def favours_the_median(y: np.ndarray, weights: Weights) -> bool:
    """Whether a target is so skewed that a right mean has a poor MAE."""
    if y.min() < 0:
        return False
    if metrics.mean(y == 0, weights) > 0.5:
        return True
    y = y.clip(max=np.quantile(y, 0.99))  # A few wrong values are not skew.
    median = np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
    of_median, of_mean = (metrics.mae(y, at, weights) for at in (median, metrics.mean(y, weights)))
    return of_median < (1 - constants.MEDIAN_ADVANTAGE) * of_mean


def _score_numbers(
    y: np.ndarray, said: np.ndarray, weights: Weights, skewed: bool
) -> dict[str, float]:
    mean, low, high, nll, crps = said.T
    found = {
        "mae": metrics.mae(y, mean, weights),
        "rmse": metrics.rmse(y, mean, weights),
        "r2": metrics.r_squared(y, mean, weights),
        "coverage": metrics.coverage(y, said[:, 1:3], weights),
        "width": metrics.mean(high - low, weights),
        "nll": metrics.mean(nll, weights),
        "crps": metrics.mean(crps, weights),
    }
    if skewed:
        found["total_ratio"] = metrics.mean(mean, weights) / (metrics.mean(y, weights) or math.nan)
    return found
