"""What follows from a distribution's quantiles, for any family."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy import special

# The CRPS is integrated over evenly spaced normal scores, which reach far into both tails.
_SCORES = np.linspace(-4.5, 4.5, 120)
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_LEVELS_AT_ONCE = 8


class Distribution(ABC):
    """Each of n rows' distribution. Subclasses complete the protocol ``Predictive``."""

    least_tail: ClassVar[float] = 0.0
    """For the CRPS, quantiles with less than this beyond them count as the one that has this."""

    @abstractmethod
    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """(n, levels)"""

    def interval(self, confidence_level: float) -> np.ndarray:
        return self.quantiles((1 + np.array([-1, 1]) * confidence_level) / 2)

    def crps(self, y: np.ndarray) -> np.ndarray:
        """Twice the quantiles' mean pinball loss (Gneiting and Ranjan, 2011)."""
        total = np.zeros(len(y))
        for part in np.arange(len(_SCORES)).reshape(-1, _LEVELS_AT_ONCE):
            levels = special.ndtr(_SCORES[part])
            errors = y[:, None] - self.quantiles(levels.clip(self.least_tail, 1 - self.least_tail))
            total += (errors * (levels - (errors < 0))) @ _WEIGHTS[part]
        return 2 * total
