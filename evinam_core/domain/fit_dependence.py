"""Fit the models of how the columns go together, to some of the training rows."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import special
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from evinam_core.domain import constants
from evinam_core.domain.centres import find_centres
from evinam_core.domain.combinations import Combinations
from evinam_core.domain.dependence import ChowLiuTree, Embedding, GaussianCopula
from evinam_core.domain.mixture import GaussianMixture
from evinam_core.domain.null import NullDistribution
from evinam_core.model import budgets
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import Rows
from evinam_core.model.pooling import mid_ranks, pool


@dataclass(frozen=True)
class Dependence:
    """What the fits to all rows and to each fold have in common."""

    embedding: Embedding
    bins: Tensor
    continuous: Tensor
    n_components: int
    ignored: tuple[int, ...]
    generator: torch.Generator

    @classmethod
    def of(
        cls, fitted: Fitted, n_rows: int, ignored: tuple[int, ...], generator: torch.Generator
    ) -> "Dependence":
        layout, embedding = fitted.layout, _embedding(fitted, ignored)
        n_bins, curves = int(np.clip(n_rows**0.4, 4, 32)), embedding.curves
        bins = pool(layout, fitted.counts.cpu().numpy(), n_bins, constants.LEVELS_IN_TREE)
        distinct = curves.new_tensor([layout.terms[j - 1].n_distinct for j in curves.tolist()])
        continuous = (distinct > constants.FEW_VALUES).nonzero()[:, 0]
        count, size = 0, len(continuous)
        if n_rows >= constants.FEWEST_ROWS_FOR_MIXTURE and 2 <= size <= budgets.MIXTURE_DIMENSIONS:
            count = min(n_rows // (constants.ROWS_PER_DIMENSION * size), constants.MOST_COMPONENTS)
        return cls(embedding, curves.new_tensor(bins), continuous, count, ignored, generator)

    def fit(self, rows: Rows) -> Combinations:
        """Without scales, and with a null distribution that flags nothing."""
        points = self.embedding.of(rows)
        gaussian = _fit_gaussian(self.embedding, points)
        if not (sound := _sound(gaussian, points)).all():
            rows, points = rows.at(sound), points[:, sound]
            gaussian = _fit_gaussian(self.embedding, points)
        pairs = _pairs_to_try(gaussian, len(rows.lower))
        pairs = pairs[:, ~torch.isin(pairs, pairs.new_tensor(self.ignored)).any(0)]
        mixture = None
        if self.n_components > 1:
            mixture = GaussianMixture.of(points[self.continuous], self.n_components, self.generator)
        several = len(self.embedding.owners.unique()) > 1
        return Combinations(
            gaussian,
            _fit_tree(self.bins, pairs, rows),
            self.continuous,
            mixture,
            NullDistribution(np.zeros(1), np.zeros(1), -1.0, 0.0),
            self.ignored,
            find_centres(points, self.generator) if several else None,
        )


def _sound(gaussian: GaussianCopula, points: Tensor) -> Tensor:
    """Mark all but the few rows with a number far from what the rest of the row suggests.

    One slip in a hundred rows would hide how closely two columns otherwise agree.
    """
    deviations = gaussian.deviations(points)[: len(gaussian.embedding.curves)].abs()
    worst = torch.cat([deviations, points.new_zeros(1, points.shape[1])]).amax(0)
    return worst <= worst.quantile(1 - constants.MOST_TRIMMED).clamp_min(
        constants.TRIMMED_DEVIATIONS
    )


def _embedding(fitted: Fitted, ignored: tuple[int, ...]) -> Embedding:
    layout, counts = fitted.layout, fitted.counts.cpu().numpy()
    n_levels = max(
        budgets.DOMAIN_INDICATORS // max(sum(term.is_category for term in layout.terms), 1), 1
    )
    scores, curves, indicators = np.zeros(layout.size), [], []
    # A second dimension for each of thousands of columns would take four times the memory.
    marks_missing = len(layout.terms) <= budgets.DOMAIN_MARKED_COLUMNS
    for index, (term, span) in enumerate(zip(layout.terms, layout.spans[1:], strict=True), start=1):
        if index in ignored:
            continue
        rows_at, marked = counts[span], np.arange(len(term.knots), term.size - 1)
        if len(term.knots) > 1 and not marks_missing:
            marked = marked[:0]
        if term.is_category:
            marked = np.argsort(-rows_at, kind="stable")[
                : min(n_levels, constants.LEVELS_IN_COPULA, term.size - 2)
            ]
        elif (n_knots := len(term.knots)) > 1:
            scores[span][:n_knots] = _normal_scores(term.knots, rows_at[:n_knots])
            curves.append(index)
        indicators += [(index, span.start + knot) for knot in marked]
    terms, knots = torch.tensor(indicators, device=fitted.device).long().view(-1, 2).T.contiguous()
    device = fitted.device
    return Embedding(
        torch.from_numpy(scores).to(device),
        torch.tensor(curves, device=device).long(),
        terms,
        knots,
    )


def _normal_scores(knots: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Normal scores resist skew and outliers. Mixing in the value keeps gaps and sums visible."""
    scores = special.ndtri(mid_ranks(counts).clip(0, 1)).clip(-3.5, 3.5)
    low, middle, high = np.interp([-1, 0, 1], scores, knots)
    values = np.arcsinh((knots - middle) / (high - low)) * 2
    return (1 - constants.VALUE_SHARE) * scores + constants.VALUE_SHARE * values.clip(-5, 5)


def _fit_gaussian(embedding: Embedding, points: Tensor) -> GaussianCopula:
    owners, (size, n) = embedding.owners, points.shape
    mean = points.mean(1)
    centred = points - mean[:, None]
    shrinkage = 0.998 * 2 * n / (2 * n + size)
    covariance = (
        (centred @ centred.T).div_(n).mul_(torch.where(owners[:, None] == owners, 1, shrinkage))
    )
    covariance.diagonal().add_(constants.RIDGE)
    # Four standard errors, which independent columns pass once in 16,000 pairs.
    least = max(constants.LEAST_CORRELATION, 4 / n**0.5)
    return GaussianCopula(embedding, mean, covariance, least)


def _pairs_to_try(gaussian: GaussianCopula, n_terms: int) -> Tensor:
    """All pairs of features, (2, pairs); of a wide table, the most correlated ones."""
    spread, owners = gaussian.covariance.diagonal().sqrt(), gaussian.embedding.owners
    if (n_terms - 1) * (n_terms - 2) // 2 <= budgets.TREE_EDGES_TRIED:
        return 1 + torch.triu_indices(n_terms - 1, n_terms - 1, 1, device=spread.device)
    # In place, since a table of 2,000 features has millions of pairs.
    squares = (gaussian.covariance / spread).div_(spread[:, None]).square_()
    squares = squares.new_zeros(n_terms, len(owners)).index_add_(0, owners, squares)
    strength = squares.new_ones(n_terms, n_terms).index_add_(1, owners, squares).triu_(1)
    strength[0] = 0
    # Starting from 1 ranks every pair of features above the cells that were just set to 0.
    best = strength.view(-1).topk(budgets.TREE_EDGES_TRIED).indices
    return torch.stack([best // n_terms, best % n_terms])


def _fit_tree(bins: Tensor, pairs: Tensor, rows: Rows) -> ChowLiuTree:
    binned, size = bins[rows.nearest], int(bins.max()) + 1
    n_terms, n = binned.shape
    cells = binned[pairs[0]] * size + binned[pairs[1]]
    seen = rows.fraction.new_zeros(pairs.shape[1], size * size)
    seen = seen.scatter_add_(1, cells, seen.new_ones(1, 1).expand_as(cells)).view(-1, size, size)

    def log_ratios(seen: Tensor, left_out: int) -> Tensor:
        first, second = ((seen.sum(side, True) - left_out).clamp_min(0) for side in (2, 1))
        expected = first * second / (n - left_out)
        return (
            (expected + constants.PSEUDO_COUNT)
            / ((seen - left_out).clamp_min(0) + constants.PSEUDO_COUNT)
        ).log()

    unseen = log_ratios(seen, 1)
    # A pair joins the tree only if its table explains rows that it has not seen.
    gains = (-(seen * unseen).sum((1, 2))).clamp_min(0).cpu().numpy()
    first, second = pairs.int().cpu().numpy()
    forest = minimum_spanning_tree(coo_array((-gains, (first, second)), shape=(n_terms, n_terms)))
    chosen = torch.from_numpy((forest + forest.T).toarray()[first, second] < 0).to(bins.device)
    return ChowLiuTree(bins, pairs[:, chosen], log_ratios(seen[chosen], 0))
