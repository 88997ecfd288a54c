"""Held-out scores and calibration within the subgroups that any one column makes."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from evinam_core.data.columns import Column
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.intervals import Interval, Sample, outside_commonest, score_intervals
from evinam_core.diagnostics.scoring import Forecasts, scores_of
from evinam_core.metrics import Scores, effective_rows
from evinam_core.text.formatting import MISSING, format_cells

if TYPE_CHECKING:
    from evinam_core.diagnostics.evaluation import Evaluation

MOST_LEVELS = 20
_BINS = 5
_FEW_NUMBERS = 10
"""A column of so few different numbers or dates has a subgroup for each."""
_UNKNOWN = (math.nan, math.nan)

Bias = Literal["too low", "too high", "within chance", "too few"]


class Grouping(NamedTuple):
    """Each row's position in ``labels``, and how many rare levels were ``pooled`` into one."""

    labels: list[str]
    codes: np.ndarray
    pooled: int = 0


@dataclass(frozen=True)
class Subgroup:
    """``scores`` lacks the interval of any score that too few rows or cases inform.

    ``predicted`` and ``observed`` are means: of the target, of the ``case_class`` of two classes,
    or of the likeliest of more being right. ``gap`` is the 95% interval of observed less predicted.
    ``bias`` says how the predictions stand to what was observed.
    """

    label: str
    scores: Scores
    predicted: float
    observed: float
    gap: Interval
    bias: Bias


class Subgroups(NamedTuple):
    """The subgroups of one column, and the scores of all rows."""

    each: list[Subgroup]
    overall: Scores
    pooled: int


def grouping(cells: pd.Series) -> Grouping:
    """A column's commonest levels, or fifths of its numbers or dates. Missing values come last.

    >>> grouping(pd.Series([*range(100), None])).labels
    ['0 to 19', '20 to 39', '40 to 59', '60 to 79', '80 to 99', 'missing']
    """
    column = Column.of(cells)
    values = column.encode(cells)
    known, pooled = ~np.isnan(values), 0
    if column.kind == "category":
        counts = np.bincount(values[values >= 0].astype(np.intp), minlength=len(column.levels))
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.sum(counts > 0))])
        labels, is_kept = [column.levels[at] for at in kept], np.isin(values, kept)
        codes = np.where(is_kept, np.searchsorted(kept, values), len(kept))
        if pooled := cells[known & ~is_kept].astype(str).nunique():
            labels.append(f"({pooled:,} other value{'s' * (pooled != 1)})")
    else:
        distinct = tops = np.unique(values[known])
        if len(distinct) > _FEW_NUMBERS:
            shares = np.arange(1, _BINS + 1) / _BINS
            tops = np.unique(np.quantile(values[known], shares, method="inverted_cdf"))
        starts = np.searchsorted(distinct, np.r_[-np.inf, tops][:-1], side="right")
        ends = format_cells(column.kind, column.decode(np.r_[distinct[starts], tops]), 4)
        ranges = zip(ends[: len(tops)], ends[len(tops) :], strict=True)
        labels = [low if low == high else f"{low} to {high}" for low, high in ranges]
        codes = np.searchsorted(tops, values)
    codes = np.where(known, codes, len(labels))
    return Grouping(labels + [MISSING] * (not known.all()), codes, pooled)


def subgroups(tested: "Evaluation", column: str) -> Subgroups:
    """Score the held-out predictions by a column of the table, which need not be a feature.

    A bias is named only if it passes at 5% after Bonferroni's correction for all the subgroups.
    """
    labels, codes, pooled = grouping(tested.table[column].iloc[tested.positions])
    clusters = tested.clusters
    if column == tested.roles.groups and tested.blocks_of_time is None:
        # The question is then about each group itself, and not about others like it.
        clusters = tested.copies
    tail = constants.SIGNIFICANCE_LEVEL / 2
    stretch = float(special.ndtri(tail / len(labels)) / special.ndtri(tail))
    each = [
        _subgroup(tested, label, codes == code, clusters, stretch)
        for code, label in enumerate(labels)
    ]
    return Subgroups(each, tested.scores, pooled)


def _subgroup(
    tested: "Evaluation", label: str, at: np.ndarray, clusters: np.ndarray, stretch: float
) -> Subgroup:
    every, overall, weights = tested.forecasts, tested.scores, tested.rows.weights
    expected = None if every.expected_coverage is None else every.expected_coverage[at]
    found = Forecasts(every.y[at], every.ours[at], every.trivial[at], expected)
    weights = np.ones(at.sum()) if weights is None else weights[at]
    sample = Sample(weights / weights.sum(), clusters[at])
    copies, skewed = tested.copies[at], "total_ratio" in overall.model
    scores = scores_of(found, overall.confidence_level, weights, skewed, tested.threshold)

    def has_enough(rows: np.ndarray, fewest: int) -> bool:
        return (
            len(np.unique(copies[rows])) >= fewest
            and effective_rows(np.bincount(sample.clusters[rows], weights[rows]))
            >= constants.FEWEST_GROUPS_WITH_CASES
        )

    # Where most rows have one class or one value, such as zero, the others carry the evidence.
    unusual = outside_commonest(np.unique(found.y, return_inverse=True)[1])
    enough_rows = has_enough(np.ones(len(copies), dtype=bool), constants.ENOUGH_CASES)
    enough_cases = enough_rows and has_enough(unusual, constants.FEWEST_CASES)
    intervals = (
        score_intervals(found, scores.model, sample, tested.threshold) if enough_rows else {}
    )
    if not enough_cases:
        intervals = {
            name: intervals[name] for name in ("accuracy", "coverage") if name in intervals
        }

    if not found.of_classes:
        said, happened = found.ours[:, 0], found.y
    elif overall.case_class:
        case = 1 - np.bincount(every.y).argmax()
        said, happened = found.ours[:, case], found.y == case
    else:
        said, happened = found.ours.max(1), found.ours.argmax(1) == found.y
    predicted, observed = float(sample.shares @ said), float(sample.shares @ happened)
    gap = _UNKNOWN
    if enough_cases or (enough_rows and found.of_classes):
        gap = _gap(said, happened, sample, skewed)
    middle = observed - predicted
    low, high = (middle + stretch * (end - middle) for end in gap)
    bias: Bias = "within chance" if enough_cases else "too few"
    bias = "too low" if low > 0 else "too high" if high < 0 else bias
    cases = len(np.unique(copies[happened != 0])) if overall.case_class else 0
    scores = replace(scores, intervals=intervals, cases=cases, case_class=overall.case_class)
    return Subgroup(label, scores, predicted, observed, gap, bias)


def _gap(said: np.ndarray, happened: np.ndarray, sample: Sample, skewed: bool) -> Interval:
    """The interval of the mean of ``happened - said``.

    A t interval would be too narrow for rare events and for skewed amounts. So events get Wilson's
    interval of their rate, and such amounts one that is symmetric in the log of the totals' ratio.
    """
    predicted = float(sample.shares @ said)
    if happened.dtype == bool:
        low, high = sample.of_hits(happened)
    elif skewed and predicted > 0:
        low, high = (predicted * ratio for ratio in sample.of_ratio(happened, said))
    else:
        return sample.of_mean(happened - said)
    return low - predicted, high - predicted
