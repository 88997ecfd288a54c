"""Tell rows that were entered more than once from rows that are equal by chance."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from evinam_core.data.columns import Cells, cells_of

# With this many distinct rows, a common divisor of their counts is too unlikely to be chance.
_FEWEST_FOR_A_PATTERN = 20
_MANY_VALUES = 50
# A share of a dominant row has this many times the copies of the median row.
_SHARE_SIZE = 10


def columns_of(table: pd.DataFrame) -> list[Cells]:
    """The `cells_of` each column."""
    return [cells_of(column) for _, column in table.items()]


def equal_rows(table: pd.DataFrame) -> Iterator[np.ndarray]:
    """For each column in turn, the groups of rows that are equal so far, counted from 0.

    Going by column lets a caller stop as soon as enough rows differ.

    >>> [groups.tolist() for groups in equal_rows(pd.DataFrame([[5, 1], [5, 2], [5, 1]]))]
    [[0, 0, 0], [0, 1, 0]]
    """
    groups = np.zeros(len(table), dtype=np.int64)
    for cells in columns_of(table):
        yield (groups := _refined(groups, [_codes(cells)]))


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """Mark the first row of each group."""
    return ~pd.Index(groups).duplicated()


def has_repeats(columns: Sequence[Cells]) -> bool:
    """Whether any two rows are equal."""
    groups, rows = None, np.arange(len(columns[0]))
    for cells in columns:
        groups = _codes(cells) if groups is None else _refined(groups, [_codes(cells[rows])])
        # A row that is already alone in its group needs no further look.
        if not (shared := np.bincount(groups)[groups] > 1).any():
            return False
        groups, rows = groups[shared], rows[shared]
    return True


def copy_groups(table: pd.DataFrame, labels: Sequence[np.ndarray | None] = ()) -> np.ndarray:
    """Number the rows from 0 so that copies share a number. The last column is the target.

    Rows that may well be equal by chance, as in a table of categories or of a few small counts,
    are separate observations and get separate numbers. So do rows that differ in one of the
    ``labels``, such as their ids.

    >>> table = pd.DataFrame({"x": np.sqrt([*range(30), 0]), "y": [*range(30), 0]})
    >>> copy_groups(table)[-3:].tolist(), copy_groups(table, [np.arange(31)])[-3:].tolist()
    ([28, 29, 0], [28, 29, 30])
    """
    columns = columns_of(table)
    if not (any(map(_is_measured, columns)) and has_repeats(columns)):
        return np.arange(len(table))
    return copies_among(columns, labels)


def copies_among(columns: Sequence[Cells], labels: Sequence[np.ndarray | None]) -> np.ndarray:
    """`copy_groups` for columns of which some hold numbers or dates."""
    n, codes = len(columns[0]), [*map(_codes, columns)]
    same_features = _refined(np.zeros(n, dtype=np.int64), codes[:-1])
    equal = _refined(same_features, codes[-1:])
    given = [part for part in labels if part is not None]
    groups = _refined(equal, map(_codes, given))
    sizes = np.bincount(groups)
    if len(sizes) == n:
        return groups
    turn = np.empty(n, dtype=np.int64)
    turn[groups.argsort(kind="stable")] = np.arange(n) - np.repeat(sizes.cumsum() - sizes, sizes)
    if len(sizes) >= _FEWEST_FOR_A_PATTERN and (times := np.gcd.reduce(sizes)) > 1:
        # The whole table was entered several times over. Judge it as if it had been entered once.
        originals = _refined(groups, [turn % (sizes[groups] // times)])
        once = first_of_each(originals)
        return copies_among(*([part[once] for part in parts] for parts in (codes, given)))[
            originals
        ]
    shares = turn % _n_shares(sizes)[groups]
    return _refined(groups, [np.where(_beyond_chance(codes, same_features, equal), shares, turn)])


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


def _codes(cells: Cells) -> np.ndarray:
    return pd.factorize(cells, use_na_sentinel=False)[0]


def _refined(groups: np.ndarray, columns: Iterable[np.ndarray]) -> np.ndarray:
    """Split the groups wherever a column's codes differ, and number them in order of appearance."""
    for codes in columns:
        n_codes = int(codes.max(initial=0)) + 1
        if (int(groups.max(initial=0)) + 1) * n_codes > np.iinfo(np.int64).max:
            groups = _codes(groups)
        groups = groups * n_codes + codes
    return _codes(groups)


def _beyond_chance(
    columns: Sequence[np.ndarray], same_features: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Mark the rows that chance would hardly repeat. ``groups`` numbers the equal rows."""
    n, finest = len(groups), max(columns, key=np.max)
    expected = np.full(n, float(n))
    for codes in columns:
        expected *= np.bincount(codes)[codes] / n

    sizes = np.bincount(groups)
    # If one column alone tells nearly all distinct rows apart, it is as good as continuous, and
    # its values do not repeat by chance.
    fine = finest.max() + 1 >= max(_FEWEST_FOR_A_PATTERN, 0.9 * len(sizes))
    fine = fine & (np.bincount(finest)[finest] <= 3 * sizes[groups])
    # Where rows with equal features can differ in the target, those that agree are real too.
    by_chance = equal_pairs(columns[-1]) / (n * (n - 1))
    always_agree = equal_pairs(groups) / equal_pairs(same_features) > 1 - 0.1 * (1 - by_chance)
    # `expected` counts a row's repeats if the columns were independent. Correlated ratings on short
    # scales repeat far more often than that, so it is trusted only if some column has many values.
    unlikely = (expected <= 1) & (finest.max() >= _MANY_VALUES)
    return fine | always_agree & unlikely


def equal_pairs(groups: np.ndarray) -> float:
    """How many ordered pairs of rows share a group."""
    sizes = np.bincount(groups).astype(float)
    return float(np.sum(sizes * (sizes - 1)))


def _is_measured(column: Cells) -> bool:
    number = is_numeric_dtype(column) and not is_bool_dtype(column)
    return number or is_datetime64_any_dtype(column)
