"""Where each feature's knots go.

A term's table has one row per knot: first the values or levels, then one for "missing" if
training had any, and last one for whatever training never saw, which holds the term's mean.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evinam_core.data.checks.isolated import inlier_range
from evinam_core.data.columns import Column
from evinam_core.data.cycles import Cycle
from evinam_core.model import constants, support

_VALUES_WORTH_SORTING = 2_000


@dataclass(frozen=True)
class DatePart:
    date: int
    """The position of the date's own term, its trend, in ``layout.spans``."""
    cycle: Cycle


@dataclass(frozen=True)
class Edges:
    """What becomes of a shape beyond its outermost knots, at some distances from them."""

    steps: np.ndarray
    """(m,): ascending distances from 0, in the feature's units. Past the last, nothing changes."""
    moves: np.ndarray
    """(2, m): how far the shape carries on, below the range and above it."""
    drift: np.ndarray
    """(2, m): the standard deviation of how far it may have moved unseen."""

    def at(self, term: "Term", values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each value's move and drift. Both are zero within the range, and if it is missing."""
        sides = (term.knots[0] - values, values - term.knots[-1])
        move, drift = (
            sum(np.interp(side, self.steps, row) for side, row in zip(sides, table, strict=True))
            for table in (self.moves, self.drift)
        )
        return np.nan_to_num(move), np.nan_to_num(drift)


@dataclass(frozen=True)
class Term:
    """One feature's knots, and what is needed to tell how far a value is from them."""

    column: Column
    knots: np.ndarray
    """Ascending encoded values; for categories, the positions of the levels."""
    has_missing: bool
    spread: float
    """The standard deviation of the training values, outliers aside."""
    units: tuple[float, float]
    """The unit of distance below and above the data: ``spread``, with that side's outliers."""
    occupied: np.ndarray
    """(m, 2): the training range, less any stretch so empty that it counts as beyond it."""
    unseen_distance: float
    """The distance given to an unseen level, or to a missing value where training had none."""
    central: tuple[float, float]
    """The range of the central 99% of the training values."""
    n_distinct: int
    monotone: int = 0
    """1 if the shape may only rise, −1 if it may only fall."""
    part: DatePart | None = None
    """Set if the term is a cycle of a date, and no column of the table."""
    edges: Edges | None = None

    @property
    def is_category(self) -> bool:
        return self.column.kind == "category"

    @property
    def size(self) -> int:
        return max(len(self.knots) + self.has_missing, 1) + 1

    @property
    def usual(self) -> tuple[float, float]:
        """A range of encoded values that are all at no distance from the training rows."""
        if not len(self.knots):
            return np.inf, -np.inf
        if self.is_category:
            return 0.0, np.inf
        low, high = self.occupied[np.diff(self.occupied).argmax()]
        return low, high

    def among_knots(self, values: np.ndarray) -> np.ndarray:
        """Each value's position: 2.5 is midway between the third knot and the fourth."""
        if self.is_category or not len(self.knots):
            return values
        # Searching the knots is three times as fast when each value is near the one before it.
        order = _rough_order(values, *self.central)
        positions = np.empty(len(values))
        positions[order] = np.interp(values[order], self.knots, self._positions)
        return positions

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.arange(len(self.knots), dtype=np.float64)


def _rough_order(values: np.ndarray, low: float, high: float) -> np.ndarray | slice:
    """An order in which the values between ``low`` and ``high`` nearly ascend, by a radix sort."""
    if len(values) < _VALUES_WORTH_SORTING:
        return slice(None)
    # A missing or distant value gets an arbitrary key, which costs nothing but time.
    with np.errstate(all="ignore"):
        keys = ((values - low) / (high - low) * 2**15).astype(np.int32).astype(np.uint16)
    return keys.argsort(kind="stable")


def make_term(column: Column, values: np.ndarray, n_knots: int) -> Term:
    """Place about ``n_knots`` knots on a training column's encoded values."""
    missing = np.isnan(values)
    has_missing = bool(missing.any())
    present = values[~missing] if has_missing else values
    ordered = np.sort(present)
    distinct, counts = support.distinct_values(ordered)
    if column.kind == "category" or not len(present):
        # Where many labels were seen only once, a new one is likely (Good, 1953).
        once = int(counts[(counts == 1) | (distinct < 0)].sum())
        knots, nowhere = np.arange(len(column.levels), dtype=np.float64), np.zeros((0, 2))
        unseen_distance = constants.UNSEEN_DISTANCE / (1 + once) ** 0.5
        return Term(
            column,
            knots,
            has_missing,
            1.0,
            (1.0, 1.0),
            nowhere,
            unseen_distance,
            (0.0, 0.0),
            len(knots),
        )

    if period := column.period:
        knots, circle = _around(distinct, period, n_knots), np.array([[0, period]])
        return Term(
            column,
            knots,
            has_missing,
            period / 4,
            (period, period),
            circle,
            constants.UNSEEN_DISTANCE,
            (0.0, period),
            len(distinct),
        )

    below = np.cumsum(counts) / len(present)
    low, high = distinct[np.searchsorted(below, [0.005, 0.995])]
    knots = _at_quantiles(distinct, below, n_knots)
    widths = distinct[1:] - distinct[:-1]
    knots = _fill_gaps(knots, distinct, widths, below, n_knots)
    least, most = inlier_range(ordered)
    inliers = ordered[ordered.searchsorted(least) : ordered.searchsorted(most, "right")]
    spread = support.moments(inliers)[1]
    occupied = support.occupied(distinct, widths > constants.VOID_WIDTH * spread)
    whole = support.moments(ordered)[1] if (least, most) != (ordered[0], ordered[-1]) else spread
    units = (whole if ordered[0] < least else spread, whole if ordered[-1] > most else spread)
    central = (float(low), float(high))
    return Term(
        column,
        knots,
        has_missing,
        spread,
        units,
        occupied,
        constants.UNSEEN_DISTANCE,
        central,
        len(distinct),
    )


def _around(distinct: np.ndarray, period: float, n_knots: int) -> np.ndarray:
    """Knots on a circle. The last is the first again, and the prior gives both one value."""
    if len(distinct) > n_knots:
        # Whole days or minutes, and evenly spaced.
        unit = 60 if period > 1000 else 1
        return np.unique(np.linspace(0, period / unit, n_knots + 1).round()) * unit
    even = np.linspace(0, period, constants.FEWEST_CYCLE_KNOTS + 1)
    apart = np.abs(even[:, None] - distinct).min(1) > even[1] / 2 + period / 100
    return np.unique([0, *distinct, *np.floor(even[apart]), period])


def slowed(term: Term, values: np.ndarray, shortest_step: float) -> Term:
    """A date's term with few, evenly spread knots, ``shortest_step`` apart or more."""
    distinct = np.unique(values[~np.isnan(values)])
    least, most = inlier_range(distinct)
    n_knots = min(int((most - least) / shortest_step) + 1, constants.MOST_TREND_KNOTS)
    if max(n_knots, 2) >= len(term.knots):
        return term
    # Outlying dates and wide gaps keep their knots, so that the band can show them.
    inliers = distinct[(distinct >= least) & (distinct <= most)]
    even = np.quantile(inliers, np.linspace(0, 1, max(n_knots, 2)), method="nearest")
    empty = ~np.isin(term.knots, inliers)
    kept = term.knots[np.convolve(empty, [1, 1, 1], "same") > 0]
    return replace(term, knots=np.union1d(even, kept))


def _at_quantiles(distinct: np.ndarray, below: np.ndarray, n_knots: int) -> np.ndarray:
    if len(distinct) <= n_knots:
        return distinct
    # Half the knots follow the rows and half the distinct values, so ties cannot swallow them.
    middle = below - np.diff(below, prepend=0) / 2
    rank = (middle + np.arange(0.5, len(distinct)) / len(distinct)) / 2
    even = np.linspace(0, 1, n_knots)
    denser_in_tails = 0.2 * even + 0.8 * (1 - np.cos(np.pi * even)) / 2
    # The offset keeps a quantile that falls exactly on a value from depending on rounding.
    picks = np.searchsorted(rank, denser_in_tails - 1e-9).clip(max=len(distinct) - 1)
    return distinct[np.unique(picks)]


def _fill_gaps(
    knots: np.ndarray, distinct: np.ndarray, widths: np.ndarray, below: np.ndarray, n_knots: int
) -> np.ndarray:
    """Add knots where there are no rows: only there can the posterior show that it is unsure."""
    if len(knots) < 4:
        return knots
    spacing = np.median(np.diff(knots))
    gaps = np.flatnonzero(widths > constants.GAP_STEPS * spacing)
    if not len(gaps):
        return knots
    # A gap between two bodies of data matters more than a wider one before a lone outlier.
    weight = np.minimum(below[gaps], 1 - below[gaps]) * np.log(widths[gaps] / spacing)
    added = [knots]
    for gap in gaps[
        np.argsort(-weight.round(9), kind="stable")[: min(constants.GAPS_FILLED, n_knots // 5)]
    ]:
        start, stop = distinct[gap : gap + 2]
        inside = min(constants.KNOTS_IN_A_GAP, n_knots // 3, int(widths[gap] / spacing - 0.99))
        if min(below[gap], 1 - below[gap]) > 0.01:
            added.append(np.linspace(start, stop, inside + 2))
        else:
            # Before a few outliers, what matters is the stretch next to the body of the data.
            steps = np.geomspace(spacing, widths[gap], min(inside, 3) + 2)[1:-1]
            added.append(
                np.append([start, stop], start + steps if below[gap] > 0.5 else stop - steps)
            )
    return np.unique(np.concatenate(added))
