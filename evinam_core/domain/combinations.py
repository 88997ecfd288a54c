"""The domain check's score for unusual combinations of ordinary values.

The score is the log of how much likelier a row is if the columns were independent than under
what training showed of their dependence. Three views of that dependence are added. A Gaussian
copula sees any near-linear relation, however many columns it involves. A tree of two-way tables
(Chow and Liu, 1968) sees any relation between two columns, such as a coastline in latitude and
longitude. Given enough rows, a mixture of Gaussians sees the voids between clusters.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from evinam_core.domain.mixture import GaussianMixture
from evinam_core.model.layout import Rows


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

        A dimension is to blame as far as the others predict it worse than its mean does.
        """
        centred = points - self.mean[:, None]
        diagonal, block, shared = self._own_precision
        joint = self._precision @ centred
        independent = (diagonal[:, None] * centred).index_copy_(0, shared, block @ centred[shared])
        squares = [
            joint.square() / self._precision.diagonal()[:, None],
            independent.square() / diagonal[:, None],
        ]
        own, blame = (
            torch.zeros_like(rows.fraction).index_add_(0, self.embedding.owners, part)
            for part in (independent * centred, (squares[0] - squares[1] / 2) / 2)
        )
        return (joint * centred).sum(0), own, blame

    def clashes(self, rows: Rows, blamed: Tensor) -> Tensor:
        """(1 + J, n): how badly each term goes with each row's ``blamed`` term."""
        owners, precision = self.embedding.owners, self._precision
        clashes = torch.zeros_like(rows.fraction)
        if not len(owners):
            return clashes
        spread, root_precision = self.covariance.diagonal().sqrt(), precision.diagonal().sqrt()
        centred = self.embedding.of(rows) - self.mean[:, None]
        z_scores = (
            (precision @ centred).abs() / root_precision[:, None] * (owners[:, None] == blamed)
        )
        size, worst = z_scores.max(0)
        others = centred / spread[:, None]
        own = others.gather(0, worst[None])
        rho = (self.covariance[:, worst] / spread[worst] / spread[:, None]).clamp(-0.9999, 0.9999)
        as_a_pair = ((own - rho * others).square() / (1 - rho.square()) - own.square()) / 2
        # No pair shows a broken sum of three columns, but the partial correlations point to them.
        as_a_group = (
            precision[:, worst] / root_precision[worst] / root_precision[:, None]
        ).abs() * size
        index = owners[:, None].expand_as(others)
        return clashes.scatter_reduce(0, index, as_a_pair + as_a_group, "amax")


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


@dataclass(frozen=True)
class NullDistribution:
    """Turns a score into a p-value: the share of ordinary rows that score as high."""

    scores: np.ndarray
    """Ascending quantiles of the training rows' scores, each scored as if it were unseen."""
    log_shares: np.ndarray
    median: float
    tail: float
    """Hill's (1975) tail index. It extends p-values past the top score, so 50 rows reach 1%."""

    @classmethod
    def of(cls, scores: np.ndarray) -> "NullDistribution":
        # Scores that differ by rounding alone are ties, and a tie counts against flagging.
        ordered, n = np.sort(scores.round(6)), len(scores)
        from_top = np.union1d(np.geomspace(1, n, 80).astype(int), np.linspace(1, n, 80).astype(int))
        kept = np.unique(ordered[n - from_top])
        shares = (n - np.searchsorted(ordered, kept)) / (n + 1)
        median = float(ordered[n // 2]) - 1
        top = np.log(ordered[-min(max(n // 20, 10), n // 2) :] - median)
        return cls(kept, np.log(shares), median, 1 / max(float((top - top[0]).mean()), 0.2))

    def log_share(self, scores: np.ndarray) -> np.ndarray:
        beyond = ((scores - self.median) / (self.scores[-1] - self.median)).clip(min=1)
        return np.interp(scores, self.scores, self.log_shares) - self.tail * np.log(beyond)


@dataclass(frozen=True)
class Combinations:
    gaussian: GaussianCopula
    tree: ChowLiuTree
    continuous: Tensor
    """The dimensions of the embedding that ``mixture`` covers."""
    mixture: GaussianMixture | None
    null: NullDistribution
    ignored: tuple[int, ...] = ()
    """The terms that take no part."""

    def score(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """Each row's score, and the term most to blame for it."""
        points = self.gaussian.embedding.of(rows)
        joint, independent, blame = self.gaussian.distances(rows, points)
        edges = self.tree.of(rows)
        for ends in self.tree.edges:
            blame.index_add_(0, ends, edges)
        score = (joint - independent.sum(0)) / 2 + edges.sum(0)
        if self.mixture is not None:
            score += self.mixture.log_ratio(points[self.continuous])
        blame[list(self.ignored)] = -torch.inf
        return score, 1 + blame[1:].max(0).indices

    def partner(self, rows: Rows, blamed: Tensor) -> Tensor:
        """The term that goes worst with each row's ``blamed`` one."""
        clashes, edges = self.gaussian.clashes(rows, blamed), self.tree.of(rows)
        for here, there in (self.tree.edges, self.tree.edges.flip(0)):
            clashes.index_add_(0, there, edges * (here[:, None] == blamed))
        clashes[list(self.ignored)] = -torch.inf
        return 1 + clashes.scatter(0, blamed[None], -torch.inf)[1:].max(0).indices
