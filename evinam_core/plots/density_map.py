"""The map: a batch's rows over the density of the training rows, in two features."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.domain.approximate import approximate_rows, most_related
from evinam_core.domain.bins import MISSING, Bins
from evinam_core.model.protocols import GlassBox
from evinam_core.plots import style
from evinam_core.plots.map_axis import MapAxis
from evinam_core.plots.screening import add_dots
from evinam_core.plots.style import translucent
from evinam_core.text.formatting import format_cells, shorten

_SHARES = (0.99, 0.95, 0.8, 0.5, 0.25)
"""The share of the training rows within each contour."""
_NAME = "Training rows"


@dataclass(frozen=True, eq=False)
class DensityMap:
    """Two axes that place every row of a batch, and the training rows at each of their pixels."""

    x: MapAxis
    y: MapAxis
    rows: np.ndarray
    """(y pixels, x pixels)"""
    approximate: bool

    @classmethod
    def of(cls, model: GlassBox, batch: pd.DataFrame, x: Hashable, y: Hashable) -> "DensityMap":
        columns, domain = model.columns_, model.domain_
        first, second = ([column.name for column in columns].index(name) for name in (x, y))
        across, up = (
            MapAxis(Bins.of(model.fitted_, at), columns[at].encode(batch[columns[at].name]), at)
            for at in (first, second)
        )
        if kept := domain.density and domain.density.between(first, second):
            (levels, starts, bottoms), rows = kept[0].T, kept[1]
            drawn = (up.spread(bottoms, levels, across).T * rows) @ across.spread(
                starts, levels, up
            )
            return cls(across, up, drawn, False)
        margins = across.rows_in_bins(), up.rows_in_bins()
        table = approximate_rows(model.fitted_, domain.combinations, (first, second), margins)
        bins = np.arange(MISSING + 1)
        drawn = up.spread(bins, 0 * bins, across).T @ table.T @ across.spread(bins, 0 * bins, up)
        return cls(across, up, drawn, True)

    def caption(self, model: GlassBox) -> str:
        """What the shading is, and how far it can be trusted."""
        if not self.approximate:
            return "Green: where the training rows lie, strongest where they are densest."
        why = "This model keeps no counts for these two columns together."
        if model.domain_.density is None:
            why = "This model's file is from an older version; retrain it for the real pattern."
        return f"Green: only an approximation of where the training rows lie. {why}"


def explaining(model: GlassBox, verdict: pd.Series) -> tuple[Hashable, Hashable]:
    """The two features that best show why a row is odd, as (x, y).

    ``verdict`` is its line of ``check_domain(..., with_partner=True)``. A feature that is odd by
    itself is set against the next that the reason names, or the one most related to it.
    """
    names = [column.name for column in model.columns_]
    pair = list(verdict["named"][:2]) or [verdict["feature"]]
    if len(pair) == 1:
        pair.append(names[most_related(model.domain_, names.index(pair[0]))])
    # North is up.
    is_latitude = str(pair[0]).casefold().startswith("lat")
    return (pair[1], pair[0]) if is_latitude else (pair[0], pair[1])


def map_figure(
    chart: DensityMap,
    dots: pd.DataFrame,
    positions: np.ndarray,
    cells: pd.DataFrame,
    *,
    chosen: Collection[int] = (),
    current: int | None = None,
) -> go.Figure:
    """The ``dots``, as in `add_dots`: the rows at ``positions`` of the batch ``cells``."""
    figure, axes = go.Figure(), (chart.x, chart.y)
    if chart.rows.any():
        _add_contours(figure, chart)
    lines = [
        [
            f"{shorten(str(column.name), 40)}: {shorten(text, 40)}"
            for text in format_cells(column.kind, cells[column.name].iloc[positions])
        ]
        for column in (axis.bins.term.column for axis in axes)
    ]
    x, y = (axis.places[positions] for axis in axes)
    add_dots(figure, dots, x, y, chosen, current, lines)
    for axis, add in zip(axes, (figure.add_vline, figure.add_hline), strict=True):
        # A dotted line marks where the scale ends and the lanes begin.
        for at in {-0.03 if lane < 0 else 1.03 for lane in axis.lanes.values() if axis.has_scale}:
            add(at, line={"color": translucent(style.NEUTRAL, 0.7), "width": 1, "dash": "dot"})
    return style.finish(
        figure, height=440, showlegend=True, xaxis=chart.x.layout(), yaxis=chart.y.layout()
    )


def _add_contours(figure: go.Figure, chart: DensityMap) -> None:
    """Highest-density regions (Hyndman, 1996). Their tints add up, on any colour of paper."""
    ordered = np.sort(chart.rows, axis=None)[::-1]
    heights = ordered[np.searchsorted(ordered.cumsum() / ordered.sum(), _SHARES)]
    # A little lower, so that equal heights differ and a plateau is wholly inside its contour.
    heights = heights * np.linspace(0.95, 0.99, len(heights))
    steps = np.interp(chart.rows, [0, *heights, 2 * heights[-1]], range(len(heights) + 2))
    tints = [[0, 0.0], [0.01, 0.0], [0.2, 0.13], [1, 0.28]]
    figure.add_contour(
        x=chart.x.pixels.astype(np.float32),
        y=chart.y.pixels.astype(np.float32),
        z=steps.astype(np.float32),
        name=_NAME,
        contours={"start": 1, "end": len(heights), "size": 1},
        colorscale=[[at, translucent(style.MAIN, tint)] for at, tint in tints],
        line={"width": 0.6, "color": translucent(style.MAIN, 0.5)},
        showscale=False,
        hoverinfo="skip",
    )
