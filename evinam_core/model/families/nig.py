"""Fitted regressors: tables that add up to a Normal-Inverse-Gamma distribution for each row."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from evinam_core.model import constants
from evinam_core.model.activations import ACTIVATIONS, ActivationName
from evinam_core.model.covariance import Covariance
from evinam_core.model.layout import Layout, Rows
from evinam_core.model.noise_trend import NoiseTrend
from evinam_core.model.pairs import Pair, edit_changes, with_values, with_variances, with_zeros
from evinam_core.model.parts import Decomposition, TermValues

# Rounding can take a sum of signed shares just below zero.
_LEAST_VARIANCE = 1e-12
NIG_FLOORS = (1e-8, 1 + 1e-6, 1e-8)
"""The least ν, α and β of a standardised target."""


class NIG(NamedTuple):
    """The parameters of Eq. 2, and the two uncertainties in the target's units. Each is (n,)."""

    aleatoric: Tensor
    epistemic: Tensor
    gamma: Tensor
    nu: Tensor
    alpha: Tensor
    beta: Tensor

    @property
    def width(self) -> Tensor:
        """The scale w of the Student-t that the target follows (Eq. 3)."""
        return width_squared(self.nu, self.alpha, self.beta).sqrt()


def width_squared(nu: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    """The square of w in Eq. 3."""
    return beta * (1 + nu) / (alpha * nu)


def student_nll(residual: Tensor, width_squared: Tensor, alpha: Tensor) -> Tensor:
    """The negative log-density of a Student-t with ``2 * alpha`` degrees of freedom."""
    spread = 2 * alpha * width_squared
    constant = torch.lgamma(alpha) - torch.lgamma(alpha + 0.5) + 0.5 * math.log(math.pi)
    return constant + 0.5 * spread.log() + (alpha + 0.5) * torch.log1p(residual.square() / spread)


@dataclass(frozen=True)
class CountedNIG:
    """γ with its posterior covariance, and the noise scale s = √(β/α) as positive shares."""

    scale: ClassVar[None] = None
    """The shapes are on the scale of the family's link."""

    layout: Layout
    gamma: Tensor
    noise: Tensor
    noise_trend: NoiseTrend
    alpha: float
    covariance: Covariance
    extrapolation_variance: float
    """The epistemic variance added one standard deviation beyond a feature's range."""
    pairs: tuple[Pair, ...]
    """They add to γ and to the epistemic variance. The noise is the single features' alone."""
    mean_shift: Tensor | None = None
    """(K,): the part of ``gamma`` that leads from the Student-t's centre to the mean."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    """The terms' sum, exposure aside, stays between these."""

    def mean(self, rows: Rows) -> Tensor:
        return self._terms(rows).sum(0).clamp(*self.limits) + self._exposure(rows).sum(0)

    def sums(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """The terms' sum before any limit, and the log of the exposure."""
        total = self._terms(rows).sum(0)
        return total, self._exposure(rows).sum(0).expand_as(total)

    def unlimited(self, rows: Rows) -> Tensor:
        """(1 + J + pairs, n): each term's value, before any limit shrinks it."""
        terms = self._terms(rows)
        return terms + with_zeros(self._exposure(rows), terms)

    def distribution(self, rows: Rows) -> NIG:
        gamma = centre(self, rows)
        scale = rows.read(self.noise).sum(0) * self._noise_factor(rows, gamma)
        noise, alpha = scale.square(), torch.full_like(gamma, self.alpha)
        variance = torch.maximum(self._variance(rows).sum(0), _LEAST_VARIANCE * noise)
        return NIG(scale, variance.sqrt(), gamma, noise / variance, alpha, alpha * noise)

    def split(self, rows: Rows, output: int = 0) -> Decomposition:
        contributions = self._contributions(rows)
        noise = rows.read(self.noise) * self._noise_factor(rows, centre(self, rows))
        return Decomposition(
            contributions, with_zeros(noise * noise.sum(0), contributions), self._variance(rows)
        )

    def aleatoric(self, rows: Rows) -> Tensor:
        return rows.read(self.noise).sum(0) * self._noise_factor(rows, centre(self, rows))

    def _noise_factor(self, rows: Rows, gamma: Tensor) -> Tensor:
        """An edit says nothing of the noise, which therefore follows the γ that was fitted."""
        if rows.edit is not None:
            total = self._terms(rows).sum(0)
            fitted = total - edit_changes(self.pairs, rows).sum(0) - rows.edit[0]
            gamma = gamma + fitted.clamp(*self.limits) - total.clamp(*self.limits)
        return self.noise_trend.at(gamma)

    def _variance(self, rows: Rows) -> Tensor:
        singles = self.covariance.shares(self.layout, rows) + rows.beyond(
            self.extrapolation_variance
        )
        variance = with_variances(singles, self.pairs, rows)
        return variance if rows.edit is None else variance + self._doubt(rows, variance.sum(0))

    def _doubt(self, rows: Rows, variance: Tensor) -> Tensor:
        """Each term's variance for its edits: their square, as a bias adds to a squared error."""
        assert rows.edit is not None
        assert self.layout.layer is not None
        changes = edit_changes(self.pairs, rows)
        squares = changes.square()
        if not self.layout.layer.multiplies:
            return squares
        needed = variance * torch.expm1((-2 * (changes.sum(0) + rows.edit[0])).clamp_max(600))
        needed = needed.clamp_max(constants.MOST_VARIANCE_FOR_LOWERING)
        return squares * (needed / squares.sum(0).clamp_min(1e-300)).clamp_min(1)

    def _terms(self, rows: Rows) -> Tensor:
        """Each term's value, but for an exposure's, which no limit holds."""
        singles = rows.read(self.gamma)
        if rows.offset is not None:
            singles += rows.offset - self._exposure(rows)
        if rows.edit is not None:
            singles += rows.edit
            singles[self.layout.removed_terms] = 0
        return with_values(singles[..., None], self.pairs, rows)[..., 0]

    def _exposure(self, rows: Rows) -> Tensor:
        """(1 + J, n), or (1 + J, 1) if it is all zeros: the exposure's term alone."""
        is_exposure = rows.fraction.new_zeros(len(rows.fraction), 1)
        if rows.offset is None or self.layout.exposure is None:
            return is_exposure
        is_exposure[self.layout.exposure.term] = 1
        return rows.offset * is_exposure

    def _contributions(self, rows: Rows) -> Tensor:
        """Where the sum would pass a limit, the terms that push it there shrink in proportion."""
        terms = self._terms(rows)
        excess = (total := terms.sum(0)) - total.clamp(*self.limits)
        if (beyond := excess != 0).any():
            pushing = (terms[1:, beyond] * excess[beyond].sign()).clamp_min(0)
            if rows.edit is not None:
                # An edit can take the intercept itself past a limit, with no term pushing.
                pushing += (pushing.sum(0) == 0) * terms[1:, beyond].abs().clamp_min(1e-300)
            terms[1:, beyond] -= excess[beyond] * pushing / pushing.sum(0)
        return terms + with_zeros(self._exposure(rows), terms)

    def difference(self, rows: Rows, reference: Rows, output: int = 0) -> Tensor:
        """Each term's part, (1 + J + pairs, n), of the sum's change from one ``reference`` row.

        Where a limit cuts the change short, all parts shrink in proportion.
        """
        new, old = self._terms(rows), self._terms(reference)
        free, held = (
            new.sum(0) - old.sum(0),
            new.sum(0).clamp(*self.limits) - old.sum(0).clamp(*self.limits),
        )
        changes = (new - old) * torch.where(free == held, 1, held / free)
        return changes + with_zeros(self._exposure(rows) - self._exposure(reference), changes)

    def surface(self, pair: Pair, output: int = 0) -> tuple[Tensor, Tensor]:
        """A pair's contribution at its points, and the variance of that."""
        removed = (pair.table - pair.values)[:, 0]
        return pair.values[:, 0], pair.variance_at_points() + removed.square()

    def shapes(self) -> Tensor:
        return self.layout.with_exposure(self.gamma)[:, None]

    def curve(self, rows: Rows, index: int, output: int = 0) -> TermValues:
        own = rows.only(index)
        beyond = own.beyond(self.extrapolation_variance)
        variance = (self.covariance.own(own) + beyond)[0]
        noise = own.read(self.noise)[0]
        effect = own.read(self.gamma) + (0 if own.offset is None else own.offset)
        if own.edit is not None:
            effect, variance = effect + own.edit, variance + own.edit[0].square()
        return TermValues(effect[0], variance, noise, variance.sqrt())

    def contrast_variance(self, rows: Rows, origin: Rows, index: int, output: int) -> Tensor:
        """The variance of one term's change from each ``origin`` to each row."""
        one, other = rows.only(index), origin.only(index)
        variance = self.covariance.of_difference(one, other)
        variance += sum(each.beyond(self.extrapolation_variance) for each in (one, other))
        return (variance + one.edit_from(other).square())[0]


@dataclass(frozen=True)
class LearnedNIG:
    """The paper's model: a table for each of the four parameters."""

    scale: ClassVar[None] = None
    pairs: ClassVar[tuple[Pair, ...]] = ()

    layout: Layout
    gamma: Tensor
    evidence: Tensor
    """(K, 3): the terms' parts of ν, α and β."""
    extrapolation_variance: float
    """The target's variance."""
    link_at_sum: ActivationName | None
    """If set, ``evidence`` adds up to what this link turns into the parameters (Eq. 6)."""
    mean_shift: Tensor | None = None

    def mean(self, rows: Rows) -> Tensor:
        return self._contributions(rows).sum(0)

    def _contributions(self, rows: Rows) -> Tensor:
        return rows.read(self.gamma) + (0 if rows.offset is None else rows.offset)

    def difference(self, rows: Rows, reference: Rows, output: int = 0) -> Tensor:
        """Each term's part, (1 + J, n), of the sum's change from one ``reference`` row."""
        return self._contributions(rows) - self._contributions(reference)

    def distribution(self, rows: Rows) -> NIG:
        sums = rows.total(self.evidence)
        if self.link_at_sum:
            sums = ACTIVATIONS[self.link_at_sum].apply(sums) + sums.new_tensor(NIG_FLOORS)
            sums[:, 2] *= self.extrapolation_variance
        nu, alpha, beta = sums.unbind(1)
        nu = 1 / (1 / nu + rows.beyond(self.extrapolation_variance).sum(0) * alpha / beta)
        width = width_squared(nu, alpha, beta).sqrt()
        return NIG(width, width * nu.rsqrt(), centre(self, rows), nu, alpha, beta)

    def split(self, rows: Rows, output: int = 0) -> Decomposition:
        """Eq. 4 is not additive, so a term's shares are βⱼ/β and νⱼ/ν of it.

        What going beyond the range adds to either uncertainty belongs to the features that did.
        With the link at the sum no feature has a share (Eq. 7), and all is background.
        """
        if self.link_at_sum:
            whole, gamma = self.distribution(rows), self._contributions(rows)
            background = torch.eye(len(gamma), 1).to(gamma)
            return Decomposition(
                gamma, background * whole.aleatoric**2, background * whole.epistemic**2
            )
        nu, alpha, beta = rows.read(self.evidence).unbind(2)
        inside = width_squared(nu.sum(0), alpha.sum(0), beta.sum(0))
        beyond = rows.beyond(self.extrapolation_variance)
        epistemic = inside / nu.sum(0)
        added = self.distribution(rows).epistemic.square() - epistemic
        return Decomposition(
            self._contributions(rows),
            inside * beta / beta.sum(0) + beyond,
            epistemic * nu / nu.sum(0) + added * (beyond / beyond.sum(0)).nan_to_num(0),
        )

    def aleatoric(self, rows: Rows) -> Tensor:
        return self.distribution(rows).aleatoric

    def shapes(self) -> Tensor:
        return self.gamma[:, None]

    def curve(self, rows: Rows, index: int, output: int = 0) -> TermValues:
        """A term has no variance of its own here, so it takes that of an otherwise average row."""
        gamma, aleatoric, epistemic = self.split(rows)
        shares = aleatoric[index].sqrt(), epistemic[index].sqrt()
        return TermValues(gamma[index], epistemic.sum(0), *shares)


def centre(tables: CountedNIG | LearnedNIG, rows: Rows) -> Tensor:
    """The centre of the Student-t, which skewed noise and the log link set apart from the mean."""
    mean = tables.mean(rows)
    return mean if tables.mean_shift is None else mean - rows.read(tables.mean_shift).sum(0)
