"""The 95% interval of each held-out score.

Each score is linearised into a mean of one influence for each row (the delta method), whose
standard error is cluster-robust. The intervals allow for the luck of the tested rows, and not for
that of training.
"""

import math
from dataclasses import dataclass

import numpy as np

from evinam_core import metrics
from evinam_core.diagnostics.comparison import cluster_error, critical_value
from evinam_core.diagnostics.scoring import Forecasts
from evinam_core.ranks import weighted_ranks

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Sample:
    """How held-out rows were sampled: ``shares`` add up to 1, and ``clusters`` are independent."""

    shares: np.ndarray
    clusters: np.ndarray

    def margin(self, influence: np.ndarray) -> float:
        """Half the width of the interval of the mean of ``influence``."""
        error, count = cluster_error(
            influence - self.shares @ influence, self.shares, self.clusters
        )
        return critical_value(count) * error

    def of_mean(self, values: np.ndarray) -> Interval:
        mean, margin = float(self.shares @ values), self.margin(values)
        return mean - margin, mean + margin

    def of_ratio(self, above: np.ndarray, below: np.ndarray | float = 1.0) -> Interval:
        """For a ratio of means that cannot be negative. It is symmetric on the log scale."""
        top, bottom = float(self.shares @ above), float(np.sum(self.shares * below))
        if top <= 0 or bottom <= 0:
            return (top / bottom,) * 2 if bottom > 0 else (math.nan, math.nan)
        factor = float(np.exp(self.margin(above / top - below / bottom)))
        return top / bottom / factor, top / bottom * factor

    def of_share(self, share: float, influence: np.ndarray, most: float = math.inf) -> Interval:
        """Wilson's interval, at the sample size that the standard error implies.

        This follows Korn and Graubard (1998). At ``most`` so many clusters inform the share.
        """
        error, count = cluster_error(influence, self.shares, self.clusters)
        count = min(count, most)
        size = share * (1 - share) / error**2 if 1e-9 < error < math.inf else count
        pull = critical_value(count) ** 2 / max(size, 1e-9)
        centre, margin = (
            share + pull / 2,
            math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4),
        )
        return max((centre - margin) / (1 + pull), 0.0), min((centre + margin) / (1 + pull), 1.0)

    def of_hits(self, hits: np.ndarray) -> Interval:
        share = float(self.shares @ hits)
        return self.of_share(share, hits - share)


def score_intervals(
    found: Forecasts, scores: dict[str, float], sample: Sample, threshold: float | None = None
) -> dict[str, Interval]:
    """An interval for each of the model's ``scores``. None has one if the rows are one cluster."""
    if not np.ptp(sample.clusters):
        return {}
    with np.errstate(all="ignore"):  # A prediction that is not finite leaves no interval.
        every = (
            _of_classes(found, scores, sample, threshold)
            if found.of_classes
            else _of_numbers(found, sample)
        )
    return {
        name: every[name] for name in scores if name in every and np.isfinite(every[name]).all()
    }


def auroc_influence(found: Forecasts, shares: np.ndarray) -> np.ndarray:
    """Each row's influence on the AUROC, from the placements of DeLong and others (1988)."""
    total, n_areas = np.zeros(len(shares)), 0
    for code, chances in enumerate(found.ours.T):
        case = found.y == code
        if not 0 < case.sum() < len(case):
            continue
        rate = shares @ case
        outranks = weighted_ranks(chances, shares * ~case)
        outranked = 1 - weighted_ranks(chances, shares * case)
        area = shares @ (case * outranks) / rate
        total += np.where(case, (outranks - area) / rate, (outranked - area) / (1 - rate))
        n_areas += 1
    return total / max(n_areas, 1)


def outside_commonest(codes: np.ndarray) -> np.ndarray:
    """Mark the rows that are not of the commonest class."""
    return codes + 1 != np.bincount(codes + 1).argmax()


def _of_numbers(found: Forecasts, sample: Sample) -> dict[str, Interval]:
    y, (mean, low, high, nll, crps) = found.y, found.ours.T
    squares = found.squared_errors()[0]
    least, most = sample.of_ratio(squares)
    best, worst = sample.of_ratio(squares, (y - sample.shares @ y) ** 2)
    return {
        "mae": sample.of_ratio(np.abs(y - mean)),
        "rmse": (math.sqrt(least), math.sqrt(most)),
        "r2": (1 - worst, 1 - best),
        "coverage": sample.of_hits(metrics.inside(y, found.ours[:, 1:3])),
        "width": sample.of_ratio(high - low),
        "nll": sample.of_mean(nll),
        "crps": sample.of_ratio(crps),
        "total_ratio": sample.of_ratio(mean, y),
    }


def _of_classes(
    found: Forecasts, scores: dict[str, float], sample: Sample, threshold: float | None
) -> dict[str, Interval]:
    right, confidence = found.ours.argmax(1) == found.y, found.ours.max(1)
    least, most = sample.of_ratio(found.squared_errors()[0])
    # The calibration error adds up the sizes of the bins' gaps, and luck alone raises every one.
    # So the lower end takes off each bin's margin, and the upper end adds only their joint one.
    bins, error = metrics.confidence_bins(confidence), scores["calibration_error"]
    margins = [sample.margin((confidence - right) * (bins == each)) for each in np.unique(bins)]
    intervals = {
        "accuracy": sample.of_hits(metrics.decisions(found.ours, threshold) == found.y),
        "brier": (least, min(most, 2.0)),
        "calibration_error": (
            max(error - sum(margins), 0.0),
            min(error + math.hypot(*margins), 1.0),
        ),
    }
    if not math.isnan(area := scores["auroc"]):
        with_cases = len(np.unique(sample.clusters[outside_commonest(found.y)]))
        intervals["auroc"] = sample.of_share(
            area, auroc_influence(found, sample.shares), with_cases
        )
    return intervals
