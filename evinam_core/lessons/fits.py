"""What the lessons' fits share: a bounded memory, and the bands around a prediction."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from threading import Lock
from typing import TypeVar

import pandas as pd
from scipy import stats

from evinam_core.model.protocols import (
    RegressionModel,
)

T = TypeVar("T")

LEVEL = 0.9
"""The level of every band in the lessons."""
MOST_REMEMBERED = 64


def remembered(fit: Callable[..., T]) -> Callable[..., T]:
    """Keep the latest results, by positional arguments, for all callers. Do not change them.

    A class that opens one link at once waits for one fit, where ``lru_cache`` alone would start
    one for each student.
    """
    cached = lru_cache(MOST_REMEMBERED)(fit)
    locks = [Lock() for _ in range(MOST_REMEMBERED)]

    @wraps(fit)
    def once(*settings: Hashable) -> T:
        with locks[hash(settings) % len(locks)]:
            return cached(*settings)

    return once


def bands(model: RegressionModel, X: pd.DataFrame) -> pd.DataFrame:
    """``X``, ``predict_uncertainty``, and the half-width of each uncertainty's band."""
    table = X.join(model.predict_uncertainty(X))
    tail, degrees = (1 + LEVEL) / 2, model.predict_distribution(X)["df"]
    return table.assign(
        aleatoric_half_width=stats.t.ppf(tail, degrees) * table["aleatoric"],
        epistemic_half_width=stats.norm.ppf(tail) * table["epistemic"],
    )


def holds_truth(table: pd.DataFrame) -> pd.Series:
    """Where the epistemic band of `bands` holds the table's ``truth``."""
    return (table["prediction"] - table["truth"]).abs() <= table["epistemic_half_width"]
