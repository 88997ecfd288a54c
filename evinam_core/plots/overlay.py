"""Several models' shapes of one feature, drawn over each other."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.plots import style
from evinam_core.plots.edited import edit_marks
from evinam_core.plots.scales import effect_axis, format_effect
from evinam_core.plots.stretch import as_numbers
from evinam_core.plots.style import escape
from evinam_core.plots.view import MOST_LEVELS, Curve, Separate, View

# Orange and purple are left out, since they stand for the two uncertainties.
_COLOURS = (style.MAIN, style.LOWERS, style.RAISES, style.NEUTRAL, "#A39A12")
_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("circle", "diamond", "square", "x")


def overlay_figure(
    view: View, shapes: Mapping[str, pd.DataFrame], scale: str, title: str
) -> go.Figure:
    """Models' ``shape`` frames by name, all on one ``scale``, along the axis of ``view``.

    The first is drawn boldest. ``title`` says what the vertical axis measures. What is edited
    in any of them is hatched.
    """
    figure, effects = go.Figure(), [np.zeros(1)]
    for number, (name, shape) in enumerate(shapes.items()):
        # Five colours and four patterns give twenty looks, of which neighbours differ in both.
        colour, pattern = _COLOURS[number % len(_COLOURS)], number % len(_DASHES)
        for column, panel in enumerate(view.panels, 1):
            x, y = panel.points["x"].to_numpy(), effects_at(panel, shape)
            if isinstance(panel, Separate):
                x = x + 0.5 * panel.spacing * ((number + 0.5) / len(shapes) - 0.5)
            effects.append(y)
            figure.add_scatter(
                x=x,
                y=y,
                xaxis=f"x{column}",
                name=escape(name, 60),
                legendgroup=str(number),
                showlegend=column == 1,
                mode="lines" if isinstance(panel, Curve) else "markers",
                line={"color": colour, "width": 2 if number else 3.5, "dash": _DASHES[pattern]},
                marker={"color": colour, "size": 9, "symbol": _SYMBOLS[pattern]},
                hovertext=[
                    f"{escape(label, 40)}: {format_effect(effect, scale)}"
                    for label, effect in zip(panel.points["label"], y, strict=True)
                ],
                hoverinfo="text+name",
            )
    everything = np.concatenate(effects)
    low, high = np.nanmin(everything), np.nanmax(everything)
    room = 0.06 * (high - low or 1.0)
    for column, panel in enumerate(view.panels, 1):
        own = [
            effects_at(panel, each, "edited") == 1 for each in shapes.values() if "edited" in each
        ]
        for mark in edit_marks(panel, (low - room, high + room), np.any(own, 0)) if own else ():
            is_first = not any(trace.name == mark["name"] for trace in figure.data)
            figure.add_trace(mark | {"xaxis": f"x{column}", "showlegend": is_first})
    feature = escape(view.bands.title, 70) + " (log scale)" * view.logarithmic
    figure.update_layout(
        xaxis=view.main.axis(9 if isinstance(view.main, Curve) else MOST_LEVELS, 20)
        | {"title_text": feature, "zeroline": False, "domain": [0, 0.89 if view.missing else 1]},
        yaxis=effect_axis(scale, low - room, high + room) | {"title_text": escape(title, 50)},
    )
    if view.missing:
        missing = {"domain": [0.92, 1], "zeroline": False, "fixedrange": True}
        figure.update_layout(xaxis2=view.missing.axis(1, 9) | missing)
    return style.finish(figure, height=440, hovermode="closest", showlegend=True)


def overlaid(shape: pd.DataFrame) -> pd.DataFrame:
    """The columns of a ``shape`` frame that an overlay draws."""
    return shape.filter(["value", "contribution", "edited"])


def effects_at(
    panel: Curve | Separate, shape: pd.DataFrame, column: str = "contribution"
) -> np.ndarray:
    """A model's ``shape`` read at the points of a panel; NaN where it has no such level."""
    points, absent = panel.points, shape["value"].isna()
    known = shape[~absent]
    if points["place"].iloc[0] == "missing":
        return np.array([shape.loc[absent, column].mean()])
    if isinstance(panel, Separate) and not panel.numeric:
        by_level = dict(zip(known["value"].astype(str), known[column], strict=True))
        return points["label"].map(by_level).to_numpy(float)
    if isinstance(panel, Curve):
        return np.interp(points["number"], panel.numbers(known["value"]), known[column])
    return np.interp(as_numbers(points["value"]), as_numbers(known["value"]), known[column])
