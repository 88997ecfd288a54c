"""Targets that can be zero, whose effects multiply: what counts and amounts have in common.

The mean μ is fitted by quasi-likelihood. Around it lies a hurdle distribution (Mullahy,
1986): a chance of being above zero, and a positive part whose mean is μ over that chance.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
from torch import Tensor

from evinam_core.model.families.base import NumberFamily, RowLoss, RowParameters
from evinam_core.model.families.distribution import Distribution
from evinam_core.model.families.links import LogLink
from evinam_core.model.layout import Rows

# Keeps a chance of zero, and of more than zero, from being exactly nothing.
LEAST_CHANCE = 1e-12
# Of a sum on the scale of the standardised target's log. Its exponential stays finite.
MOST_LOG = 60.0


@dataclass(frozen=True)
class Hurdle(Distribution):
    """Subclasses give the positive part."""

    chance: np.ndarray
    """Of a target above zero."""
    mean_if_positive: np.ndarray
    dispersion: np.ndarray

    @property
    def parameters(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "chance_above_zero": self.chance,
                "mean_if_positive": self.mean_if_positive,
                "dispersion": self.dispersion,
            }
        )

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        tail = (1 - levels) / self.chance[:, None]
        found, (rows, _) = np.zeros(tail.shape), np.nonzero(tail < 1)
        found[tail < 1] = self.positive_quantiles(rows, tail[tail < 1])
        return found

    def exceedance(self, limit: float) -> np.ndarray:
        return self.chance * self.positive_above(limit) if limit >= 0 else np.ones_like(self.chance)

    def nll(self, y: np.ndarray) -> np.ndarray:
        positive = self.positive_nll(np.where(y > 0, y, 1)) - np.log(self.chance)
        return np.select([y > 0, y == 0], [positive, -np.log1p(-self.chance)], np.inf)

    @abstractmethod
    def positive_quantiles(self, rows: np.ndarray, tail: np.ndarray) -> np.ndarray:
        """For each of these rows, the value that the positive part passes with chance ``tail``."""

    @abstractmethod
    def positive_above(self, limit: float) -> np.ndarray: ...

    @abstractmethod
    def positive_nll(self, y: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Trend:
    """A parameter at some ascending values of log μ. It is linear between them, and flat beyond."""

    knots: np.ndarray
    values: np.ndarray

    def at(self, total: np.ndarray) -> np.ndarray:
        return np.interp(total, self.knots, self.values)


@dataclass(frozen=True)
class HurdleFamily(NumberFamily):
    link = LogLink()

    zeros: Trend
    """The parameter that, with the mean, gives the chance of a target above zero."""
    zero_table: Tensor
    """(K,): what each feature adds to that chance's log-odds, beyond what the mean says."""
    dispersion: Trend
    """Of the positive part."""

    @staticmethod
    def loss(y: Tensor, weights: Tensor, k: float = 1.0) -> RowLoss:
        """The quasi-likelihood (Wedderburn, 1974) for a variance proportional to μ(1 + kμ)."""

        def loss(sums: Tensor) -> tuple[float, Tensor]:
            total = sums[:, 0].clamp(-MOST_LOG, MOST_LOG)
            mean = total.exp()
            value = weights @ ((y + 1 / k) * (k * mean).log1p() - y * total)
            return float(value), (weights * (mean - y) / (1 + k * mean))[:, None]

        return loss

    @staticmethod
    @abstractmethod
    def chance_from_mean(total: np.ndarray, zeros: np.ndarray) -> np.ndarray:
        """The chance of a target above zero, from log μ and the parameter of ``zeros``."""

    def chance(self, total: np.ndarray, extra: np.ndarray) -> np.ndarray:
        usual = self.chance_from_mean(total, self.zeros.at(total))
        log_odds = special.logit(usual.clip(1e-300, 1 - LEAST_CHANCE)) + extra
        return special.expit(log_odds).clip(1e-300, 1 - LEAST_CHANCE)

    def residuals(self, y: np.ndarray, rows: RowParameters) -> np.ndarray:
        """The log of the target over its prediction, and so −∞ for a zero."""
        with np.errstate(divide="ignore"):
            return np.log(np.where(y >= 0, y, np.nan)) - rows.total

    def working_residuals(
        self, y: np.ndarray, rows: RowParameters
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pearson's residuals, which are finite at zero."""
        return (y * np.exp(-rows.total) - 1) / rows.aleatoric, np.ones(len(y))

    def noise_band(
        self, index: int, noise: np.ndarray, rows: RowParameters, level: float
    ) -> np.ndarray:
        return self.residuals(self.predictive(rows).interval(level).T, rows)

    def _extra(self, rows: Rows) -> Tensor:
        return rows.read(self.zero_table).sum(0)
