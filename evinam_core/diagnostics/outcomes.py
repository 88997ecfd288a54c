"""What a model predicted for each row, beside what happened."""

from typing import Any

import numpy as np
import pandas as pd

UNSEEN = -1
"""The code of a class that training lacked."""


def outcomes(
    model: Any, X: pd.DataFrame, y: pd.Series, weights: np.ndarray | None = None
) -> pd.DataFrame:
    """Each row's ``actual``, ``predicted`` and ``miss``, on the index of ``X``.

    A regressor's miss is the size of its error. A classifier's is 1 if it was wrong and 0 if not;
    its classes are positions in ``classes_``, and ``confidence`` is the predicted one's chance.
    Any ``weights`` become the column ``weight``, which all that reads this frame allows for.
    """
    if not hasattr(model, "classes_"):
        actual, predicted = y.to_numpy(dtype=float), model.predict(X)
        columns = {"miss": np.abs(actual - predicted)}
    else:
        probabilities = model.predict_proba(X)
        actual = pd.Index(model.classes_, dtype=object).get_indexer(pd.Index(y, dtype=object))
        predicted = probabilities.argmax(1)
        columns = {"miss": (actual != predicted) * 1.0, "confidence": probabilities.max(1)}
    if weights is not None:
        columns["weight"] = weights
    return pd.DataFrame({"actual": actual, "predicted": predicted, **columns}, index=X.index)


def weights_of(rows: pd.DataFrame) -> np.ndarray:
    """The weights of some `outcomes`, scaled to a mean of 1."""
    weights = rows["weight"].to_numpy() if "weight" in rows else np.ones(len(rows))
    return weights / weights.mean()


def mean_miss(rows: pd.DataFrame) -> float:
    """The weighted mean ``miss`` of some `outcomes`."""
    return float(np.mean(rows["miss"] * weights_of(rows)))


def trend(rows: pd.DataFrame, bins: int = 12) -> pd.DataFrame:
    """The mean ``predicted`` and ``actual`` in equally full groups of a regressor's `outcomes`.

    Rows are grouped by prediction. Grouped by the actual value, even a perfect model of noisy data
    would seem to guess the highest too low.

    >>> rows = pd.DataFrame({"predicted": [1.0] * 10 + [3.0] * 10, "actual": range(20)})
    >>> trend(rows).to_dict("list")
    {'predicted': [1.0, 3.0], 'actual': [4.5, 14.5], 'rows': [10, 10]}
    """
    count = int(np.clip(len(rows) // 10, 1, bins))
    group = (rows["predicted"].rank(method="min") - 1) * count // len(rows)
    weights = weights_of(rows)
    parts = rows[["predicted", "actual"]].mul(weights, axis=0).assign(weight=weights, rows=1)
    sums = parts.groupby(group.to_numpy()).sum().reset_index(drop=True)
    return sums[["predicted", "actual"]].div(sums["weight"], axis=0).assign(rows=sums["rows"])
