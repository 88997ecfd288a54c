"""What the domain check knows of each column alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.domain import constants
from evinam_core.domain.tails import Tails
from evinam_core.model import support
from evinam_core.model.knots import Term

NOWHERE = np.zeros((0, 2))


@dataclass(frozen=True)
class Rule:
    """A value has a `surprise`, which is ranked with others, unless it breaks a fixed limit."""

    seen: np.ndarray
    """(m, 2): the intervals that the training values occupy. Empty for categories."""
    allowed: np.ndarray
    """(m, 2): fixed limits around those, which only files of format 1 have."""
    open_ended: bool
    """Whether new labels are expected, as in a column of names."""
    false_alarms: float = 0.0
    """The share of ordinary rows that break those limits."""
    tails: Tails | None = None
    new_label: float | None = None
    missing: float | None = None
    """The surprise of those two events. None makes one a fixed limit, if training lacked it."""
    labels: tuple[str, ...] | None = None
    valid_range: tuple[float, float] | None = None
    """The labels, or the range, that the user declared."""

    @classmethod
    def of(cls, term: Term, values: np.ndarray, n: int) -> "Rule":
        """``n`` counts the sample's rows even for a fold, so that its surprises are the same."""
        ordered = np.sort(values[~np.isnan(values)])
        missing = _surprise_of_an_event(len(values) - len(ordered), n)
        if term.is_category or not len(ordered):
            # The labels seen once are the Good-Turing estimate of how often one is new.
            distinct, counts = support.distinct_values(ordered)
            once = int(counts[(counts == 1) | (distinct < 0)].sum())
            open_ended = once >= max(5, constants.OPEN_ENDED_SHARE * n)
            new_label = _surprise_of_an_event(once, n)
            return cls(NOWHERE, NOWHERE, open_ended, new_label=new_label, missing=missing)
        tails = Tails.of(ordered, term.spread, n)
        seen = tails.ends.copy()
        if term.column.kind == "date":
            latest = seen[-1, 1] + max(constants.LATEST_DATE, np.ptp(seen))
            tails.starts[-1, 1] = tails.ends[-1, 1] = latest
        return cls(seen, NOWHERE, False, tails=tails, new_label=0.0, missing=missing)

    @property
    def declared(self) -> bool:
        return self.labels is not None or self.valid_range is not None

    @property
    def usual(self) -> np.ndarray:
        """(m, 2): the parts of ``seen`` between the starts of their tails."""
        starts = self.seen if self.tails is None else self.tails.starts
        return starts.clip(self.seen[:, :1], self.seen[:, 1:])

    def undeclared(self, cells: pd.Series) -> np.ndarray:
        """Mark the cells that hold none of the valid ``labels``."""
        return Column(cells.name, "category", self.labels or ()).encode(cells) < 0

    def surprise(self, term: Term, values: np.ndarray) -> np.ndarray:
        found = np.isnan(values) * (self.missing or 0.0)
        if self.tails is not None:
            return found + self.tails.surprise(values) * ~self._overruled(values)
        return found + self._is_new(term, values) * (self.new_label or 0.0)

    def severity(self, term: Term, values: np.ndarray) -> np.ndarray:
        """0 within the fixed limits. Otherwise the distance from the data, in its deviations."""
        events = np.isnan(values) & (self.missing is None and not term.has_missing)
        if self.new_label is None:
            events |= self._is_new(term, values)
        severity = constants.MARGIN * events
        distance = np.zeros(len(values))
        if len(self.allowed):
            broken = (support.distance_from(self.allowed, values) > 0) & ~self._overruled(values)
            distance[broken] = support.distance_from(self.seen, values[broken])
        distance = np.maximum(distance, self.beyond_declared(values))
        return severity + distance.clip(max=1e30 * term.spread) / term.spread

    def beyond_declared(self, values: np.ndarray) -> np.ndarray:
        """How far each value is outside the ``valid_range``; 0 if there is none."""
        if self.valid_range is None:
            return np.zeros(len(values))
        return np.nan_to_num(np.abs(values - values.clip(*self.valid_range)))

    def excuses(self, term: Term, values: np.ndarray) -> np.ndarray:
        """Mark the new values that are said to be valid. Nothing shows what goes with them."""
        if term.is_category:
            return (values < 0) & self.declared
        if not len(self.seen) or not (self.declared or self.open_ended):
            return np.zeros(len(values), dtype=bool)
        return (support.distance_from(self.usual, values) > 0) & self._overruled(values)

    def expecting_new(self) -> "Rule":
        """The same without learned limits. A missing value is as surprising as it was."""
        return replace(self, open_ended=True)

    def _overruled(self, values: np.ndarray) -> np.ndarray:
        """Mark the numbers that training does not judge. It still judges an undeclared side."""
        low, high = np.isfinite(self.valid_range or (np.inf, np.inf))
        if self.open_ended or low == high:
            return np.full(len(values), self.open_ended or low)
        return values <= self.usual[0, 1] if low else values >= self.usual[-1, 0]

    def _is_new(self, term: Term, values: np.ndarray) -> np.ndarray:
        """Mark unexpected new labels, and any value of a column that was always missing."""
        if self.open_ended or self.declared or len(self.seen):
            return np.zeros(len(values), dtype=bool)
        return values < 0 if term.is_category else ~np.isnan(values)


def is_later(term: Term, values: np.ndarray) -> np.ndarray:
    """Mark the dates that come after all of training's. Other kinds of value never do."""
    if term.column.kind != "date" or term.edges is None:
        return np.zeros(len(values), dtype=bool)
    return values > term.knots[-1]


def _surprise_of_an_event(times: int, n_rows: int) -> float:
    """Of a new label or a missing value, by how often it came in training.

    Its log rate counts twice, so that it outranks a number that is just as rare: a model knows
    something of the far end of a shape, and nothing of a new label.
    """
    if times >= max(5, constants.OPEN_ENDED_SHARE * n_rows):
        return 0.0
    return 2 * float(np.log(n_rows / (times + 0.1)))
