"""A figure's look where no page lends it a theme, and several small figures as one."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from evinam_core.plots.style import escape

_AXIS = {"ticklabelstandoff": 4, "title": {"font": {"size": 13}, "standoff": 12}}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#39424e"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}
_CARD_HEIGHT = 240


def alone(figure: go.Figure, title: str = "") -> go.Figure:
    """Put a figure on white paper, which can be read in a dark notebook too."""
    figure.layout.template = _TEMPLATE
    if title:
        figure.update_layout(
            title={"text": escape(title, 90), "x": 0.01, "font_size": 15},
            margin_t=44,
            height=figure.layout.height + 40,
        )
    return figure.update_layout(paper_bgcolor="white")


def side_by_side(figures: Sequence[go.Figure], titles: Sequence[Any], across: int) -> go.Figure:
    """Thumbnails as the cards of one figure. Heat maps share the first one's scale of colours."""
    down = -(-len(figures) // across)
    traces, counts = [], {"x": 0, "y": 0}
    layout: dict[str, Any] = {"annotations": []}
    for number, (figure, title) in enumerate(zip(figures, titles, strict=True)):
        row, column = divmod(number, across)
        boxes = {
            "x": ((column + 0.24) / across, 0.72 / across),
            "y": ((down - row - 0.76) / down, 0.62 / down),
        }
        parts = figure.layout.to_plotly_json()
        axes = {name.replace("axis", ""): parts[name] for name in parts if name[1:5] == "axis"}
        renamed = {}
        for old in axes:
            counts[old[0]] += 1
            renamed[old] = f"{old[0]}{counts[old[0]]}"
        for old, axis in axes.items():
            start, size = boxes[old[0]]
            layout[renamed[old].replace(old[0], f"{old[0]}axis")] = axis | {
                "domain": [start + size * end for end in axis.get("domain", (0, 1))],
                "anchor": renamed["y" if old[0] == "x" else "x"],
                "automargin": False,
            }
        for trace in figure.data:
            x, y = renamed[trace.xaxis or "x"], renamed[trace.yaxis or "y"]
            traces.append(trace.update(xaxis=x, yaxis=y))
        if "coloraxis" in parts:
            bar = {"len": 0.62 / down, "y": boxes["y"][0], "yanchor": "bottom", "x": 1}
            colours = parts["coloraxis"]
            layout.setdefault("coloraxis", colours | {"colorbar": colours["colorbar"] | bar})
        layout["annotations"].append(
            {"text": f"<b>{escape(title, 32)}</b>", "showarrow": False}
            | {"xref": "paper", "x": boxes["x"][0], "xanchor": "left"}
            | {"yref": "paper", "y": sum(boxes["y"]), "yanchor": "bottom", "yshift": 4}
        )
    return go.Figure(traces, layout).update_layout(
        height=_CARD_HEIGHT * down,
        margin={"l": 8, "r": 16, "t": 8, "b": 8},
        plot_bgcolor="white",
        showlegend=False,
        barmode="overlay",
        hovermode="closest",
    )
