"""Calibration: whether intervals cover, and predicted chances come true, at their nominal rates.

Both frames have the columns ``promised``, ``expected``, ``observed`` and ``rows``. ``expected`` is
what a calibrated model would give, which is more than was promised for intervals of counts or of
amounts with zeros. ``observed`` then lies between ``low`` and ``high`` at least 19 times in 20.
That is a binomial range for ``independent_rows``, the effective sample size, which uneven weights
and correlated groups lower.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from evinam_core import metrics
from evinam_core.data import intraclass
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.expected_coverage import expected_coverage
from evinam_core.diagnostics.outcomes import weights_of
from evinam_core.model.protocols import (
    RegressionModel,
)

_MOST_ROWS = 20_000


class _Point(NamedTuple):
    """A ``nominal`` rate, and for each row that it applies to, whether the event happened."""

    nominal: float
    expected: float
    hits: np.ndarray
    weights: np.ndarray
    groups: np.ndarray


def coverage_curve(
    model: RegressionModel,
    X: pd.DataFrame,
    y: pd.Series,
    levels: Sequence[float] = constants.COVERAGE_LEVELS,
    *,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> pd.DataFrame:
    """The share of rows inside a regressor's interval at each level.

    Of more than 20,000 rows, that many are drawn at random.
    """
    folds = np.zeros(len(X), dtype=np.intp)
    return coverage_of_folds([model], folds, X, y, levels, weights=weights, groups=groups)


def coverage_of_folds(
    models: Sequence[RegressionModel],
    folds: np.ndarray,
    X: pd.DataFrame,
    y: pd.Series,
    levels: Sequence[float] = constants.COVERAGE_LEVELS,
    *,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> pd.DataFrame:
    """A `coverage_curve` in which ``folds`` says which of the ``models`` predicts each row."""
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    groups = np.arange(len(X)) if groups is None else groups
    if len(X) > _MOST_ROWS:
        drawn = np.random.default_rng(0).choice(len(X), _MOST_ROWS, replace=False)
        X, y, folds = X.iloc[drawn], y.iloc[drawn], folds[drawn]
        weights, groups = weights[drawn], groups[drawn]
    hits, expected = np.empty((len(levels), len(X)), dtype=bool), np.zeros(len(levels))
    for fold in np.unique(folds):
        model, at = models[fold], folds == fold
        hits[:, at] = [
            metrics.inside(y[at], model.predict_interval(X[at], each)) for each in levels
        ]
        expected += expected_coverage(model, X[at], levels, weights[at]) * (
            weights[at].sum() / weights.sum()
        )
    points = zip(levels, expected, hits, strict=True)
    return _curve([_Point(*each, weights, groups) for each in points])


def reliability(
    rows: pd.DataFrame,
    n_classes: int,
    bins: int = constants.RELIABILITY_BINS,
    *,
    groups: np.ndarray | None = None,
) -> pd.DataFrame:
    """How often a classifier's chances came true, in equally full bins of its `outcomes`.

    Of two classes it is the chance of the second; of more, that of the predicted one. The bins
    go by the rank of that chance, so a rare class fills them all. Equal chances share a bin.

    >>> rows = pd.DataFrame({"actual": [1, 0], "predicted": [1, 1], "confidence": [0.75, 0.75]})
    >>> reliability(rows, 2)[["promised", "observed", "rows"]].to_numpy().tolist()
    [[0.75, 0.5, 2.0]]
    """
    chance, happened = rows["confidence"], rows["actual"] == rows["predicted"]
    if n_classes == 2:
        chance, happened = chance.where(rows["predicted"] == 1, 1 - chance), rows["actual"] == 1
    chances, hits, weights = chance.to_numpy(), happened.to_numpy(), weights_of(rows)
    groups = np.arange(len(rows)) if groups is None else groups
    bins = int(np.clip(len(rows) // constants.FEWEST_BIN_ROWS, 1, bins))
    bin_of_row, points = (stats.rankdata(chances) - 0.5) * bins // len(rows), []
    for each in np.unique(bin_of_row):
        at = bin_of_row == each
        nominal = float(np.average(chances[at], weights=weights[at]))
        points.append(_Point(nominal, nominal, hits[at], weights[at], groups[at]))
    return _curve(points)


def expects_more(curve: pd.DataFrame) -> bool:
    """Whether the intervals of a coverage curve should hold noticeably more than they promise."""
    return bool((curve["expected"] - curve["promised"]).max() >= constants.LEAST_EXCESS_COVERAGE)


def miscalibrated(curve: pd.DataFrame) -> pd.DataFrame:
    """The points of either curve that fail a Bonferroni-corrected binomial test, worst first."""
    strict = _with_binomial_range(curve, constants.SIGNIFICANCE_LEVEL / len(curve))
    beyond = np.maximum(strict["low"] - curve["observed"], curve["observed"] - strict["high"])
    return curve.loc[beyond[beyond > 1e-12].sort_values(ascending=False).index]


def _curve(points: list[_Point]) -> pd.DataFrame:
    parts = [
        intraclass.correlation_terms(each.hits - each.hits.mean(), each.groups) for each in points
    ]
    # Where nearly all rows hit, a point's own intraclass correlation is poorly estimated. So each
    # point takes the larger of its own and the one pooled over all points.
    pooled = intraclass.correlation(*np.sum(parts, axis=0))
    curve = pd.DataFrame(
        {
            "promised": each.nominal,
            "expected": each.expected,
            "observed": np.average(each.hits, weights=each.weights),
            "rows": len(each.hits),
            "independent_rows": _effective_size(each, max(pooled, intraclass.correlation(*own))),
        }
        for each, own in zip(points, parts, strict=True)
    )
    return _with_binomial_range(curve)


def _effective_size(point: _Point, icc: float) -> int:
    count = intraclass.effective_sample_size(point.weights, point.groups, icc)
    if icc and (n_groups := len(np.unique(point.groups))) > 1:
        # The degrees-of-freedom adjustment of Korn and Graubard (1998), for having few groups.
        tail = 1 - constants.SIGNIFICANCE_LEVEL / 2
        count *= (stats.t.ppf(tail, len(point.hits) - 1) / stats.t.ppf(tail, n_groups - 1)) ** 2
    return max(1, round(count))


def _with_binomial_range(
    curve: pd.DataFrame, significance: float = constants.SIGNIFICANCE_LEVEL
) -> pd.DataFrame:
    count = curve["independent_rows"]
    low, high = stats.binom.interval(1 - significance, count, curve["expected"].clip(0, 1))
    # A continuity correction. With more rows than effective ones, the observed share can fall
    # between two of the binomial's possible values.
    half = 0.5 * (count < curve["rows"])
    return curve.assign(low=((low - half) / count).clip(0), high=((high + half) / count).clip(0, 1))
