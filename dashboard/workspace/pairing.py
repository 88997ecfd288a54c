"""Whether one table is a corrected copy of another, and which rows are the same in both.

This is record linkage by exact rules. Where they leave doubt, a row stays unpaired: a mark that
is left behind does less harm than one on the wrong row.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

UNPAIRED = -1
_MOST_CHANGED = 0.2
"""The share of rows that a correction may change. With more, the rows are a later state."""
_MOST_CHANCE = 0.05


def pair_rows(old: pd.DataFrame, new: pd.DataFrame, id_column: Hashable = None) -> np.ndarray:
    """Each old row's position in ``new``, or `UNPAIRED`. All are unpaired in an unrelated table.

    Columns that either table lacks or leaves empty are not compared.

    >>> old = pd.DataFrame({"age": [31, 400, 58, 44], "debt": [1.5, 2.5, 3.5, 4.5]})
    >>> new = pd.DataFrame({"age": [44, 58, 40, 31], "debt": [4.5, 3.5, 2.5, 1.5]})
    >>> pair_rows(old, new).tolist()
    [3, 2, 1, 0]
    """
    pairs = np.full(len(old), UNPAIRED)
    shared = [n for n in old if n in new and old[n].notna().any() and new[n].notna().any()]
    names = [name for name in shared if name != id_column]
    if not names:
        return pairs
    # Both have a row for each row, and a column for each name.
    before, after = (np.column_stack([_hashes(t[name]) for name in names]) for t in (old, new))
    values = before.sum(axis=1), after.sum(axis=1)
    by_values = _pair_unique(*values)

    if id_column in shared:
        ids = _hashes(old[id_column]), _hashes(new[id_column])
        by_id = _pair_unique(*ids)
        by_id[old[id_column].isna().to_numpy()] = UNPAIRED
        both = (by_id != UNPAIRED) & (by_values != UNPAIRED)
        renumbered = (by_id != by_values)[both].any()
        if not renumbered and (by_id != UNPAIRED).sum() > min(len(old), len(new)) / 2:
            if not _is_correction_by_id(by_id, *values):
                return pairs
            if _is_counter(old[id_column]) and _is_counter(new[id_column]):
                # The last number also goes to a new row that took the place of a removed one.
                by_id[(before == after[by_id]).mean(axis=1) < 0.5] = UNPAIRED
            _add(by_id, _pair_in_order(values[0] + ids[0], values[1] + ids[1]))
            _add(by_id, by_values)
            return by_id

    # Rows that have twins also recur in any other sample, so only the single ones are evidence.
    singles = min(int(_is_single(each).sum()) for each in values)
    if (by_values != UNPAIRED).sum() <= max(singles / 2, 1):
        return pairs
    if len(old) == len(new):
        places = np.arange(len(old))
        pairs = np.where(values[0] == values[1], places, UNPAIRED)
        if (by_values == places)[by_values != UNPAIRED].all():
            # No row has moved, so one that is mostly as it was has been corrected in its place.
            pairs = np.where((before == after).mean(axis=1) >= 0.5, places, UNPAIRED)
    _add(pairs, _pair_in_order(*values, pairs))
    for column in range(len(names)):
        if len(names) > 1 and (pairs == UNPAIRED).any():
            _pair_rest(pairs, values[0] - before[:, column], values[1] - after[:, column])
    return pairs


def _pair_rest(pairs: np.ndarray, old: np.ndarray, new: np.ndarray) -> None:
    """Pair free rows with equal keys, unless an added row could well have that key by chance."""
    rows = np.flatnonzero(pairs == UNPAIRED)
    free = np.setdiff1d(np.arange(len(new)), pairs)
    found = np.append(free, UNPAIRED)[_pair_unique(old[rows], new[free])]
    _, groups, counts = np.unique(old, return_inverse=True, return_counts=True)
    twins = counts[groups] - 1
    # A key with no twin is still likely to recur where most other keys do.
    chance = len(free) * (twins[rows] + (twins > 0).mean()) / len(old)
    pairs[rows] = np.where(chance <= _MOST_CHANCE, found, UNPAIRED)


def _is_correction_by_id(pairs: np.ndarray, old: np.ndarray, new: np.ndarray) -> bool:
    """Whether far fewer rows changed than would differ between two rows drawn at random."""
    paired = pairs != UNPAIRED
    changed = int((old[paired] != new[pairs[paired]]).sum())
    differ_by_chance = 1 - ((np.unique(old, return_counts=True)[1] / len(old)) ** 2).sum()
    expected = differ_by_chance * paired.sum()
    return changed < expected / 2 and changed <= max(_MOST_CHANGED * expected, 1)


def _hashes(cells: pd.Series) -> np.ndarray:
    """A number for each cell, by its column and value. Sums of them stand for several cells."""
    if pd.api.types.is_numeric_dtype(cells):
        plain = cells.to_numpy(float, na_value=np.nan)
    else:
        plain = cells.astype("string").to_numpy(object, na_value="")
    name = pd.util.hash_array(np.array([str(cells.name)], dtype=object))
    return pd.util.hash_array(pd.util.hash_array(plain) ^ name)


def _is_counter(ids: pd.Series) -> bool:
    numbers = pd.to_numeric(ids.astype(str).str.replace(r"^\D+", "", regex=True), errors="coerce")
    return bool((np.diff(numbers.to_numpy(float, na_value=np.nan)) == 1).all())


def _is_single(keys: np.ndarray) -> np.ndarray:
    return ~pd.Index(keys).duplicated(keep=False)


def _pair_unique(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Pair the keys that each table has exactly once."""
    singles = np.flatnonzero(_is_single(new))
    found = np.append(singles, UNPAIRED)[pd.Index(new[singles]).get_indexer(pd.Index(old))]
    return np.where(_is_single(old), found, UNPAIRED)


def _pair_in_order(old: np.ndarray, new: np.ndarray, done: np.ndarray | None = None) -> np.ndarray:
    """Pair equal keys, the first with the first and so on, leaving out the pairs ``done``."""

    def numbered(keys: np.ndarray, taken: np.ndarray) -> np.ndarray:
        turns = pd.Series(keys).groupby([keys, taken], sort=False).cumcount().to_numpy()
        return keys + pd.util.hash_array(2 * turns + taken)

    done = np.full(len(old), UNPAIRED) if done is None else done
    return _pair_unique(
        numbered(old, done != UNPAIRED), numbered(new, np.isin(np.arange(len(new)), done))
    )


def _add(pairs: np.ndarray, more: np.ndarray) -> None:
    """Take over those of ``more`` whose old and new rows are both still free."""
    free = (pairs == UNPAIRED) & ~np.isin(more, pairs)
    pairs[free] = more[free]
