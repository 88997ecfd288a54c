"""The one check on row weights, for training, splitting and scoring."""

from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.roles import is_number
from evinam_core.errors import InputError
from evinam_core.text.formatting import format_value

# A share of the largest weight. A lighter row is as good as absent, and would underflow.
_LEAST_WEIGHT = 1e-12


def as_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> np.ndarray | None:
    """One weight per row, by position, with 1 for the largest. None stays None.

    ``name`` is what the messages call the weights.

    >>> as_weights([1, 0, 4], 3).tolist()
    [0.25, 0.0, 1.0]
    """
    if sample_weight is None:
        return None
    weights = _checked(sample_weight, n_rows, name)
    if not weights.any():
        raise InputError(f"The weights in {name} are all zero, so no row is left.")
    weights = weights / weights.max()
    return np.where(weights < _LEAST_WEIGHT, 0.0, weights)


def has_weight(column: pd.Series) -> np.ndarray:
    """Mark the rows whose weight in a table's column is above 0. Labels and dates are refused."""
    name = f"The weight {column.name!r}"
    if not is_number(column) and column.notna().any():
        example = format_value(column.dropna().iloc[0])
        raise InputError(
            f"Weights must be numbers, and {column.name!r} holds values such as {example!r}."
        )
    return _checked(column.to_numpy(dtype=float, na_value=np.nan), len(column), name) > 0


def _checked(values: Any, n_rows: int, name: str) -> np.ndarray:
    try:
        weights = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers.") from None
    if weights.shape != (n_rows,):
        raise InputError(f"{name} has the shape {weights.shape}, for {n_rows:,} rows.")
    finite = np.isfinite(weights)
    counts = {"missing or infinite": np.sum(~finite), "negative": np.sum(finite & (weights < 0))}
    if faults := [f"{fault} in {count:,}" for fault, count in counts.items() if count]:
        raise InputError(
            f"{name} is {', and '.join(faults)} of the rows. "
            "Each row needs a finite weight of 0 or more; 0 leaves it out."
        )
    return weights
