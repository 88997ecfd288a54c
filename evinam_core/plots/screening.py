"""Figures for a screened table: its rows by uncertainty, and what handing some off gains."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.plots import style
from evinam_core.plots.scales import spread_ticks
from evinam_core.plots.style import escape, translucent
from evinam_core.text.formatting import format_number, shorten

MOST_FLAGGED_DOTS = 2000
_KINDS: dict[str, dict[str, Any]] = {
    "Not flagged": {"color": translucent(style.NEUTRAL, 0.5), "size": 6},
    "Dismissed": {"color": style.MAIN, "size": 9, "symbol": "diamond-open", "line_width": 1.5},
    "Flagged": {"color": translucent(style.LOWERS, 0.8), "size": 9, "symbol": "diamond"},
    "Confirmed": {"color": style.LOWERS, "size": 11, "symbol": "x"},
}
# An outlier can have an uncertainty of any size, which would squash all other dots into a line.
_WIDEST_RATIO = 1e6
_CROWD = 200


def uncertainty_scatter(
    dots: pd.DataFrame,
    target: str | None,
    *,
    chosen: Collection[int] = (),
    current: int | None = None,
) -> go.Figure:
    """Epistemic against aleatoric uncertainty, with the ``current`` row ringed.

    ``dots`` has ``aleatoric``, ``epistemic``, a ``label`` and a ``status``: "Not flagged",
    "Flagged", "Confirmed" or "Dismissed". Its index becomes each dot's ``customdata``. If any rows
    are ``chosen``, the others fade. Leave ``target`` out for classes.
    """
    unit = "from 0 to 1" if target is None else f"in units of {shorten(target, 30)}"
    (x, x_axis), (y, y_axis) = _placed(dots["aleatoric"]), _placed(dots["epistemic"])
    opacity = np.where(dots.index.isin(chosen), 1, 0.25 if len(chosen) else 1)
    figure = go.Figure()
    for status, marker in _KINDS.items():
        if (own := (dots["status"] == status).to_numpy()).any():
            crowded = {"size": 6} if own.sum() > _CROWD else {}
            figure.add_scatter(
                x=x[own],
                y=y[own],
                customdata=dots.index[own].tolist(),
                name=status,
                mode="markers",
                marker=marker | crowded | {"opacity": opacity[own]},
                hovertext=[escape(label) for label in dots["label"][own]],
                hoverinfo="text+name",
            )
    if (ringed := dots.index == current).any():
        figure.add_scatter(
            x=x[ringed],
            y=y[ringed],
            name="Shown below",
            showlegend=False,
            mode="markers",
            marker={"symbol": "circle-open", "size": 21, "color": style.RAISES, "line_width": 2.5},
            hoverinfo="skip",
        )
    for axis, name, term, colour in (
        (x_axis, style.NOISE, "aleatoric", style.ALEATORIC),
        (y_axis, style.GAPS, "epistemic", style.EPISTEMIC),
    ):
        title = f"{name}<br><span style='font-size:11px'>{term}, {escape(unit)}</span>"
        axis |= {"title": {"text": title, "font_color": colour}, "zeroline": False}
    figure.update_layout(
        modebar={"orientation": "v", "bgcolor": "rgba(0,0,0,0)", "color": style.NEUTRAL}
    )
    return style.finish(figure, height=440, showlegend=True, xaxis=x_axis, yaxis=y_axis)


def _placed(amounts: pd.Series) -> tuple[np.ndarray, dict[str, Any]]:
    """Amounts as drawn, and their axis: logarithmic if they are skewed."""
    values = amounts.to_numpy(float)
    positive = values[np.isfinite(values) & (values > 0)]
    low, middle = np.quantile(positive, [0, 0.5]) if len(positive) else (1.0, 1.0)
    if values.max() <= 5 * middle:
        # Differences in the last digits of a constant must not fill the chart.
        room = [0.9 * values.min(), 1.1 * values.max()]
        return values, {"autorangeoptions_include": room, "exponentformat": "power"}
    values = values.clip(max(low, middle / _WIDEST_RATIO), middle * _WIDEST_RATIO)
    start, end = np.log10([values.min(), values.max()])
    powers = range(int(np.floor(start)), int(end) + 1)
    rounds = [power + np.log10(digit) for digit in (1, 3, 2, 5) for power in powers]
    ticks = 10 ** np.array(spread_ticks(rounds, start - 0.05, end + 0.05, 8))
    texts = [format_number(tick) for tick in ticks]
    return values, {"type": "log", "tickvals": ticks.tolist(), "ticktext": texts}


def hand_off_figure(curve: pd.DataFrame, target: str | None) -> go.Figure:
    """A ``hand_off_curve``, beside random hand-off. Leave ``target`` out for classes."""
    percent = target is None
    title = "Wrong, of the rows kept" if percent else f"Average miss in {target}"
    figure, digits = go.Figure(), ".1%" if percent else ",.3~r"
    for column, name, line in (
        ("error_at_random", "Rows picked at random", {"color": style.NEUTRAL, "dash": "dash"}),
        ("error", "Most doubtful rows first", {"color": style.MAIN, "width": 3}),
    ):
        figure.add_scatter(
            x=curve["share_handed_off"],
            y=curve[column],
            name=name,
            mode="lines",
            line=line,
            fill="tonexty" if column == "error" else None,
            fillcolor=translucent(style.MAIN, 0.1),
            hovertemplate=f"%{{y:{digits}}}",
        )
    return style.finish(
        figure,
        height=320,
        hovermode="x unified",
        xaxis={"title": "Share of rows handed to a person", "tickformat": ".0%"},
        yaxis={
            "title": escape(title, 44),
            "rangemode": "tozero",
            "tickformat": ".1~%" if percent else None,
        },
    )
