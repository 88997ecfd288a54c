"""One prediction within its interval."""

import plotly.graph_objects as go

from evinam_core.plots import style
from evinam_core.plots.scales import number_axis
from evinam_core.text.formatting import format_percent, format_values


def interval_figure(
    prediction: float,
    interval: tuple[float, float],
    confidence_level: float,
    target: str,
    *,
    true_value: float | None = None,
    unedited: float | None = None,
) -> go.Figure:
    """A prediction and its interval, beside the true value or the prediction before an edit."""
    low, high = interval
    name = f"{format_percent(confidence_level)} interval"
    figure = go.Figure(
        go.Bar(
            x=[high - low],
            base=[low],
            y=[0],
            orientation="h",
            width=0.7,
            name=name,
            marker={"color": style.translucent(style.MAIN, 0.25), "cornerradius": 6},
            hovertext="{}: {} to {}".format(name, *format_values(interval, 4)),
            hoverinfo="text",
        )
    )
    if low == high:  # A bar without width would not show.
        figure.update_traces(marker_line={"color": style.translucent(style.MAIN, 0.4), "width": 8})
    marks = [
        (label, value, marker)
        for label, value, marker in (
            ("Prediction", prediction, {"color": style.MAIN}),
            ("True value", true_value, {"color": style.NEUTRAL, "symbol": "diamond"}),
            ("Before your edits", unedited, {"color": style.NEUTRAL, "symbol": "circle-open"}),
        )
        if value is not None
    ]
    values = [value for _, value, _ in marks]
    for (label, value, marker), text in zip(marks, format_values(values, 4), strict=True):
        figure.add_scatter(
            x=[value],
            y=[0],
            mode="markers",
            name=label,
            marker=marker | {"size": 14},
            hovertext=f"{label}: {text}",
            hoverinfo="text",
        )
    first, last = min(low, *values), max(high, *values)
    room = 0.15 * ((last - first) or abs(last) or 1.0)
    return style.finish(
        figure,
        height=150,
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis=number_axis(first - room, last + room)
        | {"title_text": style.escape(target, 60), "fixedrange": True}
        | {"showgrid": True, "zeroline": False},
        yaxis={"visible": False, "range": [-0.5, 0.5], "fixedrange": True},
    )
