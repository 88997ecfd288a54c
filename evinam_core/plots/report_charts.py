"""The report's charts: importance and every shape, for each class that has its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from evinam_core.plots.bars import importance_figure
from evinam_core.plots.scales import IMPORTANCE_TITLES, outcome
from evinam_core.plots.shapes import (
    THUMBNAIL_LEVELS,
    shape_figure,
    shared_limits,
    thumbnail_figure,
)
from evinam_core.plots.view import MOST_LEVELS, view_of

MOST_LARGE = 200
"""With more shapes than this, they are drawn small."""
MOST_SHAPES = 4000
MOST_BARS = 25


@dataclass(frozen=True)
class Chart:
    """A figure as JSON that is safe inside a script element."""

    json: str
    height: int
    name: str = ""
    note: str = ""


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


def charts_of(model: Any, progress: Callable[[float], None]) -> Charts:
    """Draw them. Of two classes, the first only mirrors the second and is left out."""
    classes = model.classes_.tolist() if hasattr(model, "classes_") else [None]
    classes = classes[1:] if len(classes) == 2 else classes
    ordered = {column.name: column.ordered for column in model.columns_}
    each = min(len(ordered), MOST_SHAPES // len(classes))
    small = each * len(classes) > MOST_LARGE
    levels = THUMBNAIL_LEVELS if small else MOST_LEVELS

    outcomes: list[Outcome] = []
    for target_class in classes:
        importance = model.importance(target_class)
        views = [
            view_of(model.bands(name, target_class), ordered=ordered[name], most_levels=levels)
            for name in importance.index[:each]
        ]
        scale, limits = views[0].bands.scale, shared_limits(views)
        shapes: list[Chart] = []
        for view in views:
            figure = (
                thumbnail_figure(view, limits) if small else shape_figure(view, model.target_name_)
            )
            note = f"The {levels} commonest of {levels + view.hidden_levels:,} levels."
            shapes.append(_chart(figure, str(view.bands.feature), note * bool(view.hidden_levels)))
            progress((len(outcomes) + len(shapes) / each) / len(classes))
        bars = importance_figure(importance, scale, IMPORTANCE_TITLES[scale], most=MOST_BARS)
        outcomes.append(Outcome(outcome(model.target_name_, target_class), _chart(bars), shapes))

    overall = model.importance()
    rows = model.shape(overall.index[0])["count"].sum()
    leading = [str(name) for name in overall.index[:3] if overall[name] > 0]
    return Charts(outcomes, scale, small, leading, rows, MOST_BARS)


def _chart(figure: go.Figure, name: str = "", note: str = "") -> Chart:
    parts = figure.to_dict()
    # The page has one theme for all its figures.
    parts["layout"].pop("template", None)
    return Chart(to_json_plotly(parts).replace("<", "\\u003c"), figure.layout.height, name, note)
