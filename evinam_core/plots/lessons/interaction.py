"""One slice through the fit, beside a map of the model's errors."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.interaction import NEAR, AdditiveSlice
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import MOST_DOTS, add, add_fit, dots, finish


def figure(result: AdditiveSlice) -> go.Figure:
    titles = (f"The slice at x2 = {result.x2:g}", "Errors: y minus the prediction")
    chart = make_subplots(
        1, 2, subplot_titles=titles, column_widths=[0.58, 0.42], horizontal_spacing=0.09
    )
    add_fit(chart, result.table, result.rows[result.rows["near"]], "x1")
    rows = result.rows.head(MOST_DOTS)
    errors = dots(
        rows["x1"],
        rows["x2"],
        None,
        color=rows["error"],
        colorscale=[style.LOWERS, style.translucent(style.NEUTRAL, 0.25), style.RAISES],
        cmin=-1,
        cmax=1,
        size=8,
        colorbar={"thickness": 12, "outlinewidth": 0, "tickfont_size": 14, "dtick": 1},
    )
    add(chart, errors, col=2)
    outline = {"line": {"color": style.MAIN, "width": 3}, "row": 1, "col": 2}
    chart.add_hrect(result.x2 - NEAR, result.x2 + NEAR, **outline)
    chart.update_xaxes(title="x1", range=[-1, 1], dtick=0.5)
    chart.update_yaxes(title="y", range=[result.x2 - 3, result.x2 + 3], col=1)
    chart.update_yaxes(title="x2", range=[-1.02, 1.02], col=2)
    return finish(chart)
