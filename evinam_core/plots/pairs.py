"""A pair of features as a heat map, large or as a thumbnail. It is blank where no rows are."""

from statistics import NormalDist
from typing import Any

import numpy as np
import plotly.graph_objects as go

from evinam_core.plots import style
from evinam_core.plots.edited import edited_tag
from evinam_core.plots.grid import HeatMap, Patch
from evinam_core.plots.scales import effect_axis, effect_title, format_effect
from evinam_core.plots.shapes import THUMBNAIL_LEVELS, missing_axis
from evinam_core.plots.style import escape, translucent
from evinam_core.plots.view import MOST_LEVELS, Curve
from evinam_core.text.formatting import format_percent

# No effect is grey, so that it differs from a blank on light and dark pages alike.
_NONE = translucent(style.NEUTRAL, 0.17)
_EFFECTS = [[0, style.LOWERS], [0.5, _NONE], [1, style.RAISES]]
_UNCERTAINTIES = [[0, translucent(style.EPISTEMIC, 0.1)], [1, style.EPISTEMIC]]


def pair_figure(
    grid: HeatMap,
    target: str,
    *,
    uncertainty: bool = False,
    confidence_level: float = 0.9,
    narrow: bool = False,
) -> go.Figure:
    """The pair's effect or, with ``uncertainty``, how far the true effect may lie from it.

    ``narrow`` suits a figure of half a page's width.
    """
    scale, level = grid.surface.scale, format_percent(confidence_level)
    sds = NormalDist().inv_cdf(0.5 + confidence_level / 2)
    first, second = (escape(name, 40) for name in grid.surface.features)
    figure = go.Figure()
    for block in grid.blocks:
        heat = _heat(block, sds * block.epistemic if uncertainty else block.effect)
        what = f"Give or take, {level}" if uncertainty else "Effect"
        texts = np.full(block.effect.shape, "", dtype=object)
        for across, up in np.argwhere(np.isfinite(block.effect)):
            amount = sds * block.epistemic[across, up] if uncertainty else block.effect[across, up]
            values = (escape(block.across.labels[across], 40), escape(block.up.labels[up], 40))
            written = _margin(amount, scale) if uncertainty else format_effect(amount, scale)
            texts[across, up] = (*values, written)
        heat.customdata = [[list(cell or ("", "", "")) for cell in line] for line in texts.T]
        heat.hovertemplate = (
            f"{first}: <b>%{{customdata[0]}}</b><br>{second}: <b>%{{customdata[1]}}</b><br>"
            f"{what}: %{{customdata[2]}}<extra></extra>"
        )
        figure.add_trace(heat)

    if uncertainty:
        title = f"{style.GAPS}, {level}"
        colours = _colours(_UNCERTAINTIES, scale, 0, sds * grid.colour_limit("epistemic"), 7)
        ticks = colours["colorbar"]
        if scale == "target":
            ticks["tickprefix"] = "±"
        else:
            ticks["ticktext"] = [_margin(tick, scale) for tick in ticks["tickvals"]]
    else:
        title, limit = effect_title(grid.surface, target), grid.colour_limit("effect")
        # An effect that is lost in its own uncertainty must not be drawn in full colour.
        limit = max(limit, grid.colour_limit("epistemic")) if grid.unclear else limit
        colours = _colours(_EFFECTS, scale, -limit, limit, 8)
    colours["colorbar"] |= {
        "title": {"text": escape(title, 50), "side": "right", "font": {"size": 13}}
    }
    layout = _axes(grid, 5 if narrow else 9, MOST_LEVELS, 20, 0.9)
    for axis, view in zip(("xaxis", "yaxis"), grid.axes, strict=True):
        name = escape(view.bands.title, 50) + " (log scale)" * view.logarithmic
        layout[axis]["title_text"] = name
    figure.update_layout(layout, coloraxis=colours)
    _mark_removed(figure, grid)
    levels = 0 if isinstance(grid.axes[1].main, Curve) else len(grid.blocks[0].up.x)
    return style.finish(
        figure, height=max(370 if narrow else 470, 110 + 15 * levels), hovermode="closest"
    )


def pair_thumbnail(grid: HeatMap, limit: float) -> go.Figure:
    """A small heat map, for a gallery whose pairs share one ``limit`` of their colours."""
    figure = go.Figure(
        [_heat(block, block.effect).update(hoverinfo="skip") for block in grid.blocks]
    )
    # Only markers can be clicked, so unseen ones lie over the cells.
    main = grid.blocks[0]
    x, y = (side.x[:: -(-len(side.x) // 8)] for side in (main.across, main.up))
    figure.add_scatter(
        x=np.repeat(x, len(y)),
        y=np.tile(y, len(x)),
        mode="markers",
        marker={"size": 24, "color": "rgba(0,0,0,0)"},
        hoverinfo="none",
    )
    colours = _colours(_EFFECTS, grid.surface.scale, -limit, limit, 4)
    colours["colorbar"] |= {"thickness": 6, "xpad": 2, "tickfont": {"size": 10}}
    figure.update_layout(_axes(grid, 5, THUMBNAIL_LEVELS, 9, 0.82), coloraxis=colours)
    _mark_removed(figure, grid)
    style.finish(figure, height=200, showlegend=False, hovermode="closest")
    figure.update_xaxes(
        fixedrange=True, tickfont_size=11, automargin=False, autotickangles=[0, -40]
    )
    figure.update_yaxes(fixedrange=True, tickfont_size=10)
    return figure.update_layout(margin={"t": 4, "b": 58, "r": 12})


def _mark_removed(figure: go.Figure, grid: HeatMap) -> None:
    if grid.surface.removed:
        x, y = (side.x[[len(side.x) // 2]] for side in (grid.blocks[0].across, grid.blocks[0].up))
        text = edited_tag("Removed by hand")
        figure.add_scatter(x=x, y=y, text=text, mode="text", hoverinfo="skip", showlegend=False)


def levels_note(grid: HeatMap) -> str:
    """A sentence on the categories that did not fit, if there are any."""
    hidden = sum(view.hidden_levels for view in grid.axes)
    return f" {hidden:,} of the rarest levels are not drawn." * bool(hidden)


def _margin(amount: float, scale: str) -> str:
    """How far an effect may be off, either way.

    >>> _margin(2.0, "target"), _margin(np.log(1.05), "log"), _margin(np.log(2), "log_odds")
    ('±2', '±5%', '× or ÷ 2')
    """
    written = format_effect(amount, scale, signed=False)
    return written.replace("×", "× or ÷ ", 1) if scale == "log_odds" else "±" + written


def _heat(block: Patch, amounts: np.ndarray) -> go.Heatmap:
    across, up = block.panels
    return go.Heatmap(
        x=block.across.x,
        y=block.up.x,
        z=amounts.T,
        xaxis=f"x{across + 1}",
        yaxis=f"y{up + 1}",
        coloraxis="coloraxis",
        hoverongaps=False,
    )


def _colours(colours: list[Any], scale: str, low: float, high: float, most: int) -> dict[str, Any]:
    ticks = effect_axis(scale, low, high, most)
    del ticks["range"]
    bar = ticks | {"thickness": 12, "outlinewidth": 0, "ypad": 4}
    return {"colorscale": colours, "cmin": low, "cmax": high, "colorbar": bar}


def _axes(grid: HeatMap, ticks: int, levels: int, width: int, split: float) -> dict[str, Any]:
    """Both axes, each with a strip for missing values beyond ``split`` if it needs one."""
    layout, plain = {}, {"showgrid": False, "zeroline": False, "ticks": ""}
    for name, other, view in zip("xy", "yx", grid.axes, strict=True):
        most = levels if view.bands.style == "levels" else max(ticks, levels // 2)
        axis = view.main.axis(ticks if isinstance(view.main, Curve) else most, width) | plain
        layout[f"{name}axis"] = axis | {"domain": [0, split if view.missing else 1]}
        if view.missing:
            start = split + 0.25 * (1 - split)
            layout[f"{name}axis2"] = missing_axis(view.missing, start) | plain | {"anchor": other}
    return layout
