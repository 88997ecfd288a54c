"""From a model to what is shown of its features and pairs, for pages, reports and notebooks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.model.edit_words import in_words
from evinam_core.model.edits import Edit
from evinam_core.model.protocols import (
    GlassBox,
    is_classifier,
)
from evinam_core.model.results import Bands
from evinam_core.plots.edited import is_edited
from evinam_core.plots.grid import HeatMap, grid_of
from evinam_core.plots.pairs import pair_thumbnail
from evinam_core.plots.scales import format_effect, outcome
from evinam_core.plots.shapes import THUMBNAIL_LEVELS, shared_limits, thumbnail_figure
from evinam_core.plots.view import View, view_of
from evinam_core.text.formatting import format_cells, listed, trend_name

DIRECTIONS = {1: "only rises", -1: "only falls", 0: "free"}
NO_CHANCES = (
    "This model's file is from an earlier version, and has no average chances. "
    "Training the model again adds them."
)
OWN_ODDS = (
    "These are the class's own odds: its chance can fall as they rise, if a rival gains more."
)
_THUMBNAIL_CELLS = 32


def title_of(model: GlassBox, term: Hashable) -> Hashable:
    """A term's name as it is shown. The own shape of a date with cycles is its trend."""
    return trend_name(term) if any(term == date for date, _ in model.cycles_.values()) else term


def titled(model: GlassBox, by_term: pd.Series) -> pd.Series:
    """A series such as ``model.importance()``, under the names that are shown."""
    return by_term.rename({date: trend_name(date) for date, _ in model.cycles_.values()})


def date_note(model: GlassBox, term: Hashable, strong: Callable[[str], str] = str) -> str:
    """How a trend or a cycle belongs to its date. For other terms there is nothing to say."""
    if term in model.cycles_:
        date, cycle = model.cycles_[term]
        period = {"season": "year", "weekday": "week", "hour": "day"}[cycle]
        return f"This is the part of {strong(str(date))} that repeats every {period}."
    if cycles := [cycle for date, cycle in model.cycles_.values() if date == term]:
        return f"This is the slow trend, apart from the {listed(cycles)}."
    return ""


def for_download(model: GlassBox, term: Hashable, frame: pd.DataFrame) -> pd.DataFrame:
    """A shape's or a pair's numbers, with seasons and times of day written as on their axes."""
    names = zip(("first", "second"), model.pairs_.get(str(term), ()), strict=False)
    circles = {column.name: column.kind for column in model.terms_ if column.period}
    for header, name in list(names) or [("value", term)]:
        if name in circles:
            texts = pd.Series(format_cells(circles[name], frame[header]), frame.index)
            frame = frame.assign(**{header: texts.where(frame[header].notna())})
    return frame


def curves_in_time(model: GlassBox) -> list[Hashable]:
    """The dates and clocks that have many values, though they may have few knots."""
    times = [column.name for column in model.columns_ if column.kind in ("date", "clock")]
    return [name for name in times if model.bands(name).style == "curve"]


def is_ordered(model: GlassBox, feature: Hashable) -> bool:
    """Whether a feature's levels are drawn in their own order, rather than by effect."""
    own = any(column.ordered for column in model.terms_ if column.name == feature)
    return own or bool(direction(model, feature))


def direction(model: GlassBox, feature: Hashable, target_class: Any = None) -> int:
    """The key of ``DIRECTIONS`` that a feature's shape was held to, as drawn for that class."""
    return class_sign(model, target_class) * model.directions_.get(feature, 0)


def class_sign(model: GlassBox, target_class: Any) -> int:
    """−1 for the first class, whose shapes mirror those that the ``monotone`` setting is about."""
    if target_class is None or not is_classifier(model):
        return 1
    return -1 if target_class == model.classes_[0] else 1


def has_chances(model: GlassBox) -> bool:
    """Whether shapes have the average what-if, as a classifier's do unless its file is old."""
    return is_classifier(model) and "chance" in model.shape(model.columns_[0].name)


def needs_chances(model: GlassBox) -> bool:
    """Whether a classifier's effects can mislead.

    Among many classes, odds can rise while the chance falls. Learned effects are a linear
    approximation, which can pass 100 points.
    """
    return is_classifier(model) and (len(model.classes_) > 2 or model.evidence_ == "learned")


def draws_chances(model: GlassBox, wanted: bool = False) -> bool:
    """Whether shapes are drawn as chances: always where that is needed, and else if ``wanted``."""
    return (wanted or needs_chances(model)) and has_chances(model)


def draws_shares(model: GlassBox, wanted: bool | None = None) -> bool:
    """Whether the bands are shares. Unless told, the paper's method is drawn as in its Figure 2."""
    return model.evidence_ == "learned" if wanted is None else wanted


def possible_points(model: GlassBox, shape: pd.DataFrame, target_class: Any) -> pd.DataFrame:
    """A shape in points of chance, cut where it would take the average row past 0 or 100%."""
    any_row = pd.DataFrame([dict.fromkeys(column.name for column in model.columns_)])
    base = model.explain(any_row, target_class).base
    return shape.assign(contribution=shape["contribution"].clip(-base, 1 - base))


def shape_view(model: GlassBox, bands: Bands, *, chances: bool = False, **options: Any) -> View:
    """What is shown of a model's shape. ``options`` go to `view_of`."""
    if bands.scale == "probability" and not chances:
        bands = replace(bands, frame=possible_points(model, bands.frame, bands.target_class))
    ordered, learned = is_ordered(model, bands.feature), model.evidence_ == "learned"
    return view_of(bands, ordered=ordered, chances=chances, learned=learned, **options)


def dots_of(
    model: GlassBox, view: View, X: pd.DataFrame, y: pd.Series, predicted: np.ndarray | None = None
) -> pd.DataFrame:
    """Rows to draw beside a shape: their partial residuals or, among chances, their own.

    ``predicted`` stands in for the model's predictions or chances, where it has seen the rows.
    """
    feature, target_class = view.bands.feature, view.target_class
    dots = pd.DataFrame({"value": model.term_values(X)[feature].array}, X.index)
    if view.chances:
        assert is_classifier(model)
        if predicted is None:
            predicted = model.predict_proba(X)[:, model.classes_.tolist().index(target_class)]
        return dots.assign(chance=predicted, in_class=y.isin([target_class]).to_numpy(bool))
    residuals = model.partial_residuals(X, y, feature, target_class, predicted=predicted)
    return dots.assign(residual=residuals.to_numpy())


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
    chances: bool = False,
) -> dict[Hashable, View | HeatMap]:
    """What the thumbnails of features and pairs show. ``bands`` gives those of a feature."""
    levels, fill = THUMBNAIL_LEVELS, _THUMBNAIL_CELLS
    return {
        term: pair_grid(model, term, target_class, cells=_THUMBNAIL_CELLS, most_levels=levels)
        if term in model.pairs_
        else shape_view(model, bands(term), chances=chances, most_levels=levels, fill=fill)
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


def edited_note(model: GlassBox, view: View) -> str:
    """What to say under an edited shape."""
    if not is_edited(model, view.bands.feature):
        return ""
    if view.column("edited").any():
        return "The hatched part was edited by hand, and is no finding."
    return "A part that is not on show was edited by hand."


def edit_in_words(model: GlassBox, edit: Edit) -> str:
    """What an edit did to its feature's shape, as a sentence in plain text."""
    kind = next((each.kind for each in model.terms_ if each.name == edit.feature), "")
    ending = ""
    if is_classifier(model) and edit.action not in ("flat", "line"):
        ending = f", for the odds of {outcome(model.target_name_, model.classes_[1])}"
    return in_words(edit, kind, format_effect(edit.value or 0.0, model.shape_scale), ending)
