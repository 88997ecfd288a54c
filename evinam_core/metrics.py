"""Scores of predictions against what was observed.

Each is a mean over the rows, weighted by ``sample_weight`` if that is given.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from evinam_core.errors import InputError

Weights = np.ndarray | None
_QUANTILES = (np.arange(200) + 0.5) / 200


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
    return _mean(_nll(y, location, scale, df), sample_weight)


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
    return _mean(_crps(y, location, scale, df), sample_weight)


def row_scores(model: Any, X: Any, y: ArrayLike) -> pd.DataFrame:
    """Each row's ``nll`` and ``crps`` under a regressor, in the target's units with either link.

    With the log link, the CRPS is that of 200 evenly spaced quantiles, since the far tail of a
    log-t would make the exact integral infinite.
    """
    y, law = np.asarray(y, dtype=float), model.predict_distribution(X)
    if getattr(model, "link", "identity") != "log":
        return pd.DataFrame({"nll": _nll(y, **law), "crps": _crps(y, **law)})
    positive = y > 0
    logs = np.log(np.where(positive, y, 1))
    nll = np.where(positive, _nll(logs, **law) + logs, np.inf)
    return pd.DataFrame({"nll": nll, "crps": _log_crps(y, **law)})


def _nll(y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike) -> np.ndarray:
    return -stats.t.logpdf(y, df, location, scale)


def _crps(y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike) -> np.ndarray:
    df, scale = np.asarray(df, dtype=float), np.asarray(scale, dtype=float)
    if np.any(df <= 1):
        raise InputError("The CRPS needs more than one degree of freedom.")
    z = _errors(y, location) / scale
    distance = z * (2 * stats.t.cdf(z, df) - 1) + 2 * stats.t.pdf(z, df) * (df + z**2) / (df - 1)
    betas = np.exp(special.betaln(0.5, df - 0.5) - 2 * special.betaln(0.5, df / 2))
    return scale * (distance - 2 * np.sqrt(df) / (df - 1) * betas)


def _log_crps(y: np.ndarray, location: ArrayLike, scale: ArrayLike, df: ArrayLike) -> np.ndarray:
    """Twice the mean pinball loss of the quantiles."""
    location, scale = np.asarray(location), np.asarray(scale)
    # Student's quantiles are slow to find, so rows whose df agree to 0.1% share them.
    log_df, shared = np.unique(np.log(np.asarray(df)).round(3), return_inverse=True)
    total = np.zeros(len(y))
    for level in _QUANTILES:
        errors = y - np.exp(location + scale * special.stdtrit(np.exp(log_df), level)[shared])
        total += errors * (level - (errors < 0))
    return 2 * total / len(_QUANTILES)


def mae(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """Mean absolute error."""
    return _mean(np.abs(_errors(y, prediction)), sample_weight)


def rmse(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """Root mean squared error."""
    return math.sqrt(_mean(_errors(y, prediction) ** 2, sample_weight))


def r_squared(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of the variance of ``y`` that is explained; NaN if ``y`` does not vary."""
    y = np.asarray(y, dtype=float)
    if not np.ptp(y if sample_weight is None else y[np.asarray(sample_weight) > 0]):
        return math.nan
    spread = rmse(y, _mean(y, sample_weight), sample_weight)
    return 1 - (rmse(y, prediction, sample_weight) / spread) ** 2


def coverage(y: ArrayLike, intervals: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of ``y`` within ``intervals`` (rows, 2), ends included.

    >>> coverage([0, 5], [[0, 1], [0, 1]])
    0.5
    """
    return _mean(inside(y, intervals), sample_weight)


def inside(y: ArrayLike, intervals: ArrayLike) -> np.ndarray:
    """Mark the rows that `coverage` counts."""
    y, (lower, upper) = np.asarray(y, dtype=float), np.asarray(intervals).T
    return (lower <= y) & (y <= upper)


def accuracy(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of rows whose likeliest class is the true one.

    Here and below, ``probabilities`` is (rows, classes), and ``codes`` gives each row's true
    column, or −1 for a class that has no column and so has probability zero.
    """
    return _mean(np.argmax(probabilities, axis=1) == np.asarray(codes), sample_weight)


def brier(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """Squared error of the probabilities, summed over classes: from 0 to 2.

    >>> brier([0], [[0.5, 0.5]]), brier([-1], [[1.0, 0.0]])
    (0.5, 2.0)
    """
    codes, probabilities = np.asarray(codes), np.asarray(probabilities, dtype=float)
    of_truth = np.where(codes >= 0, probabilities[np.arange(len(codes)), codes], 0)
    return _mean((probabilities**2).sum(axis=1) - 2 * of_truth + 1, sample_weight)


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


def score_held_out(
    model: Any,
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
    weights = _checked(sample_weight, len(y)), _checked(train_weight, len(y_train))
    if hasattr(model, "classes_"):
        return _score_classifier(model, X, y, y_train, confidence_level, *weights)
    y, y_train = y.astype(float), y_train.astype(float)
    return _score_regressor(model, X, y, y_train, confidence_level, *weights)


def _checked(weights: ArrayLike | None, n_rows: int) -> Weights:
    if weights is None:
        return None
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (n_rows,) or not 0 <= weights.min() <= weights.max() < np.inf:
        raise InputError(f"Each of the {n_rows:,} rows needs one finite weight of 0 or more.")
    if not weights.any():
        raise InputError("Every weight is 0, so there are no rows to score.")
    return weights / weights.max()


def _score_regressor(
    model: Any,
    X: Any,
    y: np.ndarray,
    y_train: np.ndarray,
    level: float,
    weights: Weights,
    train_weights: Weights,
) -> Scores:
    def scores(prediction: Any, intervals: np.ndarray, nll: Any, crps: Any) -> dict[str, float]:
        return {
            "mae": mae(y, prediction, weights),
            "rmse": rmse(y, prediction, weights),
            "r2": r_squared(y, prediction, weights),
            "coverage": coverage(y, intervals, weights),
            "width": _mean(np.broadcast_to(np.diff(intervals)[:, 0], len(y)), weights),
            "nll": _mean(nll, weights),
            "crps": _mean(crps, weights),
        }

    ours = scores(model.predict(X), model.predict_interval(X, level), **row_scores(model, X, y))
    ends, mean = [[(1 - level) / 2, (1 + level) / 2]], _mean(y_train, train_weights)
    if train_weights is None:
        central, count = np.quantile(y_train, ends), float(len(y_train))
    else:
        central = np.quantile(y_train, ends, weights=train_weights, method="inverted_cdf")
        # The CRPS needs more than one degree of freedom, however uneven the weights.
        count = max(effective_rows(train_weights), 3)
    law = mean, rmse(y_train, mean, train_weights) * math.sqrt(count / (count - 1)), count - 1
    return Scores(ours, scores(mean, central, _nll(y, *law), _crps(y, *law)), len(y), level)


def _score_classifier(
    model: Any,
    X: Any,
    y: np.ndarray,
    y_train: np.ndarray,
    level: float,
    weights: Weights,
    train_weights: Weights,
) -> Scores:
    classes = pd.Index(model.classes_, dtype=object)
    codes, train_codes = (classes.get_indexer(pd.Index(v, dtype=object)) for v in (y, y_train))

    def scores(probabilities: np.ndarray) -> dict[str, float]:
        metrics = (accuracy, brier, auroc, calibration_error)
        return {metric.__name__: metric(codes, probabilities, weights) for metric in metrics}

    # A class whose training rows all weigh 0 is not among the model's, and has the code −1.
    counts = np.bincount(train_codes + 1, train_weights, len(classes) + 1)[1:]
    trivial = scores(np.broadcast_to(counts / counts.sum(), (len(y), len(classes))))
    return Scores(scores(model.predict_proba(X)), trivial, len(y), level, int(np.sum(codes < 0)))


def _mean(values: ArrayLike, weights: Weights) -> float:
    return float(np.average(np.asarray(values, dtype=float), weights=weights))


def _errors(y: ArrayLike, prediction: ArrayLike) -> np.ndarray:
    return np.asarray(y, dtype=float) - np.asarray(prediction, dtype=float)
