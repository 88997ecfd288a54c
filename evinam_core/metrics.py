"""Scores of predictions against what was observed.

Each is a mean over the rows, weighted by ``sample_weight`` if that is given. scikit-learn is
imported on use, since it is slow to load and a page that only shows `Scores` does not need it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from evinam_core.errors import InputError
from evinam_core.ranks import weighted_ranks

Weights = np.ndarray | None
Verdict = Literal["better", "no better", "too few"]
# Judgement. Where one value has more than this share, the other rows carry the evidence.
COMMON_SHARE = 0.8


@dataclass(frozen=True)
class Scores:
    """A model's held-out scores, beside those of a predictor that ignores the features.

    Attributes
    ----------
    model : dict
        The model's scores by name, such as ``"mae"`` or ``"accuracy"``.
    trivial : dict
        The same for giving the training rows' mean and spread, or their class rates.
    rows : int
        The number of held-out rows.
    confidence_level : float
        The level of the intervals that were scored.
    unseen_class_rows : int
        Rows of a class that training lacked. They are scored as misses.
    how : str
        In words, how the rows were chosen and weighted, if that is known.
    intervals : dict
        The 95% interval of each of the model's scores. It allows for the luck of the held-out
        rows, with their groups, copies and errors that run on in time.
    verdict : {"better", "no better", "too few"}, optional
        Whether the model is better than chance, or there are too few cases to tell.
    cases : int
        The cases that the verdict rests on. Copies count once. Of two classes, only the rarer
        counts. Nor does any class, or a target of 0, that has over 80% of the rows.
    case_class : str
        The target of those cases in words, such as the rarer of two classes. It may be empty.
    groups : int
        The groups that those cases are in, or 0 if the rows have none.
    threshold : float, optional
        The one at which a classifier of two classes was scored, if it had one.
    confusion : tuple of four floats, optional
        At that threshold, the true negatives, false positives, false negatives and true positives.
        The second class is the positive one, and any weights are scaled to the number of rows.

    Examples
    --------
    >>> scores = Scores({"mae": 2.0}, {"mae": 8.0}, rows=100, confidence_level=0.9)
    >>> scores.model["mae"] / scores.trivial["mae"]
    0.25
    """

    model: dict[str, float]
    trivial: dict[str, float]
    rows: int
    confidence_level: float
    unseen_class_rows: int = 0
    how: str = ""
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    verdict: Verdict | None = None
    cases: int = 0
    case_class: str = ""
    groups: int = 0
    threshold: float | None = None
    confusion: tuple[float, float, float, float] | None = None

    @property
    def has_rare_class(self) -> bool:
        """Whether one class is so common that the share of right answers says little."""
        return self.trivial.get("accuracy", 0) > COMMON_SHARE

    @property
    def judged_by_brier(self) -> bool:
        """Whether to compare classifiers by their chances: a threshold gives up right answers."""
        return self.has_rare_class or self.threshold is not None


def student_t_nll(
    y: ArrayLike,
    location: ArrayLike,
    scale: ArrayLike,
    df: ArrayLike,
    sample_weight: Weights = None,
) -> float:
    """Negative log-likelihood under Student-t predictions.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    location, scale, df : float or array of shape (rows,)
        Each row's Student-t.
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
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

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    location, scale, df : float or array of shape (rows,)
        Each row's Student-t.
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> round(student_t_crps([0.0], location=0, scale=1, df=3), 4)
    0.2757
    """
    return mean(student_t_crps_by_row(y, location, scale, df), sample_weight)


def student_t_nll_by_row(
    y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike
) -> np.ndarray:
    """`student_t_nll`, before the mean over the rows is taken.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    location, scale, df : float or array of shape (rows,)
        Each row's Student-t.

    Returns
    -------
    array of shape (rows,)

    Examples
    --------
    >>> student_t_nll_by_row([0, 1], location=0, scale=1, df=1).round(2)
    array([1.14, 1.84])
    """
    return -stats.t.logpdf(y, df, location, scale)


def student_t_crps_by_row(
    y: ArrayLike, location: ArrayLike, scale: ArrayLike, df: ArrayLike
) -> np.ndarray:
    """`student_t_crps`, before the mean over the rows is taken.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    location, scale, df : float or array of shape (rows,)
        Each row's Student-t.

    Returns
    -------
    array of shape (rows,)

    Examples
    --------
    >>> student_t_crps_by_row([0, 0], location=0, scale=[1, 10], df=3).round(2)
    array([0.28, 2.76])
    """
    df, scale = np.asarray(df, dtype=float), np.asarray(scale, dtype=float)
    if np.any(df <= 1):
        raise InputError("The CRPS needs more than one degree of freedom.")
    z = (np.asarray(y, dtype=float) - np.asarray(location, dtype=float)) / scale
    distance = z * (2 * stats.t.cdf(z, df) - 1) + 2 * stats.t.pdf(z, df) * (df + z**2) / (df - 1)
    betas = np.exp(special.betaln(0.5, df - 0.5) - 2 * special.betaln(0.5, df / 2))
    return scale * (distance - 2 * np.sqrt(df) / (df - 1) * betas)


def mae(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """Mean absolute error.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    prediction : float or array of shape (rows,)
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> mae([1, 5], 2), mae([1, 5], 2, sample_weight=np.array([3, 1]))
    (2.0, 1.5)
    """
    from sklearn.metrics import mean_absolute_error

    return _score(mean_absolute_error, y, prediction, sample_weight)


def rmse(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """Root mean squared error.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    prediction : float or array of shape (rows,)
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> rmse([1, 7], [0, 0])
    5.0
    """
    from sklearn.metrics import root_mean_squared_error

    return _score(root_mean_squared_error, y, prediction, sample_weight)


def r_squared(y: ArrayLike, prediction: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of the variance of ``y`` that is explained; NaN if ``y`` does not vary.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    prediction : float or array of shape (rows,)
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> r_squared([0, 4], [1, 3]), r_squared([2, 2], [1, 3])
    (0.75, nan)
    """
    from sklearn.metrics import r2_score

    y = np.asarray(y, dtype=float)
    if not np.ptp(y if sample_weight is None else y[np.asarray(sample_weight) > 0]):
        return math.nan
    return _score(r2_score, y, prediction, sample_weight)


def coverage(y: ArrayLike, intervals: ArrayLike, sample_weight: Weights = None) -> float:
    """The share of ``y`` within ``intervals``, ends included.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    intervals : array of shape (rows, 2)
        The lower and the upper end.
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> coverage([0, 5], [[0, 1], [0, 1]])
    0.5
    """
    return mean(inside(y, intervals), sample_weight)


def inside(y: ArrayLike, intervals: ArrayLike) -> np.ndarray:
    """Mark the rows that `coverage` counts.

    Parameters
    ----------
    y : array of shape (rows,)
        The observed target.
    intervals : array of shape (rows, 2)
        The lower and the upper end.

    Returns
    -------
    array of bool

    Examples
    --------
    >>> inside([1, 5], [[0, 1], [0, 1]]).tolist()
    [True, False]
    """
    y, (lower, upper) = np.asarray(y, dtype=float), np.asarray(intervals).T
    return (lower <= y) & (y <= upper)


def decisions(probabilities: ArrayLike, threshold: float | None = None) -> np.ndarray:
    """Each row's predicted class, as a column of ``probabilities``.

    Parameters
    ----------
    probabilities : array of shape (rows, classes)
    threshold : float, optional
        For two classes: the second is predicted where its chance is at least this. By default the
        likeliest class is.

    Returns
    -------
    array of shape (rows,)

    Examples
    --------
    >>> decisions([[0.9, 0.1], [0.7, 0.3]], threshold=0.2).tolist()
    [0, 1]
    """
    chances = np.asarray(probabilities)
    return chances.argmax(1) if threshold is None else (chances[:, 1] >= threshold).astype(np.intp)


def accuracy(
    codes: ArrayLike,
    probabilities: ArrayLike,
    sample_weight: Weights = None,
    threshold: float | None = None,
) -> float:
    """The share of rows whose predicted class is the true one.

    Parameters
    ----------
    codes : array of shape (rows,)
        Each row's true column of ``probabilities``, or −1 for a class that has none.
    probabilities : array of shape (rows, classes)
    sample_weight : array of shape (rows,), optional
    threshold : float, optional
        As in `decisions`.

    Returns
    -------
    float

    Examples
    --------
    >>> accuracy([0, -1], [[0.9, 0.1], [0.9, 0.1]])
    0.5
    """
    from sklearn.metrics import accuracy_score

    predicted = decisions(probabilities, threshold)
    return float(accuracy_score(codes, predicted, sample_weight=sample_weight))


def brier(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """Squared error of the probabilities, summed over classes: from 0 to 2.

    Parameters
    ----------
    codes : array of shape (rows,)
        Each row's true column of ``probabilities``, or −1 for a class that has none.
    probabilities : array of shape (rows, classes)
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> brier([0], [[0.5, 0.5]]), brier([-1], [[1.0, 0.0]])
    (0.5, 2.0)
    """
    return mean(brier_by_row(codes, probabilities), sample_weight)


def brier_by_row(codes: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """`brier`, before the mean over the rows is taken.

    Parameters
    ----------
    codes : array of shape (rows,)
        Each row's true column of ``probabilities``, or −1 for a class that has none.
    probabilities : array of shape (rows, classes)

    Returns
    -------
    array of shape (rows,)

    Examples
    --------
    >>> brier_by_row([0, 1], [[1.0, 0.0], [0.5, 0.5]]).tolist()
    [0.0, 0.5]
    """
    codes, probabilities = np.asarray(codes), np.asarray(probabilities, dtype=float)
    of_truth = np.where(codes >= 0, probabilities[np.arange(len(codes)), codes], 0)
    return (probabilities**2).sum(axis=1) - 2 * of_truth + 1


def auroc(codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None) -> float:
    """Area under the ROC curve of each class against the rest, averaged over the classes present.

    NaN if the rows are all of one class.

    Parameters
    ----------
    codes : array of shape (rows,)
        Each row's true column of ``probabilities``, or −1 for a class that has none.
    probabilities : array of shape (rows, classes)
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    float

    Examples
    --------
    >>> auroc([0, 1], [[0.9, 0.1], [0.6, 0.4]])
    1.0
    """
    codes, areas = np.asarray(codes), []
    weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
    for code, column in enumerate(np.asarray(probabilities).T):
        own, others = weights * (codes == code), weights * (codes != code)
        if own.any() and others.any():
            # Mann and Whitney: the chance that a row of the class outranks one of the rest.
            areas.append(np.average(weighted_ranks(column, others), weights=own))
    return float(np.mean(areas)) if areas else math.nan


def calibration_error(
    codes: ArrayLike, probabilities: ArrayLike, sample_weight: Weights = None, bins: int = 10
) -> float:
    """The gap between confidence in the likeliest class and accuracy, over equally wide bins.

    Parameters
    ----------
    codes : array of shape (rows,)
        Each row's true column of ``probabilities``, or −1 for a class that has none.
    probabilities : array of shape (rows, classes)
    sample_weight : array of shape (rows,), optional
    bins : int
        The number of bins of confidence.

    Returns
    -------
    float

    Examples
    --------
    >>> round(calibration_error([0, 1], [[0.9, 0.1], [0.9, 0.1]]), 3)
    0.4
    """
    confidence = np.max(np.asarray(probabilities, dtype=float), axis=1)
    right = np.argmax(probabilities, axis=1) == np.asarray(codes)
    weights = np.ones(len(right)) if sample_weight is None else np.asarray(sample_weight)
    gaps = np.bincount(confidence_bins(confidence, bins), (confidence - right) * weights)
    return float(np.abs(gaps).sum() / weights.sum())


def confidence_bins(confidence: np.ndarray, bins: int = 10) -> np.ndarray:
    """Each row's bin in `calibration_error`.

    Parameters
    ----------
    confidence : array of shape (rows,)
        The chance of the likeliest class.
    bins : int

    Returns
    -------
    array of int

    Examples
    --------
    >>> confidence_bins(np.array([0.55, 1.0])).tolist()
    [5, 9]
    """
    return np.minimum((confidence * bins).astype(int), bins - 1)


def effective_rows(weights: np.ndarray) -> float:
    """How many equally weighted rows would give as steady a mean (Kish's effective size).

    Parameters
    ----------
    weights : array of shape (rows,)
        Only their ratios matter.

    Returns
    -------
    float

    Examples
    --------
    >>> effective_rows(np.array([2.0, 2.0, 0.0]))
    2.0
    """
    weights = weights / weights.max()
    return float(weights.sum() ** 2 / np.sum(weights**2))


def mean(values: ArrayLike, weights: Weights) -> float:
    """The mean of ``values``, weighted unless ``weights`` is None.

    Parameters
    ----------
    values : array of shape (rows,)
    weights : array of shape (rows,) or None

    Returns
    -------
    float

    Examples
    --------
    >>> mean([0, 4], None), mean([0, 4], np.array([3, 1]))
    (2.0, 1.0)
    """
    return float(np.average(np.asarray(values, dtype=float), weights=weights))


def _score(
    metric: Callable[..., float], y: ArrayLike, prediction: ArrayLike, sample_weight: Weights
) -> float:
    """One of scikit-learn's metrics, with one number allowed as the prediction for all rows."""
    from sklearn import config_context

    both = np.broadcast_arrays(np.asarray(y, dtype=float), np.asarray(prediction, dtype=float))
    # A prediction that is not finite should show in its score, and not stop a whole comparison.
    with config_context(assume_finite=True):
        return float(metric(*map(np.ravel, both), sample_weight=sample_weight))
