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
# Groups are independent, so any number of them can stand as one.
_MOST_GROUPS, _MOST_GROUP_CELLS = 500, 5_000_000
_MOST_GROUP_LEVERAGE = 0.75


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
        self.precision = 1 / self.prior_variance + _JITTER * self.information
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
        self, coefficients: Tensor, n_free: float, n_terms: int, n: float
    ) -> Tensor:
        """One Fellner-Schall step, and how the coefficients would move for a quadratic loss."""
        before, n_values = self.precision, n * n_free
        asked = coefficients.square().sum(1) * before**2
        # Among many terms and few rows some will fit by luck, so each must then show more.
        scepticism = 1 + 2 * math.log(n_terms) * n_terms / (n_terms + n_values)
        expected = (before - before**2 * self.variance).clamp_min(0) * self._luck

        def by_family(per_coefficient: Tensor) -> Tensor:
            parts = self.profiles * per_coefficient[:, None]
            return torch.zeros_like(self.strengths).index_add_(0, self.families, parts)

        inertia = _INERTIA * min(1, (n_values / n_terms / 10) ** 2)
        wanted, spent = (
            self.strengths * by_family(part) + inertia
            for part in (asked, scepticism * n_free * expected)
        )
        self.strengths *= torch.where(self.free, (wanted / spent).clamp(1e-2, 1e2), 1)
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

    def see_groups(self, groups: Tensor, slope: Tensor, weights: Tensor) -> Tensor:
        """Find how leaving out each group would move the coefficients, and its own rows (n, C).

        Wiggles that single groups account for are then no evidence for a wiggly shape.
        """
        n_outputs = slope.shape[1]
        most = min(_MOST_GROUPS, max(_MOST_GROUP_CELLS // (self.rows.size * n_outputs), 10))
        groups, n_groups = groups % most, min(int(groups.max()) + 1, most)
        apart = self.rows.by_group(groups, n_groups)
        scores = self.contract(apart.gather(slope).view(self.rows.size, -1))
        moves = self.solve(scores)
        shift = apart.spread(self.expand(moves).view(-1, n_outputs))
        own = shift.square().sum(1) * weights
        # A group has pulled the fit toward itself, which hides this share of its move.
        pull = (scores * moves).sum(0).view(n_groups, -1).sum(1).clamp_min(1e-300)
        leverage = torch.zeros_like(pull).index_add_(0, groups, own.double()) / pull
        kept = 1 - leverage.clamp_max(_MOST_GROUP_LEVERAGE)
        moves = moves / kept.repeat_interleave(n_outputs) / max(n_outputs - 1, 1) ** 0.5
        self._moves = moves[self.coupled]
        fitted = (self.spent / self.precision).clamp_min(1e-300)
        independent = self.variance * self.spent
        independent[self.coupled] = (self.inverse @ self.gram * self.inverse).sum(1)
        self._luck = 1 + (moves.square().sum(1) - independent).clamp_min(0) / fitted
        return shift / kept[groups, None]

    def widen_for_groups(self) -> None:
        """Replace Σ by the groups' jackknife, in every direction in which that is wider."""
        unsure = self.inverse * self.precision[self.coupled].sqrt()
        whitened = self._factor.T @ torch.cat([self._moves, unsure], dim=1)
        ratios, directions = torch.linalg.eigh(whitened @ whitened.T)
        extra = directions * (ratios - 1).clamp_min(0).sqrt()
        extra = torch.linalg.solve_triangular(self._factor.T, extra, upper=True)
        self.inverse = self.inverse + extra @ extra.T
        self.variance[self.coupled] = self.inverse.diagonal()
