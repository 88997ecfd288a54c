"""How many knots each feature gets, and which terms share the joint solve."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from evinam_core.data.cycles import LENGTHS
from evinam_core.model import budgets, constants
from evinam_core.model.knots import DatePart, Term, make_term, slowed
from evinam_core.model.layout import Layout
from evinam_core.training.problem import Problem


def lay_out(problem: Problem, most_knots: int | None, monotone: Collection[int] = ()) -> Layout:
    """``monotone`` has the positions in ``Layout.spans`` of the terms that have a direction."""
    columns, values, y, n_classes = problem.columns, problem.values, problem.y, problem.n_classes
    curves = [index for index, column in enumerate(columns) if column.kind != "category"]
    n_knots = np.full(len(columns), _knots_each(len(y), max(len(curves), 1), n_classes))
    joint = _joint_terms(problem)
    if len(curves) > constants.MOST_CURVES:
        relevance = np.array([_relevance(problem, index) for index in curves])
        least = max(np.sort(relevance)[-constants.MOST_CURVES - 1], constants.CURVE_Z_SCORE)
        each = _knots_each(len(y), max(int((relevance > least).sum()), 1), n_classes)
        many = len(curves) > budgets.MANY_CURVES
        n_knots[curves] = np.where(relevance > least, each, 2 if many else 3)
        if many:
            joint[curves] = _best(relevance, budgets.JOINT_CURVES)
            joint[[index for index in curves if 1 + index in monotone]] = True
    n_knots = n_knots.clip(max=min(most_knots or constants.MOST_KNOTS, 4 + len(y) // 4))
    cyclic = [index for index, column in enumerate(columns) if column.period]
    for index in cyclic if most_knots is None else ():
        n_knots[index] = _cycle_knots(problem, columns[index].kind, len(cyclic))
    terms = list(map(make_term, columns, values, n_knots.tolist()))
    if problem.parts is not None:
        terms = _with_dates(terms, problem.parts, values)
    return Layout(tuple(terms), tuple(joint.tolist()))


def _cycle_knots(problem: Problem, kind: str, n_cycles: int) -> int:
    """Given rows enough, one a day or a quarter of an hour: holidays and rush hours are short."""
    rows_each = constants.ROWS_PER_CYCLE_KNOT * (4 if problem.n_classes else 1)
    most = 366 if kind == "season" else 96
    return int(
        np.clip(
            min(len(problem.y) / rows_each, budgets.CYCLE_KNOTS) / n_cycles,
            2 * constants.FEWEST_CYCLE_KNOTS,
            most,
        )
    )


def _with_dates(
    terms: list[Term], parts: tuple[DatePart, ...], values: list[np.ndarray]
) -> list[Term]:
    """Mark the cycles, and slow each date's trend until it cannot imitate them."""
    first = len(terms) - len(parts)
    for index, term in enumerate(terms[:first]):
        if term.column.kind == "date" and len(term.knots) > 2:
            longest = max(
                (LENGTHS[part.cycle] for part in parts if part.date == 1 + index), default=1.0
            )
            terms[index] = slowed(term, values[index], constants.TREND_STEP * longest)
    return terms[:first] + [
        replace(term, part=part) for term, part in zip(terms[first:], parts, strict=True)
    ]


def _joint_terms(problem: Problem) -> np.ndarray:
    """Mark the terms that the budget for levels lets into the dense covariance."""
    levels = np.array([len(column.levels) for column in problem.columns])
    ascending = np.sort(levels)
    fitting = ascending[np.cumsum(ascending) <= budgets.JOINT_LEVELS]
    most_levels = min(fitting.max(initial=0), budgets.JOINT_LEVELS_EACH)
    joint = levels <= most_levels
    if levels[joint].sum() > budgets.JOINT_LEVELS_TIED:
        # Too many tie for the last places. Relevance decides, since column order must not.
        tied = np.flatnonzero(levels == most_levels)
        places = (budgets.JOINT_LEVELS_TIED - levels[levels < most_levels].sum()) // most_levels
        relevance = np.array([_relevance(problem, index) for index in tied.tolist()])
        joint[tied] = _best(relevance, places)
    return joint


def _best(scores: np.ndarray, most: int) -> np.ndarray:
    """Mark the ``most`` highest scores, less any that tie with one that is left out."""
    return scores > np.sort(scores)[-most - 1]


def _knots_each(n_rows: int, n_curves: int, n_classes: int) -> int:
    root = n_rows**0.5
    if n_classes:
        # A class label says less than a number does, so it supports fewer knots.
        return int(np.clip(min(max(root / 4, 80 / n_curves), 640 / n_curves), 7, 64))
    in_all = np.clip(1.6 * n_rows**0.7, constants.FEWEST_KNOTS_IN_ALL, constants.MOST_KNOTS_IN_ALL)
    return int(
        np.clip(in_all // n_curves, constants.FEWEST_KNOTS, min(constants.MOST_KNOTS, 24 + root))
    )


def _relevance(problem: Problem, index: int) -> float:
    """How much the target differs between a feature's deciles or levels: a standard chi-square."""
    stride, n_classes = len(problem.y) // budgets.FEATURE_SCREENING_ROWS + 1, problem.n_classes
    bins, y = problem.values[index][::stride], problem.y[::stride]
    if problem.columns[index].kind != "category":
        n_bins = budgets.FEATURE_SCREENING_BINS
        bins = np.searchsorted(np.sort(bins)[len(y) * np.arange(1, n_bins) // n_bins], bins)
    bins = np.unique(bins, return_inverse=True)[1]
    rows = np.bincount(bins)
    if n_classes:
        cells = np.bincount(bins * n_classes + y.astype(int), minlength=len(rows) * n_classes)
        cells = cells.reshape(-1, n_classes)
        statistic = len(y) * ((cells**2 / np.outer(rows, cells.sum(0).clip(min=1))).sum() - 1)
    else:
        y = y.clip(*np.quantile(y, [0.001, 0.999]))
        statistic = (np.bincount(bins, y - y.mean()) ** 2 / rows).sum() / (y.var() or 1)
    df = max((len(rows) - 1) * max(n_classes - 1, 1), 1)
    return float((statistic - df) / (2 * df) ** 0.5)
