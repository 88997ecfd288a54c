"""Which rows a model should not be trusted on."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.data.columns import match_columns
from evinam_core.diagnostics.hand_off import hand_off_curve, uncertainties_and_errors
from evinam_core.domain import ranking
from evinam_core.domain.approximate import most_related
from evinam_core.errors import InputError
from evinam_core.model.protocols import (
    GlassBox,
)
from evinam_core.plots import density_map, placement, screening
from evinam_core.plots.notebook.arguments import (
    features_of,
    need_evinam,
    one_row,
    regression_target,
    row_name,
    with_target,
)
from evinam_core.plots.notebook.sheet import alone
from evinam_core.plots.terms import curves_in_time


def uncertainty_scatter(model: GlassBox, X: Any, *, false_alarm_rate: float = 0.01) -> go.Figure:
    """Both uncertainties of each row, with those flagged as out of domain set apart.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    X : DataFrame or array
        The rows to check.
    false_alarm_rate : float, default 0.01
        About what share of rows like the training rows may be flagged, as in
        ``model.check_domain``.

    Returns
    -------
    plotly.graph_objects.Figure
        Up to 2,000 flagged rows as dots, and a random 2,000 or so others. ``model.check_domain``
        gives the flags.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.uncertainty_scatter(model, X[140:150].assign(bmi=90))
    >>> [(dots.name, len(dots.x)) for dots in figure.data]
    [('Flagged', 10)]
    """
    need_evinam(model)
    X = features_of(model, X)
    verdicts = model.check_domain(X, false_alarm_rate)
    rows, dots = _dots(verdicts, false_alarm_rate)
    dots = dots.join(model.predict_uncertainty(X.iloc[rows]).set_axis(rows))
    return alone(screening.uncertainty_scatter(dots, regression_target(model)))


def domain_map(
    model: GlassBox,
    X: Any,
    x: Hashable | None = None,
    y: Hashable | None = None,
    *,
    false_alarm_rate: float = 0.01,
) -> go.Figure:
    """Rows over the density of the training rows in two features, with the oddest row ringed.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted or loaded model of two features or more.
    X : DataFrame or array
        The rows to check.
    x, y : str, optional
        The features across and up. By default, those that show why the oddest row is odd. If one
        is given, the other is the one most related to it.
    false_alarm_rate : float, default 0.01
        As in ``model.check_domain``.

    Returns
    -------
    plotly.graph_objects.Figure
        Contours around about 25, 50, 80, 95 and 99% of the training rows, under up to 2,000
        flagged rows and a random 2,000 or so others. A title says if the contours are only an
        approximation. The dots' values are in their hover texts; their ``x`` and ``y`` are places.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.domain_map(model, X[140:150].assign(bmi=90))
    >>> figure.layout.xaxis.title.text
    'bmi'
    """
    need_evinam(model)
    X = features_of(model, X)
    verdicts = model.check_domain(X, false_alarm_rate, with_partner=True)
    oddest = int(ranking.Ranking.of(verdicts).order[0])
    columns = _map_columns(model, verdicts.iloc[oddest], x, y)
    chart = density_map.DensityMap.of(model, X, *columns)
    rows, dots = _dots(verdicts, false_alarm_rate)
    figure = density_map.map_figure(chart, dots, rows, X, current=oddest)
    if not chart.approximate:
        return alone(figure)
    figure = alone(figure, "The training rows' density is an approximation")
    return figure.update_layout(margin_t=72, title={"y": 0.97, "yanchor": "top"})


def _map_columns(
    model: GlassBox, verdict: pd.Series, x: Hashable | None, y: Hashable | None
) -> tuple[Hashable, Hashable]:
    names = [column.name for column in model.columns_]
    if len(names) < 2:
        raise InputError("A map takes two features, and this model has one.")
    given = [
        match_columns([name], names, "The model has no feature {}.")[0]
        for name in (x, y)
        if name is not None
    ]
    if not given:
        return density_map.explaining(model, verdict)
    if len(given) == 1:
        given.insert(y is None, most_related(model.domain_, given[0]))
    if given[0] == given[1]:
        raise InputError(f"A map takes two different features, not {x!r} twice.")
    return names[given[0]], names[given[1]]


def _dots(verdicts: pd.DataFrame, false_alarm_rate: float) -> tuple[np.ndarray, pd.DataFrame]:
    """The positions of the rows to draw, and their labels and statuses."""
    drawn = ranking.Ranking.of(verdicts).to_draw(false_alarm_rate, screening.MOST_FLAGGED_DOTS)
    rows = np.unique(np.concatenate(drawn))
    labels = [row_name(label) for label in verdicts.index[rows]]
    status = np.where(verdicts["flagged"].iloc[rows], "Flagged", "Not flagged")
    return rows, pd.DataFrame({"label": labels, "status": status}, rows)


def hand_off(model: GlassBox, X: Any, y: Any) -> go.Figure:
    """The error on the rows that the model keeps, as a person takes the most uncertain ones.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    X : DataFrame or array
        Rows that the model was not trained on.
    y : array-like
        Their true targets. Rows without one are left out.

    Returns
    -------
    plotly.graph_objects.Figure
        A risk-coverage curve, beside the flat line for rows picked at random. The error is the mean
        absolute one, or the share of wrong answers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evinam_core import EviNAMClassifier, plots
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = EviNAMClassifier().fit(X[::2], y[::2])
    >>> figure = plots.hand_off(model, X[1::2], y[1::2])
    >>> error = figure.data[-1].y
    >>> bool(error[-1] < error[0])
    True
    """
    need_evinam(model)
    curve = hand_off_curve(*uncertainties_and_errors(model, *with_target(model, X, y)))
    return alone(screening.hand_off_figure(curve, regression_target(model)))


def row_placement(model: GlassBox, row: Any, *, most: int = 6) -> go.Figure:
    """Where a row's most unusual values fall among the training rows.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    row : Series, dict, array or DataFrame of one row
        The row's features.
    most : int, default 6
        How many features to draw.

    Returns
    -------
    plotly.graph_objects.Figure
        A strip for each feature, with the training rows' spread and this row's value marked.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.row_placement(model, {**X.iloc[1], "bmi": 90})
    >>> label = figure.layout.yaxis.ticktext[0]
    >>> label.startswith("bmi"), "above all training rows" in label
    (True, True)
    """
    values, columns = one_row(model, row), model.columns_
    shapes = [model.shape(column.name) for column in columns]
    verdict = model.check_domain(values, with_partner=True).iloc[0]
    placements, blamed = placement.place_row(
        columns, shapes, values, verdict, curves_in_time(model)
    )
    return alone(placement.placement_figure(placements[: max(most, 1)], blamed))
