"""Figures of the frames in `evinam_core.diagnostics`: how a model does on held-out rows."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.diagnostics.calibration import expects_more
from evinam_core.plots import style
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.scales import number_axis
from evinam_core.plots.stretch import Stretch
from evinam_core.plots.style import escape, translucent
from evinam_core.text.formatting import format_number, format_percent

MOST_DOTS = 2000
_FEWEST_ROWS = 5
_HEIGHT = 430
_DIAGONAL = {"color": style.NEUTRAL, "width": 1.5, "dash": "dash"}


def predicted_against_actual(rows: pd.DataFrame, trend: pd.DataFrame, target: str) -> go.Figure:
    """A regressor's `outcomes` as dots, a random 2,000 at most, under their `trend`.

    Both axes are alike, and logarithmic for a skewed target. A dot's ``customdata`` is its index.
    """
    dots = rows.sample(MOST_DOTS, random_state=0) if len(rows) > MOST_DOTS else rows
    values = dots[["predicted", "actual"]].to_numpy().ravel()
    ends = np.array([values.min(), values.max()])
    stretch = Stretch.suiting(values, np.ones(len(values)), *ends)
    ends = stretch.place(ends)
    start, end = ends + (np.ptp(ends) or 1.0) * np.array([-0.03, 0.03])

    def trace(points: pd.DataFrame, words: str, **look: Any) -> go.Scatter:
        x, y = points["predicted"].to_numpy(), points["actual"].to_numpy()
        hover = [words.format(*map(format_number, pair)) for pair in zip(x, y, strict=True)]
        x, y = stretch.place(x), stretch.place(y)
        return go.Scatter(x=x, y=y, hovertext=hover, hoverinfo="text", **look)

    many = len(dots) > 400
    figure = go.Figure(
        [
            trace(
                dots,
                "Predicted {}<br>Actual {}",
                name="Held-out rows",
                mode="markers",
                marker={
                    "color": translucent(style.NEUTRAL, 0.4 if many else 0.6),
                    "size": 4 if many else 7,
                },
                customdata=dots.index.tolist(),
            ),
            _diagonal(start, end, "Perfect"),
            trace(
                trend,
                "Rows predicted near {}<br>were {} on average",
                name="Average actual",
                mode="lines+markers",
                line={"color": style.MAIN, "width": 2.5},
            ),
        ]
    )
    axis, note = number_axis(start, end), ""
    if stretch.knee is not None:
        axis, note = {"range": [start, end]} | stretch.ticks(start, end, 7), " (log scale)"
    figure.update_xaxes(axis, title=f"Predicted {escape(target, 36)}{note}", zeroline=False)
    figure.update_yaxes(axis, title=f"Actual {escape(target, 30)}{note}", zeroline=False)
    return style.finish(figure, height=_HEIGHT, hovermode="closest")


def coverage_figure(curve: pd.DataFrame) -> go.Figure:
    """A `coverage_curve`. Below the dashed line, the intervals are too narrow."""
    figure = _calibration_figure(curve, "Promised by the interval", "Held-out rows inside it")
    if expects_more(curve):
        line = {"x": curve["promised"].to_numpy(), "y": curve["expected"].to_numpy()}
        figure.update_traces(line | {"name": "Expected"}, selector={"name": "As promised"})
        return figure
    return _name_sides(figure, "Too wide", "Too narrow")


def reliability_figure(curve: pd.DataFrame, outcome: str | None = None) -> go.Figure:
    """A `reliability` diagram of one ``outcome``, or by default of the predicted class.

    Larger dots stand for more rows. Bins of under five rows are left out, if there are larger ones.
    """
    if (large := curve["rows"] >= _FEWEST_ROWS).any():
        curve = curve[large]
    # The chances of a rare outcome would all lie in one corner of the whole square.
    reach = 1.1 * curve[["promised", "observed", "high"]].to_numpy().max()
    top = next((end for end in (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5) if reach <= end), 1.0)
    if outcome is None:
        figure = _calibration_figure(curve, "Chance given to its answer", "How often it was right")
        sides = "Too modest", "Too sure"
    else:
        figure = _calibration_figure(
            curve, f"Chance given to {escape(outcome, 40)}", "How often it happened"
        )
        sides = "Chances too low", "Chances too high"
    sizes = 4 + 6 * np.sqrt(curve["rows"] / curve["rows"].max())
    figure.update_traces(marker_size=sizes.to_numpy(), selector={"name": "Observed"})
    axis = {"range": [-0.02 * top, 1.02 * top], "dtick": top / 5}
    return _name_sides(figure.update_layout(xaxis=axis, yaxis=axis), *sides, top)


def slices_figure(slices: pd.DataFrame, overall: float, target: str | None = None) -> go.Figure:
    """`weak_slices` as bars, against the ``overall`` miss. Leave ``target`` out for classes."""
    written = format_percent if target is None else format_number
    places = list(range(len(slices)))
    figure = go.Figure(
        go.Bar(
            x=slices["miss"].to_numpy(float),
            y=places,
            orientation="h",
            marker={"color": translucent(style.LOWERS, 0.75), "cornerradius": 3},
            text=[f"{written(each.miss)} on {each.rows:,} rows" for each in slices.itertuples()],
            textposition="outside",
            cliponaxis=False,
            hovertext=[
                f"<b>{escape(each.feature, 60)}: {escape(each.values, 60)}</b><br>"
                f"Here: {written(each.miss)}<br>Elsewhere: {written(each.elsewhere)}"
                + (
                    f"<br>Its chances allow: {written(each.expected)}"
                    if "expected" in slices
                    else ""
                )
                for each in slices.itertuples()
            ],
            hoverinfo="text",
        )
    )
    figure.add_vline(overall, line=_DIAGONAL | {"width": 2})
    figure.add_annotation(
        text=f"All rows: {written(overall)}",
        x=overall,
        y=1,
        yref="paper",
        yanchor="bottom",
        showarrow=False,
    )
    figure.update_xaxes(number_axis(0, 1.4 * slices["miss"].max()), fixedrange=True)
    if target is None:
        figure.update_xaxes(title="Wrong answers", tickformat=".1~%")
    else:
        figure.update_xaxes(title=f"Average miss in {escape(target, 40)}")
    labels = [
        f"<b>{escape(name)}</b>: {escape(values, 36)}"
        for name, values in zip(shorten_apart(slices["feature"], 32), slices["values"], strict=True)
    ]
    figure.update_yaxes(tickvals=places, ticktext=labels, autorange="reversed", fixedrange=True)
    figure.update_yaxes(showgrid=False, zeroline=False)
    return style.finish(figure, height=100 + 34 * len(slices), margin_t=28, bargap=0.3)


def _diagonal(start: float, end: float, name: str) -> go.Scatter:
    ends = [start, end]
    return go.Scatter(x=ends, y=ends, name=name, mode="lines", line=_DIAGONAL, hoverinfo="skip")


def _calibration_figure(curve: pd.DataFrame, x_title: str, y_title: str) -> go.Figure:
    x = curve["promised"].to_numpy()
    figure = go.Figure(
        [
            go.Scatter(
                x=np.r_[x, x[::-1]],
                y=np.r_[curve["high"], curve["low"][::-1]],
                name="Within chance (95%)",
                mode="lines",
                fill="toself",
                fillcolor=translucent(style.NEUTRAL, 0.2),
                line_width=0,
                hoverinfo="skip",
            ),
            _diagonal(0, 1, "As promised"),
            go.Scatter(
                x=x,
                y=curve["observed"].to_numpy(),
                name="Observed",
                mode="lines+markers",
                line={"color": style.MAIN, "width": 2.5},
                marker={"size": 7, "opacity": 1, "line_width": 0},
                cliponaxis=False,
                hovertext=[
                    f"Promised {format_percent(each.promised)}<br>"
                    f"Observed {format_percent(each.observed)} of {each.rows:,} rows"
                    for each in curve.itertuples()
                ],
                hoverinfo="text",
            ),
        ]
    )
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2, "zeroline": False}
    figure.update_xaxes(axis, title=x_title)
    figure.update_yaxes(axis, title=y_title)
    return style.finish(figure, height=_HEIGHT, hovermode="closest", legend_traceorder="reversed")


def _name_sides(figure: go.Figure, above: str, below: str, top: float = 1.0) -> go.Figure:
    for text, x, y in ((above, 0.2, 0.9), (below, 0.8, 0.1)):
        figure.add_annotation(
            text=text, x=x * top, y=y * top, showarrow=False, font_color=style.NEUTRAL
        )
    return figure
