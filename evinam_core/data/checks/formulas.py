"""Two features from which the target can be worked out, such as an area and a price per area."""

from collections.abc import Sequence
from itertools import product

import numpy as np

# The error that rounding may leave, as a share of the spread of the target and of either feature.
_OF_TARGET, _OF_FEATURE = 0.02, 0.1
_FEWEST_ROWS, _MOST_ROWS = 20, 200
_MOST_COLUMNS = 100


def find_formula(values: Sequence[np.ndarray], target: np.ndarray) -> tuple[int, int] | None:
    """Positions of two columns whose sum, difference, product or ratio is the target.

    A constant may be added to a sum, or multiply a product. Rows come shuffled.

    >>> area, age, rate = np.random.default_rng(0).lognormal(size=(3, 50))
    >>> find_formula([area, age, rate], area * rate)
    (0, 2)
    """
    table = np.column_stack([target, *values[:_MOST_COLUMNS]])[:_MOST_ROWS]
    with np.errstate(all="ignore"):
        return _sum_of_two(table) or _sum_of_two(np.log(np.where(table > 0, table, np.nan)))


def _sum_of_two(table: np.ndarray) -> tuple[int, int] | None:
    """Two of the later columns that, with either sign, add up to the first."""
    target, columns = table[:, :1], table[:, 1:]
    for at in range(columns.shape[1] - 1):
        first, others = columns[:, [at]], columns[:, at + 1 :]
        rows = np.isfinite(target + first + others)
        tolerance = np.minimum(
            _OF_TARGET * _deviation(target, rows),
            _OF_FEATURE * np.minimum(_deviation(first, rows), _deviation(others, rows)),
        )
        tolerance[rows.sum(0) < max(_FEWEST_ROWS, len(table) / 2)] = 0
        for a, b in product((1, -1), repeat=2):
            if (fits := _deviation(target - a * first - b * others, rows) < tolerance).any():
                return at, at + 1 + int(fits.argmax())
    return None


def _deviation(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The standard deviation over the rows that each column of ``rows`` marks."""
    count = rows.sum(0)
    mean = np.where(rows, values, 0).sum(0) / count
    return np.sqrt((np.where(rows, values - mean, 0) ** 2).sum(0) / count)
