"""The bins of one feature, in which the training rows' density is counted.

They follow from the feature's knots, so a model file need not hold them, and a change to them is
a change of its format.
"""

from dataclasses import dataclass

import numpy as np

from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term

LEVELS = 7
"""A continuous feature's bins can be joined in twos so many times, until one is left."""
MISSING = 2**LEVELS
"""The bin of missing values."""
_MOST_LABELS, _FEW_VALUES = 14, 16


@dataclass(frozen=True)
class Bins:
    """A category has a bin for each of its common ``labels``, and one more for all the others.

    Any other feature has ``edges``. If it is ``discrete``, each bin holds one value.
    """

    term: Term
    counts: np.ndarray
    """The training rows at each of the term's knots, and last those with no value."""
    edges: np.ndarray
    labels: np.ndarray
    discrete: bool

    @classmethod
    def of(cls, fitted: Fitted, feature: int) -> "Bins":
        term, none = fitted.layout.features[feature], np.zeros(0)
        knots, counts = term.knots, fitted.counts[fitted.layout.spans[1 + feature]].cpu().numpy()
        counts = np.append(counts[: len(knots)], counts[len(knots)] * term.has_missing)
        if term.is_category or not len(knots):
            common = np.argsort(-counts[:-1], kind="stable")[:_MOST_LABELS]
            return cls(term, counts, none, np.sort(common) if term.column.ordered else common, True)
        if term.n_distinct <= min(len(knots), _FEW_VALUES) and not term.column.period:
            middles = knots[:-1] + np.diff(knots) / 2
            return cls(term, counts, np.r_[knots[0], middles, knots[-1]], none, True)
        # Half the bins follow the knots, for a skewed column, and half are of equal width.
        shares = np.linspace(0, 1, len(knots)) + np.interp(knots, term.central, [0, 1])
        edges = np.interp(np.linspace(shares[0], shares[-1], MISSING + 1), shares, knots)
        return cls(term, counts, edges, none, False)

    def holding(self, values: np.ndarray) -> np.ndarray:
        """The bin of each encoded value."""
        if len(self.edges):
            bins = np.searchsorted(self.edges[1:-1], values, "right")
        else:
            bins = np.full(len(values), len(self.labels))
            for index, label in enumerate(self.labels):
                bins[values == label] = index
        return np.where(np.isnan(values), MISSING, bins)

    def joined(self, bins: np.ndarray, level: int) -> np.ndarray:
        """The first bin of each one's run of 2 ** ``level``. Labels and missing stay apart."""
        return bins if self.discrete else bins >> level << level
