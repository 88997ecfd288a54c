"""A pair's table in the user's values."""

from typing import Any

import numpy as np
import pandas as pd

from evinam_core.explain.shapes import central_range, date_parts, knot_values, style_of
from evinam_core.model.families.dirichlet import CountedDirichlet
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.pairs import Axis
from evinam_core.model.results import Surface

OTHER_LEVELS = "(other levels)"


def surface(fitted: Fitted, label: str, output: int, target_class: Any) -> Surface:
    assert isinstance(fitted.tables, CountedNIG | CountedDirichlet)
    pair = fitted.pairs[label]
    first, second = pair.grid.first, pair.grid.second
    one, other = fitted.layout.terms[first.term - 1], fitted.layout.terms[second.term - 1]
    contribution, variance, count = (
        part.view(first.size, second.size)[:-1, :-1].cpu().numpy().copy()
        for part in (*fitted.tables.surface(pair, output), pair.counts)
    )
    parts = date_parts(fitted)
    return Surface(
        fitted.features_of(pair),
        label,
        _values(one, first),
        _values(other, second),
        (style_of(one), style_of(other)),
        contribution,
        np.sqrt(variance),
        count,
        fitted.scale,
        (central_range(one), central_range(other)),
        target_class,
        (one.column.kind, other.column.kind),
        (parts.get(one.column.name), parts.get(other.column.name)),
        pair.removed,
    )


def _values(term: Term, axis: Axis) -> pd.Series:
    positions = axis.positions[:-1].cpu().numpy()
    at_place = positions == np.arange(axis.size - 1)[:, None]
    values = term.column.decode(knot_values(term)[at_place.argmax(1)])
    return values.mask(at_place.sum(1) > 1, OTHER_LEVELS) if term.is_category else values
