"""From a row's Student-t to its quantiles, corrected where held-out errors contradict it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from evinam_core.model import constants

_SCORES = np.linspace(-3.0, 3.0, 61)
# Of the map between normal scores. A flat stretch would be an infinite density.
_LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class Calibration:
    """A monotone map from the level asked for to the level that delivers it, as normal scores.

    This is the quantile recalibration of Kuleshov et al. (2018), with each correction shrunk by
    the non-negative garrote (Breiman, 1995), so that sampling error alone moves nothing. Errors
    are in units of their Student-t's scale throughout.
    """

    shifts: np.ndarray
    """At each of ``_SCORES``. All zero when the Student-t fits."""
    bounds: tuple[float, float]
    """The target's natural limits, which no quantile passes."""
    median: float = 0.0
    """Of the errors. The Student-t is moved there first."""

    @classmethod
    def none(cls) -> "Calibration":
        """Leaves the Student-t as it is."""
        return cls(np.zeros_like(_SCORES), (-np.inf, np.inf))

    @classmethod
    def of(
        cls, errors: np.ndarray, alpha: np.ndarray, bounds: tuple[float, float]
    ) -> "Calibration":
        """Fit to held-out errors."""
        levels = special.ndtr(_SCORES)
        variance = levels * (1 - levels) * 2 * np.pi * np.exp(_SCORES**2) / len(errors)
        median = float(garrote(np.median(errors), variance.min()))
        seen = _normal_scores(errors - median, alpha)
        shifts = garrote(np.quantile(seen, levels, method="weibull") - _SCORES, variance)
        shifts[len(shifts) // 2] = 0
        # Beyond the last few errors there is nothing to measure, so the correction holds there.
        measured = np.minimum(levels, 1 - levels) * len(errors) >= min(3, len(errors) / 2)
        mapped = _SCORES + np.interp(_SCORES, _SCORES[measured], shifts[measured])
        mapped = np.maximum.accumulate(_on_its_side(mapped, _SCORES))
        return cls(mapped - _SCORES, bounds, median)

    def quantiles(self, levels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """(n, levels): the errors' quantiles."""
        asked = special.ndtri(levels)
        scores = _on_its_side(asked + np.interp(asked, _SCORES, self.shifts), asked)
        distinct, positions = np.unique(alpha, return_inverse=True)
        tails = special.stdtrit(2 * distinct[:, None], special.ndtr(-abs(scores)))
        return (self.median - np.sign(scores) * tails)[positions]

    def chance_above(self, errors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """The inverse of ``quantiles``."""
        return special.ndtr(-self._asked(_normal_scores(errors - self.median, alpha)))

    def log_density_ratio(self, errors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """The log of the calibrated density over that of a Student-t at ``median``."""
        delivered, mapped = _normal_scores(errors - self.median, alpha), _SCORES + self.shifts
        slopes = np.pad(np.diff(mapped) / np.diff(_SCORES), 1, constant_values=1)
        slope = slopes[np.searchsorted(mapped, delivered)].clip(min=_LEAST_SLOPE)
        return (delivered**2 - self._asked(delivered) ** 2) / 2 - np.log(slope)

    def _asked(self, delivered: np.ndarray) -> np.ndarray:
        return delivered - np.interp(delivered, _SCORES + self.shifts, self.shifts)


def garrote(estimate: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    """Zero for an estimate within chance, and nearly itself for one far beyond."""
    threshold = constants.GARROTE_Z_SCORE**2 * variance
    return estimate * (1 - threshold / (estimate**2 + 1e-300).clip(min=threshold))


def _on_its_side(scores: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """A quantile below the median stays below it, and one above stays above."""
    return np.where(scores * asked > 0, scores, 0.0)


def _normal_scores(errors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Through the lower tail on both sides, where small probabilities keep their digits."""
    tail = special.stdtr(2 * alpha, -np.abs(errors)).clip(min=1e-15)
    return -np.sign(errors) * special.ndtri(tail)
