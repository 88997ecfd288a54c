"""Where a column's values lie, and how far another value is from them."""

import numpy as np


def distinct_values(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ones among ascending values, and how often each occurs."""
    changes = np.ones(len(ordered) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:-1])
    bounds = np.flatnonzero(changes)
    return ordered[changes[1:]], bounds[1:] - bounds[:-1]


def moments(values: np.ndarray) -> tuple[float, float]:
    """The mean and the standard deviation; the size of the values stands in for one of zero."""
    least, most = values.min(), values.max()
    size = float(max(-least, most)) or 1.0
    scaled = values / size
    return float(scaled.mean()) * size, (float(scaled.std()) if least < most else 1.0) * size


def occupied(distinct: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """The intervals (m, 2) left when ascending values are parted after each marked one."""
    return np.column_stack([distinct[np.append(True, splits)], distinct[np.append(splits, True)]])


def distance_from(intervals: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each value is from the nearest interval: 0 inside one, NaN if it is missing."""
    if len(intervals) == 1:
        return np.abs(values - values.clip(*intervals[0]))
    nearest = np.searchsorted((intervals[:-1, 1] + intervals[1:, 0]) / 2, values)
    return np.abs(values - values.clip(intervals[nearest, 0], intervals[nearest, 1]))
