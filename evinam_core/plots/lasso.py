"""Which points lie inside an outline that was drawn by hand."""

from collections.abc import Sequence

import numpy as np


def inside(
    x: np.ndarray, y: np.ndarray, outline_x: Sequence[float], outline_y: Sequence[float]
) -> np.ndarray:
    """Mark the points inside the closed outline, by the even-odd rule, as plotly does.

    >>> inside(np.array([1, 3]), np.array([1, 3]), [0, 4, 0], [0, 0, 4]).tolist()
    [True, False]
    """
    found = np.zeros(len(x), dtype=bool)
    corners = list(zip(outline_x, outline_y, strict=True))
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        level = np.flatnonzero((y0 > y) != (y1 > y))
        found[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return found
