"""The intraclass correlation of grouped rows, and the effective sample size that it leaves."""

import numpy as np


def correlation_terms(deviations: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The numerator and denominator of the pairwise estimator of the intraclass correlation.

    The numerator sums the products of two rows of one group, and the denominator is what that sum
    would be if they were identical. Several samples' terms add up to those of a pooled estimate.

    >>> correlation_terms(np.array([1.0, 1.0, -1.0, -1.0]), np.array([0, 0, 1, 1]))
    (4.0, 4.0)
    """
    squares = deviations**2
    products = np.sum(np.bincount(groups, deviations) ** 2) - squares.sum()
    return float(products), float(squares.mean() * _pairs(np.ones(len(groups)), groups))


def correlation(numerator: float, denominator: float) -> float:
    """The intraclass correlation from its `correlation_terms`, clipped to between 0 and 1."""
    return float(np.clip(numerator / denominator, 0, 1)) if denominator > 0 else 0.0


def effective_sample_size(weights: np.ndarray, groups: np.ndarray, icc: float) -> float:
    """How many independent, equally weighted rows would give a mean of the same variance.

    This is the number of rows over the design effect (Kish, 1965), at the intraclass correlation
    ``icc``.

    >>> [effective_sample_size(np.ones(6), np.arange(6) // 3, icc) for icc in (0, 1)]
    [6.0, 2.0]
    """
    return float(weights.sum() ** 2 / (np.sum(weights**2) + icc * _pairs(weights, groups)))


def design_effect(values: np.ndarray, groups: np.ndarray | None) -> float:
    """The variance of the mean of ``values``, over what it would be for independent rows.

    >>> design_effect(np.array([5.0, 5, 5, 2, 2, 2]), np.arange(6) // 3)
    3.0
    """
    if groups is None:
        return 1.0
    icc = correlation(*correlation_terms(values - values.mean(), groups))
    return len(values) / effective_sample_size(np.ones(len(values)), groups, icc)


def _pairs(weights: np.ndarray, groups: np.ndarray) -> float:
    """The ordered pairs of rows that share a group, each counted as the product of its weights."""
    return float(np.sum(np.bincount(groups, weights) ** 2) - np.sum(weights**2))
