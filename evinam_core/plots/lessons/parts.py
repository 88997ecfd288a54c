"""What the lessons' figures share: a fit with its bands, and type large enough for a projector."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.lessons.fits import LEVEL
from evinam_core.plots import style

MOST_DOTS = 1000
TRUTH = {"color": style.NEUTRAL, "width": 2.5, "dash": "dash"}
_BANDS = {
    "aleatoric": (f"Noise (aleatoric), {LEVEL:.0%}", style.ALEATORIC, 0.28),
    "epistemic": (f"Gaps (epistemic), {LEVEL:.0%}", style.EPISTEMIC, 0.55),
}


def add(figure: go.Figure, trace: Any, row: int = 1, col: int = 1) -> None:
    """Add a trace to a panel. Those of one name share one entry in the legend."""
    named = {earlier.name for earlier in figure.data}
    trace.update(legendgroup=trace.name, showlegend=bool(trace.name) and trace.name not in named)
    figure.add_trace(trace, row, col)


def line(x: Any, y: Any, name: str | None, **look: Any) -> go.Scatter:
    return go.Scatter(x=x, y=y, name=name, mode="lines", line=look, hoverinfo="skip")


def dots(x: Any, y: Any, name: str | None, **look: Any) -> go.Scatter:
    return go.Scatter(x=x, y=y, name=name, mode="markers", marker=look, hoverinfo="skip")


def band(x: Any, low: Any, high: Any, name: str | None, colour: str, opacity: float) -> go.Scatter:
    x, low, high = map(np.asarray, (x, low, high))
    outline = line(np.r_[x, x[::-1]], np.r_[high, low[::-1]], name, width=0)
    return outline.update(fill="toself", fillcolor=style.translucent(colour, opacity))


def add_fit(
    figure: go.Figure,
    table: pd.DataFrame,
    rows: pd.DataFrame,
    x: str = "x",
    row: int = 1,
    col: int = 1,
) -> None:
    """The rows, whichever bands the model has, the truth if it is given, and the prediction."""
    middle = table["prediction"]
    traces = []
    for rank, (kind, (name, colour, opacity)) in enumerate(_BANDS.items()):
        if (half_width := table[f"{kind}_half_width"]).notna().any():
            shade = band(table[x], middle - half_width, middle + half_width, name, colour, opacity)
            traces.append(shade.update(legendrank=rank))
    # Edges keep the noise band in sight where the other band covers it.
    for edge in (middle - table["aleatoric_half_width"], middle + table["aleatoric_half_width"]):
        traces.append(line(table[x], edge, None, color=style.ALEATORIC, width=1.5))
    if len(rows) > MOST_DOTS:
        rows = rows.sample(MOST_DOTS, random_state=0)
    size, opacity = (6, 0.9) if len(rows) <= 150 else (4, 0.55)
    traces.append(dots(rows[x], rows["y"], None, color=style.NEUTRAL, size=size, opacity=opacity))
    if "truth" in table:
        traces.append(line(table[x], table["truth"], "Truth", **TRUTH))
    traces.append(line(table[x], middle, "Prediction", color=style.MAIN, width=2.5))
    for trace in traces:
        add(figure, trace, row, col)


def add_uncertainties(figure: go.Figure, table: pd.DataFrame, row: int, col: int = 1) -> None:
    """The two uncertainties by themselves, in their bands' colours."""
    for kind, (_, colour, _) in _BANDS.items():
        add(figure, line(table["x"], table[kind], None, color=colour, width=3), row, col)
    # The axis moves only if a typical value, here or in an earlier panel, would be off it.
    _, top = figure.get_subplot(row, 1).yaxis.range or (0, 14)
    top = max(top, 1.4 * table[list(_BANDS)].median().fillna(0).max())
    figure.update_yaxes(range=[0, top], row=row).update_yaxes(title="Doubt", row=row, col=1)


def finish(figure: go.Figure) -> go.Figure:
    """The axes stay put, so that what moves on the screen is what the settings moved."""
    axis = {"fixedrange": True, "tickfont_size": 14, "title_font_size": 15, "title_standoff": 6}
    figure.update_xaxes(**axis).update_yaxes(**axis).update_annotations(font_size=16)
    legend = {
        "y": 1,
        "yref": "container",
        "yanchor": "top",
        "font_size": 15,
        "traceorder": "normal",
    }
    titles = {"yref": "paper"}
    figure.update_annotations(font_weight=600, yshift=3, selector=titles)
    top = 60 if any(figure.select_annotations(titles)) else 34
    return style.finish(figure, legend=legend, margin_t=top, dragmode=False)
