"""The domain check's score for unusual combinations of ordinary values.

It has three views of a row:

- The whole: the log of how much likelier the row would be if the columns were independent. A
  Gaussian copula sees any near-linear relation, however many columns it involves. A tree of two-way
  tables (Chow and Liu, 1968) sees any relation between two columns, such as a coastline. Given
  enough rows, a mixture of Gaussians sees the voids between clusters.
- Each cell: the same ratio for one value and the rest of its row. Among many columns, one wrong
  cell would be lost in the whole.
- The distance from the nearest cluster of training rows, for rows of a new kind whose columns still
  go together as usual.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evinam_core.domain import constants
from evinam_core.domain.centres import squared_gaps
from evinam_core.domain.dependence import ChowLiuTree, GaussianCopula
from evinam_core.domain.mixture import GaussianMixture
from evinam_core.domain.null import NullDistribution, Scales
from evinam_core.model.layout import Rows


class Views(NamedTuple):
    """The statistics of n rows. Those for each term are (1 + J, n)."""

    whole: Tensor
    cells: Tensor
    distance: Tensor
    gaps: Tensor
    """Each term's part of the squared distance."""

    def stacked(self) -> Tensor:
        """(2 + J, n), in the order of `Combinations.scales`."""
        return torch.cat([self.whole[None], self.distance[None], self.cells[1:]])


@dataclass(frozen=True)
class Combinations:
    gaussian: GaussianCopula
    tree: ChowLiuTree
    continuous: Tensor
    """The dimensions of the embedding that ``mixture`` covers."""
    mixture: GaussianMixture | None
    null: NullDistribution
    """Of a row's total surprise, that of its single values included."""
    ignored: tuple[int, ...] = ()
    """The terms that take no part."""
    centres: Tensor | None = None
    scales: Scales | None = None
    """Without these two, as in files of format 1, the score is the view of the whole alone."""

    def views(self, rows: Rows, excused: Tensor) -> Views:
        """The terms that are ``excused`` (1 + J, n) in a row count as ordinary there."""
        embedding = self.gaussian.embedding
        points = self.gaussian.without(embedding.of(rows), excused)
        joint, independent, cells = self.gaussian.distances(rows, points)
        edges = self.tree.of(rows) * ~excused[self.tree.edges].any(0)
        whole = (joint - independent.sum(0)) / 2 + edges.sum(0)
        if self.mixture is not None and self.centres is None:
            whole += self.mixture.log_ratio(points[self.continuous])
        elif self.mixture is not None:
            gain, own = self.mixture.dependence(points[self.continuous])
            whole += gain
            cells.index_add_(0, embedding.curves[self.continuous], own)
        for ends in self.tree.edges:
            cells.index_add_(0, ends, edges)
        gaps = torch.zeros_like(cells)
        if self.centres is not None:
            gaps.index_add_(0, embedding.owners, squared_gaps(self.centres, points))
        return Views(whole, cells * ~excused, gaps.sum(0).sqrt(), gaps * ~excused)

    def surprises(self, statistics: Tensor) -> Tensor:
        """For `Views.stacked`: the part that each statistic has in the row's surprise."""
        if self.scales is None:
            return torch.cat([statistics[:1], torch.full_like(statistics[1:], -torch.inf)])
        found = self.scales.surprise(statistics)
        found[[1 + index for index in self.ignored]] = -torch.inf
        found[2:] -= np.log(len(found) - 2)
        # The whole ranks the ordinary rows best, so the other two count only near the top.
        found[1:] = constants.STEEPNESS * found[1:] - constants.HANDICAP
        # Ordinary rows of a cluster too small to have a centre can be very far from all others.
        excess = (found[1] - constants.NOTABLE).clamp_min(0)
        found[1] += excess.log1p() - excess
        return found

    def partner(self, rows: Rows, blamed: Tensor, excused: Tensor) -> Tensor:
        """The term that goes worst with each row's ``blamed`` one; 0 if it depends on none."""
        clashes, edges = self.gaussian.clashes(rows, blamed), self.tree.of(rows)
        for here, there in (self.tree.edges, self.tree.edges.flip(0)):
            linked = here[:, None] == blamed
            total = (clashes[there].clamp_min(0) + edges).masked_fill(~linked, -torch.inf)
            clashes.scatter_reduce_(0, there[:, None].expand_as(total), total, "amax")
        clashes.masked_fill_(excused.scatter(0, blamed[None], True), -torch.inf)
        best, partner = clashes.max(0)
        return partner * best.isfinite()
