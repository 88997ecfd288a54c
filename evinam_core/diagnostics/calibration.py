"""Whether a model keeps its promises: intervals that hold, and chances that come true.

Both frames have the columns ``promised``, ``observed`` and ``rows``. If the promise is true,
``observed`` lies between ``low`` and ``high`` at least 19 times in 20. That range goes by
``independent_rows``, which is less than ``rows`` if weights differ or a group's rows are alike.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from evinam_core import metrics
from evinam_core.diagnostics import intraclass
from evinam_core.diagnostics.outcomes import weights_of

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MOST_ROWS = 20_000


class _Point(NamedTuple):
    """A promise, and the rows it was made for: whether each ``kept`` it."""

    promised: float
    kept: np.ndarray
    weights: np.ndarray
    groups: np.ndarray


def coverage_curve(
    model: Any,
    X: pd.DataFrame,
    y: pd.Series,
    levels: Sequence[float] = LEVELS,
    *,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> pd.DataFrame:
    """The share of rows inside a regressor's interval at each level.

    Of more than 20,000 rows, that many are drawn at random.
    """
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    groups = np.arange(len(X)) if groups is None else groups
    if len(X) > _MOST_ROWS:
        drawn = np.random.default_rng(0).choice(len(X), _MOST_ROWS, replace=False)
        X, y, weights, groups = X.iloc[drawn], y.iloc[drawn], weights[drawn], groups[drawn]
    hits = [metrics.inside(y, model.predict_interval(X, level)) for level in levels]
    return _curve([_Point(*each, weights, groups) for each in zip(levels, hits, strict=True)])


def reliability(
    rows: pd.DataFrame, n_classes: int, bins: int = 10, *, groups: np.ndarray | None = None
) -> pd.DataFrame:
    """How often a classifier's chances came true, in equally wide bins of its `outcomes`.

    Of two classes it is the chance of the second; of more, that of the predicted one.

    >>> rows = pd.DataFrame({"actual": [1, 0], "predicted": [1, 1], "confidence": [0.75, 0.75]})
    >>> reliability(rows, 2)[["promised", "observed", "rows"]].to_numpy().tolist()
    [[0.75, 0.5, 2.0]]
    """
    chance, happened = rows["confidence"], rows["actual"] == rows["predicted"]
    if n_classes == 2:
        chance, happened = chance.where(rows["predicted"] == 1, 1 - chance), rows["actual"] == 1
    chances, came, weights = chance.to_numpy(), happened.to_numpy(), weights_of(rows)
    groups = np.arange(len(rows)) if groups is None else groups
    bin_of_row, points = np.minimum(chances * bins // 1, bins - 1), []
    for each in np.unique(bin_of_row):
        at = bin_of_row == each
        promised = float(np.average(chances[at], weights=weights[at]))
        points.append(_Point(promised, came[at], weights[at], groups[at]))
    return _curve(points)


def broken(curve: pd.DataFrame) -> pd.DataFrame:
    """The points of either curve that chance does not explain, even among so many; worst first."""
    strict = _with_chance(curve, 0.05 / len(curve))
    beyond = np.maximum(strict["low"] - curve["observed"], curve["observed"] - strict["high"])
    return curve.loc[beyond[beyond > 1e-12].sort_values(ascending=False).index]


def _curve(points: list[_Point]) -> pd.DataFrame:
    parts = [intraclass.likeness(each.kept - each.kept.mean(), each.groups) for each in points]
    # A point at which hardly a row fails cannot show how alike a group's rows are; the rest can.
    pooled = intraclass.correlation(*np.sum(parts, axis=0))
    curve = pd.DataFrame(
        {
            "promised": each.promised,
            "observed": np.average(each.kept, weights=each.weights),
            "rows": len(each.kept),
            "independent_rows": _worth(each, max(pooled, intraclass.correlation(*own))),
        }
        for each, own in zip(points, parts, strict=True)
    )
    return _with_chance(curve)


def _worth(point: _Point, alike: float) -> int:
    count = intraclass.independent_rows(point.weights, point.groups, alike)
    if alike and (n_groups := len(np.unique(point.groups))) > 1:
        # Korn and Graubard's allowance for having learned the correlation from so few groups.
        count *= (stats.t.ppf(0.975, len(point.kept) - 1) / stats.t.ppf(0.975, n_groups - 1)) ** 2
    return max(1, round(count))


def _with_chance(curve: pd.DataFrame, risk: float = 0.05) -> pd.DataFrame:
    count = curve["independent_rows"]
    low, high = stats.binom.interval(1 - risk, count, curve["promised"].clip(0, 1))
    # A share of more rows than that falls between the binomial's steps, and belongs to the nearest.
    half = 0.5 * (count < curve["rows"])
    return curve.assign(low=((low - half) / count).clip(0), high=((high + half) / count).clip(0, 1))
