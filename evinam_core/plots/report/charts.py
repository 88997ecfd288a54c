"""The report's charts: importance, and every shape and pair, for each class that has its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.io.json import to_json_plotly

from evinam_core.model.protocols import GlassBox, is_classifier
from evinam_core.plots.bars import importance_figure
from evinam_core.plots.headlines import pair_headline, shape_headline
from evinam_core.plots.pairs import levels_note, pair_figure
from evinam_core.plots.scales import outcome
from evinam_core.plots.shapes import THUMBNAIL_LEVELS, shape_figure, zero_note
from evinam_core.plots.terms import (
    DIRECTIONS,
    date_note,
    direction,
    is_ordered,
    pair_grid,
    small_views,
    thumbnails,
    title_of,
    titled,
)
from evinam_core.plots.view import MOST_LEVELS, View, view_of

MOST_LARGE = 200
"""With more shapes than this, they are drawn small."""
_PAIR_WEIGHT = 4
"""A pair's two large heat maps take about as much of the file as this many shapes."""
MOST_SHAPES = 600
"""Bounds the time and the file. Beyond it, each class keeps its most important ones."""
MOST_BARS = 25
strong = Markup("<b class='name'>{}</b>").format
"""Escapes a user's text, and makes it bold."""


@dataclass(frozen=True)
class Chart:
    """A figure as JSON that is safe inside a script element. A pair has a second map too."""

    json: str
    height: int
    name: str = ""
    note: str = ""
    uncertainty: "Chart | None" = None
    headline: Markup | None = None


@dataclass(frozen=True)
class Outcome:
    """The charts of the target or of one class, most important feature first."""

    name: str
    importance: Chart
    shapes: list[Chart]


@dataclass(frozen=True)
class Charts:
    """All of a report's charts, with what their captions need."""

    outcomes: list[Outcome]
    scale: str
    small: bool
    leading: list[str]
    training_rows: float
    bars: int
    terms: int
    held: dict[str, str]
    """The direction of each monotone shape, in words."""


def charts_of(model: GlassBox, progress: Callable[[float], None]) -> Charts:
    """Draw them. Of two classes, the first only mirrors the second and is left out."""
    classes = model.classes_.tolist() if is_classifier(model) else [None]
    classes = classes[1:] if len(classes) == 2 else classes
    overall, scale = model.importance(), model.shape_scale
    each = min(len(overall), MOST_SHAPES // len(classes))
    small = (each + (_PAIR_WEIGHT - 1) * len(model.pairs_)) * len(classes) > MOST_LARGE

    outcomes: list[Outcome] = []
    for target_class in classes:
        importance = model.importance(target_class)
        shapes: list[Chart] = []
        for chart in (_small if small else _large)(model, importance.index[:each], target_class):
            shapes.append(chart)
            progress((len(outcomes) + len(shapes) / each) / len(classes))
        bars = importance_figure(titled(model, importance), scale, most=MOST_BARS, width=44)
        outcomes.append(Outcome(outcome(model.target_name_, target_class), _chart(bars), shapes))

    rows = model.shape(model.columns_[0].name)["count"].sum()
    leading = [str(title_of(model, name)) for name in overall.index[:3] if overall[name] > 0]
    held = {str(name): DIRECTIONS[way] for name in overall.index if (way := direction(model, name))}
    return Charts(outcomes, scale, small, leading, rows, MOST_BARS, len(overall), held)


def _large(model: GlassBox, terms: pd.Index, target_class: Any) -> Iterator[Chart]:
    target = model.target_name_
    for term in terms:
        if term in model.pairs_:
            grid = pair_grid(model, term, target_class)
            note = "The second map shows how far that may be off." + levels_note(grid)
            uncertainty = _chart(pair_figure(grid, target, uncertainty=True, narrow=True))
            chart = replace(
                _chart(pair_figure(grid, target, narrow=True), term, note), uncertainty=uncertainty
            )
            headline = pair_headline(grid, target, strong)
        else:
            view = view_of(model.bands(term, target_class), ordered=is_ordered(model, term))
            notes = date_note(model, term), _note(model, view, MOST_LEVELS), zero_note(view)
            note = " ".join(filter(None, notes))
            chart = _chart(shape_figure(view, target), view.bands.title, note)
            headline = shape_headline(view, target, strong, exposure=model.exposure_)
        yield replace(chart, headline=Markup(headline))


def _small(model: GlassBox, terms: pd.Index, target_class: Any) -> Iterator[Chart]:
    bands = partial(model.bands, target_class=target_class, beyond=False)
    views = small_views(model, terms, target_class, bands)
    for (term, view), figure in zip(
        views.items(), thumbnails(views, terms, model.exposure_), strict=True
    ):
        note = _note(model, view, THUMBNAIL_LEVELS) if isinstance(view, View) else ""
        note += "The exposure: fixed, and on its own scale." * (term == model.exposure_)
        yield _chart(figure, str(title_of(model, term)), note)


def _note(model: GlassBox, view: View, levels: int) -> str:
    way = direction(model, view.bands.feature)
    hidden = f"The {levels} commonest of {levels + view.hidden_levels:,} levels."
    return f"Constrained: it {DIRECTIONS[way]}. " * bool(way) + hidden * bool(view.hidden_levels)


def _chart(figure: go.Figure, name: str = "", note: str = "") -> Chart:
    figure.layout.template = None  # The page has one theme for all its figures.
    json = to_json_plotly(figure.to_dict()).replace("<", "\\u003c")
    return Chart(json, figure.layout.height, name, note)
