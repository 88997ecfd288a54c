"""From a model to what is shown of its features and pairs, for pages, reports and notebooks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from evinam_core.model.protocols import (
    GlassBox,
    is_classifier,
)
from evinam_core.model.results import Bands
from evinam_core.plots.grid import HeatMap, grid_of
from evinam_core.plots.pairs import pair_thumbnail
from evinam_core.plots.shapes import THUMBNAIL_LEVELS, shared_limits, thumbnail_figure
from evinam_core.plots.view import View, view_of

DIRECTIONS = {1: "only rises", -1: "only falls", 0: "free"}
_THUMBNAIL_CELLS = 32


def is_ordered(model: GlassBox, feature: Hashable) -> bool:
    """Whether a feature's levels are drawn in their own order, rather than by effect."""
    own = any(column.ordered for column in model.columns_ if column.name == feature)
    return own or bool(direction(model, feature))


def direction(model: GlassBox, feature: Hashable, target_class: Any = None) -> int:
    """The key of ``DIRECTIONS`` that a feature's shape was held to, as drawn for that class."""
    return class_sign(model, target_class) * model.directions_.get(feature, 0)


def class_sign(model: GlassBox, target_class: Any) -> int:
    """−1 for the first class, whose shapes mirror those that the ``monotone`` setting is about."""
    if target_class is None or not is_classifier(model):
        return 1
    return -1 if target_class == model.classes_[0] else 1


def pair_grid(model: GlassBox, pair: Any, target_class: Any = None, **options: Any) -> HeatMap:
    """What is shown of a model's pair. ``options`` go to `grid_of`."""
    surface = model.surface(pair, target_class)
    shapes = [model.shape(name, target_class) for name in surface.features]
    ordered = [is_ordered(model, name) for name in surface.features]
    return grid_of(surface, shapes, ordered, **options)


def small_views(
    model: GlassBox,
    terms: Sequence[Hashable],
    target_class: Any,
    bands: Callable[[Hashable], Bands],
) -> dict[Hashable, View | HeatMap]:
    """What the thumbnails of features and pairs show. ``bands`` gives those of a feature."""
    levels, fill = THUMBNAIL_LEVELS, _THUMBNAIL_CELLS
    return {
        term: pair_grid(model, term, target_class, cells=_THUMBNAIL_CELLS, most_levels=levels)
        if term in model.pairs_
        else view_of(bands(term), ordered=is_ordered(model, term), most_levels=levels, fill=fill)
        for term in terms
    }


def thumbnails(
    views: Mapping[Hashable, View | HeatMap], shown: Sequence[Hashable], exposure: Hashable | None
) -> list[go.Figure]:
    """Those ``shown``, on one vertical scale and one scale of colours that suit all ``views``.

    The ``exposure`` has a scale of its own, or its steep shape would flatten all the others.
    """
    shapes = [view for term, view in views.items() if isinstance(view, View) and term != exposure]
    limits = shared_limits(shapes) if shapes else (0.0, 0.0)
    colour_limit = max(
        (v.colour_limit("effect") for v in views.values() if isinstance(v, HeatMap)), default=0.0
    )
    return [
        thumbnail_figure(view, shared_limits([view]) if term == exposure else limits)
        if isinstance(view, View)
        else pair_thumbnail(view, colour_limit)
        for term, view in ((term, views[term]) for term in shown)
    ]
