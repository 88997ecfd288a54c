"""The NIG's density with draws from it, beside those Gaussians and their Student-t."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.nig import Y_LIMIT, NIGPrior
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import add, dots, finish, line


def figure(result: NIGPrior) -> go.Figure:
    titles = ("The NIG: how likely each Gaussian is", "The Gaussians, and their average")
    chart = make_subplots(1, 2, subplot_titles=titles, horizontal_spacing=0.09)
    density, draws, table = result.density, result.draws, result.table
    contours = go.Contour(
        x=density.columns,
        y=density.index,
        z=(density / density.max(axis=None)).to_numpy(dtype="float32"),
        contours={"start": 0.02, "end": 0.98, "size": 0.12},
        colorscale=[style.translucent(style.EPISTEMIC, opacity) for opacity in (0, 0.45)],
        line={"color": style.EPISTEMIC, "width": 0.8},
        showscale=False,
        hoverinfo="skip",
    )
    add(chart, contours)
    add(chart, dots(draws["mean"], draws["variance"], "One draw", color=style.ALEATORIC, size=9))
    faint = style.translucent(style.ALEATORIC, 0.6)
    for _, gaussian in table.filter(like="gaussian").items():
        add(chart, line(table["y"], gaussian, "Its Gaussian", color=faint, width=1.5), col=2)
    student = line(table["y"], table["student"], "Student-t", color=style.MAIN, width=5)
    add(chart, student, col=2)
    chart.update_xaxes(range=[-result.y_limit, result.y_limit])
    chart.update_xaxes(title="Mean μ", col=1).update_xaxes(title="y", col=2)
    chart.update_yaxes(title="Variance σ²", range=[0, result.variance_limit], col=1)
    top = max(Y_LIMIT / result.y_limit, 1.3 * table["student"].max())
    chart.update_yaxes(title="Density", range=[0, top], col=2)
    return finish(chart)
