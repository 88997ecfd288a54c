"""Whether a model keeps its promises: intervals that hold, and chances that come true.

Both frames have the columns ``promised``, ``observed`` and ``rows``. If the promise is true,
``observed`` lies between ``low`` and ``high`` at least 19 times in 20.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from evinam_core import metrics

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MOST_ROWS = 20_000


def coverage_curve(
    model: Any, X: pd.DataFrame, y: pd.Series, levels: Sequence[float] = LEVELS
) -> pd.DataFrame:
    """The share of rows inside a regressor's interval at each level.

    Of more than 20,000 rows, that many are drawn at random.
    """
    if len(X) > _MOST_ROWS:
        drawn = np.random.default_rng(0).choice(len(X), _MOST_ROWS, replace=False)
        X, y = X.iloc[drawn], y.iloc[drawn]
    observed = [metrics.coverage(y, model.predict_interval(X, level)) for level in levels]
    return _with_chance(pd.DataFrame({"promised": levels, "observed": observed, "rows": len(X)}))


def reliability(rows: pd.DataFrame, n_classes: int, bins: int = 10) -> pd.DataFrame:
    """How often a classifier's chances came true, in equally wide bins of its `outcomes`.

    Of two classes it is the chance of the second; of more, that of the predicted one.

    >>> rows = pd.DataFrame({"actual": [1, 0], "predicted": [1, 1], "confidence": [0.75, 0.75]})
    >>> reliability(rows, 2)[["promised", "observed", "rows"]].to_numpy().tolist()
    [[0.75, 0.5, 2.0]]
    """
    chance, happened = rows["confidence"], rows["actual"] == rows["predicted"]
    if n_classes == 2:
        chance, happened = chance.where(rows["predicted"] == 1, 1 - chance), rows["actual"] == 1
    groups = pd.DataFrame({"chance": chance, "happened": happened}).groupby(
        np.minimum(chance * bins // 1, bins - 1)
    )
    curve = groups.agg(
        promised=("chance", "mean"), observed=("happened", "mean"), rows=("chance", "size")
    )
    return _with_chance(curve.reset_index(drop=True))


def broken(curve: pd.DataFrame) -> pd.DataFrame:
    """The points of either curve that chance does not explain, even among so many; worst first."""
    strict = _with_chance(curve, 0.05 / len(curve))
    beyond = np.maximum(strict["low"] - curve["observed"], curve["observed"] - strict["high"])
    return curve.loc[beyond[beyond > 1e-12].sort_values(ascending=False).index]


def _with_chance(curve: pd.DataFrame, risk: float = 0.05) -> pd.DataFrame:
    low, high = stats.binom.interval(1 - risk, curve["rows"], curve["promised"].clip(0, 1))
    return curve.assign(low=low / curve["rows"], high=high / curve["rows"])
