"""Fit the domain check: the columns' ranges and dependence, and how ordinary new rows score."""

from dataclasses import replace

import numpy as np
import torch
from scipy import special
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from evinam_core.data.limits import MIN_ROWS
from evinam_core.domain import clustering, constants
from evinam_core.domain.combinations import (
    ChowLiuTree,
    Combinations,
    Embedding,
    GaussianCopula,
    NullDistribution,
)
from evinam_core.domain.mixture import GaussianMixture
from evinam_core.domain.model import Domain
from evinam_core.domain.rules import Rule
from evinam_core.model import budgets
from evinam_core.model.layout import Rows
from evinam_core.model.pooling import mid_ranks, pool
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import sample_mask


def fit_domain(design: Design, problem: Problem) -> Domain:
    terms = dict(enumerate(design.layout.terms, start=1))
    rules = tuple(map(Rule.of, design.layout.features, problem.values))
    cycles = tuple(index for index, term in terms.items() if term.part)
    dates = tuple(index for index, term in terms.items() if term.column.kind == "date")
    combinations = _fit_combinations(design, problem, cycles)
    undated = _fit_combinations(design, problem, cycles + dates) if dates else None
    return Domain(rules, combinations, undated, _fit_clustering(design, problem))


def _fit_clustering(design: Design, problem: Problem) -> clustering.Clustering | None:
    if problem.groups is None:
        return None
    groups, features = problem.groups.cpu().numpy(), design.layout.features
    correlations = tuple(
        clustering.correlation(term, values, groups)
        for term, values in zip(features, problem.values, strict=False)
    )
    return clustering.Clustering(correlations, clustering.group_size(groups))


def _fit_combinations(design: Design, problem: Problem, ignored: tuple[int, ...]) -> Combinations:
    most = min(budgets.DOMAIN_ROWS, max(budgets.DOMAIN_CELLS // len(design.layout.spans), 1000))
    chosen = sample_mask(design.n_rows, most, problem.generator, design.device)
    embedding, n = _embedding(design, ignored), int(chosen.sum())
    n_bins = int(np.clip(n**0.4, 4, 32))
    bins = pool(design.layout, design.counts.cpu().numpy(), n_bins, constants.LEVELS_IN_TREE)
    mixed = n >= constants.FEWEST_ROWS_FOR_MIXTURE

    def rows_at(mask: Tensor) -> Rows:
        return Rows.join(design.select(mask, design.dtype).rows())

    def fit(mask: Tensor) -> Combinations:
        return _fit_to(rows_at(mask), design, embedding, bins, mixed, problem.generator, ignored)

    combinations = fit(chosen)
    if problem.groups is None:
        return combinations
    # A row left out alone is vouched for by the rest of its group, as a new group's rows are not.
    folds = [
        chosen & (problem.groups % constants.GROUP_FOLDS == at)
        for at in range(constants.GROUP_FOLDS)
    ]
    scores = [
        fit(chosen & ~fold).score(rows_at(fold))[0]
        for fold in folds
        if 0 < fold.sum() <= n / 2 and n - fold.sum() >= MIN_ROWS
    ]
    if sum(map(len, scores)) < n / 2:
        return combinations
    return replace(combinations, null=NullDistribution.of(torch.cat(scores).cpu().numpy()))


def _fit_to(
    rows: Rows,
    design: Design,
    embedding: Embedding,
    bins: np.ndarray,
    mixed: bool,
    generator: torch.Generator,
    ignored: tuple[int, ...],
) -> Combinations:
    """The models of dependence, with the scores of these ``rows``, each left out, as the null."""
    gaussian, gaussian_scores = _fit_gaussian(embedding, rows)
    pairs = _pairs_to_try(gaussian, len(design.layout.spans))
    pairs = pairs[:, ~torch.isin(pairs, pairs.new_tensor(ignored)).any(0)]
    tree, tree_scores = _fit_tree(torch.from_numpy(bins).to(design.device), pairs, rows)
    scores, mixture = gaussian_scores + tree_scores, None

    curves = gaussian.embedding.curves
    distinct = curves.new_tensor([design.layout.terms[j - 1].n_distinct for j in curves.tolist()])
    continuous = (distinct > constants.FEW_VALUES).nonzero()[:, 0]
    if mixed and 2 <= len(continuous) <= budgets.MIXTURE_DIMENSIONS:
        # EM has no formula for leaving one row out, so a third are kept back for the null scores.
        points = gaussian.embedding.of(rows)[continuous]
        kept = sample_mask(len(scores), len(scores) // 3, generator, design.device)
        mixture = GaussianMixture.of(points[:, ~kept], generator)
        scores = scores[kept] + mixture.log_ratio(points[:, kept])
    return Combinations(
        gaussian, tree, continuous, mixture, NullDistribution.of(scores.cpu().numpy()), ignored
    )


def _embedding(design: Design, ignored: tuple[int, ...]) -> Embedding:
    layout, counts = design.layout, design.counts.cpu().numpy()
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
    terms, knots = torch.tensor(indicators, device=design.device).long().view(-1, 2).T.contiguous()
    device = design.device
    return Embedding(
        torch.from_numpy(scores).to(device),
        torch.tensor(curves, device=device).long(),
        terms,
        knots,
    )


def _normal_scores(knots: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Normal scores resist skew and outliers. Mixing in the value keeps gaps and sums visible."""
    scores = special.ndtri(mid_ranks(counts)).clip(-3.5, 3.5)
    low, middle, high = np.interp([-1, 0, 1], scores, knots)
    values = np.arcsinh((knots - middle) / (high - low)) * 2
    return (1 - constants.VALUE_SHARE) * scores + constants.VALUE_SHARE * values.clip(-5, 5)


def _fit_gaussian(embedding: Embedding, rows: Rows) -> tuple[GaussianCopula, Tensor]:
    """The Gaussian, and each row's score under the one fitted without it (Sherman-Morrison)."""
    points, owners = embedding.of(rows), embedding.owners
    size, n = points.shape
    mean = points.mean(1)
    centred = points - mean[:, None]
    shrinkage = 0.998 * 2 * n / (2 * n + size)
    covariance = (
        (centred @ centred.T).div_(n).mul_(torch.where(owners[:, None] == owners, 1, shrinkage))
    )
    covariance.diagonal().add_(constants.RIDGE)
    gaussian = GaussianCopula(embedding, mean, covariance)
    joint, independent, _ = gaussian.distances(rows, points)
    # A row's leverage is its distance over n: among all terms jointly, and within each one.
    leverage = (shrinkage * joint + (1 - shrinkage) * independent.max(0).values) / n
    joint, independent = (
        joint / (1 - leverage).clamp_min(0.02),
        independent / (1 - independent / n).clamp_min(0.02),
    )
    return gaussian, (joint - independent.sum(0)) / 2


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


def _fit_tree(bins: Tensor, pairs: Tensor, rows: Rows) -> tuple[ChowLiuTree, Tensor]:
    """The Chow-Liu tree, and each row's score with that row taken out of the counts."""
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
    scores = unseen[chosen].flatten(1).gather(1, cells[chosen]).sum(0)
    return ChowLiuTree(bins, pairs[:, chosen], log_ratios(seen[chosen], 0)), scores
