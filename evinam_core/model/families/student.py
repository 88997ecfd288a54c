"""Numbers whose effects add, with Student-t noise."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special, stats
from torch import Tensor

from evinam_core import metrics
from evinam_core.model import constants
from evinam_core.model.families.base import NumberFamily, RowLoss, RowParameters
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.distribution import Distribution


@dataclass(frozen=True)
class StudentT(Distribution):
    """A Student-t for each row, with one tail stretched and its quantiles calibrated."""

    location: np.ndarray
    scale: np.ndarray
    alpha: np.ndarray
    """Half the degrees of freedom."""
    calibration: Calibration
    skew: np.ndarray | float = 0.0
    """Beyond ``SKEW_HINGE``, the upper tail is 1 + skew times as long; if negative, the lower."""
    whole: bool = False
    """Whether the target is rounded to whole numbers."""

    @property
    def parameters(self) -> pd.DataFrame:
        return pd.DataFrame({"location": self.location, "scale": self.scale, "df": 2 * self.alpha})

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        errors = self.calibration.quantiles(levels, self.alpha).T
        errors = errors + self.skew * _past_hinge(errors, self.skew)
        values = self._from_link(
            (self.location + self.scale * errors).T.clip(*self.calibration.bounds)
        )
        return np.ceil(values - 0.5) + 0.0 if self.whole else values

    def exceedance(self, limit: float) -> np.ndarray:
        return self._above(np.asarray(np.floor(limit) + 0.5 if self.whole else limit))

    def nll(self, y: np.ndarray) -> np.ndarray:
        errors = self.errors(self._to_link(y))
        stretch = 1 + np.abs(self.skew) * (_past_hinge(errors, self.skew) > 0)
        nll = metrics.student_t_nll_by_row(errors, self.calibration.median, 1, 2 * self.alpha)
        nll += np.log(self.scale * stretch) - self.calibration.log_density_ratio(errors, self.alpha)
        nll += self._log_slope(y)
        if not self.whole:
            return nll
        # Where the chance is too small to take as a difference, the density stands in for it.
        chance = self._above(y - 0.5) - self._above(y + 0.5)
        return np.where(chance > 1e-6, -np.log(chance.clip(min=1e-6)), nll)

    def errors(self, linked: np.ndarray) -> np.ndarray:
        """Values on the scale of the link, as errors in units of the scale, with no skew."""
        errors = ((linked - self.location) / self.scale).clip(-1e150, 1e150)
        return errors - self.skew / (1 + np.abs(self.skew)) * _past_hinge(errors, self.skew)

    def _above(self, limit: np.ndarray) -> np.ndarray:
        linked, (lowest, highest) = self._to_link(limit), self.calibration.bounds
        chance = self.calibration.chance_above(self.errors(linked), self.alpha)
        return np.where((linked < lowest) | (linked == -np.inf), 1.0, chance * (linked < highest))

    def _to_link(self, y: np.ndarray) -> np.ndarray:
        return y

    def _from_link(self, linked: np.ndarray) -> np.ndarray:
        return linked

    def _log_slope(self, y: np.ndarray) -> np.ndarray | float:
        """The log of the derivative of ``_from_link``, where it gives ``y``."""
        return 0.0


def _past_hinge(errors: np.ndarray, skew: np.ndarray | float) -> np.ndarray:
    return (errors * np.sign(skew) - constants.SKEW_HINGE).clip(min=0)


@dataclass(frozen=True)
class StudentFamily(NumberFamily):
    calibration: Calibration
    alpha: float
    """The typical α, at which bands are drawn."""
    band_scales: np.ndarray
    """(1 + J, 2): at ``BAND_LEVELS``, widens a band for noise that varies at the same value."""
    whole: bool = False
    """Whether quantiles are whole numbers."""

    @staticmethod
    def loss(y: Tensor, weights: Tensor) -> RowLoss:
        """Squared error. With the weights of the t's EM algorithm, its minimum is the t's."""

        def loss(sums: Tensor) -> tuple[float, Tensor]:
            residual = sums - y.view(len(y), -1)
            slope = weights[:, None] * residual
            return 0.5 * float((slope * residual).sum()), slope

        return loss

    @staticmethod
    def skew(mean_shift: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """The ``skew`` that moves a standard Student-t's mean by ``mean_shift``."""
        df, hinge = 2 * alpha, constants.SKEW_HINGE
        distinct, positions = np.unique(df, return_inverse=True)
        density, tail = stats.t.pdf(hinge, distinct), special.stdtr(distinct, -hinge)
        mean_excess = (distinct + hinge**2) / (distinct - 1) * density - hinge * tail
        return mean_shift / mean_excess[positions]

    def predictive(self, rows: RowParameters) -> StudentT:
        """Its stretched tail carries the Student-t's mean from the centre to the prediction."""
        skew = self.skew((rows.total - rows.gamma) / rows.width, rows.alpha)
        return StudentT(rows.gamma, rows.width, rows.alpha, self.calibration, skew, self.whole)

    def residuals(self, y: np.ndarray, rows: RowParameters) -> np.ndarray:
        return y - rows.total

    def noise_band(
        self, index: int, noise: np.ndarray, rows: RowParameters, level: float
    ) -> np.ndarray:
        scale = np.interp(level, constants.BAND_LEVELS, self.band_scales[index]) * noise
        return self.band(scale, rows.total - rows.gamma, level)

    def band(self, scale: np.ndarray, shift: np.ndarray, level: float) -> np.ndarray:
        """(2, n): the ends of the ``residuals``, given the noise and the mean less the centre."""
        alpha, unbounded = (
            np.full(len(scale), self.alpha),
            replace(self.calibration, bounds=(-np.inf, np.inf)),
        )
        return (
            StudentT(-shift, scale, alpha, unbounded, self.skew(shift / scale, alpha))
            .interval(level)
            .T
        )
