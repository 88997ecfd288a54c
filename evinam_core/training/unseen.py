"""What a model says where there are no rows: beyond each feature's range, and in its gaps."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch

from evinam_core.model import constants
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.families.nig import CountedNIG, LearnedNIG
from evinam_core.model.fitted import Classification, Regression
from evinam_core.model.knots import Edges, Term
from evinam_core.training.design import Design

Tables = TypeVar("Tables", bound=Regression | Classification)

_POINTS = 256
_LAGS = 2 ** np.arange(8)
# In spans of the training dates. Beyond it a trend's uncertainty grows no more.
_FARTHEST_DATE = 1e4


def with_edges(tables: Tables) -> Tables:
    """The same tables, knowing how each shape carries on, or may have, beyond its range."""
    layout = tables.layout
    if isinstance(tables, CountedDirichlet):
        table = tables.logits
    else:
        table = tables.shapes() if isinstance(tables, LearnedDirichlet) else tables.gamma[:, None]
    terms, values = [], table.cpu().numpy()
    for term, span in zip(layout.terms, layout.spans[1:], strict=True):
        own, edges = values[span][: len(term.knots)], None
        if term.column.kind == "date" and len(own):
            edges = _past_moves(term, own, carries_on=isinstance(tables, CountedNIG | LearnedNIG))
        elif (
            term.column.kind == "number"
            and len(own) > 1
            and not isinstance(tables, LearnedDirichlet)
        ):
            edges = _edge_slopes(term, own, carries_on=isinstance(tables, LearnedNIG))
        terms.append(replace(term, edges=edges))
    return replace(tables, layout=replace(layout, terms=tuple(terms)))


def _along(term: Term, table: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(values, term.knots, each) for each in table.T])


def _edge_slopes(term: Term, table: np.ndarray, carries_on: bool) -> Edges:
    """A network's shape goes on straight. A spline's holds, and is less sure where steep."""
    ends, width = term.knots[[0, -1]], float(np.ptp(term.knots))
    inward = ends + np.array([1, -1]) * constants.EDGE_SHARE * width
    rises = (table[[0, -1]] - _along(term, table, inward)) / constants.EDGE_SHARE
    far = np.array([0, constants.FARTHEST_EXTRAPOLATION])
    moves, nothing = rises[:, :1] * far, np.zeros((2, 2))
    drift = constants.EDGE_DRIFT * np.sqrt(np.mean(rises**2, 1, keepdims=True)) * far
    return Edges(far * width, moves, nothing) if carries_on else Edges(far * width, nothing, drift)


def _past_moves(term: Term, table: np.ndarray, carries_on: bool) -> Edges:
    """A trend drifts by its mean past move over as long a time, or over any shorter one.

    Lags of up to half the dates' span can be measured. Longer ones go on at the same speed. It
    carries on as a damped trend (Gardner and McKenzie, 1985): at its average slope, times the
    share of its past moves that were in that direction, and levelling off.
    """
    times = np.linspace(*term.central, _POINTS + 1)
    trend = _along(term, table, times)
    moves = np.maximum.accumulate([np.abs(trend[lag:] - trend[:-lag]).mean() for lag in _LAGS])
    lags = _LAGS * max(times[1] - times[0], 1e-3)
    drift = np.tile([0, *moves, _FARTHEST_DATE * moves[-1]], (2, 1))
    steps, line = np.array([0, *lags, _FARTHEST_DATE * lags[-1]]), trend[:, 0]
    net, span = line[-1] - line[0], _POINTS * lags[0]
    # A trend of one straight piece has had no chance to turn, and so has shown nothing.
    shown = 1 - 1 / max(len(term.knots) - 1, 1)
    steadiness = shown * abs(net) / max(np.abs(np.diff(line)).sum(), 1e-300)
    ahead = (
        carries_on
        * steadiness
        * net
        * constants.TREND_DAMPING
        * -np.expm1(-steps / span / constants.TREND_DAMPING)
    )
    return Edges(steps, np.stack([np.zeros_like(ahead), ahead]), drift)


def with_gaps(tables: Tables, design: Design, values: list[np.ndarray]) -> Tables:
    """The same tables, with more variance across each wide gap.

    A prior that has found a shape straight would bridge any gap with no doubt at all. The variance
    added is that of a Brownian bridge: none at the gap's ends, and most in its middle.
    """
    if not isinstance(tables, CountedNIG | CountedDirichlet):
        return tables
    layout, covariance, counts = tables.layout, tables.covariance, design.counts.cpu().numpy()
    unit = (
        tables.extrapolation_variance
        if isinstance(tables, CountedNIG)
        else constants.LOGIT_EXTRAPOLATION_VARIANCE
    )
    typical = float(covariance.at_knots() @ design.mass) / design.n_rows
    added = np.zeros(layout.size)
    for index, (term, span) in enumerate(zip(layout.terms, layout.spans[1:], strict=True), start=1):
        knots = term.knots
        # The rows beside a gap count a little toward the knots inside it.
        empty = counts[span][: len(knots)] < 0.5
        if (
            term.is_category
            or not empty.any()
            or (layout.exposure and layout.exposure.term == index)
        ):
            continue
        empty[[0, -1]] = False
        empty[empty] = ~np.isin(knots[empty], values[index - 1])
        if not empty.any():
            continue
        rims = knots[~empty]
        after = np.searchsorted(rims, knots[empty])
        start, stop = rims[after - 1], rims[after]
        bridge = 4 * (knots[empty] - start) * (stop - knots[empty]) / (stop - start) ** 2
        bridge *= _beyond_chance(start, stop, values[index - 1])
        width = (stop - start) / term.spread
        distance = constants.GAP_DISTANCE * np.arcsinh(width / 2)
        added[span][: len(knots)][empty] = bridge * (
            constants.GAP_VARIANCE * typical * (width / constants.FULL_GAP).clip(max=1)
            + unit * distance**2
        )
    diagonal = covariance.diagonal + torch.from_numpy(added).to(design.device)
    return replace(tables, covariance=replace(covariance, diagonal=diagonal))


def _beyond_chance(start: np.ndarray, stop: np.ndarray, values: np.ndarray) -> np.ndarray:
    """From 0 for gaps that any sample has, to 1 for those far wider.

    Between m scattered values, the widest step is about log₂ m times the median one. The median is
    that of the steps around the gap, since values lie farther apart in a tail.
    """
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 3:
        return np.ones_like(start)
    near = constants.STEPS_BESIDE_A_GAP
    gaps, of_knot = np.unique(
        np.searchsorted(distinct, (start + stop) / 2) - 1, return_inverse=True
    )
    around = (distinct[max(at - near, 0) : at + near + 2] for at in gaps)
    typical = np.array([np.median(np.diff(part)) for part in around])[of_knot]
    return ((stop - start) / (typical * np.log2(len(distinct))) - 1).clip(0, 1)
