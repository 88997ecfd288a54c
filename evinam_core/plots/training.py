"""The loss curve of a fit, finished or still running."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.plots import style

_MOST_POINTS = 500
_MOST_MARKERS = 40
# Losses are of order one. Zoomed in further than this, a settled fit would look unstable.
_LEAST_RANGE = 0.1


def loss_table(losses: Sequence[float]) -> pd.DataFrame:
    """The curve's numbers, with steps counted from 1."""
    return pd.DataFrame({"step": np.arange(1, len(losses) + 1), "loss": np.array(losses, float)})


def loss_curve(losses: Sequence[float]) -> go.Figure:
    """Loss against step. A long curve is thinned evenly, keeping both ends.

    >>> loss_curve([0.9, 0.5, 0.4]).data[0].y.tolist()
    [0.9, 0.5, 0.4]
    """
    kept = np.linspace(0, len(losses) - 1, min(len(losses), _MOST_POINTS)).round().astype(int)
    points = loss_table(losses).iloc[kept]
    figure = go.Figure(
        go.Scatter(
            x=points["step"],
            y=points["loss"],
            mode="lines+markers" if len(points) <= _MOST_MARKERS else "lines",
            line={"color": style.MAIN, "width": 2.5},
            hovertemplate="Step %{x}: %{y:.4g}<extra></extra>",
        )
    )
    figure.update_xaxes(title="Training step", dtick=1 if len(points) <= 12 else None)
    figure.update_yaxes(title="Loss (lower is better)", zeroline=False)
    if len(losses):
        figure.update_yaxes(autorangeoptions_include=[min(losses), min(losses) + _LEAST_RANGE])
    return style.finish(figure, height=280, showlegend=False)
