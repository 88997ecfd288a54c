"""Ranks that allow for weights and ties."""

import numpy as np


def weighted_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the weight that lies below each value, with half of what ties with it.

    >>> weighted_ranks(np.array([5, 1, 5, 9]), np.ones(4)).tolist()
    [0.5, 0.125, 0.5, 0.875]
    """
    ties = np.unique(values, return_inverse=True)[1]
    mass = np.bincount(ties, weights)
    up_to = mass.cumsum()
    return ((up_to - mass / 2) / up_to[-1])[ties]
