"""Figure 1, the epistemic uncertainty on two cubic toys, and Figure 2, two shapes."""

from collections.abc import Callable
from typing import cast

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from benchmarks import peers
from benchmarks.paper import published
from benchmarks.tables import Table
from evinam_core import metrics
from evinam_core.data.samples import cubic_1d, cubic_2d
from evinam_core.model.protocols import GlassBox, Model
from evinam_core.plots import style
from evinam_core.plots.shapes import shape_figure
from evinam_core.plots.view import view_of

HOUSES = "california_housing"

_METHODS = {"der": "DER, dense", "learned": "EviNAM, learned", "evinam": "EviNAM, counted"}
# Each toy, with how far its training rows and its test rows reach.
_TOYS: dict[str, tuple[Callable[..., pd.DataFrame], float, float]] = {
    "1D": (cubic_1d, 4, 7),
    "2D": (cubic_2d, 3, 4),
}


def figure_1(seeds: int, trials: int) -> tuple[go.Figure, pd.DataFrame]:
    """The first seed's models drawn, and R² and the rise in Eq. 4's u_ep as means over seeds."""
    figure = make_subplots(
        2, 3, subplot_titles=[*_METHODS.values()] * 2, vertical_spacing=0.16, shared_yaxes=True
    )
    rows = []
    for seed in range(seeds):
        for toy, (make, near, far) in _TOYS.items():
            train, test = make(limit=near, seed=2 * seed), make(limit=far, seed=2 * seed + 1)
            for column, method in enumerate(_METHODS, 1):
                X = train.drop(columns="y")
                model = peers.train(method, "regression", X, train["y"], seed, trials)
                rows.append({"toy": toy, "method": method} | toy_scores(model, test, near))
                if seed == 0:
                    (_draw_curve if toy == "1D" else _draw_map)(figure, column, model, near, far)
    scores = pd.DataFrame(rows).groupby(["toy", "method"], sort=False).mean()
    scores["paper's R²"] = pd.Series({("2D", m): r for m, r in published.R_SQUARED_2D.items()})
    figure.update_annotations(font_size=14)
    bar = {"title_text": "u<sub>ep</sub> over its<br>training mean", "len": 0.45, "y": 0.2}
    ticks = {"tickvals": [-1, 0, 1, 2, 3], "ticktext": ["×½", "×1", "×2", "×4", "×8"]}
    shades = {"colorscale": "Greys", "cmin": -1, "cmax": 3, "colorbar": bar | ticks}
    style.finish(figure, height=680, coloraxis=shades, legend_y=1.06, margin_t=70)
    return figure, scores.rename(index=_METHODS)


def toy_scores(model: Model, test: pd.DataFrame, near: float) -> dict[str, float]:
    """``near`` is how far the training rows reach, in every feature."""
    X, y = test.drop(columns="y"), test["y"]
    inside = (X.abs() <= near).all(axis=1)
    answer = model.predict_uncertainty(X)
    prediction, u_ep = answer["prediction"], answer["nu"] ** -0.5
    return {
        "R²": metrics.r_squared(y, prediction),
        "R² inside": metrics.r_squared(y[inside], prediction[inside]),
        "u_ep, outside over inside": float(u_ep[~inside].mean() / u_ep[inside].mean()),
    }


def _draw_curve(figure: go.Figure, column: int, model: Model, near: float, far: float) -> None:
    x = np.linspace(-far, far, 281)
    answer = model.predict_uncertainty(pd.DataFrame({"x": x}))
    centre, half = answer["prediction"].to_numpy(), 2 * answer["epistemic"].to_numpy()
    band = go.Scatter(
        x=np.append(x, x[::-1]),
        y=np.append(centre - half, (centre + half)[::-1]),
        name="± 2 epistemic",
        fill="toself",
        fillcolor=style.translucent(style.EPISTEMIC, 0.35),
        line_width=0,
    )
    truth = go.Scatter(x=x, y=x**3, name="Truth", line={"color": style.LOWERS, "dash": "dash"})
    for trace in (band, truth, go.Scatter(x=x, y=centre, name="Prediction", line_color=style.MAIN)):
        figure.add_trace(trace.update(mode="lines", showlegend=column == 1), 1, column)
    shade = {"fillcolor": style.translucent(style.NEUTRAL, 0.15), "line_width": 0}
    for side in (-1, 1):
        figure.add_vrect(side * near, side * far, row=1, col=column, **shade)
    figure.update_xaxes(title_text="x", range=[-far, far], row=1, col=column)
    figure.update_yaxes(title_text="y" * (column == 1), range=[-200, 200], row=1, col=column)


def _draw_map(figure: go.Figure, column: int, model: Model, near: float, far: float) -> None:
    axis = np.linspace(-far, far, 65)
    x1, x2 = np.meshgrid(axis, axis)
    nu = model.predict_uncertainty(pd.DataFrame({"x1": x1.ravel(), "x2": x2.ravel()}))["nu"]
    u_ep = nu.to_numpy().reshape(x1.shape) ** -0.5
    relative = u_ep / u_ep[np.maximum(abs(x1), abs(x2)) <= near].mean()
    heat = go.Heatmap(x=axis, y=axis, z=np.log2(relative), coloraxis="coloraxis", hoverinfo="x+y")
    figure.add_trace(heat, 2, column)
    box = {"x0": -near, "x1": near, "y0": -near, "y1": near}
    figure.add_shape(type="rect", line_color=style.MAIN, row=2, col=column, **box)
    figure.update_xaxes(title_text="x1", row=2, col=column)
    figure.update_yaxes(title_text="x2" * (column == 1), row=2, col=column)


def figure_2(houses: Table, trials: int) -> tuple[list[go.Figure], pd.DataFrame]:
    """Two shapes of the learned model, and the test rows' uncertainties by fifths of each."""
    train, test = houses.split(seed=0)
    X, y, unseen = houses.X.iloc[train], houses.y.iloc[train], houses.X.iloc[test]
    model = cast(GlassBox, peers.train("learned", houses.task, X, y, 0, trials))
    answer = model.predict_uncertainty(unseen)
    uncertainties = answer[["aleatoric"]].assign(u_ep=answer["nu"] ** -0.5)
    shapes, fifths = [], {}
    for feature in ("medianIncome", "longitude"):
        shapes.append(shape_figure(view_of(model.bands(feature)), str(y.name), shares=True))
        fifths[feature] = uncertainties.groupby(pd.qcut(unseen[feature], 5), observed=True).mean()
    return shapes, pd.concat(fifths, names=["feature", "fifth"])


def page(figures: list[go.Figure]) -> str:
    """One HTML page that needs no connection."""
    parts = [
        figure.update_layout(template="plotly_white").to_html(
            full_html=False, include_plotlyjs=index == 0, config={"showSendToCloud": False}
        )
        for index, figure in enumerate(figures)
    ]
    return '<!doctype html><meta charset="utf-8"><title>EviNAM</title>' + "".join(parts)
