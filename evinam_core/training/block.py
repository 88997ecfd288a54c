"""A part of the posterior whose coefficients share one precision matrix."""

import math

import torch
from torch import Tensor

from evinam_core.progress import Monitor
from evinam_core.training.sparse import Sparse

# Keeps the precision matrix invertible when columns are twins and there is no noise.
_JITTER = 1e-11
# A coefficient stands still if the data know less than this share of what the prior does.
_STILL = 0.03
# Degrees of freedom that vouch for a strength as it is, so that thin evidence moves it slowly.
_INERTIA = 0.3


class Block:
    """Holds ``RᵀBᵀWBR + Λ`` for the coefficients (P, C) of a table ``θ = R a``, for all C outputs.

    Only the coefficients that the data can move are coupled in that matrix. The others, mostly the
    fine wiggles of smooth shapes, stay close to their independent priors and keep their diagonal.
    """

    information: Tensor
    """(P,): the diagonal of ``RᵀBᵀWBR``."""
    gram: Tensor
    """That matrix for the ``coupled`` coefficients."""

    def __init__(
        self, rows: Sparse, profiles: Tensor, families: Tensor, strengths: Tensor, monitor: Monitor
    ) -> None:
        """A coefficient's prior variance is its ``profiles`` times its family's ``strengths``."""
        self.rows, self.monitor = rows, monitor
        self.profiles, self.families, self.strengths = profiles, families, strengths
        self.free = torch.ones_like(strengths, dtype=torch.bool)
        # How much more a coefficient varies by chance than it would among independent rows.
        self._luck = torch.ones_like(profiles[:, 0])

    def expand(self, coefficients: Tensor) -> Tensor:
        """``R @ coefficients``"""
        raise NotImplementedError

    def contract(self, table: Tensor) -> Tensor:
        """``Rᵀ @ table``"""
        raise NotImplementedError

    def weigh(self, weights: Tensor, exactly: bool) -> None:
        """Set ``information``, ``couple``, set ``gram`` and ``factorise``."""
        raise NotImplementedError

    @property
    def prior_variance(self) -> Tensor:
        return (self.profiles * self.strengths[self.families]).sum(1)

    @property
    def spent(self) -> Tensor:
        """(P,): how far the data, rather than the prior, decided each coefficient."""
        return 1 - self.precision * self.variance

    @property
    def strengths_in_use(self) -> float:
        """Roughly how many degrees of freedom went into setting the prior's strengths."""
        spent = self.spent.clamp_min(0)
        by_family = spent.new_zeros(len(self.strengths)).index_add_(0, self.families, spent)
        return float(by_family[self.free[:, 0]].clamp_max(2).sum())

    def couple(self, n_candidates: int, most: int) -> Tensor:
        mobility = (self.information * self.prior_variance)[:n_candidates]
        least = mobility.topk(min(most, len(mobility))).values[-1].clamp_min(_STILL)
        self.coupled = (mobility >= least).nonzero()[:, 0]
        return self.coupled

    def factorise(self) -> None:
        self.precision = self._luck / self.prior_variance + _JITTER * self.information
        matrix = self.gram.clone()
        matrix.diagonal().add_(self.precision[self.coupled])
        self._factor, failed = torch.linalg.cholesky_ex(matrix)
        self.monitor.check(float("nan") if failed else 0.0)
        self.inverse = torch.cholesky_inverse(self._factor)
        self.variance = 1 / (self.information + self.precision)
        self.variance[self.coupled] = self.inverse.diagonal()

    def solve(self, gradient: Tensor) -> Tensor:
        solved = self.variance[:, None] * gradient
        return solved.index_copy_(0, self.coupled, self.inverse @ gradient[self.coupled])

    def follow_evidence(
        self, coefficients: Tensor, n_free: float, n_terms: int, n: float, luck: Tensor | None
    ) -> Tensor:
        """One Fellner-Schall step, and how the coefficients would move for a quadratic loss.

        A coefficient with more ``luck`` than independent rows would give it is shrunk harder.
        """
        before, n_values = self.precision, n * n_free
        asked = coefficients.square().sum(1) * (before / self._luck) ** 2
        # Among many terms and few rows some will fit by luck, so each must then show more.
        scepticism = 1 + 2 * math.log(n_terms) * n_terms / (n_terms + n_values)
        expected = (before - before**2 * self.variance).clamp_min(0) / self._luck

        def by_family(per_coefficient: Tensor) -> Tensor:
            parts = self.profiles * per_coefficient[:, None]
            return torch.zeros_like(self.strengths).index_add_(0, self.families, parts)

        inertia = _INERTIA * min(1, (n_values / n_terms / 10) ** 2)
        wanted, spent = (
            self.strengths * by_family(part) + inertia
            for part in (asked, scepticism * n_free * expected)
        )
        self.strengths *= torch.where(self.free, (wanted / spent).clamp(1e-2, 1e2), 1)
        self._luck = self._luck if luck is None else luck
        self.factorise()
        return self.solve((before - self.precision)[:, None] * coefficients)

    def evidence(self, coefficients: Tensor, n_free: float) -> float:
        """In nats: how much likelier the data are with this block than without, the rest fixed."""
        coupled = coefficients[self.coupled] / self._luck[self.coupled, None].sqrt()
        cost = (self.information / self.precision).log1p()
        cost[self.coupled] = (self._factor.diagonal().square() / self.precision[self.coupled]).log()
        apart = coefficients.square().sum(1) / self.variance / self._luck
        apart[self.coupled] = (self._factor.T @ coupled).square().sum(1)
        return float(apart.sum() - n_free * cost.sum()) / 2

    def widen(self, moves: Tensor) -> None:
        """Replace Σ by the jackknife of these ``moves`` (P, m), wherever that is wider."""
        unsure = self.inverse * (self.precision * self._luck)[self.coupled].sqrt()
        whitened = self._factor.T @ torch.cat([moves[self.coupled], unsure], dim=1)
        ratios, directions = torch.linalg.eigh(whitened @ whitened.T)
        extra = directions * (ratios - 1).clamp_min(0).sqrt()
        extra = torch.linalg.solve_triangular(self._factor.T, extra, upper=True)
        self.inverse = self.inverse + extra @ extra.T
        self.variance *= self._luck
        self.variance[self.coupled] = self.inverse.diagonal()
