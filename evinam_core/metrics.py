"""Scores of predictions against what was observed.

Each is a mean over the rows, weighted by ``sample_weight`` if that is given.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from evinam_core.errors import InputError

Weights = np.ndarray | None


@dataclass(frozen=True)
class Scores:
    """A model's held-out scores by name, beside those of a predictor that ignores the features.

    That predictor gives the training rows' mean and spread, or their class rates.
    ``unseen_class_rows`` counts rows of a class that training lacked; they are scored as misses.
    ``how`` says in words how the rows were chosen and weighted, if that is known.
    """

    model: dict[str, float]
    trivial: dict[str, float]
    rows: int
    confidence_level: float
    unseen_class_rows: int = 0
    how: str = ""


def student_t_nll(
    y: ArrayLike,
    location: ArrayLike,
    scale: ArrayLike,
    df: ArrayLike,
    sample_weight: Weights = None,
) -> float:
    """Negative log-likelihood under Student-t predictions.

    >>> round(student_t_nll([0.0], location=0, scale=1, df=1), 6) == round(math.log(math.pi), 6)
    True
    """
    return mean(student_t_nll_by_row(y, location, scale, df), sample_weight)


def student_t_crps(
    y: ArrayLike,
    location: ArrayLike,
    scale: ArrayLike,
    df: ArrayLike,
    sample_weight: Weights = None,
) -> float:
    """Continuous ranked probability score of Student-t predictions, in the units of ``y``.

    It is E|X − y| − E|X − X′|/2, for X and X′ drawn from the prediction, and needs ``df`` > 1.

    >>> round(student_t_crps([0.0], location=0, scale=1, df=3), 4)
    0.2757
    """
    return mean(student_t_crps_by_row(y, location, scale, df), sample_weight)


def student_t_nll_by_row(
    y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike
) -> np.ndarray:
    """`student_t_nll`, before the mean over the rows is taken."""
    return -stats.t.logpdf(y, df, location, scale)


def student_t_crps_by_row(
    y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike
) -> np.ndarray:
    """`student_t_crps`, before the mean over the rows is taken."""
    df, scale = np.asarray(df, dtype=float), np.asarray(scale, dtype=float)
    if np.any(df <= 1):
        raise InputError("The CRPS needs more than one degree of freedom.")
    z = _errors(y, location) / scale
    distance = z * (2 * stats.t.cdf(z, df) - 1) + 2 * stats.t.pdf(z, df) * (df + z**2) / (df - 1)
    betas = np.exp(special.betaln(0.5, df - 0.5) - 2 * special.betaln(0.5, df / 2))
    return scale * (distance - 2 * np.sqrt(df) / (df - 1) * betas)


def mae(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """Mean absolute error."""
    return mean(np.abs(_errors(y, prediction)), sample_weight)


def rmse(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """Root mean squared error."""
    return math.sqrt(mean(_errors(y, prediction) ** 2, sample_weight))


def r_squared(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of the variance of ``y`` that is explained; NaN if ``y`` does not vary."""
    y = np.asarray(y, dtype=float)
    if not np.ptp(y if sample_weight is None else y[np.asarray(sample_weight) > 0]):
        return math.nan
    spread = rmse(y, mean(y, sample_weight), sample_weight)
    return 1 - (rmse(y, prediction, sample_weight) / spread) ** 2


def coverage(y: ArrayLike, intervals: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of ``y`` within ``intervals`` (rows, 2), ends included.

    >>> coverage([0, 5], [[0, 1], [0, 1]])
    0.5
    """
    return mean(inside(y, intervals), sample_weight)


def inside(y: ArrayLike, intervals: ArrayLike) -> np.ndarray:
    """Mark the rows that `coverage` counts."""
    y, (lower, upper) = np.asarray(y, dtype=float), np.asarray(intervals).T
    return (lower <= y) & (y <= upper)


def accuracy(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of rows whose likeliest class is the true one.

    Here and below, ``probabilities`` is (rows, classes), and ``codes`` gives each row's true
    column, or −1 for a class that has no column and so has probability zero.
    """
    return mean(np.argmax(probabilities, axis=1) == np.asarray(codes), sample_weight)


def brier(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """Squared error of the probabilities, summed over classes: from 0 to 2.

    >>> brier([0], [[0.5, 0.5]]), brier([-1], [[1.0, 0.0]])
    (0.5, 2.0)
    """
    codes, probabilities = np.asarray(codes), np.asarray(probabilities, dtype=float)
    of_truth = np.where(codes >= 0, probabilities[np.arange(len(codes)), codes], 0)
    return mean((probabilities**2).sum(axis=1) - 2 * of_truth + 1, sample_weight)


def auroc(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """Area under the ROC curve of each class against the rest, averaged over the classes present.

    NaN if the rows are all of one class.
    """
    from sklearn.metrics import roc_auc_score

    codes = np.asarray(codes)
    counted = codes if sample_weight is None else codes[np.asarray(sample_weight) > 0]
    areas = [
        roc_auc_score(codes == code, column, sample_weight=sample_weight)
        for code, column in enumerate(np.asarray(probabilities).T)
        if 0 < np.sum(counted == code) < len(counted)
    ]
    return float(np.mean(areas)) if areas else math.nan


def calibration_error(
    codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None, bins: int = 10
) -> float:
    """The gap between confidence in the likeliest class and accuracy, over equally wide bins.

    >>> round(calibration_error([0, 1], [[0.9, 0.1], [0.9, 0.1]]), 3)
    0.4
    """
    confidence = np.max(np.asarray(probabilities, dtype=float), axis=1)
    right = np.argmax(probabilities, axis=1) == np.asarray(codes)
    weights = np.ones(len(right)) if sample_weight is None else np.asarray(sample_weight)
    bin_of_row = np.minimum((confidence * bins).astype(int), bins - 1)
    gaps = np.bincount(bin_of_row, (confidence - right) * weights)
    return float(np.abs(gaps).sum() / weights.sum())


def effective_rows(weights: np.ndarray) -> float:
    """How many equally weighted rows would give as steady a mean (Kish's effective size).

    >>> effective_rows(np.array([2.0, 2.0, 0.0]))
    2.0
    """
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / np.sum(weights**2))


def mean(values: ArrayLike, weights: Weights) -> float:
    return float(np.average(np.asarray(values, dtype=float), weights=weights))


def _errors(y: ArrayLike, prediction: ArrayLike) -> np.ndarray:
    return np.asarray(y, dtype=float) - np.asarray(prediction, dtype=float)
