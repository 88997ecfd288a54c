"""How surprising one number is, by the tails of its column.

Surprise is minus the log of a tail probability. The training values are parted into stretches at
their real gaps. Each end of a stretch has a generalised Pareto tail, placed by quantiles
(Pickands, 1975), so that a few stray values do not move it.
"""

from dataclasses import dataclass

import numpy as np

from evinam_core.domain import constants
from evinam_core.model import support

_SIDES = np.array([-1.0, 1.0])
_FARTHEST = 1e100


@dataclass(frozen=True)
class Tails:
    """For m stretches, arrays (m, 2): the lower tail of each, and the upper."""

    starts: np.ndarray
    """A value between the two is ordinary."""
    surprises: np.ndarray
    """That of a value just beyond the start."""
    scales: np.ndarray
    shapes: np.ndarray
    ends: np.ndarray
    """The outermost values, isolated ones aside."""
    margins: np.ndarray
    """How far beyond those is clearly beyond. A tail that stops short has a small one."""
    least: float
    """Any sample has values that are this surprising, and they are no news."""
    negative: float
    """What is added for a value below zero, in a column that hardly had any."""

    @classmethod
    def of(cls, ordered: np.ndarray, spread: float, n_rows: int) -> "Tails":
        """``ordered`` holds at least one value, ascending."""
        inliers = -_without_strays(-_without_strays(ordered, spread)[::-1], spread)[::-1]
        distinct, counts = support.distinct_values(inliers)
        step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else 1e-6 * spread
        stretches = np.split(inliers, np.cumsum(counts)[:-1][_cuts(distinct, counts, spread)])
        tails = [
            [_tail(-each[::-1], n_rows, step), _tail(each, n_rows, step)] for each in stretches
        ]
        starts, surprises, scales, shapes = np.array(tails).transpose(2, 0, 1).copy()
        starts *= _SIDES
        if len(distinct) > 2:  # A pile one ordinary step from its neighbour leaves no gap.
            touching = starts[1:, 0] - starts[:-1, 1] <= 1.01 * step
            starts[:-1, 1][touching] = starts[1:, 0][touching]

        ends = np.array([each[[0, -1]] for each in stretches])
        margins = np.array([_margins(each, spread) for each in stretches])
        negative = np.log(n_rows / (np.searchsorted(ordered, 0) + 0.5)) if starts[0, 0] >= 0 else 0
        least = min(float(np.log(n_rows)), constants.NOTABLE)
        return cls(starts, surprises, scales, shapes, ends, margins, least, float(negative))

    def surprise(self, values: np.ndarray) -> np.ndarray:
        """0 for an ordinary value, and for a missing one."""
        found = np.zeros(len(values))
        rare = np.flatnonzero(support.distance_from(self.starts, values) > 0)
        values = values[rare].clip(-_FARTHEST, _FARTHEST)
        excess = (_SIDES * (values[:, None, None] - self.starts)).clip(0)
        in_tails = self.surprises + np.log1p(self.shapes * excess / self.scales) / self.shapes
        outside = (_SIDES * (values[:, None, None] - self.ends) / self.margins).clip(0, 1)
        by_stretch = (in_tails * (excess > 0) + constants.BEYOND * outside**2).sum(2)
        found[rare] = by_stretch.min(1) + self.negative * (values < 0)
        return found * (found > self.least)


def _without_strays(ordered: np.ndarray, spread: float) -> np.ndarray:
    """Less the few highest values, if they lie well beyond all others and are no pile."""
    n = len(ordered)
    for count in range(_depth(n), 0, -1) if n > 2 else ():
        rest, strays = ordered[:-count], ordered[-count:]
        last_tenth = rest[-1] - rest[-1 - len(rest) // 10]
        margin = max(constants.MARGIN * spread, constants.MARGIN_IN_TENTHS * last_tenth / 2)
        if (
            strays[0] - rest[-1] > margin
            and support.distinct_values(strays)[1].max() < _fewest_in_a_pile(n)
            and rest[len(rest) // 10] < rest[-1]
        ):
            return rest
    return ordered


def _fewest_in_a_pile(n: int) -> float:
    return max(2, constants.PILE_SHARE * n)


def _cuts(distinct: np.ndarray, counts: np.ndarray, spread: float) -> np.ndarray:
    """Mark the steps between distinct values that part two stretches.

    A pile of equal values at either end, such as zeros, is a stretch of its own. It then makes its
    own value ordinary, and none near it.
    """
    n, below = int(counts.sum()), np.cumsum(counts)[:-1]
    cuts = _real_gaps(distinct, spread) & (np.minimum(below, n - below) >= 2 * _depth(n))
    if len(cuts):
        is_pile = counts >= _fewest_in_a_pile(n)
        cuts[0] |= is_pile[0]
        cuts[-1] |= is_pile[-1]
    return cuts


def _margins(ordered: np.ndarray, spread: float) -> np.ndarray:
    """Of a stretch's two ends. A pile has no spread of its own, and takes its column's."""
    tenth = len(ordered) // 10
    last_tenths = np.abs(ordered[[0, -1]] - ordered[[tenth, -1 - tenth]])
    own = support.moments(ordered)[1] if len(ordered) >= 10 and np.ptp(ordered) else spread
    return np.maximum(constants.MARGIN * own, constants.MARGIN_IN_TENTHS * last_tenths)


def _depth(n: int) -> int:
    """How many values from the end a tail starts."""
    return max(min(max(constants.TAIL_ROWS, round(constants.TAIL_SHARE * n)), n // 8), 1)


def _tail(ordered: np.ndarray, n_rows: int, step: float) -> tuple[float, float, float, float]:
    """The upper tail's start, surprise, scale and shape, from three quantiles a factor 4 apart."""
    n, depth = len(ordered), _depth(len(ordered))
    start, middle, inner = (ordered[-min(depth * k, n - n // 4)] for k in (1, 4, 16))
    shape = np.log(max(start - middle, step) / max(middle - inner, step)) / np.log(4)
    # With few values the scale is uncertain, which makes any tail heavier.
    shape = min(max(shape, 1 / (2 * depth)), 1)
    scale = max((start - middle) * shape / (1 - 4**-shape), step)
    beyond = n - np.searchsorted(ordered, start, side="right")
    return start, np.log(n_rows / (beyond + 1)), scale, shape


def _real_gaps(distinct: np.ndarray, spread: float) -> np.ndarray:
    """Mark the steps between values that are far longer than the steps on both sides of them."""
    widths = np.diff(distinct)
    real = np.zeros(len(widths), dtype=bool)
    gaps = np.flatnonzero(widths > constants.NARROWEST_GAP * spread)
    gaps = gaps[(gaps >= 3) & (gaps < len(widths) - 3)]
    before, after = (
        np.minimum(gaps, constants.GAP_NEIGHBOURS),
        np.minimum(len(widths) - 1 - gaps, constants.GAP_NEIGHBOURS),
    )
    left = (distinct[gaps] - distinct[gaps - before]) / before
    right = (distinct[gaps + 1 + after] - distinct[gaps + 1]) / after
    real[gaps] = widths[gaps] > constants.VALUES_IN_A_GAP * (left + right) / 2
    return real
