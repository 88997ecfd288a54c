"""A part of the posterior whose coefficients share one precision matrix."""

import math

import torch
from torch import Tensor

from evinam_core.model import constants
from evinam_core.progress import Monitor
from evinam_core.training.sparse import Sparse

# Keeps the precision matrix invertible when two columns are equal and there is no noise.
_JITTER = 1e-11


def _risk_inflation(n_terms: int, n_values: Tensor) -> Tensor:
    """With many terms for the rows, some fit by chance, so each needs more evidence.

    The factor rises toward the 2 log(terms) of Foster and George (1994).
    """
    return 1 + 2 * math.log(n_terms) * n_terms / (n_terms + n_values)


class Block:
    """Holds ``RᵀBᵀWBR + Λ`` for the coefficients (P, C) of a table ``θ = R a``, for all C outputs.

    B interpolates between knots, W holds the rows' weights, and the diagonal Λ is the prior's
    precision. Only the coefficients that the data can move are ``coupled`` in a dense matrix. The
    others, mostly the fine wiggles of smooth shapes, stay near their prior and keep their diagonal.
    """

    information: Tensor
    """(P,): the diagonal of ``RᵀBᵀWBR``."""
    gram: Tensor
    """That matrix for the ``coupled`` coefficients."""

    def __init__(
        self,
        rows: Sparse,
        profiles: Tensor,
        penalty_groups: Tensor,
        components: Tensor,
        monitor: Monitor,
    ) -> None:
        """A coefficient's prior variance is its ``profiles`` times its group's ``components``."""
        self.rows, self.monitor = rows, monitor
        self.profiles, self.penalty_groups, self.components = profiles, penalty_groups, components
        self.free = torch.ones_like(components, dtype=torch.bool)
        # Kish's design effect: each coefficient's sampling variance over that for independent rows.
        self.design_effect = torch.ones_like(profiles[:, 0])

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
        return (self.profiles * self.components.index_select(0, self.penalty_groups)).sum(1)

    @property
    def effective_df(self) -> Tensor:
        """(P,): each coefficient's effective degrees of freedom, from 0 (all prior) to 1."""
        return 1 - self.precision * self.variance

    @property
    def components_df(self) -> float:
        """The degrees of freedom, roughly, spent on the variance components: up to 2 a shape."""
        df = self.effective_df.clamp_min(0)
        by_group = df.new_zeros(len(self.components)).index_add_(0, self.penalty_groups, df)
        return float(by_group[self.free[:, 0]].clamp_max(2).sum())

    def couple(self, n_candidates: int, most: int) -> Tensor:
        data_to_prior = (self.information * self.prior_variance)[:n_candidates]
        least = (
            data_to_prior.topk(min(most, len(data_to_prior)))
            .values[-1]
            .clamp_min(constants.COUPLING_THRESHOLD)
        )
        self.coupled = (data_to_prior >= least).nonzero()[:, 0]
        return self.coupled

    def factorise(self) -> None:
        self.precision = self.design_effect / self.prior_variance + _JITTER * self.information
        matrix = self.gram.clone()
        matrix.diagonal().add_(self.precision.index_select(0, self.coupled))
        self._factor, failed = torch.linalg.cholesky_ex(matrix)
        self.monitor.check(float("nan") if failed else 0.0)
        self.inverse = torch.cholesky_inverse(self._factor)
        self.variance = (self.information + self.precision).reciprocal_()
        self.variance.index_copy_(0, self.coupled, self.inverse.diagonal())

    def solve(self, gradient: Tensor) -> Tensor:
        solved = self.variance[:, None] * gradient
        coupled = self.inverse @ gradient.index_select(0, self.coupled)
        return solved.index_copy_(0, self.coupled, coupled)

    def update_smoothing(
        self,
        coefficients: Tensor,
        n_free: float,
        n_terms: int,
        n: float,
        design_effect: Tensor | None,
    ) -> Tensor:
        """One Fellner-Schall step (Wood and Fasiolo, 2017) toward the marginal likelihood's peak.

        Each variance component is multiplied by the coefficients' observed sum of squares over
        the expected one. A coefficient's penalty is multiplied by its ``design_effect``. Returns
        the move of the coefficients to their new mode, which is exact for a quadratic loss.
        """
        before, n_values = self.precision, n * n_free / self._shape_design_effect(design_effect)
        observed = coefficients.square().sum(1) * (before / self.design_effect) ** 2
        multiplicity = _risk_inflation(n_terms, n_values)
        expected = (before - before**2 * self.variance).clamp_min(0) / self.design_effect

        def by_group(per_coefficient: Tensor) -> Tensor:
            parts = self.profiles * per_coefficient[:, None]
            return torch.zeros_like(self.components).index_add_(0, self.penalty_groups, parts)

        damping = constants.SMOOTHING_DAMPING * ((n_values / n_terms / 10) ** 2).clamp_max(1)
        numerator, denominator = (
            self.components * part + damping
            for part in (by_group(observed), multiplicity * n_free * by_group(expected))
        )
        self.components *= torch.where(self.free, (numerator / denominator).clamp(1e-2, 1e2), 1)
        self.design_effect = self.design_effect if design_effect is None else design_effect
        self.factorise()
        return self.solve((before - self.precision)[:, None] * coefficients)

    def _shape_design_effect(self, design_effect: Tensor | None) -> Tensor:
        """(shapes, 1): a feature that describes the groups rests on their number, not the rows'."""
        largest = torch.ones_like(self.components[:, 0])
        if design_effect is not None:
            largest.scatter_reduce_(0, self.penalty_groups, design_effect.to(largest), "amax")
        return largest[:, None]

    def evidence(self, coefficients: Tensor, n_free: float) -> float:
        """The log Bayes factor for this block against none, with the other blocks held fixed."""
        coupled = coefficients[self.coupled] / self.design_effect[self.coupled, None].sqrt()
        cost = (self.information / self.precision).log1p()
        cost[self.coupled] = (self._factor.diagonal().square() / self.precision[self.coupled]).log()
        fit = coefficients.square().sum(1) / self.variance / self.design_effect
        fit[self.coupled] = (self._factor.T @ coupled).square().sum(1)
        return float(fit.sum() - n_free * cost.sum()) / 2

    def log_bayes_factors(self, coefficients: Tensor) -> Tensor:
        """(P,): for each coefficient against its being zero, by the Savage-Dickey ratio."""
        fit = coefficients.square().sum(1) / (self.variance * self.design_effect)
        return (fit + coefficients.shape[1] * (self.variance * self.precision).log()) / 2

    def widen(self, moves: Tensor) -> None:
        """Raise Σ to the cluster jackknife's covariance, in each direction where that is larger.

        ``moves`` (P, m) are the coefficients' changes as each group is left out.
        """
        prior_part = self.inverse * (self.precision * self.design_effect)[self.coupled].sqrt()
        whitened = self._factor.T @ torch.cat([moves[self.coupled], prior_part], dim=1)
        ratios, directions = torch.linalg.eigh(whitened @ whitened.T)
        extra = directions * (ratios - 1).clamp_min(0).sqrt()
        extra = torch.linalg.solve_triangular(self._factor.T, extra, upper=True)
        self.inverse = self.inverse + extra @ extra.T
        self.variance *= self.design_effect
        self.variance[self.coupled] = self.inverse.diagonal()
