"""Choosing a two-class threshold from out-of-sample chances.

A *case* is a row of the class to catch, and a row is *called* if that class is predicted for it.
The class to catch may be either, but a threshold always concerns the second, as a classifier's
does: that one is predicted where its chance is at least the threshold.
"""

import copy
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evinam_core.errors import InputError
from evinam_core.model.protocols import ClassificationModel, Model

EVEN = math.nextafter(0.5, 1)
"""The threshold that predicts the likelier class, and the first where both are as likely."""
# Sums of weights that differ by less than this share of the total differ only by rounding.
_ROUNDING = 1e-12


class Counts(NamedTuple):
    """What one threshold does. With weights, each is a sum of them."""

    rows: float
    cases: float
    called: float
    caught: float

    @property
    def missed(self) -> float:
        return self.cases - self.caught

    @property
    def false_alarms(self) -> float:
        return self.called - self.caught


@dataclass(frozen=True, eq=False)
class OperatingPoints:
    """Every distinct way for a threshold to divide some rows, from calling none to calling all.

    Any threshold above ``low[i]``, and up to ``high[i]``, catches ``caught[i]`` cases and raises
    ``false_alarms[i]``. Rows of equal chance are never divided.

    >>> points = OperatingPoints.of([0.02, 0.04, 0.07, 0.3, 0.6], [0, 0, 1, 0, 1])
    >>> threshold = points.catching(1.0)
    >>> threshold, points.at(threshold)
    (0.06, Counts(rows=5.0, cases=2.0, called=3.0, caught=2.0))
    """

    case: int
    low: np.ndarray
    high: np.ndarray
    caught: np.ndarray
    false_alarms: np.ndarray

    @classmethod
    def of(
        cls,
        chances: ArrayLike,
        codes: ArrayLike,
        weights: ArrayLike | None = None,
        case: int | None = None,
    ) -> "OperatingPoints":
        """From each row's chance of the second class, and its true class as 0 or 1.

        ``case`` is the class to catch, by default the rarer. Any other code counts as no case.
        """
        codes = np.asarray(codes)
        weights = np.ones(len(codes)) if weights is None else np.asarray(weights, float)
        if not has_both_classes(codes, weights):
            raise InputError("A threshold can only be chosen on rows of both classes.")
        if case is None:
            case = int(weights[codes == 1].sum() <= weights[codes == 0].sum())
        kept = weights > 0
        values, ties = np.unique(np.asarray(chances, float)[kept], return_inverse=True)
        order = slice(None, None, -1 if case else 1)
        caught, false_alarms = (
            np.r_[0, np.bincount(ties, (weights * which)[kept])[order].cumsum()]
            for which in (codes == case, codes != case)
        )
        low, high = np.r_[-np.inf, values][order], np.r_[values, 1][order]
        return cls(case, low, high, caught, false_alarms)

    @property
    def called(self) -> np.ndarray:
        return self.caught + self.false_alarms

    def index_of(self, threshold: float | None) -> int:
        """The point that a threshold picks. With None, the likelier class is predicted."""
        threshold = EVEN if threshold is None else threshold
        (point,) = np.flatnonzero((self.low < threshold) & (threshold <= self.high))
        return int(point)

    def at(self, threshold: float | None) -> Counts:
        """The counts at a threshold."""
        point, called, caught = self.index_of(threshold), self.called, self.caught
        return Counts(*map(float, (called[-1], caught[-1], called[point], caught[point])))

    def catching(self, share: float) -> float:
        """The threshold that catches at least this share of the cases with the fewest calls."""
        if not 0 <= share <= 1:
            raise InputError(f"The share of cases to catch must be from 0 to 1, not {share!r}.")
        return self._least(np.maximum(share * self.caught[-1] - self.caught, 0))

    def calling(self, rows: float) -> float:
        """The threshold that calls as many rows as it can, but no more than ``rows``."""
        if not rows >= 0:
            raise InputError(f"The number of rows to call must be 0 or more, not {rows!r}.")
        over = self.called - rows
        # Rows with a chance of exactly 1 are called by every threshold, whatever the limit.
        beyond = over > _ROUNDING * self.called[-1]
        return self._least(np.where(beyond, over + self.called[-1], self.called[-1] - self.called))

    def cheapest(self, cost_of_a_miss: float) -> float:
        """The threshold with the least total cost on these rows, if a false alarm costs 1."""
        if not 0 < cost_of_a_miss < math.inf:
            raise InputError(f"The cost of a miss must be above 0, not {cost_of_a_miss!r}.")
        cost = cost_of_a_miss * (self.caught[-1] - self.caught) + self.false_alarms
        return self._least(cost / (1 + cost_of_a_miss))

    def curves(self) -> pd.DataFrame:
        """The ROC and precision-recall curves: a row for each point, with its highest threshold."""
        called = self.called
        return pd.DataFrame(
            {
                "threshold_of_second_class": self.high,
                "called": called,
                "caught": self.caught,
                "recall": self.caught / self.caught[-1],
                "precision": self.caught / np.where(called > 0, called, np.nan),
                "false_positive_rate": self.false_alarms / self.false_alarms[-1],
            }
        )

    def _least(self, loss: np.ndarray) -> float:
        """A threshold for the point of least loss, and among equals the one of fewest calls."""
        # No threshold lies above a chance of 1.
        loss = np.where(self.low < self.high, loss, np.inf)
        point = np.argmax(loss <= loss.min() + _ROUNDING * self.called[-1])
        return _roundest(float(self.low[point]), float(self.high[point]))


def with_threshold(classifier: Model, threshold: float | None) -> Model:
    """A copy with another threshold and no scores, which shares everything that was learned."""
    changed = cast(ClassificationModel, copy.copy(classifier))
    changed.threshold, changed.held_out_ = threshold, None
    return changed


def has_both_classes(codes: np.ndarray, weights: np.ndarray) -> bool:
    """Whether `OperatingPoints` can be made of these rows."""
    return all(weights[codes == code].sum() > 0 for code in (0, 1))


def _roundest(low: float, high: float) -> float:
    """A number of few decimals between the two, so that a threshold can be printed as it is.

    It avoids both ends where it can, since a row's chance may differ in its last digit next time.

    >>> _roundest(0.0512, 0.0689), _roundest(0.31, 0.9), _roundest(-math.inf, 0.2)
    (0.06, 0.6, 0.0)
    """
    if low < 0:
        return 0.0
    middle = (Fraction(low) + Fraction(high)) / 2
    rounded = (float(round(middle, places)) for places in range(1, 20))
    return next((each for each in rounded if low < each < high), high)
