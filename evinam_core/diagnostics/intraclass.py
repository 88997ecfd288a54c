"""How much less rows say when those of one group resemble each other."""

import numpy as np


def likeness(deviations: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The sum of products of two rows of one group, and what it would be were they identical.

    Their ratio is the intraclass correlation, and several samples' parts add up to a pooled one.

    >>> likeness(np.array([1.0, 1.0, -1.0, -1.0]), np.array([0, 0, 1, 1]))
    (4.0, 4.0)
    """
    squares = deviations**2
    products = np.sum(np.bincount(groups, deviations) ** 2) - squares.sum()
    return float(products), float(squares.mean() * pairs(np.ones(len(groups)), groups))


def correlation(products: float, most: float) -> float:
    """The intraclass correlation from a `likeness`, between 0 and 1."""
    return float(np.clip(products / most, 0, 1)) if most > 0 else 0.0


def pairs(weights: np.ndarray, groups: np.ndarray) -> float:
    """The ordered pairs of rows that share a group, each counted as the product of its weights."""
    return float(np.sum(np.bincount(groups, weights) ** 2) - np.sum(weights**2))


def independent_rows(weights: np.ndarray, groups: np.ndarray, alike: float) -> float:
    """How many independent, equal rows would give as steady a mean, at correlation ``alike``.

    >>> [independent_rows(np.ones(6), np.arange(6) // 3, alike) for alike in (0, 1)]
    [6.0, 2.0]
    """
    return float(weights.sum() ** 2 / (np.sum(weights**2) + alike * pairs(weights, groups)))
