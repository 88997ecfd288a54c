"""The domain check's rules for single columns. Each one flags a row on its own."""

from dataclasses import dataclass

import numpy as np

from evinam_core.data.checks.isolated import inlier_range
from evinam_core.domain import constants
from evinam_core.model import support
from evinam_core.model.knots import Term


@dataclass(frozen=True)
class Rule:
    seen: np.ndarray
    """(m, 2): the intervals that the training values occupy. Empty for categories."""
    allowed: np.ndarray
    """The same intervals with their margins."""
    open_ended: bool
    """Whether new labels are expected, as in a column of names."""
    false_alarms: float
    """The share of training rows that would have broken the rule, had each been left out."""

    @classmethod
    def of(cls, term: Term, values: np.ndarray) -> "Rule":
        ordered = np.sort(values[~np.isnan(values)])
        distinct, counts = support.distinct_values(ordered)
        lone_missing = int(len(values) - len(ordered) == 1)
        if term.is_category or not len(ordered):
            once = int(counts[(counts == 1) | (distinct < 0)].sum())
            open_ended = once >= max(5, constants.OPEN_ENDED_SHARE * len(values))
            alarms = (lone_missing + once * (not open_ended)) / len(values)
            return cls(np.zeros((0, 2)), np.zeros((0, 2)), open_ended, alarms)

        least, most = inlier_range(ordered)
        outliers = (distinct < least) | (distinct > most)
        n_outliers = int(counts[outliers].sum())
        if n_outliers < max(2, constants.COMMON_OUTLIERS * len(values)):
            distinct, counts = distinct[~outliers], counts[~outliers]
        else:
            n_outliers = 0
        margin = term.spread * (constants.MARGIN if len(distinct) > 1 else 1e-6)
        widths = np.diff(distinct)
        margins = np.where(
            _real_gaps(distinct, term.spread), np.minimum(widths / 5, margin), margin
        )
        splits = widths > 2 * margins
        seen = support.occupied(distinct, splits)
        padding = np.column_stack(
            [np.append(-margin, -margins[splits]), np.append(margins[splits], margin)]
        )
        if term.column.kind == "date":
            padding[-1, 1] = max(margin, constants.LATEST_DATE)
        apart = np.concatenate([[True], widths > margins, [True]])
        alone = int((apart[:-1] & apart[1:] & (counts == 1)).sum())
        return cls(seen, seen + padding, False, (lone_missing + n_outliers + alone) / len(values))

    def severity(self, term: Term, values: np.ndarray) -> np.ndarray:
        """0 where the rule holds. Otherwise the distance from the data, in standard deviations."""
        missing = np.isnan(values)
        severity = np.where(missing, constants.MARGIN * (not term.has_missing), 0.0)
        if len(self.seen):
            broken = support.distance_from(self.allowed, values) > 0
            distance = support.distance_from(self.seen, values[broken])
            severity[broken] = distance.clip(max=1e30 * term.spread) / term.spread
        elif not self.open_ended:
            severity[values < 0 if term.is_category else ~missing] = constants.MARGIN
        return severity


def is_later(term: Term, values: np.ndarray) -> np.ndarray:
    """Mark the dates that come after all of training's. Other kinds of value never do."""
    if term.column.kind != "date" or term.edges is None:
        return np.zeros(len(values), dtype=bool)
    return values > term.knots[-1]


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
