"""How much less a feature's spread is known when its rows come in groups."""

from dataclasses import dataclass

import numpy as np

from evinam_core.data import intraclass
from evinam_core.domain import constants
from evinam_core.model.knots import Term
from evinam_core.model.pooling import mid_ranks

_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Clustering:
    """In training: each feature's intraclass correlation, and the size of a row's group."""

    correlations: tuple[float, ...]
    group_size: float

    def design_effect(self, feature: int) -> float:
        """Kish's factor on the variance of this feature's shares in training."""
        return 1 + self.correlations[feature] * (self.group_size - 1)


def group_size(groups: np.ndarray) -> float:
    """The mean over the rows of the size of their group."""
    return float(np.bincount(groups)[groups].mean())


def correlation(term: Term, values: np.ndarray, groups: np.ndarray) -> float:
    """The largest intraclass correlation of the feature's rank, or of being in any one bin.

    Taking the largest makes the chi-square test conservative (Rao and Scott, 1981).
    """
    if len(values) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(values), _MOST_ROWS, replace=False)
        values, groups = values[rows], groups[rows]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if term.is_category:
        bins = np.argsort(-counts, kind="stable").argsort().clip(max=constants.SHIFT_BINS)[codes]
    else:
        bins = (mid_ranks(counts) * constants.SHIFT_BINS).astype(int)[codes]
    aspects = [bins == each for each in np.unique(bins)] + [bins] * (not term.is_category)
    return max(
        intraclass.correlation(*intraclass.correlation_terms(each - each.mean(), groups))
        for each in aspects
    )
