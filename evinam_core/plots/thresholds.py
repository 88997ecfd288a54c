"""The ROC and precision-recall curves, with the point that a threshold picks on each."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from evinam_core.diagnostics.thresholds import OperatingPoints
from evinam_core.plots import style
from evinam_core.text.formatting import format_percent

MOST_POINTS = 1000
_TITLES = {
    "recall": "Cases caught (sensitivity)",
    "precision": "Calls that are cases (precision)",
    "false_positive_rate": "Other rows called (false positive rate)",
}


def roc_figure(points: OperatingPoints, threshold: float | None) -> go.Figure:
    """The share of the cases caught, against the share of the other rows called."""
    return _curve(points, threshold, "false_positive_rate", "recall", guessing=(0, 1))


def precision_recall_figure(points: OperatingPoints, threshold: float | None) -> go.Figure:
    """The share of the calls that are cases, against the share of the cases caught."""
    rate = float(points.caught[-1] / points.called[-1])
    return _curve(points, threshold, "recall", "precision", guessing=(rate, rate))


def _curve(
    points: OperatingPoints, threshold: float | None, x: str, y: str, guessing: tuple[float, float]
) -> go.Figure:
    curves, chosen = points.curves(), points.index_of(threshold)
    # Points are thinned evenly along the ROC curve, where few cases take as much room as the rest.
    along = (curves["recall"] + curves["false_positive_rate"]).to_numpy()
    drawn = np.union1d(np.searchsorted(along, np.linspace(0, 2, MOST_POINTS)), [chosen])

    def trace(rows: Any, **look: Any) -> go.Scatter:
        # With no calls there is no precision.
        shown = curves.iloc[rows].dropna(subset=[x, y])
        hover = [
            style.escape(f"{each.called:,.0f} called, {format_percent(each.recall)} caught")
            for each in shown.itertuples()
        ]
        across, up = shown[x].to_numpy(), shown[y].to_numpy()
        return go.Scatter(x=across, y=up, hovertext=hover, hoverinfo="text", **look)

    dashed = {"color": style.NEUTRAL, "width": 1.5, "dash": "dash"}
    figure = go.Figure(
        [
            trace(drawn, name="All thresholds", mode="lines", line_color=style.MAIN),
            go.Scatter(
                x=[0, 1], y=guessing, name="Guessing", mode="lines", line=dashed, hoverinfo="skip"
            ),
            trace(
                [chosen],
                name="Likelier class" if threshold is None else "Your threshold",
                mode="markers",
                marker={"color": style.LOWERS, "size": 13},
                cliponaxis=False,
            ),
        ]
    )
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2, "zeroline": False}
    figure.update_xaxes(axis, title=_TITLES[x])
    figure.update_yaxes(axis, title=_TITLES[y])
    return style.finish(figure, height=360, hovermode="closest")
