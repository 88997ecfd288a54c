"""From a row's Student-t to its quantiles, corrected where held-out errors contradict it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from evinam_core.model import constants

_SCORES = np.linspace(-3.0, 3.0, 61)


@dataclass(frozen=True)
class Calibration:
    """A monotone map from the level asked for to the level that delivers it, as normal scores.

    This is the quantile recalibration of Kuleshov et al. (2018), with each correction shrunk by
    the non-negative garrote (Breiman, 1995), so that sampling error alone moves nothing.
    """

    shifts: np.ndarray
    """At each of ``_SCORES``. All zero when the Student-t fits."""
    bounds: tuple[float, float]
    """The target's natural limits, which no quantile passes."""

    @classmethod
    def none(cls) -> "Calibration":
        """Leaves the Student-t as it is."""
        return cls(np.zeros_like(_SCORES), (-np.inf, np.inf))

    @classmethod
    def of(
        cls, errors: np.ndarray, alpha: np.ndarray, bounds: tuple[float, float]
    ) -> "Calibration":
        """Fit to held-out errors in units of their Student-t's scale."""
        levels = special.ndtr(_SCORES)
        seen = _normal_scores(errors, alpha)
        gaps = np.quantile(seen, levels, method="weibull") - _SCORES
        variance = levels * (1 - levels) * 2 * np.pi * np.exp(_SCORES**2) / len(errors)
        shifts = gaps * (1 - constants.CALIBRATION_Z_SCORE**2 * variance / (gaps**2 + 1e-300)).clip(
            min=0
        )
        if len(errors) < constants.FEWEST_ERRORS_TO_NARROW:
            shifts *= shifts * _SCORES > 0
        # Beyond the last few errors there is nothing to measure, so the correction holds there.
        measured = np.minimum(levels, 1 - levels) * len(errors) >= min(3, len(errors) / 2)
        shifts = np.interp(_SCORES, _SCORES[measured], shifts[measured])
        return cls(np.maximum.accumulate(_SCORES + shifts) - _SCORES, bounds)

    def interval(self, confidence_level: float, alpha: np.ndarray) -> np.ndarray:
        """The ends of the central interval in units of the scale, (n, 2), on either side of 0."""
        asked = special.ndtri((1 + np.array([-1, 1]) * confidence_level) / 2)
        scores = asked + np.interp(asked, _SCORES, self.shifts)
        distinct, positions = np.unique(alpha, return_inverse=True)
        ends = -np.sign(scores) * special.stdtrit(2 * distinct[:, None], special.ndtr(-abs(scores)))
        return ends.clip([-np.inf, 0], [0, np.inf])[positions]

    def chance_above(self, errors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """The inverse of ``interval``: how often the target passes points in units of the scale."""
        delivered = _normal_scores(errors, alpha)
        return special.ndtr(np.interp(delivered, _SCORES + self.shifts, self.shifts) - delivered)


def _normal_scores(errors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Through the lower tail on both sides, where small probabilities keep their digits."""
    tail = special.stdtr(2 * alpha, -np.abs(errors)).clip(min=1e-15)
    return -np.sign(errors) * special.ndtri(tail)
