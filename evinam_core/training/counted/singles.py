"""The block of the posterior that holds the intercept and every feature's own shape."""

import torch
from torch import Tensor

from evinam_core.model import budgets
from evinam_core.model.covariance import Covariance
from evinam_core.progress import Monitor
from evinam_core.training.counted.block import Block
from evinam_core.training.counted.prior import make_prior
from evinam_core.training.design import Design

# With fewer coupled coefficients per term than this, a dense product beats counting pairs.
_DENSE_BELOW = 8


class Singles(Block):
    def __init__(
        self, design: Design, variance: float, generator: torch.Generator, monitor: Monitor
    ) -> None:
        self.design, self.prior = design, make_prior(design.layout, design.mass)
        components = self.prior.first_components(variance)
        super().__init__(
            design, self.prior.profiles, self.prior.penalty_groups, components, monitor
        )
        self.free[0] = False
        self._thinned = (
            design.thinned(budgets.PRECISION_ROWS, generator)
            if design.n_rows > 1.5 * budgets.PRECISION_ROWS
            else None
        )

    def expand(self, coefficients: Tensor) -> Tensor:
        return self.prior.basis @ coefficients

    def contract(self, table: Tensor) -> Tensor:
        return self.prior.basis_t @ table

    def weigh(self, weights: Tensor, exactly: bool) -> None:
        """Unless it is wanted ``exactly``, a long table's precision is estimated from a sample."""
        prior, design = self.prior, self.design
        self.information = (prior.squares_t @ design.gather(weights[:, None]))[:, 0]
        coupled = self.couple(len(prior.terms), budgets.COUPLED_COEFFICIENTS)
        if self._thinned is not None and not exactly:
            design, keep, stands_for = self._thinned
            weights = weights[keep] * stands_for
        if len(coupled) < _DENSE_BELOW * len(design.layout.joint_terms):
            self.gram = design.project(weights, prior.joint_basis[:, coupled], prior.terms[coupled])
        else:
            self.gram = prior.contract(prior.contract(design.gram(weights))[coupled].T)[coupled]
        self.information[coupled] = self.gram.diagonal()
        self.factorise()

    def covariance(self) -> Covariance:
        """Σ over the knots. An unseen level has the levels' prior variance, as a random effect."""
        n_joint = len(self.prior.terms)
        joint = self.inverse.new_zeros(n_joint, n_joint)
        joint.diagonal().copy_(self.variance[:n_joint])
        joint[self.coupled[:, None], self.coupled] = self.inverse
        for _ in range(2):
            joint = self.prior.expand(joint).T
        diagonal = self.variance.clone()
        diagonal[:n_joint] = 0
        diagonal = self.expand(diagonal[:, None])[:, 0]
        penalty_groups = self.prior.level_groups
        diagonal[list(penalty_groups)] = self.components[list(penalty_groups.values()), 0]
        return Covariance(((joint + joint.T) / 2).contiguous(), diagonal)
