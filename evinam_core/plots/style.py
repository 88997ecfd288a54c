"""The look that all figures share.

The colours come from Okabe and Ito's colour-blind-safe set, at lightnesses that stand out on both
white and near-black. Text colours are left to the page's theme, so one figure serves both.
"""

import html
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from evinam_core.text.formatting import shorten

ALEATORIC = "#E69F00"
EPISTEMIC = "#B05FC4"
RAISES = "#1E88D2"
LOWERS = "#E0562B"
MAIN = "#12998A"
"""Shapes, predictions and whatever else is the model's own answer."""
EDITED = "#4C8DD6"
"""Always hatched, which tells it from ``RAISES``."""
NEUTRAL = "#858C97"

NOISE = "Noise in the data"
GAPS = "Gaps in the model's knowledge"
TIMES = " × "
"""What joins the two names in a pair's label."""


def translucent(colour: str, opacity: float) -> str:
    """A hex colour with an opacity.

    >>> translucent("#FF8000", 0.25)
    'rgba(255,128,0,0.25)'
    """
    return "rgba({},{},{},{})".format(*hex_to_rgb(colour), opacity)


def escape(text: Any, width: int | None = None) -> str:
    """A user's text, shown as typed in a tick, title, legend, hover text or hover template.

    >>> escape("<b>5%{x}</b> & co")
    '&lt;b&gt;5&#37;{x}&lt;/b&gt; &amp; co'
    """
    text = str(text) if width is None else shorten(str(text), width)
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


AXIS = {
    "automargin": True,
    "gridcolor": translucent(NEUTRAL, 0.16),
    "zerolinecolor": translucent(NEUTRAL, 0.55),
}
LAYOUT = {
    "margin": {"l": 8, "r": 16, "t": 16, "b": 8},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "title": None},
    # Plotly gives the tools of a transparent chart a dark box, and lays them over the legend.
    "modebar": {
        "orientation": "v",
        "bgcolor": "rgba(0,0,0,0)",
        "color": NEUTRAL,
        "activecolor": MAIN,
    },
    "hoverlabel": {"align": "left", "namelength": -1},
}


def finish(figure: go.Figure, *, height: int = 380, **layout: Any) -> go.Figure:
    """Give a figure the shared layout, then any ``layout`` of its own."""
    figure.update_layout(LAYOUT, height=height)
    figure.update_xaxes(AXIS)
    figure.update_yaxes(AXIS)
    return figure.update_layout(**layout)
