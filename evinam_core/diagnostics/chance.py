"""Whether a model's held-out predictions are better than chance.

It is enough that its squared error is clearly below the trivial predictor's. That test is weak
where events are rare or a few targets are huge, so clearly ranking the rows is enough too.
"""

import math

import numpy as np

from evinam_core.diagnostics import constants
from evinam_core.diagnostics.comparison import difference
from evinam_core.diagnostics.intervals import Sample, auroc_influence
from evinam_core.diagnostics.scoring import Forecasts
from evinam_core.metrics import Scores, Verdict, auroc
from evinam_core.ranks import weighted_ranks


def verdict(found: Forecasts, scores: Scores, sample: Sample, folds: np.ndarray) -> Verdict:
    """Judge ``scores`` that have their intervals and their counts of cases and groups."""
    independent = scores.groups or scores.cases
    if scores.cases < constants.FEWEST_CASES or independent < constants.FEWEST_GROUPS_WITH_CASES:
        return "too few"
    gain = difference(*found.squared_errors(), sample.clusters, sample.shares)
    inflation = math.sqrt(constants.CROSS_VALIDATION_VARIANCE) if folds.any() else 1.0
    if found.of_classes:
        # A smaller squared error is rare on noise, so with it the ranking's plain test will do.
        strictness = 1.0 if gain.first < gain.second else inflation
        ranks = _ranks_classes(found, scores, sample, folds, strictness)
    else:
        ranks = _ranks_numbers(found, scores, sample, folds, inflation)
    if gain.high < 0 or ranks:
        return "better"
    return "too few" if gain.too_few or independent < constants.ENOUGH_CASES else "no better"


def _ranks_classes(
    found: Forecasts, scores: Scores, sample: Sample, folds: np.ndarray, inflation: float
) -> bool:
    """The AUROC must hold within the folds too, as a drifting rate alone would rank across them."""
    if scores.intervals.get("auroc", (0, 1))[0] <= 0.5:
        return False
    within = np.empty_like(found.ours)
    for fold in np.unique(folds):
        at = folds == fold
        within[at] = np.apply_along_axis(weighted_ranks, 0, found.ours[at], sample.shares[at])
    area = min(scores.model["auroc"], auroc(found.y, within, sample.shares))
    return area - inflation * sample.margin(auroc_influence(found, sample.shares)) > 0.5


def _ranks_numbers(
    found: Forecasts, scores: Scores, sample: Sample, folds: np.ndarray, inflation: float
) -> bool:
    """A rank correlation within the folds, which counts only if the misses are smaller too."""
    if all(scores.model[name] >= scores.trivial[name] for name in ("mae", "rmse")):
        return False
    products = np.zeros(len(folds))
    for fold in np.unique(folds):
        at = folds == fold
        y, ours, trivial, shares = (
            found.y[at],
            found.ours[at, 0],
            found.trivial[at, 0],
            sample.shares[at],
        )
        # With an exposure, the targets' own ranks would follow it whatever the features do.
        outcome = y - trivial if np.ptp(trivial) else weighted_ranks(y, shares) - 0.5
        products[at] = outcome * (weighted_ranks(ours - trivial, shares) - 0.5)
    return bool(sample.shares @ products > inflation * sample.margin(products) + 1e-12)
