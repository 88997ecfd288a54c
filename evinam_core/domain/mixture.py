"""A mixture of Gaussians over the continuous columns, which sees the voids between clusters."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from evinam_core.domain import constants


@dataclass(frozen=True)
class GaussianMixture:
    """M components in D dimensions. Component 0 is the one Gaussian through all the points."""

    whitening: Tensor
    """(M, D, D + 1): takes a point, with a 1 appended, to each component's standard normal."""
    log_weights: Tensor
    """(M,), including each component's normalising constant."""

    @classmethod
    def of(cls, points: Tensor, count: int, generator: torch.Generator) -> "GaussianMixture":
        """Fit ``points`` (D, n) by EM, from ``count`` rows drawn at random."""
        size, n = points.shape
        seeds = points[:, torch.randperm(n, generator=generator)[:count].to(points.device)]
        nearest = torch.cdist(seeds.T, points.T).min(0).indices
        members = torch.nn.functional.one_hot(nearest, count).T.to(points)
        # An inverse-Wishart prior, worth a few rows, keeps a component from collapsing to a point.
        overall, prior_rows = points.cov(), 2 + size / 4
        for step in range(constants.EM_STEPS):
            members = torch.cat([torch.ones_like(members[:1]), members])
            rows = members.sum(1)[:, None, None] + 1e-9
            means = (members @ points.T)[:, :, None] / rows
            scatter = (members[:, None] * points) @ points.T - rows * means * means.mT
            covariance = (scatter + prior_rows * overall) / (rows + prior_rows)
            covariance.diagonal(dim1=1, dim2=2).add_(constants.RIDGE)
            root = torch.linalg.inv(torch.linalg.cholesky(covariance))
            log_weights = (rows[:, 0, 0] / n).log() + root.diagonal(dim1=1, dim2=2).log().sum(1)
            mixture = cls(torch.cat([root, -root @ means], dim=2), log_weights)
            if step + 1 < constants.EM_STEPS:
                members = mixture._log_densities(points)[1:].softmax(0)
        # The mean of a component with very few rows would reveal them.
        kept = rows[:, 0, 0] >= constants.FEWEST_ROWS_IN_A_CENTRE
        return cls(mixture.whitening[kept], mixture.log_weights[kept])

    def dependence(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """What the mixture adds to the one Gaussian's log ratio of independent to joint density.

        That is for each point as a whole, (n,), and for each dimension against the others, (D, n).
        """
        # A few rows at a time, so that the M whitened copies stay in the processor's cache.
        parts = [self._dependence(part) for part in points.split(256, 1)]
        whole, own = (torch.cat(each, dim=-1) for each in zip(*parts, strict=True))
        return whole, own

    def _dependence(self, points: Tensor) -> tuple[Tensor, Tensor]:
        root, (means, variances, log_shares) = self.whitening[:, :, :-1], self._margins
        white = torch.baddbmm(self.whitening[:, :, -1:], root, points.expand(len(root), -1, -1))
        joint = self.log_weights[:, None] - white.square().sum(1) / 2
        alone = log_shares - (variances.log() + (points - means).square() / variances) / 2
        precisions = root.square().sum(1)[:, :, None]
        others = joint[:, None] + ((root.mT @ white).square() / precisions - precisions.log()) / 2
        joint, alone, others = (each[1:].logsumexp(0) - each[0] for each in (joint, alone, others))
        return alone.sum(0) - joint, alone + others - joint

    @cached_property
    def _margins(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each component's means and variances, (M, D, 1), and the log of its share of the rows."""
        root = self.whitening[:, :, :-1]
        spread = torch.linalg.inv(root)
        log_shares = self.log_weights - root.diagonal(dim1=1, dim2=2).log().sum(1)
        means = -spread @ self.whitening[:, :, -1:]
        return means, spread.square().sum(2, keepdim=True), log_shares[:, None, None]

    def log_ratio(self, points: Tensor) -> Tensor:
        """The log of how much rarer the mixture finds each point than the one Gaussian does."""
        densities = self._log_densities(points)
        return densities[0] - densities[1:].logsumexp(0)

    def _log_densities(self, points: Tensor) -> Tensor:
        extended = torch.nn.functional.pad(points, (0, 0, 0, 1), value=1.0)
        (count, size, _), whitening = self.whitening.shape, self.whitening.flatten(0, 1)
        # A few rows at a time, so that the M whitened copies stay in the processor's cache.
        distances = [
            (whitening @ part).square_().view(count, size, -1).sum(1)
            for part in extended.split(1024, 1)
        ]
        return self.log_weights[:, None] - torch.cat(distances, dim=1) / 2
