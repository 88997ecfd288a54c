"""What a model predicted for each row, beside what happened."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evinam_core.metrics import decisions
from evinam_core.model.protocols import (
    ClassificationModel,
    Model,
    is_classifier,
)

UNSEEN = -1
"""The code of a class that training lacked."""

_BATCH = 100_000


def outcomes(
    model: Model, X: pd.DataFrame, y: pd.Series, weights: np.ndarray | None = None
) -> pd.DataFrame:
    """Each row's ``actual``, ``predicted`` and ``miss``, on the index of ``X``.

    A regressor's miss is its absolute error. A classifier's is 1 if it was wrong and 0 if not; its
    classes are `class_codes`, and ``confidence`` is the predicted one's chance. Where ``y`` is
    missing, the miss is NaN. Any ``weights`` become the column ``weight``, which all that reads
    this frame allows for.
    """
    if is_classifier(model):
        actual, (predicted, confidence) = class_codes(model, y), _predicted(model, X)
        miss = np.where(y.isna(), np.nan, actual != predicted)
        columns = {"miss": miss, "confidence": confidence}
    else:
        actual, predicted = y.to_numpy(float, na_value=np.nan), model.predict(X)
        columns = {"miss": np.abs(actual - predicted)}
    if weights is not None:
        columns["weight"] = weights
    return pd.DataFrame({"actual": actual, "predicted": predicted, **columns}, index=X.index)


def class_codes(model: ClassificationModel, y: ArrayLike) -> np.ndarray:
    """Each label's position in ``model.classes_``, or `UNSEEN`."""
    return pd.Index(model.classes_, dtype=object).get_indexer(pd.Index(y, dtype=object))


def _predicted(model: ClassificationModel, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's predicted class and its chance. Batches bound the memory for many classes."""
    codes, confidence = np.empty(len(X), np.intp), np.empty(len(X))
    for start in range(0, len(X), _BATCH):
        batch = slice(start, start + _BATCH)
        chances = model.predict_proba(X.iloc[batch])
        codes[batch] = decisions(chances, model.threshold)
        confidence[batch] = chances[np.arange(len(chances)), codes[batch]]
    return codes, confidence


def weights_of(rows: pd.DataFrame) -> np.ndarray:
    """The weights of some `outcomes`, scaled to a mean of 1."""
    weights = rows["weight"].to_numpy() if "weight" in rows else np.ones(len(rows))
    return weights / weights.mean()


def mean_miss(rows: pd.DataFrame, power: int = 1) -> float:
    """The weighted mean of the ``miss`` of some `outcomes`, or of a ``power`` of it."""
    return float(np.mean(rows["miss"] ** power * weights_of(rows)))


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
