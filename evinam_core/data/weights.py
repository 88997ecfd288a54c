"""Check row weights, and tell counts of cases from relative weights."""

import math
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.copies import columns_of, has_repeats
from evinam_core.data.limits import MAX_CELLS, MAX_ROWS
from evinam_core.data.roles import Weighting, is_number
from evinam_core.errors import InputError
from evinam_core.text.formatting import format_value

# A share of the largest weight. A lighter row is as good as absent, and would underflow.
_LEAST_WEIGHT = 1e-12
# Whole weights are taken for counts up to this mean; in a cross-tabulation, up to the second.
_SMALL_COUNT, _SMALL_CELL_COUNT = 50, 1000
# A cross-tabulation lists at least this share of the combinations of its columns' values.
_FILLED_SHARE = 0.25
# A table this short may list a combination twice, as when one of its columns is not used.
_SHORT_TABLE = 100
# Each case becomes a row in training, so only the user can ask for more cases or cells than these.
_MOST_CASES, _MOST_CELLS = 2_000_000, 20_000_000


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


def read_weighting(weights: np.ndarray, table: pd.DataFrame, asked: str = "auto") -> Weighting:
    """Whether positive ``weights`` are counts of cases or relative, unless one is ``asked`` for.

    ``table`` has their rows' features and target.

    >>> table = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]})
    >>> [read_weighting(np.array([40, 141, 118, 62]) * k, table) for k in (1, 0.1, 100)]
    ['counts', 'relative', 'relative']
    """
    if asked not in ("auto", "counts", "relative"):
        raise InputError(f"weighting must be 'auto', 'counts' or 'relative', not {asked!r}.")
    if asked == "relative":
        return "relative"
    obstacle = why_not_counts(weights, table.shape[1])
    if asked == "counts":
        if obstacle:
            raise InputError(f"{obstacle} Read them as relative instead.")
        return "counts"
    if obstacle or weights.sum() > max(min(_MOST_CASES, _MOST_CELLS / table.shape[1]), len(table)):
        return "relative"
    mean = weights.sum() / max(len(weights), 1)
    small = mean <= _SMALL_COUNT or (mean < _SMALL_CELL_COUNT and _is_cross_tabulation(table))
    return "counts" if small else "relative"


def why_not_counts(weights: np.ndarray, n_columns: int) -> str:
    """A sentence on why these weights cannot be counts of cases. Empty if they can."""
    if len(broken := weights[weights % 1 != 0]):
        return f"The weights cannot be counts of cases: {broken[0]:.10g} is not a whole number."
    most = min(MAX_ROWS, MAX_CELLS // n_columns)
    if weights.max(initial=0) > most or weights.sum() > most:
        return f"As counts, the weights add up to more than the limit of {most:,} cases."
    return ""


def _is_cross_tabulation(table: pd.DataFrame) -> bool:
    """Whether each row is a combination of values, and not one respondent to a survey."""
    n_combinations = math.prod(cells.nunique(dropna=False) for _, cells in table.items())
    filled = int(len(table) / _FILLED_SHARE) >= n_combinations
    return filled and (len(table) <= _SHORT_TABLE or not has_repeats(columns_of(table)))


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
