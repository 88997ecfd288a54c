"""The chosen methods side by side, on the same rows and axes, with their training times."""

import math

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.methods import LIMIT, Comparison
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import add, add_fit, add_uncertainties, dots, finish

_MOST_ACROSS = 4
_Y_RANGE = (-70, 70)


def figure(result: Comparison) -> go.Figure:
    """While the methods fit in one row, a second shows their uncertainties by themselves."""
    shown = result.summary.dropna(subset="fit_seconds")
    if shown.empty:
        return _rows_alone(result)
    one_row = len(shown) <= _MOST_ACROSS
    across = len(shown) if one_row else math.ceil(len(shown) / 2)
    chart = make_subplots(
        2,
        across,
        shared_xaxes=True,
        shared_yaxes=True,
        row_heights=[0.68, 0.32] if one_row else None,
        subplot_titles=[f"{it.title} · {it.fit_seconds:.2f} s" for it in shown.itertuples()],
        horizontal_spacing=0.025,
        vertical_spacing=0.05 if one_row else 0.11,
    )
    for position, name in enumerate(shown.index):
        row, col = (1 + place for place in divmod(position, across))
        table = result.table[result.table["method"] == name]
        add_fit(chart, table, result.rows, row=row, col=col)
        if one_row:
            add_uncertainties(chart, table, row=2, col=col)
    chart.update_xaxes(range=[-LIMIT, LIMIT], tickvals=[-2, 0, 2]).update_xaxes(title="x", row=2)
    for row in (1,) if one_row else (1, 2):
        chart.update_yaxes(range=_Y_RANGE, row=row).update_yaxes(title="y", row=row, col=1)
    return finish(chart)


def _rows_alone(result: Comparison) -> go.Figure:
    chart = make_subplots()
    add(chart, dots(result.rows["x"], result.rows["y"], None, color=style.NEUTRAL, size=6))
    chart.update_xaxes(title="x", range=[-LIMIT, LIMIT]).update_yaxes(title="y", range=_Y_RANGE)
    return finish(chart)
