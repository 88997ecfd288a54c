"""How many knots each feature gets, and which terms share the joint solve."""

import numpy as np

from evinam_core.model import budgets, constants
from evinam_core.model.knots import make_term
from evinam_core.model.layout import Layout
from evinam_core.training.problem import Problem


def lay_out(problem: Problem, most_knots: int | None) -> Layout:
    columns, values, y, n_classes = problem.columns, problem.values, problem.y, problem.n_classes
    curves = [index for index, column in enumerate(columns) if column.kind != "category"]
    n_knots = np.full(len(columns), _knots_each(len(y), max(len(curves), 1), n_classes))
    if len(curves) > constants.MOST_CURVES:
        relevance = np.array([_relevance(values[index], y, n_classes) for index in curves])
        least = max(np.sort(relevance)[-constants.MOST_CURVES - 1], constants.CURVE_Z_SCORE)
        each = _knots_each(len(y), max(int((relevance > least).sum()), 1), n_classes)
        n_knots[curves] = np.where(relevance > least, each, 3 if len(curves) <= 600 else 2)
    n_knots = n_knots.clip(max=min(most_knots or constants.MOST_KNOTS, 4 + len(y) // 4))
    terms = tuple(map(make_term, columns, values, n_knots.tolist()))

    levels = np.sort([len(column.levels) for column in columns])
    fitting = levels[np.cumsum(levels) <= budgets.JOINT_LEVELS]
    most_levels = min(fitting.max(initial=0), budgets.JOINT_LEVELS_EACH)
    return Layout(terms, tuple(bool(len(column.levels) <= most_levels) for column in columns))


def _knots_each(n_rows: int, n_curves: int, n_classes: int) -> int:
    root = n_rows**0.5
    if n_classes:
        # A class label says less than a number does, so it supports fewer knots.
        return int(np.clip(min(max(root / 4, 80 / n_curves), 640 / n_curves), 7, 64))
    in_all = np.clip(1.6 * n_rows**0.7, constants.FEWEST_KNOTS_IN_ALL, constants.MOST_KNOTS_IN_ALL)
    return int(
        np.clip(in_all // n_curves, constants.FEWEST_KNOTS, min(constants.MOST_KNOTS, 24 + root))
    )


def _relevance(values: np.ndarray, y: np.ndarray, n_classes: int) -> float:
    """How much the target differs between one feature's deciles: a standardised chi-square."""
    stride = len(y) // budgets.FEATURE_SCREENING_ROWS + 1
    values, y = values[::stride], y[::stride]
    edges = np.sort(values)[
        len(y) * np.arange(1, budgets.FEATURE_SCREENING_BINS) // budgets.FEATURE_SCREENING_BINS
    ]
    bins = np.searchsorted(edges, values)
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
