"""How ordinary rows score, which turns a row's score into a p-value."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from evinam_core.domain import constants

_SHARES = (0.25, 0.03)


@dataclass(frozen=True)
class Scales:
    """Put k statistics on one scale: their surprise, had each an exponential tail.

    Two quantiles place that tail, so a few faulty training rows do not move it.
    """

    starts: Tensor
    units: Tensor

    @classmethod
    def of(cls, statistics: Tensor, least_unit: Tensor) -> "Scales":
        """From ``statistics`` (k, n) of rows that were scored as if unseen."""
        low, high = statistics.quantile(1 - statistics.new_tensor(_SHARES), dim=1)
        units = (high - low) / np.log(_SHARES[0] / _SHARES[1])
        return cls(low, torch.maximum(units, least_unit))

    def surprise(self, statistics: Tensor) -> Tensor:
        return (statistics - self.starts[:, None]) / self.units[:, None] - np.log(_SHARES[0])


@dataclass(frozen=True)
class NullDistribution:
    """Turns a score into a p-value: the share of ordinary rows that score as high."""

    scores: np.ndarray
    """Ascending quantiles of the training rows' scores, each scored as if it were unseen."""
    log_shares: np.ndarray
    origin: float
    tail: float
    """Past the top score, p-values fall as this power of the distance from ``origin``."""

    @classmethod
    def of(cls, scores: np.ndarray, design_effect: float) -> "NullDistribution":
        """``scores`` are surprises. A few far beyond the rest are faults, and excuse nothing.

        Rows in groups are odd together, and ``design_effect`` of them then count as one.
        """
        # Scores that differ by rounding alone are ties, and a tie counts against flagging.
        ordered, n = np.sort(scores.round(6)), len(scores)
        faulty = int((ordered > constants.FAULTY_SURPRISE * np.log(n)).sum())
        most = max(1, int(constants.MOST_FAULTY * n))
        if n < constants.ROWS_FOR_A_PROMISE:
            most = max(1, min(constants.MOST_FAULTY_AMONG_FEW, n // 10))
        ordered = ordered[: n - min(faulty, most)]
        from_top = np.union1d(*(each(1, len(ordered), 80) for each in (np.geomspace, np.linspace)))
        kept = np.unique(ordered[-from_top.astype(int)])
        caution = design_effect * min(n / constants.ROWS_FOR_A_PROMISE, 1) ** 2
        shares = (n - np.searchsorted(ordered, kept) + caution) / (n + 1)
        # Where nothing is odd, the oddest row is still only as rare as its own surprise says.
        log_shares = np.maximum(np.log(shares), -kept).clip(max=0)
        top = ordered[-max(min(max(n // 20, 10), n // 2), 1) :]
        # A true surprise has a scale of 1, and no sample of them proves a smaller one.
        scale = max(float((top - top[0]).mean()), 1.0)
        origin = float(kept[-1]) - constants.TAIL_INDEX * scale
        return cls(kept, log_shares, origin, constants.TAIL_INDEX)

    def score_at(self, share: float) -> float:
        """The reverse of `log_share`, for one share."""
        within = np.interp(-np.log(share), -self.log_shares, self.scores)
        beyond = np.exp(max(self.log_shares[-1] - np.log(share), 0) / self.tail)
        return float(self.origin + (within - self.origin) * beyond)

    def log_share(self, scores: np.ndarray) -> np.ndarray:
        beyond = ((scores - self.origin) / (self.scores[-1] - self.origin)).clip(min=1)
        return np.interp(scores, self.scores, self.log_shares) - self.tail * np.log(beyond)
