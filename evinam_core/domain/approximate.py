"""How two features go together, read from the domain check where no `Density` has their counts."""

import numpy as np
from scipy import stats

from evinam_core.domain.bins import MISSING, Bins
from evinam_core.domain.combinations import Combinations
from evinam_core.domain.model import Domain
from evinam_core.model.fitted import Fitted

_SWEEPS = 20


def most_related(domain: Domain, feature: int) -> int:
    """The other feature that says most about this one."""
    for first, second, _ in [] if domain.density is None else domain.density.pairs.tolist():
        if feature in (first, second):
            return first + second - feature
    gaussian = domain.combinations.gaussian
    owners, covariance = (
        gaussian.embedding.owners.cpu().numpy() - 1,
        gaussian.covariance.cpu().numpy(),
    )
    spread = np.sqrt(covariance.diagonal())
    own = np.abs(covariance / spread / spread[:, None])[owners == feature].max(0, initial=0)
    others = (owners != feature) & (owners < len(domain.rules))
    return int(owners[others][own[others].argmax()]) if others.any() else int(feature == 0)


def approximate_rows(
    fitted: Fitted,
    combinations: Combinations,
    features: tuple[int, int],
    margins: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """A two-way table of bins with these ``margins``, by iterative proportional fitting.

    Two numbers depend on each other as the check's Gaussians say. Labels are taken as independent.
    """
    table = np.ones((MISSING + 1, MISSING + 1))
    curves = combinations.gaussian.embedding.curves.tolist()
    bins = [Bins.of(fitted, feature) for feature in features]
    if all(1 + at in curves and len(each.edges) for at, each in zip(features, bins, strict=True)):
        scores = []
        for feature, each in zip(features, bins, strict=True):
            knots, span = each.term.knots, fitted.layout.spans[1 + feature]
            at_knots = combinations.gaussian.embedding.normal_scores[span].cpu().numpy()
            values = knots if each.discrete else each.edges[:-1] + np.diff(each.edges) / 2
            scores.append(np.interp(values, knots, at_knots[: len(knots)]))
        points = np.stack(np.meshgrid(*scores, indexing="ij"), axis=-1)
        joint: np.ndarray = np.full(points.shape[:2], 1e-12)
        dimensions = [curves.index(1 + feature) for feature in features]
        for share, mean, covariance in _gaussians(combinations, dimensions):
            density = stats.multivariate_normal(mean, covariance, allow_singular=True).pdf(points)
            joint += share * np.reshape(density, joint.shape)
        table[: len(joint), : joint.shape[1]] = (
            joint * joint.sum() / joint.sum(0) / joint.sum(1)[:, None]
        )
    for _ in range(_SWEEPS):
        table *= (margins[0] / table.sum(1).clip(1e-300))[:, None]
        table *= margins[1] / table.sum(0).clip(1e-300)
    return table


def _gaussians(
    combinations: Combinations, dimensions: list[int]
) -> list[tuple[float, np.ndarray, np.ndarray]]:
    """Shares, means and covariances in two dimensions: the mixture's, or else the copula's."""
    mixture, clustered = combinations.mixture, combinations.continuous.tolist()
    if mixture is None or len(mixture.log_weights) < 2 or not set(dimensions) <= set(clustered):
        gaussian = combinations.gaussian
        covariance = gaussian.covariance.cpu().numpy()[np.ix_(dimensions, dimensions)]
        return [(1.0, gaussian.mean.cpu().numpy()[dimensions], covariance)]
    whitening, own = mixture.whitening[1:].cpu().numpy(), [clustered.index(at) for at in dimensions]
    spreads = np.linalg.inv(whitening[:, :, :-1])[:, own]
    log_shares = mixture.log_weights[1:].cpu().numpy() - np.linalg.slogdet(whitening[:, :, :-1])[1]
    return [
        (np.exp(log_share), -spread @ shift, spread @ spread.T)
        for log_share, spread, shift in zip(log_shares, spreads, whitening[:, :, -1], strict=True)
    ]
