"""Tests of whether one column follows from another, beyond what chance could do.

Columns come as equally long float arrays without missing values.
"""

import math

import numpy as np
import pandas as pd

# The errors that a match may have, for mistyped cells, as a share of those that always guessing
# the commonest outcome would make (1 − Goodman and Kruskal's λ).
_TOLERATED_ERRORS = 0.02
# A match counts if −log of its probability under independence is at least this. That is about
# 2 in a million, since thousands of columns may be tested.
_LEAST_SURPRISAL = 13.0
# A cut lies in a valley if the values are this many times sparser there than on either side.
_VALLEY = 1.8


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks about their mean, with ties sharing theirs."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2 - len(values) / 2)[codes]


def determines(labels: np.ndarray, outcome: np.ndarray) -> bool:
    """Whether rows with the same label have the same outcome.

    >>> digit = np.arange(100) % 10
    >>> determines(digit, digit % 2), determines(digit % 2, digit)
    (True, False)
    """
    first, second = pd.factorize(labels)[0], pd.factorize(outcome)[0]
    sizes = np.bincount(second)
    shares, n_labels = sizes / len(second), first.max() + 1
    # A label's first row is free to have any outcome, so only its repeats prove anything.
    repeats = len(first) - n_labels
    if -repeats * (shares @ np.log(shares)) < _LEAST_SURPRISAL:
        return False
    pairs, counts = np.unique(first * len(sizes) + second, return_counts=True)
    agreeing = np.maximum.reduceat(counts, np.searchsorted(pairs // len(sizes), range(n_labels)))
    return bool(len(first) - agreeing.sum() <= _TOLERATED_ERRORS * repeats * (1 - shares.max()))


def sorts_into(values: np.ndarray, labels: np.ndarray, exactly: bool = False) -> np.ndarray | None:
    """If each label has a stretch of the values to itself, the stretches' sizes, lowest first.

    Tied values must come in random order.
    """
    codes = pd.factorize(labels)[0]
    sizes, n = np.bincount(codes), len(codes)
    if len(sizes) > n / 2:
        return None
    codes = codes[np.argsort(values, kind="stable")]
    tolerated = 0 if exactly else _TOLERATED_ERRORS * min(n - sizes.max(), n - len(sizes))
    order = np.argsort(np.bincount(codes, weights=np.arange(n)) / sizes)
    if (np.repeat(order, sizes[order]) != codes).sum() > tolerated:
        return None
    arrangements = math.lgamma(n + 1) - sum(math.lgamma(size + 1) for size in [len(sizes), *sizes])
    return sizes[order] if arrangements >= _LEAST_SURPRISAL else None


def is_binning(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the labels were cut from the values.

    A label with a strong effect also parts the values, but leaves a valley between the parts,
    where a cut goes through the thick of them.
    """
    sizes = sorts_into(values, labels)
    if sizes is None:
        return False
    ordered, cuts = np.sort(values), np.cumsum(sizes)[:-1]
    step = np.minimum(sizes[:-1], sizes[1:]) // 4
    below, across, above = np.diff(ordered[cuts + np.outer([-3, -1, 1, 3], step)], axis=0)
    valleys = (np.minimum(below, above) > 0) & (across > _VALLEY * np.maximum(below, above))
    return bool(valleys.mean() < 0.5)
