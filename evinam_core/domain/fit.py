"""Fit the domain check: each column's rule, their dependence, and how ordinary rows score."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from evinam_core.domain import clustering, constants
from evinam_core.domain.combinations import Combinations
from evinam_core.domain.density import Density
from evinam_core.domain.fit_dependence import Dependence
from evinam_core.domain.model import Domain
from evinam_core.domain.null import NullDistribution, Scales
from evinam_core.domain.rules import Rule
from evinam_core.domain.scoring import Singles, as_terms
from evinam_core.model import budgets
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import Layout, Rows
from evinam_core.training import threads
from evinam_core.training.problem import Problem


@dataclass(frozen=True)
class Sample:
    """The training rows that the domain check is fitted to, in a random order."""

    values: list[np.ndarray]
    groups: np.ndarray | None
    n_random: int
    """The rows after these are there only because they hold a column's extreme."""
    group_size: float
    seed: int

    @classmethod
    def of(cls, problem: Problem) -> "Sample":
        seed = problem.generator.initial_seed()
        n, width = len(problem.y), len(problem.values)
        most = min(budgets.RULE_ROWS, max(budgets.RULE_CELLS // width, budgets.FEWEST_DOMAIN_ROWS))
        rows = random = np.random.default_rng(seed).choice(n, min(n, most), replace=False)
        if n > most:
            ends = [_extremes(column) for column in problem.values]
            rows = np.append(random, np.setdiff1d(np.concatenate(ends), random))
        groups = None if problem.groups is None else problem.groups.cpu().numpy()
        size = 1.0 if groups is None else clustering.group_size(groups)
        values = [column[rows] for column in problem.values]
        return cls(values, None if groups is None else groups[rows], len(random), size, seed)


def _extremes(column: np.ndarray) -> np.ndarray:
    """The first row of the lowest value and of the highest; none if all are missing."""
    ends = np.fmin.reduce(column), np.fmax.reduce(column)
    return np.array([(column == end).argmax() for end in ends if not np.isnan(end)], dtype=int)


def fit_domain(fitted: Fitted, sample: Sample) -> Domain:
    layout = fitted.layout
    terms = dict(enumerate(layout.terms, start=1))
    cycles = tuple(index for index, term in terms.items() if term.part)
    dates = tuple(index for index, term in terms.items() if term.column.kind == "date")
    with threads.suited_to(0):
        grouped = _fit_clustering(layout, sample)
        effect = max(map(grouped.design_effect, range(len(sample.values)))) if grouped else 1.0
        return Domain(
            tuple(
                Rule.of(term, each, len(each))
                for term, each in zip(layout.features, sample.values, strict=True)
            ),
            _fit_combinations(fitted, sample, cycles, effect),
            _fit_combinations(fitted, sample, cycles + dates, effect) if dates else None,
            grouped,
            Density.of(fitted, [column[: sample.n_random] for column in sample.values]),
        )


def _fit_clustering(layout: Layout, sample: Sample) -> clustering.Clustering | None:
    if sample.groups is None:
        return None
    correlations = tuple(
        clustering.correlation(term, values, sample.groups)
        for term, values in zip(layout.features, sample.values, strict=True)
    )
    return clustering.Clustering(correlations, sample.group_size)


def _fit_combinations(
    fitted: Fitted, sample: Sample, ignored: tuple[int, ...], design_effect: float
) -> Combinations:
    """With the scales and the null distribution of rows that were scored by cross-validation."""
    layout, width = fitted.layout, len(fitted.layout.spans)
    most = min(budgets.DOMAIN_ROWS, max(budgets.DOMAIN_CELLS // width, budgets.FEWEST_DOMAIN_ROWS))
    n = min(sample.n_random, most)
    rows = Rows.join(layout.blocks([column[:n] for column in sample.values], fitted.device))
    dependence = Dependence.of(fitted, n, ignored, torch.Generator().manual_seed(sample.seed))
    folds, singles, statistics = _folds(sample), [], []
    for fold in np.unique(folds[:n]):
        held = np.flatnonzero(folds[:n] == fold)
        singles.append(_unseen_singles(layout, sample.values, folds != fold, held))
        trial = dependence.fit(rows.at(np.flatnonzero(folds[:n] != fold)))
        unseen = rows.at(held)
        statistics.append(trial.views(unseen, as_terms(singles[-1].excused, unseen)).stacked())
        if sample.groups is None and len(singles) * len(held) >= constants.ENOUGH_NULL_ROWS:
            break
    every = torch.cat(statistics, dim=1)
    least = torch.full_like(every[:, 0], constants.LEAST_LOG_RATIO)
    least[1] = max(constants.LEAST_DISTANCE * float(every[1].median()), constants.RIDGE**0.5)
    combinations = replace(dependence.fit(rows), scales=Scales.of(every, least))
    scores = [
        each.total(combinations.surprises(part))
        for each, part in zip(singles, statistics, strict=True)
    ]
    # A sample of the rows has only a part of each group.
    design_effect = 1 + (design_effect - 1) * n / float(fitted.counts[0])
    return replace(combinations, null=NullDistribution.of(np.concatenate(scores), design_effect))


def _folds(sample: Sample) -> np.ndarray:
    """A row is vouched for by the rest of its group, as a new group's rows are not."""
    if sample.groups is not None:
        folds = sample.groups % constants.FOLDS
        if np.bincount(folds).max() <= len(folds) / 2:
            return folds
    return np.arange(len(sample.values[0])) % constants.FOLDS


def _unseen_singles(
    layout: Layout, values: list[np.ndarray], train: np.ndarray, held: np.ndarray
) -> Singles:
    """The ``held`` rows under the rules of the others, to which some of their labels are new."""
    rules, columns = [], []
    for term, column in zip(layout.features, values, strict=True):
        seen, unseen = column[train], column[held]
        if term.is_category:
            unseen = np.where(np.isin(unseen, seen) | np.isnan(unseen), unseen, -1)
        rules.append(Rule.of(term, seen, len(column)))
        columns.append(unseen)
    return Singles.of(layout, rules, columns)
