"""Figures for a screened table: its rows by uncertainty, and what handing some off gains."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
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
    "Not flagged": {"color": translucent(style.NEUTRAL, 0.7), "size": 5.5},
    "Dismissed": {"color": style.MAIN, "size": 9, "symbol": "diamond-open", "line_width": 1.5},
    "Flagged": {"color": translucent(style.LOWERS, 0.8), "size": 9, "symbol": "diamond"},
    "Confirmed": {"color": style.LOWERS, "size": 11, "symbol": "x"},
}
# An outlier can have an uncertainty of any size, which would squash all other dots into a line.
_WIDEST_RATIO = 1e6
_CROWD = 200


@dataclass(frozen=True)
class UncertaintyAxis:
    """An axis for some amounts: logarithmic if they are skewed, and then kept within ``limits``."""

    layout: dict[str, Any]
    limits: tuple[float, float] | None = None

    @classmethod
    def of(cls, amounts: pd.Series) -> "UncertaintyAxis":
        values = amounts.to_numpy(float)
        positive = values[np.isfinite(values) & (values > 0)]
        low, middle = np.quantile(positive, [0, 0.5]) if len(positive) else (1.0, 1.0)
        if values.max() <= 5 * middle:
            # Differences in the last digits of a constant must not fill the chart.
            room = [0.9 * values.min(), 1.1 * values.max()]
            return cls({"autorangeoptions_include": room, "exponentformat": "power"})
        limits = max(low, middle / _WIDEST_RATIO), min(values.max(), middle * _WIDEST_RATIO)
        start, end = np.log10(limits)
        powers = range(int(np.floor(start)), int(end) + 1)
        rounds = [power + np.log10(digit) for digit in (1, 3, 2, 5) for power in powers]
        ticks = 10 ** np.array(spread_ticks(rounds, start - 0.05, end + 0.05, 8))
        texts = [format_number(tick) for tick in ticks]
        return cls({"type": "log", "tickvals": ticks.tolist(), "ticktext": texts}, limits)

    def drawn(self, amounts: pd.Series) -> np.ndarray:
        """The values at which ``amounts`` get their dots."""
        values = amounts.to_numpy(float)
        return values if self.limits is None else values.clip(*self.limits)

    def on_screen(self, values: Any) -> np.ndarray:
        """Drawn values on the scale in which a line across the screen is straight."""
        return np.asarray(values) if self.limits is None else np.log10(values)


def add_dots(
    figure: go.Figure,
    dots: pd.DataFrame,
    x: np.ndarray,
    y: np.ndarray,
    chosen: Collection[int],
    current: int | None,
    lines: Sequence[Sequence[str]] = (),
) -> None:
    """Draw rows by their status, with the ``current`` one ringed.

    ``dots`` has a ``label`` and a ``status``: "Not flagged", "Flagged", "Confirmed" or
    "Dismissed". Its index becomes each dot's ``customdata``. If any rows are ``chosen``, the
    others fade. Each of ``lines`` adds a line to every dot's hover text.
    """
    opacity = np.where(dots.index.isin(chosen), 1, 0.25 if len(chosen) else 1)
    texts = np.array(
        ["<br>".join(map(escape, own)) for own in zip(dots["label"], *lines, strict=True)]
    )
    for status, marker in _KINDS.items():
        if (own := (dots["status"] == status).to_numpy()).any():
            crowded = {"size": 0.65 * marker["size"]} if own.sum() > _CROWD else {}
            figure.add_scatter(
                x=x[own],
                y=y[own],
                customdata=dots.index[own].tolist(),
                name=status,
                mode="markers",
                marker=marker | crowded | {"opacity": opacity[own]},
                hovertext=texts[own].tolist(),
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
            cliponaxis=False,
        )
    figure.update_layout(
        # A lasso takes all rows inside it, so none may be hidden by a click on the legend.
        legend={"itemclick": False, "itemdoubleclick": False, "itemsizing": "constant"},
    )


def uncertainty_scatter(
    dots: pd.DataFrame,
    target: str | None,
    axes: Sequence[UncertaintyAxis] = (),
    *,
    chosen: Collection[int] = (),
    current: int | None = None,
) -> go.Figure:
    """The ``epistemic`` against the ``aleatoric`` of ``dots``, which are as in `add_dots`.

    Leave ``target`` out for classes. Give ``axes`` if the dots are a sample of the rows.
    """
    unit = "from 0 to 1" if target is None else f"in units of {shorten(target, 30)}"
    x, y = axes or [UncertaintyAxis.of(dots[name]) for name in ("aleatoric", "epistemic")]
    figure, layouts = go.Figure(), []
    add_dots(figure, dots, x.drawn(dots["aleatoric"]), y.drawn(dots["epistemic"]), chosen, current)
    for axis, name, term, colour in (
        (x, style.NOISE, "aleatoric", style.ALEATORIC),
        (y, style.GAPS, "epistemic", style.EPISTEMIC),
    ):
        title = f"{name}<br><span style='font-size:11px'>{term}, {escape(unit)}</span>"
        layouts.append(
            axis.layout | {"title": {"text": title, "font_color": colour}, "zeroline": False}
        )
    return style.finish(figure, height=440, showlegend=True, xaxis=layouts[0], yaxis=layouts[1])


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
