"""Positive amounts whose effects multiply. The target's log has Student-t noise."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from evinam_core.model.families.base import RowParameters
from evinam_core.model.families.links import LogLink
from evinam_core.model.families.student import StudentFamily, StudentT

# Keeps both ends of an interval finite and above zero.
_MOST_LOG = 700
_CRPS_LEVELS = (np.arange(200) + 0.5) / 200


class LogStudentT(StudentT):
    """The exponential of a `StudentT`."""

    def interval(self, confidence_level: float) -> np.ndarray:
        return np.exp(super().interval(confidence_level).clip(-_MOST_LOG, _MOST_LOG))

    def exceedance(self, limit: float) -> np.ndarray:
        return super().exceedance(float(np.log(limit)) if limit > 0 else -np.inf)

    def nll(self, y: np.ndarray) -> np.ndarray:
        logs = np.log(np.where(y > 0, y, 1))
        return np.where(y > 0, super().nll(logs) + logs, np.inf)

    def crps(self, y: np.ndarray) -> np.ndarray:
        """Twice the mean pinball loss of 200 quantiles; a log-t's exact integral is infinite."""
        # Student's quantiles are slow to find, so rows whose df agree to 0.1% share them.
        log_df, shared = np.unique(np.log(2 * self.alpha).round(3), return_inverse=True)
        total = np.zeros(len(y))
        for level in _CRPS_LEVELS:
            standard = special.stdtrit(np.exp(log_df), level)[shared]
            errors = y - np.exp(self.location + self.scale * standard)
            total += errors * (level - (errors < 0))
        return 2 * total / len(_CRPS_LEVELS)


@dataclass(frozen=True)
class LogStudentFamily(StudentFamily):
    link = LogLink()

    def predictive(self, rows: RowParameters) -> LogStudentT:
        return LogStudentT(**vars(super().predictive(rows)))

    def residuals(self, y: np.ndarray, rows: RowParameters) -> np.ndarray:
        return np.log(np.where(y > 0, y, np.nan)) - rows.gamma
