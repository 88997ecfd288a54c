"""Scores of predictions against what was observed. Each is a mean over the rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from evinam_core.errors import InputError


def student_t_nll(y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike) -> float:
    """Negative log-likelihood under Student-t predictions.

    >>> round(student_t_nll([0.0], location=0, scale=1, df=1), 6) == round(math.log(math.pi), 6)
    True
    """
    return float(-np.mean(stats.t.logpdf(y, df, location, scale)))


def student_t_crps(y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike) -> float:
    """Continuous ranked probability score of Student-t predictions, in the units of ``y``.

    It is E|X − y| − E|X − X′|/2, for X and X′ drawn from the prediction, and needs ``df`` > 1.

    >>> round(student_t_crps([0.0], location=0, scale=1, df=3), 4)
    0.2757
    """
    df, scale = np.asarray(df, dtype=float), np.asarray(scale, dtype=float)
    if np.any(df <= 1):
        raise InputError("The CRPS needs more than one degree of freedom.")
    z = _errors(y, location) / scale
    distance = z * (2 * stats.t.cdf(z, df) - 1) + 2 * stats.t.pdf(z, df) * (df + z**2) / (df - 1)
    betas = np.exp(special.betaln(0.5, df - 0.5) - 2 * special.betaln(0.5, df / 2))
    return float(np.mean(scale * (distance - 2 * np.sqrt(df) / (df - 1) * betas)))


def mae(y: ArrayLike, prediction: ArrayLike) -> float:
    """Mean absolute error."""
    return float(np.mean(np.abs(_errors(y, prediction))))


def rmse(y: ArrayLike, prediction: ArrayLike) -> float:
    """Root mean squared error."""
    return float(np.sqrt(np.mean(_errors(y, prediction) ** 2)))


def r_squared(y: ArrayLike, prediction: ArrayLike) -> float:
    """The share of the variance of ``y`` that is explained; NaN if ``y`` does not vary."""
    y = np.asarray(y, dtype=float)
    return 1 - (rmse(y, prediction) / float(y.std())) ** 2 if np.ptp(y) else math.nan


def coverage(y: ArrayLike, intervals: ArrayLike) -> float:
    """The share of ``y`` within ``intervals`` (rows, 2), ends included.

    >>> coverage([0, 5], [[0, 1], [0, 1]])
    0.5
    """
    y, (lower, upper) = np.asarray(y, dtype=float), np.asarray(intervals).T
    return float(np.mean((lower <= y) & (y <= upper)))


def accuracy(codes: ArrayLike, probabilities: ArrayLike) -> float:
    """The share of rows whose likeliest class is the true one.

    Here and below, ``probabilities`` is (rows, classes), and ``codes`` gives each row's true
    column, or −1 for a class that has no column and so has probability zero.
    """
    return float(np.mean(np.argmax(probabilities, axis=1) == np.asarray(codes)))


def brier(codes: ArrayLike, probabilities: ArrayLike) -> float:
    """Squared error of the probabilities, summed over classes: from 0 to 2.

    >>> brier([0], [[0.5, 0.5]]), brier([-1], [[1.0, 0.0]])
    (0.5, 2.0)
    """
    codes, probabilities = np.asarray(codes), np.asarray(probabilities, dtype=float)
    of_truth = np.where(codes >= 0, probabilities[np.arange(len(codes)), codes], 0)
    return float(np.mean((probabilities**2).sum(axis=1) - 2 * of_truth + 1))


def auroc(codes: ArrayLike, probabilities: ArrayLike) -> float:
    """Area under the ROC curve of each class against the rest, averaged over the classes present.

    NaN if the rows are all of one class.
    """
    from sklearn.metrics import roc_auc_score

    codes = np.asarray(codes)
    areas = [
        roc_auc_score(codes == code, column)
        for code, column in enumerate(np.asarray(probabilities).T)
        if 0 < np.sum(codes == code) < len(codes)
    ]
    return float(np.mean(areas)) if areas else math.nan


def calibration_error(codes: ArrayLike, probabilities: ArrayLike, bins: int = 10) -> float:
    """The gap between confidence in the likeliest class and accuracy, over equally wide bins.

    >>> round(calibration_error([0, 1], [[0.9, 0.1], [0.9, 0.1]]), 3)
    0.4
    """
    confidence = np.max(np.asarray(probabilities, dtype=float), axis=1)
    right = np.argmax(probabilities, axis=1) == np.asarray(codes)
    bin_of_row = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of_row, confidence - right)).sum() / len(confidence))


@dataclass(frozen=True)
class Scores:
    """A model's held-out scores by name, beside those of a predictor that ignores the features.

    That predictor gives the training rows' mean and spread, or their class rates.
    ``unseen_class_rows`` counts rows of a class that training lacked; they are scored as misses.
    """

    model: dict[str, float]
    trivial: dict[str, float]
    rows: int
    confidence_level: float
    unseen_class_rows: int = 0


def score_held_out(
    model: Any, X: Any, y: ArrayLike, y_train: ArrayLike, confidence_level: float = 0.9
) -> Scores:
    """Score a fitted regressor or classifier on rows that it was not trained on.

    A regressor gets mae, rmse, r2, coverage, width, nll and crps, in the target's units; a
    classifier gets accuracy, brier, auroc and calibration_error.
    """
    y, y_train = np.asarray(y), np.asarray(y_train)
    if not len(y):
        raise InputError("There are no held-out rows to score.")
    if hasattr(model, "classes_"):
        return _score_classifier(model, X, y, y_train, confidence_level)
    return _score_regressor(model, X, y.astype(float), y_train.astype(float), confidence_level)


def _score_regressor(
    model: Any, X: Any, y: np.ndarray, y_train: np.ndarray, level: float
) -> Scores:
    def scores(location: Any, scale: Any, df: Any, intervals: np.ndarray) -> dict[str, float]:
        return {
            "mae": mae(y, location),
            "rmse": rmse(y, location),
            "r2": r_squared(y, location),
            "coverage": coverage(y, intervals),
            "width": float(np.mean(np.diff(intervals))),
            "nll": student_t_nll(y, location, scale, df),
            "crps": student_t_crps(y, location, scale, df),
        }

    ours = scores(**model.predict_distribution(X), intervals=model.predict_interval(X, level))
    central = np.quantile(y_train, [[(1 - level) / 2, (1 + level) / 2]])
    trivial = scores(y_train.mean(), y_train.std(ddof=1), len(y_train) - 1, central)
    return Scores(ours, trivial, len(y), level)


def _score_classifier(
    model: Any, X: Any, y: np.ndarray, y_train: np.ndarray, level: float
) -> Scores:
    classes = pd.Index(model.classes_, dtype=object)
    codes, train_codes = (classes.get_indexer(pd.Index(v, dtype=object)) for v in (y, y_train))

    def scores(probabilities: np.ndarray) -> dict[str, float]:
        metrics = (accuracy, brier, auroc, calibration_error)
        return {metric.__name__: metric(codes, probabilities) for metric in metrics}

    rates = np.bincount(train_codes, minlength=len(classes)) / len(train_codes)
    trivial = scores(np.broadcast_to(rates, (len(y), len(classes))))
    return Scores(scores(model.predict_proba(X)), trivial, len(y), level, int(np.sum(codes < 0)))


def _errors(y: ArrayLike, prediction: ArrayLike) -> np.ndarray:
    return np.asarray(y, dtype=float) - np.asarray(prediction, dtype=float)
