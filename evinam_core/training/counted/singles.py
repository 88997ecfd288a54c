"""The block of the posterior that holds the intercept and every feature's own shape."""

from typing import NamedTuple

import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.covariance import Covariance
from evinam_core.progress import Monitor
from evinam_core.training.counted.block import Block
from evinam_core.training.counted.prior import Prior, make_prior
from evinam_core.training.design import Design

# With fewer coupled coefficients per term than this, a dense product beats counting pairs.
_DENSE_BELOW = 8
_NO_VARIANCE = 1e-100


class _Gram(NamedTuple):
    """A Gram matrix, with the coefficients and the ``information`` that it was formed for."""

    matrix: Tensor
    coupled: Tensor
    information: Tensor


class Singles(Block):
    def __init__(
        self,
        design: Design,
        variance: float,
        generator: torch.Generator,
        monitor: Monitor,
        prior: Prior | None = None,
    ) -> None:
        self.design, self.prior = design, prior or make_prior(design.layout, design.mass)
        components = self.prior.first_components(variance)
        super().__init__(
            design, self.prior.profiles, self.prior.penalty_groups, components, monitor
        )
        self.free[0] = False
        if (exposure := design.layout.exposure) is not None:
            joint = self.penalty_groups[: len(self.prior.terms)]
            self.fix_at_zero(joint[self.prior.terms == exposure.term])
        self.most_coupled = budgets.COUPLED_COEFFICIENTS
        self._generator = generator
        self._sample: tuple[Design, Tensor, Tensor] | None = None
        self._formed: _Gram | None = None

    def fix_at_zero(self, penalty_groups: Tensor) -> None:
        self.components[penalty_groups], self.free[penalty_groups] = _NO_VARIANCE, False

    def expand(self, coefficients: Tensor) -> Tensor:
        return self.prior.basis @ coefficients

    def contract(self, table: Tensor) -> Tensor:
        return self.prior.basis_t @ table

    def weigh(self, weights: Tensor, exactly: bool) -> None:
        """A long table's precision comes from a sample: a larger one if wanted ``exactly``."""
        self.information = self.diagonal(weights)
        coupled = self.couple(len(self.prior.terms), self.most_coupled)
        gram = None if exactly else self._earlier_gram()
        if gram is None:
            gram = self._gram(weights, exactly)
            self._formed = _Gram(gram, coupled, self.information.clone())
        self.gram = gram
        self.information[coupled] = self.gram.diagonal()
        self.factorise()

    def _earlier_gram(self) -> Tensor | None:
        """The last one formed, rescaled, if each coefficient's precision is then about right."""
        if self._formed is None or not torch.isin(self.coupled, self._formed.coupled).all():
            return None
        matrix, coupled, earlier = self._formed
        factor = self.information[0] / earlier[0]
        precision = self.information + 1 / self.prior_variance
        changes = (self.information - factor * earlier).abs() / precision
        if changes[self.coupled].max() > budgets.PRECISION_DRIFT:
            return None
        places = torch.searchsorted(coupled, self.coupled)
        return matrix.index_select(0, places).index_select(1, places).mul_(factor)

    def diagonal(self, weights: Tensor) -> Tensor:
        """(P,): about the diagonal of ``RᵀBᵀWBR``, with a row split between its two knots."""
        return (self.prior.squares_t @ self.design.gather(weights[:, None]))[:, 0]

    def use_sandwich(self, squared_scores: Tensor) -> None:
        """Replace Σ by White's (1980) sandwich, which holds whatever each row's noise is."""
        middle = self._gram(squared_scores, exactly=True)
        middle.diagonal().add_((self.precision * self.design_effect)[self.coupled])
        self.inverse = self.inverse @ middle @ self.inverse
        self.variance *= self.design_effect
        self.variance[self.coupled] = self.inverse.diagonal()

    def _gram(self, weights: Tensor, exactly: bool) -> Tensor:
        prior, design, coupled = self.prior, self.design, self.coupled
        about, per_knot = budgets.LAST_PRECISION_ROWS if exactly else budgets.PRECISION_ROWS
        if design.n_rows > 1.5 * about:
            if exactly or self._sample is None:
                self._sample = design.thinned(about, per_knot, weights, self._generator)
            design, keep, stands_for = self._sample
            weights = weights[keep] * stands_for
        if len(coupled) < _DENSE_BELOW * len(design.layout.joint_terms):
            return design.project(weights, prior.joint_basis[:, coupled], prior.terms[coupled])
        return prior.contract(prior.contract(design.gram(weights))[coupled].T)[coupled]

    def covariance(self) -> Covariance:
        """Σ over the knots. An unseen level has the levels' prior variance, as a random effect."""
        joint = self.variance[: len(self.prior.terms)].diag()
        joint[self.coupled[:, None], self.coupled] = self.inverse
        joint = self.prior.expand(self.prior.expand(joint).T)
        covariance, groups = self._over_knots(joint, self.variance), self.prior.level_groups
        covariance.diagonal[list(groups)] = self.components[list(groups.values()), 0]
        return covariance

    def smoothing_covariance(self, coefficients: Tensor, n: float) -> Covariance:
        """What the variance components' own uncertainty adds to Σ (Kass and Steffey, 1989).

        With few rows, a real effect is often estimated to have no variance, and so would get no
        band. Each component is therefore raised to a size that the data could not rule out. The
        variance that this adds, and the square of the move that it makes, are taken one
        coefficient at a time.
        """
        rows_each = n / len(self.components)
        # With more terms than rows most must be nil, and with many rows the components are known.
        few, many = constants.UNRULED_ROWS
        plausible = constants.UNRULED_DF * min(rows_each / few, 1, many / rows_each) ** 2
        seen = torch.zeros_like(self.components).index_add_(
            0, self.penalty_groups, self.profiles * self.information[:, None]
        )
        raised = self.components + plausible * self.free * (1 / seen).nan_to_num(0, 0)
        prior_variance = (self.profiles * raised[self.penalty_groups]).sum(1)
        before, after = (
            1 / (self.information + self.design_effect / each)
            for each in (self.prior_variance, prior_variance)
        )
        moves = coefficients.square().mean(1) * (after / before - 1).square()
        return self.diagonal_covariance((after - before) * self.design_effect + moves)

    def diagonal_covariance(self, variances: Tensor) -> Covariance:
        """Σ over the knots, for independent coefficients with these ``variances`` (P,)."""
        blocks = self.prior.joint_blocks
        parts = variances[: len(self.prior.terms)].split([block.shape[1] for block in blocks])
        joint = (block * part @ block.T for block, part in zip(blocks, parts, strict=True))
        return self._over_knots(torch.block_diag(*joint), variances)

    def _over_knots(self, joint: Tensor, variances: Tensor) -> Covariance:
        """``joint`` is over the knots already. The other terms' part comes from ``variances``."""
        others = variances.clone()
        others[: len(self.prior.terms)] = 0
        slopes = torch.zeros_like(others)
        slopes[self.prior.slopes] = others[self.prior.slopes]
        diagonal = (self.prior.squares @ (others - slopes)[:, None])[:, 0]
        lines = self.expand(slopes.sqrt()[:, None])[:, 0] if self.prior.slopes else None
        return Covariance(((joint + joint.T) / 2).contiguous(), diagonal, lines)
