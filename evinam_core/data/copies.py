"""Tell rows that were entered more than once from rows that are equal by chance."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

# With this many distinct rows, a common divisor of their counts is too unlikely to be chance.
_FEWEST_FOR_A_PATTERN = 20
_MANY_VALUES = 50
# A share of a dominant row has this many times the copies of the median row.
_SHARE_SIZE = 10


def equal_rows(table: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each column in turn, its values' codes and the groups of rows that are equal so far.

    Both count from 0. Going by column lets a caller stop as soon as enough rows differ.

    >>> [groups.tolist() for _, groups in equal_rows(pd.DataFrame([[5, 1], [5, 2], [5, 1]]))]
    [[0, 0, 0], [0, 1, 0]]
    """
    groups = np.zeros(len(table), dtype=np.int64)
    for _, column in table.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        groups = _refined(groups, [codes])
        yield codes, groups


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """Mark the first row of each group."""
    return ~pd.Series(groups).duplicated().to_numpy()


def has_repeats(table: pd.DataFrame) -> bool:
    """Whether any two rows are equal."""
    return all(groups.max(initial=-1) + 1 < len(table) for _, groups in equal_rows(table))


def copy_groups(table: pd.DataFrame, labels: Sequence[np.ndarray | None] = ()) -> np.ndarray:
    """Number the rows from 0 so that copies share a number. The last column is the target.

    Rows that may well be equal by chance, as in a table of categories or of a few small counts,
    are separate observations and get separate numbers. So do rows that differ in one of the
    ``labels``, such as their ids.

    >>> table = pd.DataFrame({"x": np.sqrt([*range(30), 0]), "y": [*range(30), 0]})
    >>> copy_groups(table)[-3:].tolist(), copy_groups(table, [np.arange(31)])[-3:].tolist()
    ([28, 29, 0], [28, 29, 30])
    """
    n = len(table)
    if not (any(_is_measured(column) for _, column in table.items()) and has_repeats(table)):
        return np.arange(n)
    given = [part for part in labels if part is not None]
    groups = _refined(np.zeros(n, dtype=np.int64), [*(cells for _, cells in table.items()), *given])
    sizes = np.bincount(groups)
    if len(sizes) == n:
        return groups
    turn = pd.Series(groups).groupby(groups).cumcount().to_numpy()
    if len(sizes) >= _FEWEST_FOR_A_PATTERN and (times := np.gcd.reduce(sizes)) > 1:
        # The whole table was entered several times over. Judge it as if it had been entered once.
        originals = _refined(groups, [turn % (sizes[groups] // times)])
        once = first_of_each(originals)
        return copy_groups(table[once], [part[once] for part in given])[originals]
    shares = turn % _n_shares(sizes)[groups]
    return _refined(groups, [np.where(_beyond_chance(table), shares, turn)])


def _n_shares(sizes: np.ndarray) -> np.ndarray:
    """Into how many observations each set of copies goes: one, unless it is dominant.

    A row that comes far more often than all rarer ones, such as that of every idle customer, would
    have a weight that leaves the table worth only a few rows by Kish's formula.
    """
    distinct, times = np.unique(sizes, return_counts=True)
    squares = distinct.astype(float) ** 2
    dominant = distinct[1:][squares[1:] > 2 * np.cumsum(squares * times)[:-1]]
    dominant = dominant[dominant > (share_size := _SHARE_SIZE * np.median(sizes))]
    is_shared = sizes >= dominant.min(initial=sizes.max() + 1)
    return np.where(is_shared, np.ceil(sizes / share_size), 1).astype(np.int64)


def _refined(groups: np.ndarray, columns: Sequence[np.ndarray | pd.Series]) -> np.ndarray:
    """Split the groups wherever a column differs, and number them in order of appearance."""
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        groups = pd.factorize(groups * len(values) + codes)[0]
    return groups


def _beyond_chance(table: pd.DataFrame) -> np.ndarray:
    """Mark the rows that chance would hardly repeat, in a table that has some equal rows."""
    n = len(table)
    groups, expected, finest = np.zeros(n, dtype=np.int64), np.full(n, float(n)), np.zeros(1, int)
    for codes, refined in equal_rows(table):
        same_features, groups = groups, refined
        expected *= np.bincount(codes)[codes] / n
        finest = max(finest, codes, key=np.max)

    sizes = np.bincount(groups)
    # If one column alone tells nearly all distinct rows apart, it is as good as continuous, and
    # its values do not repeat by chance.
    fine = finest.max() + 1 >= max(_FEWEST_FOR_A_PATTERN, 0.9 * len(sizes))
    fine = fine & (np.bincount(finest)[finest] <= 3 * sizes[groups])
    # Where rows with equal features can differ in the target, those that agree are real too.
    by_chance = equal_pairs(codes) / (n * (n - 1))
    always_agree = equal_pairs(groups) / equal_pairs(same_features) > 1 - 0.1 * (1 - by_chance)
    # `expected` counts a row's repeats if the columns were independent. Correlated ratings on short
    # scales repeat far more often than that, so it is trusted only if some column has many values.
    unlikely = (expected <= 1) & (finest.max() >= _MANY_VALUES)
    return fine | always_agree & unlikely


def equal_pairs(groups: np.ndarray) -> float:
    """How many ordered pairs of rows share a group."""
    sizes = np.bincount(groups).astype(float)
    return float(np.sum(sizes * (sizes - 1)))


def _is_measured(column: pd.Series) -> bool:
    number = is_numeric_dtype(column) and not is_bool_dtype(column)
    return number or is_datetime64_any_dtype(column)
