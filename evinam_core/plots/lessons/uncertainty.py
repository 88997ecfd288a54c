"""The cubic with both bands, above the two uncertainties by themselves."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.points import X_LIMIT, Y_LIMIT
from evinam_core.lessons.uncertainty import CubicFit
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import add, add_fit, add_uncertainties, dots, finish


def figure(result: CubicFit) -> go.Figure:
    chart = make_subplots(2, 1, shared_xaxes=True, row_heights=[0.72, 0.28], vertical_spacing=0.05)
    table, added = result.table, result.added
    add_fit(chart, table, result.rows)
    if len(added):
        look = {"color": style.LOWERS, "size": 12, "symbol": "diamond"}
        add(chart, dots(added["x"], added["y"], "Yours", **look))
    add(chart, _click_targets())
    add_uncertainties(chart, table, row=2)
    chart.update_xaxes(range=[-X_LIMIT, X_LIMIT]).update_xaxes(title="x", row=2)
    chart.update_yaxes(title="y", range=[-Y_LIMIT, Y_LIMIT], row=1)
    # A selection would otherwise dim every other dot.
    chart.update_traces(unselected_marker_opacity=0.8, selector=lambda trace: trace.marker.color)
    return finish(chart).update_layout(hovermode="closest", hoverdistance=30)


def _click_targets() -> go.Scatter:
    """Plotly reports clicks on markers only, so unseen ones cover the panel."""
    x, y = np.meshgrid(
        np.arange(-X_LIMIT, X_LIMIT + 0.1, 0.25), np.arange(-Y_LIMIT, Y_LIMIT + 1, 5)
    )
    return go.Scatter(
        x=x.ravel(),
        y=y.ravel(),
        mode="markers",
        marker={"color": "rgba(0,0,0,0)", "size": 4},
        hovertemplate="%{x}, %{y}<extra></extra>",
    )
