"""Each form's fit, above the evidence that it keeps."""

import math

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.regulariser import FORMS, Regularised
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import TRUTH, add, add_fit, band, finish, line

_TITLES = {"amini": "Amini: error × evidence", "meinert": "Meinert: error ÷ noise × evidence"}


def figure(result: Regularised) -> go.Figure:
    chart = make_subplots(
        2,
        2,
        shared_xaxes=True,
        shared_yaxes=True,
        row_heights=[0.58, 0.42],
        column_titles=[_TITLES[form] for form in FORMS],
        horizontal_spacing=0.03,
        vertical_spacing=0.05,
    )
    for col, form in enumerate(FORMS, start=1):
        table = result.table[result.table["form"] == form]
        add_fit(chart, table, result.rows, col=col)
        taken = band(table["x"], table["nu"], table["plain_nu"], None, style.RAISES, 0.18)
        add(chart, taken, 2, col)
        add(chart, line(table["x"], table["plain_nu"], "ν at λ = 0", **TRUTH), 2, col)
        add(chart, line(table["x"], table["nu"], "ν", color=style.RAISES, width=3), 2, col)
    chart.update_xaxes(range=table["x"].iloc[[0, -1]]).update_xaxes(title="x", row=2)
    chart.update_yaxes(range=[-4.5, 4.5], row=1).update_yaxes(title="y", row=1, col=1)
    lowest = min(0.2, result.table["nu"].min())
    chart.update_yaxes(type="log", range=[math.log10(lowest) - 0.1, 1.1], dtick=1, row=2)
    chart.update_yaxes(title="Evidence ν", row=2, col=1)
    return finish(chart)
