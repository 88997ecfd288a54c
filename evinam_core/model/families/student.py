"""Numbers whose effects add, with Student-t noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor

from evinam_core import metrics
from evinam_core.model import constants
from evinam_core.model.families.base import NumberFamily, RowLoss, RowParameters
from evinam_core.model.families.calibration import Calibration


@dataclass(frozen=True)
class StudentT:
    """A Student-t for each row, whose quantiles follow a calibration."""

    location: np.ndarray
    scale: np.ndarray
    alpha: np.ndarray
    """Half the degrees of freedom."""
    calibration: Calibration

    @property
    def parameters(self) -> pd.DataFrame:
        return pd.DataFrame({"location": self.location, "scale": self.scale, "df": 2 * self.alpha})

    def interval(self, confidence_level: float) -> np.ndarray:
        ends = self.calibration.interval(confidence_level, self.alpha)
        return (self.location[:, None] + self.scale[:, None] * ends).clip(*self.calibration.bounds)

    def exceedance(self, limit: float) -> np.ndarray:
        lowest, highest = self.calibration.bounds
        if not lowest < limit < highest and not limit == lowest == 0:
            return np.full(len(self.location), float(limit <= lowest))
        return self.calibration.chance_above((limit - self.location) / self.scale, self.alpha)

    def nll(self, y: np.ndarray) -> np.ndarray:
        return metrics.student_t_nll_by_row(y, self.location, self.scale, 2 * self.alpha)

    def crps(self, y: np.ndarray) -> np.ndarray:
        return metrics.student_t_crps_by_row(y, self.location, self.scale, 2 * self.alpha)


@dataclass(frozen=True)
class StudentFamily(NumberFamily):
    calibration: Calibration
    alpha: float
    """The typical α, at which bands are drawn."""
    band_scales: np.ndarray
    """(1 + J, 2): at ``BAND_LEVELS``, widens a band for noise that varies at the same value."""

    @staticmethod
    def loss(y: Tensor, weights: Tensor) -> RowLoss:
        """Squared error. With the weights of the t's EM algorithm, its minimum is the t's."""

        def loss(sums: Tensor) -> tuple[float, Tensor]:
            residual = sums - y[:, None]
            slope = weights[:, None] * residual
            return 0.5 * float((slope * residual).sum()), slope

        return loss

    def predictive(self, rows: RowParameters) -> StudentT:
        scale = np.sqrt(rows.beta * (1 + rows.nu) / (rows.alpha * rows.nu))
        return StudentT(rows.gamma, scale, rows.alpha, self.calibration)

    def residuals(self, y: np.ndarray, rows: RowParameters) -> np.ndarray:
        return y - rows.gamma

    def noise_band(self, index: int, noise: np.ndarray, level: float) -> np.ndarray:
        ends = self.calibration.interval(level, np.array([self.alpha])).T
        return ends * np.interp(level, constants.BAND_LEVELS, self.band_scales[index]) * noise
