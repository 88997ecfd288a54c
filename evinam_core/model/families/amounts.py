"""Amounts with zeros. Above zero they follow a generalised gamma (Prentice, 1974)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline

from evinam_core.model.families.base import RowParameters
from evinam_core.model.families.hurdle import Hurdle, HurdleFamily

_TAILS = np.linspace(-16, 16, 321)


@dataclass(frozen=True)
class AmountHurdle(Hurdle):
    """The positive part is a multiple of G^(dispersion/shape), for G ~ Gamma(1/shape²).

    It is nearly log-normal for a small ``shape``, with ``dispersion`` as the spread of its log. It
    is a gamma where the two are equal, and a Weibull for a ``shape`` of 1.
    """

    shape: float

    @cached_property
    def _power(self) -> np.ndarray:
        return self.dispersion / self.shape

    @cached_property
    def _log_scale(self) -> np.ndarray:
        k = self.shape**-2
        return np.log(self.mean_if_positive) + special.gammaln(k) - special.gammaln(k + self._power)

    def positive_quantiles(self, rows: np.ndarray, tail: np.ndarray) -> np.ndarray:
        if len(tail) > len(_TAILS) * 100:
            # The gamma's quantiles are slow to find, and smooth in the log-odds of the tail.
            table = CubicSpline(_TAILS, self._log_gamma(special.expit(_TAILS)))
            logs = table(special.logit(tail).clip(_TAILS[0], _TAILS[-1]))
        else:
            logs = self._log_gamma(tail)
        return np.exp(self._log_scale[rows] + self._power[rows] * logs)

    def _log_gamma(self, tail: np.ndarray) -> np.ndarray:
        return np.log(special.gammainccinv(self.shape**-2, tail).clip(min=1e-300))

    def positive_above(self, limit: float) -> np.ndarray:
        if limit == 0:
            return np.ones_like(self.chance)
        return special.gammaincc(self.shape**-2, np.exp(self._log_standard(np.asarray(limit))))

    def positive_nll(self, y: np.ndarray) -> np.ndarray:
        k, logs = self.shape**-2, self._log_standard(y)
        return np.exp(logs) - k * logs + special.gammaln(k) + np.log(self._power * y)

    def _log_standard(self, y: np.ndarray) -> np.ndarray:
        return ((np.log(y) - self._log_scale) / self._power).clip(max=600)


@dataclass(frozen=True)
class AmountFamily(HurdleFamily):
    shape: float

    @staticmethod
    def chance_from_mean(total: np.ndarray, zeros: np.ndarray) -> np.ndarray:
        """1 − exp(−rate), as for a Tweedie, with ``zeros`` as the log of the mean over the rate."""
        return -np.expm1(-np.exp((total - zeros).clip(max=600)))

    def predictive(self, rows: RowParameters) -> AmountHurdle:
        chance = self.chance(rows.total, rows.extra)
        dispersion = np.hypot(np.exp(self.dispersion.at(rows.total)), rows.epistemic)
        return AmountHurdle(chance, np.exp(rows.total) / chance, dispersion, self.shape)
