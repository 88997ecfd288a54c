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
from evinam_core.plots.scales import CHANCE, outcome
from evinam_core.plots.shapes import THUMBNAIL_LEVELS, shape_figure, zero_note
from evinam_core.plots.terms import (
    DIRECTIONS,
    NO_CHANCES,
    OWN_ODDS,
    date_note,
    direction,
    edited_note,
    needs_chances,
    pair_grid,
    shape_view,
    small_views,
    thumbnails,
    title_of,
    titled,
)
from evinam_core.plots.view import MOST_LEVELS, View
from evinam_core.text.units import Units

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
class Choices:
    """What the reader asked for. A classifier's report opens on ``target_class``."""

    target_class: Any
    confidence_level: float
    chances: bool
    shares: bool
    units: Units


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
    opening: int
    """Which of the outcomes is on show at first."""
    note: str


def reported_classes(model: GlassBox, chosen: Any) -> list[Any]:
    """Of two classes, the other only mirrors the chosen one and is left out."""
    return model.classes_.tolist() if is_classifier(model) and len(model.classes_) > 2 else [chosen]


def charts_of(model: GlassBox, choices: Choices, progress: Callable[[float], None]) -> Charts:
    """Draw them."""
    chosen = choices.target_class
    classes = reported_classes(model, chosen)
    overall, scale = model.importance(), model.shape_scale
    each = min(len(overall), MOST_SHAPES // len(classes))
    small = (each + (_PAIR_WEIGHT - 1) * len(model.pairs_)) * len(classes) > MOST_LARGE

    outcomes: list[Outcome] = []
    for target_class in classes:
        importance = model.importance(target_class)
        shapes: list[Chart] = []
        for chart in (_small if small else _large)(
            model, importance.index[:each], replace(choices, target_class=target_class)
        ):
            shapes.append(chart)
            progress((len(outcomes) + len(shapes) / each) / len(classes))
        bars = importance_figure(titled(model, importance), scale, most=MOST_BARS, width=44)
        outcomes.append(Outcome(outcome(model.target_name_, target_class), as_chart(bars), shapes))

    rows = model.shape(model.columns_[0].name)["count"].sum()
    leading = [str(title_of(model, name)) for name in overall.index[:3] if overall[name] > 0]
    held = {
        str(name): DIRECTIONS[way]
        for name in overall.index
        if (way := direction(model, name, chosen))
    }
    note = ""
    if needs_chances(model) and not choices.chances:
        note = f"{OWN_ODDS} " * (scale == "log_odds") + NO_CHANCES
    drawn, opening = CHANCE if choices.chances else scale, classes.index(chosen)
    return Charts(
        outcomes, drawn, small, leading, rows, MOST_BARS, len(overall), held, opening, note
    )


def _large(model: GlassBox, terms: pd.Index, choices: Choices) -> Iterator[Chart]:
    target, target_class, level = model.target_name_, choices.target_class, choices.confidence_level
    for term in terms:
        if term in model.pairs_:
            grid = pair_grid(model, term, target_class)
            note = "The second map shows how far that may be off." + levels_note(grid)
            note += f" {OWN_ODDS}" * needs_chances(model)
            uncertainty = as_chart(
                pair_figure(grid, target, uncertainty=True, confidence_level=level, narrow=True)
            )
            chart = replace(
                as_chart(pair_figure(grid, target, narrow=True), term, note),
                uncertainty=uncertainty,
            )
            headline = pair_headline(grid, target, strong, units=choices.units)
        else:
            view = shape_view(
                model, model.bands(term, target_class, level), chances=choices.chances
            )
            notes = (
                date_note(model, term),
                _note(model, view, MOST_LEVELS),
                zero_note(view) * (not choices.shares),
            )
            note = " ".join(filter(None, notes))
            chart = as_chart(
                shape_figure(view, target, shares=choices.shares), view.bands.title, note
            )
            headline = shape_headline(
                view,
                target,
                strong,
                exposure=model.exposure_,
                shares=choices.shares,
                units=choices.units,
            )
        yield replace(chart, headline=Markup(headline))


def _small(model: GlassBox, terms: pd.Index, choices: Choices) -> Iterator[Chart]:
    target_class, level = choices.target_class, choices.confidence_level
    bands = partial(model.bands, target_class=target_class, confidence_level=level, beyond=False)
    views = small_views(model, terms, target_class, bands, choices.chances)
    for (term, view), figure in zip(
        views.items(), thumbnails(views, terms, model.exposure_), strict=True
    ):
        note = _note(model, view, THUMBNAIL_LEVELS) if isinstance(view, View) else ""
        note += "The exposure: fixed, and on its own scale." * (term == model.exposure_)
        yield as_chart(figure, str(title_of(model, term)), note)


def _note(model: GlassBox, view: View, levels: int) -> str:
    way = direction(model, view.bands.feature, view.target_class)
    hidden = f"The {levels} commonest of {levels + view.hidden_levels:,} levels."
    edited = edited_note(model, view)
    return (
        f"Constrained: it {DIRECTIONS[way]}. " * bool(way)
        + f"{edited} " * bool(edited)
        + hidden * bool(view.hidden_levels)
    )


def as_chart(figure: go.Figure, name: str = "", note: str = "") -> Chart:
    figure.layout.template = None  # The page has one theme for all its figures.
    json = to_json_plotly(figure.to_dict()).replace("<", "\\u003c")
    return Chart(json, figure.layout.height, name, note)
