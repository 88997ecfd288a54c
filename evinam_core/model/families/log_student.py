"""Positive amounts whose effects multiply. The target's log has Student-t noise."""

from dataclasses import dataclass

import numpy as np

from evinam_core.model.families.base import RowParameters
from evinam_core.model.families.links import LogLink
from evinam_core.model.families.student import StudentFamily, StudentT

# Keeps both ends of an interval finite and above zero.
_MOST_LOG = 700


class LogStudentT(StudentT):
    """The exponential of a `StudentT`."""

    # The far tail would make the exact CRPS infinite.
    least_tail = 0.0025

    def _to_link(self, y: np.ndarray) -> np.ndarray:
        return np.where(y > 0, np.log(np.where(y > 0, y, 1)), -np.inf)

    def _from_link(self, linked: np.ndarray) -> np.ndarray:
        return np.exp(linked.clip(-_MOST_LOG, _MOST_LOG))

    def _log_slope(self, y: np.ndarray) -> np.ndarray:
        return np.where(y > 0, self._to_link(y), np.inf)


@dataclass(frozen=True)
class LogStudentFamily(StudentFamily):
    link = LogLink()

    @staticmethod
    def skew(mean_shift: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """None is needed: taking the exponential is what puts the mean above the centre."""
        return np.zeros_like(mean_shift)

    def predictive(self, rows: RowParameters) -> LogStudentT:
        return LogStudentT(rows.gamma, rows.width, rows.alpha, self.calibration, 0.0, self.whole)

    def residuals(self, y: np.ndarray, rows: RowParameters) -> np.ndarray:
        return np.log(np.where(y > 0, y, np.nan)) - rows.gamma

    def band(self, scale: np.ndarray, shift: np.ndarray, level: float) -> np.ndarray:
        return super().band(scale, np.zeros_like(shift), level)
