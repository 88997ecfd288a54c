"""Counts with zeros. Above zero, a count less one is negative binomial or binomial."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special, stats

from evinam_core.model.families.base import RowParameters
from evinam_core.model.families.hurdle import Hurdle, HurdleFamily

# A dispersion this near zero is the Poisson's, which both distributions have as their limit.
_POISSON = 1e-7
_CRPS_POINTS = 64


@dataclass(frozen=True)
class CountHurdle(Hurdle):
    """With m for the mean less one, the variance is m(1 + dispersion·m) for a positive
    ``dispersion``, and about m(1 + dispersion) for a negative one."""

    @cached_property
    def _law(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whether each row's is negative binomial; and its n and p, as scipy takes them."""
        excess, wide = (self.mean_if_positive - 1).clip(1e-9, 1e15), self.dispersion >= 0
        size = np.abs(self.dispersion).clip(min=_POISSON)
        n = np.where(wide, 1 / size, np.ceil(excess / size))
        return wide, n, np.where(wide, n, excess) / np.where(wide, n + excess, n)

    def positive_quantiles(self, rows: np.ndarray, tail: np.ndarray) -> np.ndarray:
        wide, n, p = (part[rows] for part in self._law)
        found = np.empty(len(rows))
        for law, at in ((stats.nbinom, wide), (stats.binom, ~wide)):
            found[at] = law.isf(tail[at], n[at], p[at])
        return 1 + found

    def positive_above(self, limit: float | np.ndarray) -> np.ndarray:
        (wide, n, p), k = self._law, np.floor(np.minimum(limit, 1e300))
        chance = special.betainc(
            np.maximum(k, 1), np.where(wide, n, (n - k + 1).clip(min=1)), np.where(wide, 1 - p, p)
        )
        return np.where(k < 1, 1.0, chance * (wide | (k <= n)))

    def positive_nll(self, y: np.ndarray) -> np.ndarray:
        (wide, n, p), k = self._law, np.maximum(y - 1, 0)
        # Both are (k + rest) trials, of which ``rest`` went one way and k the other.
        rest, chance = np.where(wide, n, (n - k).clip(min=0)), np.where(wide, 1 - p, p)
        ways = -special.betaln(k + 1, rest + ~wide) - np.log(k + rest + ~wide)
        nll = -(ways + special.xlogy(k, chance) + special.xlog1py(rest, -chance))
        return np.where(wide | (k <= n), nll, np.inf)

    def crps(self, y: np.ndarray) -> np.ndarray:
        """The sum over k of (P(Y > k) − [y > k])², in steps of several k for large counts."""
        low, high = self.quantiles(np.array([1e-4, 1 - 1e-4])).T
        n_points = int(min((high - low).max() + 1, _CRPS_POINTS))
        # Steps grow away from the lower end, as the tail of a skewed count does.
        shares = np.linspace(0, 1, n_points + 1)[:, None]
        edges = (
            low + shares * n_points + np.round(shares**2 * (high + 1 - low - n_points).clip(min=0))
        )
        edges = edges.round()
        above = self.chance * self.positive_above((edges[:-1] + edges[1:] - 1) / 2)
        passed, widths = y.clip(edges[:-1], edges[1:]) - edges[:-1], np.diff(edges, axis=0)
        inside = (passed * (1 - above) ** 2 + (widths - passed) * above**2).sum(0)
        return inside + np.abs(y - y.clip(edges[0], edges[-1]))


@dataclass(frozen=True)
class CountFamily(HurdleFamily):
    @staticmethod
    def chance_from_mean(total: np.ndarray, zeros: np.ndarray) -> np.ndarray:
        """1 − (1 + kμ)^(−1/k), with k = exp(zeros) − 1.

        That is a negative binomial's chance for k > 0, a Poisson's at 0, and a binomial's below.
        """
        k = np.expm1(zeros)
        k = np.where(np.abs(k) < _POISSON, _POISSON, k)
        return -np.expm1(-np.log1p((k * np.exp(total)).clip(min=-1 + 1e-15)) / k)

    def chance(self, total: np.ndarray, extra: np.ndarray) -> np.ndarray:
        """A count's chance of passing zero cannot pass its mean. The features get half the room."""
        most = (self.chance_from_mean(total, self.zeros.at(total)) + np.exp(total)) / 2
        return np.minimum(super().chance(total, extra), most)

    def predictive(self, rows: RowParameters) -> CountHurdle:
        """The epistemic variance joins the dispersion, as a Gamma on a Poisson's rate does."""
        chance, dispersion = self.chance(rows.total, rows.extra), self.dispersion.at(rows.total)
        mean = np.exp(rows.total) / chance
        excess = (mean - 1).clip(min=1e-9)
        # The variance over the mean, less one.
        surplus = (
            np.where(dispersion > 0, dispersion * excess, dispersion) + rows.epistemic**2 * excess
        )
        return CountHurdle(chance, mean, np.where(surplus > 0, surplus / excess, surplus))
