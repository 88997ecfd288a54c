"""A classifier's confusion matrix."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.diagnostics.confusion import mistakes, most_confused
from evinam_core.plots import style
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.style import escape, translucent

MOST_CLASSES = 30


def confusion_figure(matrix: pd.DataFrame, target: str) -> go.Figure:
    """A `confusion` with its counts, cut down to the 30 most confused classes.

    Right answers and mistakes have a colour each, so that a good model's few mistakes still show.
    A cell is darker the larger its share of the actual class.
    """
    matrix = most_confused(matrix, MOST_CLASSES)
    counts, wrong = matrix.to_numpy(), mistakes(matrix)
    shares = counts / counts.sum(1, keepdims=True).clip(min=1)
    if matrix.shape[1] > MOST_CLASSES:  # The row for all other classes counts only mistakes.
        shares[-1] = 0
    few = len(matrix) <= 10
    hover = np.array(
        [
            [f"Actual: {escape(down, 40)}<br>Predicted: {escape(across, 40)}" for across in matrix]
            for down in matrix.index
        ]
    )
    figure = go.Figure()
    for part, colour in ((counts - wrong, style.MAIN), (wrong, style.LOWERS)):
        shown = part > 0
        darkest = 1.0 if few or colour == style.MAIN else max(shares[shown].max(initial=0), 0.1)
        figure.add_heatmap(
            z=np.where(shown, shares, np.nan).astype(np.float32),
            zmin=0,
            zmax=darkest,
            colorscale=[[0, translucent(colour, 0.1)], [1, translucent(colour, 0.55)]],
            showscale=False,
            xgap=1,
            ygap=1,
            customdata=np.where(shown, hover, "").tolist(),
            text=[[f"{count:,}" if count else "" for count in line] for line in part],
            hovertemplate="%{customdata}<br>Rows: %{text}<extra></extra>",
            hoverongaps=False,
        )
    # A heat map picks its own text colours, which ignore translucency and the page's theme.
    down, across = np.nonzero(counts)
    figure.add_scatter(
        x=across,
        y=down,
        text=[_short(count, few) for count in counts[down, across]],
        mode="text",
        textfont_size=14 if few else 10,
        textfont_weight=600,
        hoverinfo="skip",
    )
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True}
    axis_font = {"tickfont_size": 13 if few else 11}
    for update, labels, word, ends in (
        (figure.update_xaxes, matrix.columns, "Predicted", 1),
        (figure.update_yaxes, matrix.index, "Actual", -1),
    ):
        update(
            axis | axis_font,
            title=f"{word} {escape(target, 36)}",
            tickvals=list(range(len(labels))),
            ticktext=list(map(escape, shorten_apart(labels, 18))),
            range=[-0.5, len(labels) - 0.5][::ends],
        )
    figure.update_xaxes(autotickangles=[0, -45, -90])
    return style.finish(figure, height=max(430, 130 + 20 * len(matrix)), showlegend=False)


def _short(count: int, roomy: bool) -> str:
    return f"{count:,}" if roomy or count < 1000 else f"{count / 1000:.0f}k"
