"""Tell rows that were entered more than once from rows that are equal by chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

# With this many distinct rows, a common divisor of their counts is too unlikely to be chance.
_FEWEST_FOR_A_PATTERN = 20
_MANY_VALUES = 50


def equal_rows(table: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each column in turn, its values' codes and the groups of rows that are equal so far.

    Both count from 0. Going by column lets a caller stop as soon as enough rows differ.

    >>> [groups.tolist() for _, groups in equal_rows(pd.DataFrame([[5, 1], [5, 2], [5, 1]]))]
    [[0, 0, 0], [0, 1, 0]]
    """
    groups = np.zeros(len(table), dtype=np.int64)
    for _, column in table.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        groups = pd.factorize(groups * len(values) + codes)[0]
        yield codes, groups


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """Mark the first row of each group."""
    return ~pd.Series(groups).duplicated().to_numpy()


def copy_groups(table: pd.DataFrame) -> np.ndarray:
    """Number the rows from 0 so that copies share a number. The last column is the target.

    Rows that may well be equal by chance, as in a table of categories or of a few small counts,
    are separate observations and get separate numbers.

    >>> table = pd.DataFrame({"x": np.sqrt([*range(30), 0]), "y": [*range(30), 0]})
    >>> copy_groups(table)[-3:].tolist()
    [28, 29, 0]
    """
    n = len(table)
    alone = np.arange(n)
    if not any(_is_measured(column) for _, column in table.items()):
        return alone
    groups, expected, finest = np.zeros(n, dtype=np.int64), np.full(n, float(n)), np.zeros(1, int)
    for codes, refined in equal_rows(table):
        same_features, groups = groups, refined
        if groups.max() + 1 == n:
            return alone
        expected *= np.bincount(codes)[codes] / n
        finest = max(finest, codes, key=np.max)

    sizes = np.bincount(groups)
    # If one column alone tells nearly all distinct rows apart, it is as good as continuous, and
    # its values do not repeat by chance.
    fine = finest.max() + 1 >= max(_FEWEST_FOR_A_PATTERN, 0.9 * len(sizes))
    fine = fine & (np.bincount(finest)[finest] <= 3 * sizes[groups])
    # Where rows with equal features can differ in the target, those that agree are real too.
    # Merging them would take rows from the commonest target only, and bias every prediction.
    by_chance = _pairs(codes) / (n * (n - 1))
    always_agree = _pairs(groups) / _pairs(same_features) > 1 - 0.1 * (1 - by_chance)
    # `expected` counts a row's repeats if the columns were independent. Correlated ratings on short
    # scales repeat far more often than that, so it is trusted only if some column has many values.
    unlikely = (expected <= 1) & (finest.max() >= _MANY_VALUES)
    copied = (fine | always_agree & unlikely) & (sizes[groups] <= max(10, n / 20))
    # What is left may still be the whole table, entered several times over.
    times = int(np.gcd.reduce(sizes)) if len(sizes) >= _FEWEST_FOR_A_PATTERN else 1
    turn = pd.Series(groups).groupby(groups).cumcount().to_numpy() // times
    return pd.factorize(groups * n + np.where(copied, 0, turn))[0]


def _pairs(groups: np.ndarray) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(np.sum(sizes * (sizes - 1)))


def _is_measured(column: pd.Series) -> bool:
    number = is_numeric_dtype(column) and not is_bool_dtype(column)
    return number or is_datetime64_any_dtype(column)
