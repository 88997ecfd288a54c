"""Where the training rows lie, worked out from a model's counts per knot."""

import numpy as np

from evinam_core.model import constants

# Knots follow quantiles, so neighbours hold about as many rows. This many times more is a tie.
_PILE = 3.0


class Histogram:
    """A model keeps no rows: it splits each between the two knots around it.

    A knot's rows are taken to be spread over the values nearest to it, except toward a knot with no
    rows. A pile of equal values, such as zeros, stays on its knot. So do all rows of a feature of
    plain ``numbers`` if none was split. A run of ``whole`` numbers then covers its stretch evenly,
    so that bins of two and of three such numbers do not make a comb.

    >>> zeros = Histogram(np.array([0.0, 40, 50, 60]), np.array([900.5, 20, 30, 9.5]))
    >>> zeros.between(np.array([0.0, 10, 20])).round().tolist()
    [890.0, 10.0]
    """

    def __init__(
        self, knots: np.ndarray, counts: np.ndarray, *, numbers: bool = False, whole: bool = False
    ) -> None:
        around = np.pad(counts, 1)
        before, after = around[:-2], around[2:]
        steps = np.pad(np.diff(knots), 1) / 2
        left, right = steps[:-1] * (before > 0), steps[1:] * (after > 0)
        unsplit = np.allclose(counts, counts.round(), rtol=0, atol=1e-3)
        if numbers and unsplit and (counts > 0).sum() > constants.FEW_VALUES:
            in_a_run = whole and np.median(np.diff(knots[counts > 0])) == 1
            left, right = (np.minimum(side, 0.5 * in_a_run) for side in (left, right))
        usual = np.maximum(before, after)
        spread = np.where(counts > _PILE * (usual + 1), usual, counts) * (left + right > 0)
        self._knots, self._piled = knots, counts - spread
        self._borders = np.column_stack([knots - left, knots + right]).ravel()
        self._below = np.column_stack([spread.cumsum() - spread, spread.cumsum()]).ravel()

    def below(self, values: np.ndarray | float) -> np.ndarray:
        """The rows below each of ``values``, with half of those at it."""
        piled = np.heaviside(np.subtract.outer(values, self._knots), 0.5) @ self._piled
        return np.interp(values, self._borders, self._below) + piled

    def between(self, edges: np.ndarray) -> np.ndarray:
        """The rows in each bin."""
        spread = np.diff(np.interp(edges, self._borders, self._below)).clip(0)
        return spread + self._piles(edges).sum(1)

    def centres(self, edges: np.ndarray, middles: np.ndarray) -> np.ndarray:
        """The bins' ``middles``, or the value of a pile that has most of a bin's rows."""
        piles = self._piles(edges)
        most = 2 * piles.max(1) > self.between(edges)
        return np.where(most, self._knots[piles.argmax(1)], middles)

    def _piles(self, edges: np.ndarray) -> np.ndarray:
        """(bins, knots): the piled rows. One on an outer edge is inside, whatever the rounding."""
        slack = 1e-6 * np.diff(edges)[[0, -1]] * [-1, 1]
        edges = np.r_[edges[0] + slack[0], edges[1:-1], edges[-1] + slack[1]]
        return (np.digitize(self._knots, edges) == np.arange(1, len(edges))[:, None]) * self._piled
