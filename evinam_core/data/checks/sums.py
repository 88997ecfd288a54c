"""Numeric features that are a linear combination of others, such as a total beside its parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# The error that rounding may leave, as a share of a column's spread.
_TOLERANCE = 0.02
# With many parts, as in a smooth spectrum, no one column is the obvious one to drop.
_MOST_PARTS = 12
# Any column is a combination of others if there are hardly more rows than columns.
_ROWS_PER_COLUMN, _SPARE_ROWS = 2, 10
_MOST_COLUMNS = 300


class Sum(NamedTuple):
    """Positions of columns. A ``plain`` sum has no factors and no constant."""

    total: int
    parts: tuple[int, ...]
    plain: bool


def find_sums(values: Sequence[np.ndarray]) -> list[Sum]:
    """Columns that two or more others determine linearly, over the rows that have them all.

    >>> a, b, c = np.random.default_rng(0).normal(size=(3, 50))
    >>> find_sums([a + b, a, c, b])
    [Sum(total=0, parts=(1, 3), plain=True)]
    """
    # The dashboard's first page imports this module, and must not wait for scipy.
    from scipy.linalg import solve_triangular

    chosen, rows = _complete(values)
    if len(chosen) < 3:
        return []
    table = np.column_stack([values[at][rows] for at in chosen])
    varies = np.ptp(table, axis=0) > 0
    table, positions = table[:, varies], np.array(chosen)[varies]
    # Scaled first, so that huge values cannot overflow a square.
    standard = table / np.abs(table).max(0)
    standard = (standard - standard.mean(0)) / standard.std(0)
    correlation = standard.T @ standard / len(standard)

    # A Cholesky factor that skips each column which the earlier ones determine.
    basis: list[int] = []
    factor, found = np.zeros_like(correlation), []
    for at in range(len(correlation)):
        size = len(basis)
        lower = factor[:size, :size]
        along = solve_triangular(lower, correlation[basis, at], lower=True) if size else np.zeros(0)
        if (left := 1 - along @ along) > _TOLERANCE**2:
            factor[size, : size + 1] = [*along, np.sqrt(left)]
            basis.append(at)
            continue
        slopes = solve_triangular(lower.T, along)
        parts = [part for part, slope in zip(basis, slopes, strict=True) if abs(slope) > _TOLERANCE]
        if 2 <= len(parts) <= _MOST_PARTS and (sum_ := _checked(table, standard, parts, at)):
            total, *others = positions[[sum_.total, *sum_.parts]].tolist()
            found.append(Sum(total, tuple(others), sum_.plain))
    return found


def _complete(values: Sequence[np.ndarray]) -> tuple[list[int], np.ndarray]:
    """As many columns as leave enough rows with no missing value, and those rows."""
    chosen: list[int] = []
    rows = np.ones(len(values[0]) if values else 0, dtype=bool)
    for at in np.argsort([np.isnan(cells).sum() for cells in values], kind="stable").tolist():
        left = rows & np.isfinite(values[at])
        needed = max(_ROWS_PER_COLUMN * (len(chosen) + 1) + _SPARE_ROWS, len(rows) / 10)
        if left.sum() >= needed and len(chosen) < _MOST_COLUMNS:
            chosen, rows = [*chosen, at], left
    return sorted(chosen), rows


def _checked(table: np.ndarray, standard: np.ndarray, parts: list[int], last: int) -> Sum | None:
    """The relation, if it holds for ordinary rows: a few huge ones can make any columns fit."""
    slopes = np.linalg.lstsq(standard[:, parts], standard[:, last])[0]
    errors = np.abs(standard[:, last] - standard[:, parts] @ slopes)
    members, weights = np.array([*parts, last]), np.append(slopes, -1)
    spreads = np.abs(weights) * [_spread(standard[:, at]) for at in members]
    if np.quantile(errors, 0.9) > min(2 * _TOLERANCE * spreads.max(), spreads.min() / 4):
        return None
    # The total is the member that stands alone on its side of the equation.
    alone = [side for side in (weights < 0, weights > 0) if side.sum() == 1]
    total = int(members[alone[0]][0]) if alone else last
    others = members[members != total]
    miss = np.abs(table[:, total] - table[:, others].sum(1))
    plain = np.quantile(miss, 0.9) <= 2 * _TOLERANCE * _spread(table[:, total])
    return Sum(total, tuple(others.tolist()), bool(plain))


def _spread(cells: np.ndarray) -> float:
    """The interquartile range of the distinct values, which neither ties nor outliers can move."""
    return float(np.ptp(np.quantile(np.unique(cells), [0.25, 0.75])))
