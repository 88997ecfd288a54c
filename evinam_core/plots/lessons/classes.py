"""The three classes and the point asked about, beside that point's Dirichlet on the triangle."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.classes import CLASSES, CORNERS, LIMIT, ClassEvidence
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import add, dots, finish, line

_COLOURS = (style.RAISES, style.LOWERS, style.MAIN)
_SYMBOLS = ("circle", "square", "triangle-up")
_EDGE = {"color": "white", "width": 1.5}


def figure(result: ClassEvidence) -> go.Figure:
    titles = (
        "The data: purple where evidence is lacking",
        "The point's Dirichlet: purple is likely",
    )
    chart = make_subplots(1, 2, subplot_titles=titles, horizontal_spacing=0.04)
    _plane(chart, result)
    _triangle(chart, result)
    return finish(chart)


def _plane(chart: go.Figure, result: ClassEvidence) -> None:
    shade = go.Heatmap(
        x=result.epistemic_map.columns,
        y=result.epistemic_map.index,
        z=result.epistemic_map.to_numpy(dtype="float32"),
        zmin=0,
        zmax=1,
        zsmooth="best",
        colorscale=[style.translucent(style.EPISTEMIC, opacity) for opacity in (0, 0.55)],
        showscale=False,
        hovertemplate="Epistemic uncertainty %{z:.2f}<extra></extra>",
    )
    add(chart, shade)
    for label, colour, symbol in zip(CLASSES, _COLOURS, _SYMBOLS, strict=True):
        rows = result.rows[result.rows["label"] == label]
        add(chart, dots(rows["x1"], rows["x2"], label, color=colour, symbol=symbol, size=6))
    x1, x2 = result.point
    look = {"color": "black", "symbol": "x", "size": 18, "line": _EDGE}
    add(chart, dots([x1], [x2], "The point", **look))
    span = {"range": [-LIMIT, LIMIT], "showgrid": False, "zeroline": False, "col": 1}
    chart.update_xaxes(title="x1", **span).update_yaxes(title="x2", **span)


def _triangle(chart: go.Figure, result: ClassEvidence) -> None:
    # Little evidence is drawn pale, so that a flat Dirichlet is a light wash and not a solid block.
    peak = min(1, np.sqrt(result.table["alpha"].sum() / 18))
    shade = go.Heatmap(
        x=result.density.columns,
        y=result.density.index,
        z=(255 * peak * np.sqrt(result.density)).to_numpy(dtype="uint8"),
        zmin=0,
        zmax=255,
        zsmooth="fast",
        colorscale=[style.translucent(style.EPISTEMIC, opacity) for opacity in (0, 1)],
        showscale=False,
        hoverinfo="skip",
    )
    add(chart, shade, col=2)
    x, y = CORNERS[[0, 1, 2, 0]].T
    add(chart, line(x, y, None, color=style.NEUTRAL, width=4), col=2)
    for column, name, marker in (
        ("softmax", "Softmax", {"color": style.ALEATORIC, "symbol": "star", "size": 20}),
        ("mean", "The Dirichlet's mean", {"color": "black", "size": 10}),
    ):
        x, y = result.table[column].to_numpy() @ CORNERS
        add(chart, dots([x], [y], name, line=_EDGE, **marker), col=2)
    for label, (x, y) in zip(CLASSES, CORNERS, strict=True):
        shift = {"xshift": 55} if y > 0 else {"yshift": -20}
        chart.add_annotation(
            x=x, y=y, text=f"Surely {label}", showarrow=False, row=1, col=2, **shift
        )
    chart.update_xaxes(visible=False, range=[-1.1, 1.1], col=2)
    chart.update_yaxes(visible=False, range=[-0.62, 1.1], scaleanchor="x2", col=2)
