"""Fitted regressors: tables that add up to a Normal-Inverse-Gamma distribution for each row."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from evinam_core.model.activations import ACTIVATIONS, ActivationName
from evinam_core.model.doubt import Covariance
from evinam_core.model.layout import Layout, Rows
from evinam_core.model.level import Level
from evinam_core.model.pairs import Pair, with_values, with_variances, with_zeros
from evinam_core.model.parts import Curve, Split

# Rounding can take a sum of signed shares just below zero.
_LEAST_DOUBT = 1e-12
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


@dataclass(frozen=True)
class CountedNIG:
    """γ with its posterior covariance, and the noise scale s = √(β/α) as positive shares."""

    layout: Layout
    gamma: Tensor
    noise: Tensor
    level: Level
    alpha: float
    covariance: Covariance
    reach: float
    """The epistemic variance added one standard deviation beyond a feature's range."""
    pairs: tuple[Pair, ...]
    """They add to γ and to the doubt. The noise is the single features' alone."""
    lift: Tensor | None = None
    """(K,), with the log link: the part of ``gamma`` that raises a median to a mean."""

    def mean(self, rows: Rows) -> Tensor:
        return self._contributions(rows).sum(0)

    def distribution(self, rows: Rows) -> NIG:
        gamma = median(self, rows)
        scale = rows.read(self.noise).sum(0) * self.level.at(gamma)
        noise, alpha = scale.square(), torch.full_like(gamma, self.alpha)
        doubt = torch.maximum(self._doubt(rows).sum(0), _LEAST_DOUBT * noise)
        return NIG(scale, doubt.sqrt(), gamma, noise / doubt, alpha, alpha * noise)

    def split(self, rows: Rows, output: int = 0) -> Split:
        contributions = self._contributions(rows)
        noise = rows.read(self.noise) * self.level.at(median(self, rows, contributions.sum(0)))
        return Split(
            contributions, with_zeros(noise * noise.sum(0), contributions), self._doubt(rows)
        )

    def aleatoric(self, rows: Rows) -> Tensor:
        return rows.read(self.noise).sum(0) * self.level.at(median(self, rows))

    def _doubt(self, rows: Rows) -> Tensor:
        singles = self.covariance.shares(self.layout, rows) + self.reach * rows.distance.square()
        return with_variances(singles, self.pairs, rows)

    def _contributions(self, rows: Rows) -> Tensor:
        return with_values(rows.read(self.gamma)[..., None], self.pairs, rows)[..., 0]

    def surface(self, pair: Pair, output: int = 0) -> tuple[Tensor, Tensor]:
        """A pair's contribution at its points, and the variance of that."""
        return pair.table[:, 0], pair.variance_at_points()

    def shapes(self) -> Tensor:
        return self.gamma[:, None]

    def curve(self, rows: Rows, index: int, output: int = 0) -> Curve:
        own = rows.only(index)
        variance = (self.covariance.own(own) + self.reach * own.distance.square())[0]
        noise = own.read(self.noise)[0]
        return Curve(own.read(self.gamma)[0], variance, noise, variance.sqrt())


@dataclass(frozen=True)
class LearnedNIG:
    """The paper's model: a table for each of the four parameters."""

    layout: Layout
    gamma: Tensor
    evidence: Tensor
    """(K, 3): the terms' parts of ν, α and β."""
    reach: float
    """The target's variance."""
    link_at_sum: ActivationName | None
    """If set, ``evidence`` adds up to what this link turns into the parameters (Eq. 6)."""
    lift: Tensor | None = None

    def mean(self, rows: Rows) -> Tensor:
        return rows.read(self.gamma).sum(0)

    def distribution(self, rows: Rows) -> NIG:
        sums = rows.total(self.evidence)
        if self.link_at_sum:
            sums = ACTIVATIONS[self.link_at_sum].apply(sums) + sums.new_tensor(NIG_FLOORS)
            sums[:, 2] *= self.reach
        nu, alpha, beta = sums.unbind(1)
        nu = 1 / (1 / nu + self.reach * rows.distance.square().sum(0) * alpha / beta)
        width = width_squared(nu, alpha, beta).sqrt()
        return NIG(width, width * nu.rsqrt(), median(self, rows), nu, alpha, beta)

    def split(self, rows: Rows, output: int = 0) -> Split:
        """Eq. 4 is not additive, so a term's shares are βⱼ/β and νⱼ/ν of it.

        What going beyond the range adds to either uncertainty belongs to the features that did.
        With the link at the sum no feature has a share (Eq. 7), and all is background.
        """
        if self.link_at_sum:
            whole, gamma = self.distribution(rows), rows.read(self.gamma)
            background = torch.eye(len(gamma), 1).to(gamma)
            return Split(gamma, background * whole.aleatoric**2, background * whole.epistemic**2)
        nu, alpha, beta = rows.read(self.evidence).unbind(2)
        inside = width_squared(nu.sum(0), alpha.sum(0), beta.sum(0))
        beyond = self.reach * rows.distance.square()
        epistemic = inside / nu.sum(0)
        added = self.distribution(rows).epistemic.square() - epistemic
        return Split(
            rows.read(self.gamma),
            inside * beta / beta.sum(0) + beyond,
            epistemic * nu / nu.sum(0) + added * (beyond / beyond.sum(0)).nan_to_num(0),
        )

    def aleatoric(self, rows: Rows) -> Tensor:
        return self.distribution(rows).aleatoric

    def shapes(self) -> Tensor:
        return self.gamma[:, None]

    def curve(self, rows: Rows, index: int, output: int = 0) -> Curve:
        """A term has no variance of its own here, so it takes that of an otherwise average row."""
        gamma, aleatoric, epistemic = self.split(rows)
        shares = aleatoric[index].sqrt(), epistemic[index].sqrt()
        return Curve(gamma[index], epistemic.sum(0), *shares)


def median(tables: CountedNIG | LearnedNIG, rows: Rows, mean: Tensor | None = None) -> Tensor:
    """The centre of the Student-t. Only the log link sets it apart from the terms' sum."""
    mean = tables.mean(rows) if mean is None else mean
    return mean if tables.lift is None else mean - rows.read(tables.lift).sum(0)
