"""How often a model's own distributions say that its intervals hold.

An interval includes its ends. Where an end is a value with a chance of its own, such as zero or
any count, the interval holds more than its nominal level even if the model is exactly right.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evinam_core.model.protocols import RegressionModel

# Systematic sampling: the rows are dealt into batches, which share out 200 evenly spaced levels.
_BATCHES, _DRAWS = 10, 20
_MOST_ROWS = 20_000


def expected_coverage(
    model: RegressionModel, X: Any, levels: Sequence[float], weights: np.ndarray | None = None
) -> np.ndarray:
    """For each nominal level, the share of the rows that should lie inside their intervals."""
    nominal = np.asarray(levels)
    rows = np.random.default_rng(0).permutation(len(X))[:_MOST_ROWS]
    excess = np.zeros((len(rows), len(nominal)))
    for batch in range(min(_BATCHES, len(rows))):
        at = rows[batch::_BATCHES]
        distribution = model.predictive(X.iloc[at] if hasattr(X, "iloc") else np.asarray(X)[at])
        shares = (np.arange(_DRAWS) + (batch + 0.5) / _BATCHES) / _DRAWS
        draws = distribution.quantiles(shares)
        for column, level in enumerate(nominal):
            low, high = np.hsplit(distribution.interval(level), 2)
            # Only the tails are sampled, so a continuous distribution gets exactly its level.
            tails = draws[:, np.abs(shares - 0.5) > level / 2]
            held = np.sum((low <= tails) & (tails <= high), axis=1)
            excess[batch::_BATCHES, column] = held / _DRAWS
    mean = np.average(excess, axis=0, weights=None if weights is None else weights[rows])
    return np.minimum(nominal + mean, 1.0)
