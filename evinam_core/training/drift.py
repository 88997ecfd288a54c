"""How the uncertainty of a date's trend grows beyond the dates that training saw."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from evinam_core.model import constants
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.fitted import Classification, Regression
from evinam_core.model.knots import Term

Tables = TypeVar("Tables", bound=Regression | Classification)

_POINTS = 256
_LAGS = 2 ** np.arange(8)
# In spans of the training dates. Beyond it the uncertainty grows no more.
_FARTHEST = 1e4


def with_drift(tables: Tables) -> Tables:
    """The same tables, but a horizon adds the square of the trend's usual move over as long."""
    if isinstance(tables, CountedDirichlet | LearnedDirichlet):
        unit = constants.LOGIT_EXTRAPOLATION_VARIANCE
    else:
        unit = tables.extrapolation_variance
    layout = tables.layout
    if all(term.column.kind != "date" for term in layout.terms):
        return tables
    table = (
        (tables.logits if isinstance(tables, CountedDirichlet) else tables.shapes()).cpu().numpy()
    )
    terms = [
        replace(term, drift=_past_moves(term, table[span] / unit**0.5))
        if term.column.kind == "date" and len(term.knots)
        else term
        for term, span in zip(layout.terms, layout.spans[1:], strict=True)
    ]
    return replace(tables, layout=replace(layout, terms=tuple(terms)))


def _past_moves(term: Term, table: np.ndarray) -> np.ndarray:
    """(m, 2): lags, and the trend's mean absolute change over each, or over any shorter one.

    Lags of up to half the dates' span can be measured. Longer ones go on at the same speed.
    """
    times = np.linspace(*term.central, _POINTS + 1)
    trend = np.column_stack(
        [np.interp(times, term.knots, each[: len(term.knots)]) for each in table.T]
    )
    moves = np.maximum.accumulate([np.abs(trend[lag:] - trend[:-lag]).mean() for lag in _LAGS])
    lags = _LAGS * max(times[1] - times[0], 1e-3)
    return np.column_stack([[0, *lags, _FARTHEST * lags[-1]], [0, *moves, _FARTHEST * moves[-1]]])
