"""One feature's shape, large or as a thumbnail."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.plots import style
from evinam_core.plots.edited import Spans, edit_marks, selection_marks
from evinam_core.plots.labels import shorten_apart, two_lines
from evinam_core.plots.scales import (
    CHANCE,
    REGRESSION_SCALES,
    effect_axis,
    effect_title,
    format_effect,
    format_effects,
)
from evinam_core.plots.style import escape, translucent
from evinam_core.plots.view import MOST_LEVELS, Curve, Separate, View
from evinam_core.text.formatting import format_number, format_percent

THUMBNAIL_LEVELS = 12
MOST_DOTS = 1000
# A noise band that reaches zero for more of the rows than this is left out.
_MOST_AT_ZERO = 0.5

Trace = dict[str, Any]
"""Plotly checks a trace object again when it joins a figure, and a dict only then."""


@dataclass(frozen=True)
class _Band:
    """A band between two columns, or with only ``share``, that far either side of the shape."""

    name: str
    colour: str
    opacity: float
    width: float
    columns: tuple[str, str] | None = None
    share: str = ""

    def edges(self, points: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        if self.columns:
            low, high = self.columns
            return points[low].to_numpy(float), points[high].to_numpy(float)
        shape, half = points["contribution"].to_numpy(float), points[self.share].abs().to_numpy()
        return shape - half, shape + half


def shape_figure(
    view: View,
    target: str,
    *,
    shares: bool = False,
    residuals: pd.DataFrame | None = None,
    selected: Sequence[Spans] = (),
) -> go.Figure:
    """A shape with its bands, above the training rows' density.

    ``shares`` swaps the bands for the feature's own part of each uncertainty, as in the paper's
    Figure 2. ``residuals`` adds a dot for each of its rows, from the columns ``value``,
    ``residual`` and ``label``, or among chances ``chance`` and ``in_class`` for the residual. A
    dot's ``customdata`` is its index. ``selected`` has what to shade in each of the view's panels.
    """
    bands = [band for band in _bands(view, shares) if _has_width(band, view)]
    strips = _strips(view, shares)
    floors = 3 if strips else 2
    effects, zero = _effect_axis(view, bands, residuals)
    placed: list[Trace] = []
    for column, panel in enumerate(view.panels):
        traces = edit_marks(panel, effects["range"])
        traces += selection_marks(selected[column] if selected else [], effects["range"])
        traces += [_band_trace(panel, band, zero) for band in bands]
        if residuals is not None:
            traces += _dots(panel, residuals, view.scale, zero)
        traces.append(_shape_trace(panel, view, bands, numbers=True))
        stack = [traces, [_density_trace(panel)]]
        if strips:
            stack.insert(1, [_strip_trace(panel, *strip) for strip in strips])
        for floor, group in enumerate(stack, 1):
            for trace in group:
                trace.update(xaxis=f"x{column + 1}", yaxis=f"y{floor}", legendgroup=trace["name"])
                is_named = column and any(each["name"] == trace["name"] for each in placed)
                placed.append(trace | {"showlegend": False} if is_named else trace)
    figure = go.Figure(placed)

    name = two_lines(view.bands.title, 50) + (" (log scale)" if view.logarithmic else "")
    most = 9 if isinstance(view.main, Curve) else MOST_LEVELS
    small = {"fixedrange": True, "nticks": 3, "rangemode": "tozero", "title_font_size": 12}
    layout: dict[str, Any] = {
        "xaxis": view.main.axis(most, 20)
        | {"title_text": name, "anchor": f"y{floors}", "zeroline": False}
        | {"domain": [0, 0.89 if view.missing else 1]},
        "yaxis": effects
        | {"title_text": two_lines(effect_title(view, target), 34)}
        | {"domain": [0.35 if strips else 0.17, 1], "zeroline": True},
        f"yaxis{floors}": small | {"domain": [0, 0.12], "title_text": "Rows", "showgrid": False},
    }
    if strips:
        title = "Share" if shares else "Noise"
        layout["yaxis2"] = small | {"domain": [0.16, 0.3], "title_text": title}
    if view.missing:
        layout["xaxis2"] = missing_axis(view.missing, 0.92) | {"anchor": f"y{floors}"}
    if isinstance(view.main, Curve):
        _shade_beyond(figure, view.main)
        layout[f"yaxis{floors}"] |= _cut_spikes(figure, view, f"y{floors}")
    figure.update_layout(layout, barmode="overlay", bargap=0.08, hovermode="closest")
    slanted = isinstance(view.main, Separate) and view.main.points["label"].str.len().sum() > 80
    return style.finish(
        figure, height=470 + 50 * bool(strips) + 70 * slanted, legend_tracegroupgap=0
    )


def zero_note(view: View) -> str:
    """What a large shape does about targets of zero, which a scale of percentages cannot place."""
    if view.share_at_zero > _MOST_AT_ZERO:
        return "Zeros are so common that the noise reaches down to −100%, so its band is not drawn."
    return "The noise band reaches the bottom where zeros are common." * (view.share_at_zero > 0)


def beyond_note(view: View, *, shares: bool = False) -> str:
    """What the shape does past the training data, if any of that is on show."""
    if not isinstance(view.main, Curve) or not view.main.beyond():
        return ""
    points, knots = view.main.points, view.main.knots["number"]
    sides = points["number"] <= knots.iloc[0], points["number"] >= knots.iloc[-1]
    moved = max(np.ptp(points.loc[side, "contribution"]) for side in sides if side.any())
    if moved <= 1e-6 * np.ptp(points["contribution"]):
        does = "holds its last value"
    elif view.chances and view.bands.kind != "date":
        does = "holds its last value at first, then fades towards the class's overall rate"
    else:
        does = "carries on along its outer slope, with no rows to support it"
    width = points["epistemic_high"] - points["epistemic_low"]
    widens = width.iloc[0] > width[sides[0]].min() or width.iloc[-1] > width[sides[1]].min()
    doubt = " Its purple band widens there, and may leave the chart." * bool(widens and not shares)
    return f"In the grey, beyond the training data, the shape {does}.{doubt}"


def _effect_axis(
    view: View, bands: list[_Band], residuals: pd.DataFrame | None
) -> tuple[dict[str, Any], float]:
    """The vertical axis, and the place at its foot where −∞, a target of zero, is drawn."""
    edges, dots = _edges(view, bands), np.zeros(0)
    if residuals is not None and view.chances:
        return effect_axis(CHANCE, 0, 1), 0.0
    if residuals is not None:
        dots = residuals["residual"].to_numpy(float)
    has_zeros = np.isneginf(np.concatenate([dots, *edges])).any()
    if len(finite := dots[np.isfinite(dots)]):
        usual = np.quantile(finite, [0.03, 0.97])
        edges += [np.full(len(view.column("rows")), end) for end in usual]
    low, high = view.limits(edges)
    axis, zero = effect_axis(view.scale, low, high), low - 0.08 * (high - low)
    if has_zeros:
        axis["range"] = [zero - 0.03 * (high - low), high]
        axis["tickvals"] = [zero, *axis["tickvals"]]
        axis["ticktext"] = [format_effect(-np.inf, view.scale), *axis["ticktext"]]
    return axis, zero


def shared_limits(views: Iterable[View]) -> tuple[float, float]:
    """One vertical range for the thumbnails of all ``views``."""
    limits = [view.limits(_edges(view, _thumbnail_bands(view))) for view in views]
    return min(low for low, _ in limits), max(high for _, high in limits)


def thumbnail_figure(view: View, limits: tuple[float, float]) -> go.Figure:
    """A small shape with its epistemic band, for a gallery whose members share ``limits``."""
    traces = []
    for column, panel in enumerate(view.panels, 1):
        own = edit_marks(panel, limits)
        own += [_band_trace(panel, band, limits[0]) for band in _thumbnail_bands(view)]
        own.append(_shape_trace(panel, view, [], numbers=False))
        traces += [trace | {"xaxis": f"x{column}"} for trace in own]
    fixed = style.AXIS | {"fixedrange": True, "tickfont_size": 11}
    # A fixed bottom margin lines up the axes of neighbouring thumbnails.
    across = fixed | {"autotickangles": [0, -40], "zeroline": False, "automargin": False}
    most = THUMBNAIL_LEVELS if view.bands.style == "levels" else 5
    layout = style.LAYOUT | {
        "xaxis": view.main.axis(most, 9) | across | {"domain": [0, 0.8 if view.missing else 1]},
        "yaxis": effect_axis(view.scale, *limits, most=5) | fixed | {"zeroline": True},
        "margin": {"l": 8, "t": 4, "b": 58, "r": 12},
        "height": 200,
        "showlegend": False,
        "hovermode": "x",
        "barmode": "overlay",
    }
    if view.missing:
        layout["xaxis2"] = missing_axis(view.missing, 0.86) | across
    # Made in one go: updating a figure costs several times as much, and a report has hundreds.
    return go.Figure(traces, layout)


def _bands(view: View, shares: bool) -> list[_Band]:
    level = format_percent(view.bands.confidence_level)
    noise, gaps = (style.ALEATORIC, 0.27, 0.72), (style.EPISTEMIC, 0.5, 0.36)
    if not shares:
        bands = [
            _Band(f"{style.NOISE} (aleatoric), {level}", *noise, ("noise_low", "noise_high")),
            _Band(f"{style.GAPS} (epistemic), {level}", *gaps, ("epistemic_low", "epistemic_high")),
        ]
        if view.share_at_zero > _MOST_AT_ZERO:
            del bands[0]
    elif view.scale in REGRESSION_SCALES:
        bands = [
            _Band("Own share of the noise (aleatoric)", *noise, share="aleatoric_share"),
            _Band("Own share of the gaps (epistemic)", *gaps, share="epistemic_share"),
        ]
    else:
        bands = []
    return [band for band in bands if np.isfinite(band.edges(view.main.points)).any()]


def _has_width(band: _Band, view: View) -> bool:
    """An exposure has no gaps, and noise that follows the mean leaves a feature no own share."""
    low, high = _edges(view, [band])
    return not np.array_equal(low, high)


def _thumbnail_bands(view: View) -> list[_Band]:
    """A learned band is as wide as the noise and would flatten the shape, so its share is drawn."""
    return [band for band in _bands(view, shares=view.learned) if band.colour == style.EPISTEMIC]


def _strips(view: View, shares: bool) -> list[tuple[str, str, str]]:
    """A classifier's uncertainties are not on the shape's scale, so they go beneath it."""
    if view.scale in REGRESSION_SCALES:
        return []
    if not shares:
        return [("noise", f"{style.NOISE} (aleatoric), 0 to 1", style.ALEATORIC)]
    return [
        ("aleatoric_share", "Own share of the noise (aleatoric)", style.ALEATORIC),
        ("epistemic_share", "Own share of the gaps (epistemic)", style.EPISTEMIC),
    ]


def _edges(view: View, bands: list[_Band]) -> list[np.ndarray]:
    return [
        edge
        for band in bands
        for edge in np.hstack([band.edges(panel.points) for panel in view.panels])
    ]


def missing_axis(missing: Separate, start: float) -> dict[str, Any]:
    """Plotly's settings for the narrow axis of missing values, from ``start`` to the far edge."""
    return missing.axis(1, 9) | {"domain": [start, 1], "zeroline": False, "fixedrange": True}


def _hover_labels(points: pd.DataFrame) -> list[str]:
    return [escape(label) for label in shorten_apart(points["label"], 60)]


def _hover(panel: Curve | Separate, view: View, bands: list[_Band]) -> list[str]:
    points, scale = panel.points, view.scale
    name = _shape_name(view)
    texts = [
        f"<b>{label}</b><br>{name}: {format_effect(effect, scale)}"
        for label, effect in zip(_hover_labels(points), points["contribution"], strict=True)
    ]
    for band in bands:
        texts = [
            f"{text}<br>{band.name}: {' to '.join(format_effects(ends, scale))}"
            for text, *ends in zip(texts, *band.edges(points), strict=True)
        ]
    return texts


def _band_trace(panel: Curve | Separate, band: _Band, zero: float) -> Trace:
    x = panel.points["x"].to_numpy()
    low, high = (np.where(np.isneginf(edge), zero, edge) for edge in band.edges(panel.points))
    colour = translucent(band.colour, band.opacity)
    common = {"name": band.name, "hoverinfo": "skip"}
    if isinstance(panel, Separate):
        marker = {"color": colour, "line_width": 0, "cornerradius": 3}
        width = band.width * panel.spacing
        steady = {"unselected": {"marker": {"opacity": 1}}}
        return dict(
            type="bar", x=x, y=high - low, base=low, width=width, marker=marker, **common, **steady
        )
    outline = {"x": np.r_[x, x[::-1]], "y": np.r_[high, low[::-1]]}
    return dict(
        type="scatter",
        **outline,
        mode="lines",
        fill="toself",
        fillcolor=colour,
        line_width=0,
        **common,
    )


def _shape_name(view: View) -> str:
    return "Average chance" if view.chances else "Effect"


def _shape_trace(
    panel: Curve | Separate, view: View, bands: list[_Band], *, numbers: bool
) -> Trace:
    if isinstance(panel, Curve):
        # Only markers can be clicked, so a thumbnail's curve has unseen ones.
        mode, size, dash = "lines" if numbers else "lines+markers", 1, "solid"
    else:
        mode, dash = "lines+markers" if panel.numeric else "markers", "dot"
        size = 10 if numbers and len(panel.points) <= 25 else 7
    return {
        "type": "scatter",
        "x": panel.points["x"].to_numpy(),
        "y": panel.points["contribution"].to_numpy(float),
        "name": _shape_name(view),
        "mode": mode,
        "line": {"color": style.MAIN, "width": 2.5 if dash == "solid" else 1.5, "dash": dash},
        "marker": {"color": style.MAIN, "size": size},
        "unselected": {"marker": {"opacity": 1}},
        "cliponaxis": not view.chances,
        "hovertext": _hover(panel, view, bands),
        "hoverinfo": "text",
        "legendrank": 1,
    }


def _dots(panel: Curve | Separate, rows: pd.DataFrame, scale: str, zero: float) -> list[Trace]:
    rows = rows.assign(x=panel.locate(rows["value"]))
    size, rows = 4 if len(rows) > 400 else 6, rows[rows["x"].notna()]
    if scale == CHANCE:
        column, measure = "chance", "Predicted chance"
        kinds = [
            ("Rows of other classes", style.NEUTRAL, rows[~rows["in_class"]]),
            ("Rows of this class", style.RAISES, rows[rows["in_class"]]),
        ]
    else:
        column, measure = "residual", "Partial residual"
        kinds = [("Rows (partial residuals)", style.NEUTRAL, rows)]
    return [
        {
            "type": "scatter",
            "x": shown["x"].to_numpy(),
            "y": shown[column].replace(-np.inf, zero).to_numpy(float),
            "name": name,
            "mode": "markers",
            "marker": {"color": translucent(colour, 0.55), "size": size},
            "cliponaxis": scale != CHANCE,
            "customdata": shown.index.tolist(),
            "hovertext": [
                f"<b>{escape(label, 60)}</b><br>{measure}: {format_effect(amount, scale)}"
                for label, amount in zip(shown["label"], shown[column], strict=True)
            ],
            "hoverinfo": "text",
        }
        for name, colour, shown in kinds
    ]


def _strip_trace(panel: Curve | Separate, column: str, name: str, colour: str) -> Trace:
    points, curve = panel.points, isinstance(panel, Curve)
    return {
        "type": "scatter",
        "x": points["x"].to_numpy(),
        "y": points[column].to_numpy(float),
        "name": name,
        "mode": "lines" if curve else "markers",
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, "size": 8, "symbol": "square"},
        "fill": "tozeroy" if curve else None,
        "fillcolor": translucent(colour, 0.22),
        "cliponaxis": False,
        "hovertext": [
            f"<b>{label}</b><br>{name}: {format_number(round(amount, 4), 2)}"
            for label, amount in zip(_hover_labels(points), points[column], strict=True)
        ],
        "hoverinfo": "text",
    }


def _density_trace(panel: Curve | Separate) -> Trace:
    bins = panel.density()
    separate = isinstance(panel, Separate)
    words = "{} training rows: {}" if separate else "About {} training rows near {}"
    return {
        "type": "bar",
        "x": bins["x"].to_numpy(),
        "y": bins["count"].to_numpy(float),
        "width": 0.72 * panel.spacing if isinstance(panel, Separate) else None,
        "name": "Training rows",
        "marker": {"color": translucent(style.NEUTRAL, 0.5), "line_width": 0},
        "hovertext": [
            words.format(f"{count:,.0f}", label)
            for count, label in zip(bins["count"], _hover_labels(bins), strict=True)
        ],
        "hoverinfo": "text",
        "showlegend": False,
    }


def _cut_spikes(figure: go.Figure, view: View, axis: str) -> dict[str, Any]:
    """Cut off and label a few towering bars of the density, which would flatten all the others."""
    panels = [panel.density() for panel in view.panels]
    counts = np.sort(np.concatenate([bins["count"] for bins in panels]))
    # One bar is cut if that is enough, and otherwise two.
    top = next((top for top in 1.5 * counts[[-2, -3]] if 1 <= top <= counts[-1] / 4), None)
    if top is None:
        return {}
    for column, bins in enumerate(panels, 1):
        for at, tall in bins.reset_index(drop=True).query("count > @top").iterrows():
            figure.add_annotation(
                text=f"▲ {tall['count']:,.0f}",
                x=tall["x"],
                xref=f"x{column}",
                y=top,
                yref=axis,
                xanchor="left" if at < len(bins) / 2 and column == 1 else "center",
                yanchor="bottom",
                showarrow=False,
                font_size=10,
            )
    return {"range": [0, top]}


def _shade_beyond(figure: go.Figure, curve: Curve) -> None:
    for number, (start, end) in enumerate(curve.beyond()):
        figure.add_shape(
            type="rect",
            x0=start,
            x1=end,
            yref="paper",
            y0=0,
            y1=1,
            fillcolor=translucent(style.NEUTRAL, 0.14),
            line_width=0,
            layer="below",
            name="Beyond the training data",
            showlegend=number == 0,
        )
