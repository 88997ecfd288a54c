"""What a shape or a pair says, in a sentence or two, for the page and the report."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from evinam_core.plots.grid import HeatMap
from evinam_core.plots.scales import format_effect, subject
from evinam_core.plots.view import View
from evinam_core.text.formatting import MISSING, format_percent, shorten

_LONGEST = 60


def shape_headline(view: View, target: str, strong: Callable[[str], str] = str) -> str:
    """A shape's highest and lowest points, and how sure they are.

    All of the user's text goes through ``strong``, which must escape it.
    """
    points = pd.concat([panel.points.drop(columns="x") for panel in view.panels])
    points = points[points["place"] != "beyond"]
    high, low = (points.iloc[pick(points["contribution"])] for pick in (np.argmax, np.argmin))
    bands = view.bands
    name = strong(str(bands.feature))
    if low["contribution"] == high["contribution"]:
        return f"The model makes no use of {name}."
    most, least = (
        f"{'about ' * (bands.style == 'curve' and point['label'] != MISSING)}"
        f"{strong(shorten(point['label'], _LONGEST))} "
        f"({format_effect(point['contribution'], bands.scale)})"
        for point in (high, low)
    )
    among = "Of the levels shown, and other" if view.hidden_levels else "Other"
    return (
        f"{among} things equal, the {subject(bands, target, strong)} highest where {name} is "
        f"{most}, and lowest where it is {least}.{_how_sure(view, points, high, low)}"
    )


def _how_sure(view: View, points: pd.DataFrame, high: pd.Series, low: pd.Series) -> str:
    edges, level = ["epistemic_low", "epistemic_high"], format_percent(view.bands.confidence_level)
    if points[edges].isna().any(axis=None):
        return ""
    if points[edges[0]].max() <= 0 <= points[edges[1]].min():
        return f" But a flat line fits within the {level} band, so it may have no effect at all."
    top, bottom = (
        " to ".join(format_effect(edge, view.bands.scale) for edge in point[edges])
        for point in (high, low)
    )
    return f" The true effects there could be {top}, and {bottom} ({level} band)."


def pair_headline(
    grid: HeatMap, target: str, strong: Callable[[str], str] = str, *, with_shapes: bool = False
) -> str:
    """A pair's highest and lowest well-supported places. ``strong`` is as for a shape."""
    surface = grid.surface
    names = [strong(str(name)) for name in surface.features]
    extremes = grid.extremes()
    if not extremes or extremes[0][2] == extremes[1][2]:
        return f"The model makes no use of {names[0]} and {names[1]} together."

    def place(*labels: str) -> str:
        return " with ".join(
            f"{name} {'near' if style == 'curve' and label != MISSING else '='} "
            f"{strong(shorten(label, _LONGEST))}"
            for name, style, label in zip(names, surface.styles, labels, strict=True)
        )

    high, low = (
        f"{place(first, second)} ({format_effect(effect, surface.scale)})"
        for first, second, effect in extremes
    )
    if with_shapes:
        what = subject(surface, target, strong)
        return f"Where rows are plentiful, the {what} highest for {high}, and lowest for {low}."
    return (
        "What the two do together, beyond their own shapes. Where rows are plentiful, that is "
        f"highest for {high}, and lowest for {low}."
        + " For most rows it is within its uncertainty, so read little into it."
        * grid.unclear
    )
