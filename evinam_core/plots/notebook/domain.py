"""Which rows a model should not be trusted on."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from evinam_core.diagnostics.hand_off import hand_off_curve, uncertainties_and_errors
from evinam_core.domain import ranking
from evinam_core.model.protocols import (
    GlassBox,
)
from evinam_core.plots import placement, screening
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
    drawn = ranking.Ranking.of(verdicts).to_draw(false_alarm_rate, screening.MOST_FLAGGED_DOTS)
    rows = np.unique(np.concatenate(drawn))
    dots = model.predict_uncertainty(X.iloc[rows]).set_axis(rows)
    dots["label"] = [row_name(label) for label in X.index[rows]]
    dots["status"] = np.where(verdicts["flagged"].iloc[rows], "Flagged", "Not flagged")
    return alone(screening.uncertainty_scatter(dots, regression_target(model)))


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
