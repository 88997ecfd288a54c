"""Models of how the columns go together: a Gaussian copula, and a tree of two-way tables."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from evinam_core.model.layout import Rows

_SWEEPS = 3


@dataclass(frozen=True)
class Embedding:
    """Rows as D numbers: a normal score for each number, an indicator for each common level."""

    normal_scores: Tensor
    """(K,)"""
    curves: Tensor
    """The terms that have a normal score."""
    indicator_terms: Tensor
    indicator_knots: Tensor

    @property
    def owners(self) -> Tensor:
        """(D,): the term of each dimension."""
        return torch.cat([self.curves, self.indicator_terms])

    def of(self, rows: Rows) -> Tensor:
        """(D, n)"""
        indicators = rows.nearest[self.indicator_terms] == self.indicator_knots[:, None]
        return torch.cat([rows.read(self.normal_scores)[self.curves], 2.0 * indicators])


@dataclass(frozen=True)
class GaussianCopula:
    embedding: Embedding
    mean: Tensor
    covariance: Tensor
    least_correlation: float = 0.0
    """Below this, plain and partial, two dimensions count as unrelated."""

    @cached_property
    def _precision(self) -> Tensor:
        return torch.linalg.inv(self.covariance)

    @cached_property
    def _own_precision(self) -> tuple[Tensor, Tensor, Tensor]:
        """Without the dependence between terms: the diagonal, and a block with its dimensions.

        Only terms with several dimensions need the block, so a wide table's is small.
        """
        owners = self.embedding.owners
        shared = (torch.bincount(owners)[owners] > 1).nonzero()[:, 0]
        same_term = owners[shared, None] == owners[shared]
        block = torch.linalg.inv(self.covariance[shared[:, None], shared] * same_term)
        diagonal = (1 / self.covariance.diagonal()).index_copy_(0, shared, block.diagonal())
        return diagonal, block, shared

    def distances(self, rows: Rows, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The squared Mahalanobis distance (n,); each term's own, and its blame, (1 + J, n).

        A number is to blame as far as the others predict it worse than its mean does. Labels are
        left to the tree, since a rare one's indicator is nothing like a Gaussian.
        """
        centred = points - self.mean[:, None]
        diagonal, block, shared = self._own_precision
        joint = self._precision @ centred
        independent = (diagonal[:, None] * centred).index_copy_(0, shared, block @ centred[shared])
        squares = [
            joint.square() / self._precision.diagonal()[:, None],
            independent.square() / diagonal[:, None],
        ]
        ratios = (squares[0] - squares[1]) / 2
        ratios[len(self.embedding.curves) :] = 0
        own, blame = (
            torch.zeros_like(rows.fraction).index_add_(0, self.embedding.owners, part)
            for part in (independent * centred, ratios)
        )
        return (joint * centred).sum(0), own, blame

    def deviations(self, points: Tensor) -> Tensor:
        """(D, n): each dimension's z-score, given all the others."""
        precision = self._precision
        return precision @ (points - self.mean[:, None]) / precision.diagonal().sqrt()[:, None]

    def without(self, points: Tensor, terms: Tensor) -> Tensor:
        """The points with each of ``terms`` (1 + J, n) at what the row's other terms suggest."""
        masks, precision = terms[self.embedding.owners], self._precision
        if not masks.any():
            return points
        centred = points - self.mean[:, None]
        for _ in range(_SWEEPS):  # Gauss-Seidel, toward the conditional mean.
            for at in masks.any(1).nonzero()[:, 0].tolist():
                centred[at] -= masks[at] * (precision[at] @ centred) / precision[at, at]
        return centred + self.mean[:, None]

    def clashes(self, rows: Rows, blamed: Tensor) -> Tensor:
        """(1 + J, n): how badly each term goes with each row's ``blamed`` term.

        It is minus infinity for those that are unrelated to it.
        """
        owners, precision = self.embedding.owners, self._precision
        clashes = torch.full_like(rows.fraction, -torch.inf)
        if not len(owners):
            return clashes
        spread, root_precision = self.covariance.diagonal().sqrt(), precision.diagonal().sqrt()
        points = self.embedding.of(rows)
        size, worst = (self.deviations(points).abs() * (owners[:, None] == blamed)).max(0)
        others = (points - self.mean[:, None]) / spread[:, None]
        own = others.gather(0, worst[None])
        rho = (self.covariance[:, worst] / spread[worst] / spread[:, None]).clamp(-0.9999, 0.9999)
        as_a_pair = ((own - rho * others).square() / (1 - rho.square()) - own.square()) / 2
        # No pair shows a broken sum of three columns, but the partial correlations point to them.
        partial = (precision[:, worst] / root_precision[worst] / root_precision[:, None]).abs()
        related = (torch.maximum(rho.abs(), partial) >= self.least_correlation) & (size > 0)
        both = (as_a_pair + partial * size).clamp_min(0).masked_fill(~related, -torch.inf)
        return clashes.scatter_reduce(0, owners[:, None].expand_as(others), both, "amax")


@dataclass(frozen=True)
class ChowLiuTree:
    bins: Tensor
    """(K,): each knot's bin within its term."""
    edges: Tensor
    """(2, E): pairs of terms."""
    log_ratios: Tensor
    """(E, bins, bins): the log of the rows expected in a cell by chance over those seen."""

    def of(self, rows: Rows) -> Tensor:
        """(E, n)"""
        first, second = self.bins[rows.nearest][self.edges]
        return self.log_ratios.flatten(1).gather(1, first * self.log_ratios.shape[1] + second)
