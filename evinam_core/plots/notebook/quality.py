"""How well any of our estimators does on rows that it was not trained on."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.utils.validation import check_is_fitted

from evinam_core.data.examples import Examples, group_numbers
from evinam_core.data.weights import as_weights
from evinam_core.diagnostics import calibration, slices
from evinam_core.diagnostics.confusion import confusion
from evinam_core.diagnostics.outcomes import mean_miss, outcomes, trend
from evinam_core.estimators import inputs
from evinam_core.model.protocols import (
    ClassificationModel,
    Model,
    RegressionModel,
)
from evinam_core.plots import quality, style
from evinam_core.plots.confusion import confusion_figure
from evinam_core.plots.notebook.arguments import features_of, need, regression_target, with_target
from evinam_core.plots.notebook.sheet import alone
from evinam_core.plots.scales import outcome
from evinam_core.plots.training import loss_curve
from evinam_core.text.formatting import format_values


def predicted_against_actual(
    model: RegressionModel, X: Any, y: Any, *, sample_weight: Any = None
) -> go.Figure:
    """A regressor's predictions against the true values.

    Parameters
    ----------
    model : regressor
        A fitted `EviNAMRegressor`, or a baseline regressor.
    X : DataFrame or array
        Rows that the model was not trained on.
    y : array-like
        Their true targets. Rows without one are left out.
    sample_weight : array-like, optional
        How much each row counts. A weight of 0 leaves it out.

    Returns
    -------
    plotly.graph_objects.Figure
        Up to 2,000 rows as dots, and the average true value along them. For an unbiased model, that
        follows the diagonal.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.predicted_against_actual(model, X[140:], y[140:])
    >>> figure.data[0].name, len(figure.data[0].x)
    ('Held-out rows', 302)
    """
    need(model, "regression", "confusion_matrix")
    rows = outcomes(model, *_examples(model, X, y, sample_weight)[:3])
    return alone(quality.predicted_against_actual(rows, trend(rows), model.target_name_))


def confusion_matrix(
    model: ClassificationModel, X: Any, y: Any, *, sample_weight: Any = None
) -> go.Figure:
    """Which classes a classifier takes for which.

    Parameters
    ----------
    model : classifier
        A fitted `EviNAMClassifier`, or a baseline classifier.
    X : DataFrame or array
        Rows that the model was not trained on.
    y : array-like
        Their true targets. Rows without one are left out.
    sample_weight : array-like, optional
        How much each row counts. A weight of 0 leaves it out.

    Returns
    -------
    plotly.graph_objects.Figure
        Counts, with the true class down and the predicted across. Of more than 30 classes, it shows
        the most confused.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evinam_core import EviNAMClassifier, plots
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = EviNAMClassifier().fit(X[::2], y[::2])
    >>> figure = plots.confusion_matrix(model, X[1::2], y[1::2])
    >>> sum(map(int, figure.data[-1].text))  # Each of the 75 rows is counted once.
    75
    """
    need(model, "classification", "predicted_against_actual")
    rows = outcomes(model, *_examples(model, X, y, sample_weight)[:3])
    matrix = confusion(rows, format_values(model.classes_))
    return alone(confusion_figure(matrix, model.target_name_))


def coverage(
    model: RegressionModel, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None
) -> go.Figure:
    """How many rows a regressor's intervals hold, against their nominal level.

    Copies of a row add no evidence. Of more than 20,000 rows, that many are drawn at random.

    Parameters
    ----------
    model : regressor
        A fitted `EviNAMRegressor`, or a baseline regressor.
    X : DataFrame or array
        Rows that the model was not trained on.
    y : array-like
        Their true targets. Rows without one are left out.
    sample_weight : array-like, optional
        How much each row counts. A weight of 0 leaves it out.
    groups : array-like, optional
        A label for each row, the same for rows that belong together, such as one patient's visits.
        They count for less than separate rows when allowing for chance.

    Returns
    -------
    plotly.graph_objects.Figure
        A point for each level from 10% to 99%, in the band that chance allows. Below the diagonal,
        the intervals are too narrow.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> observed = plots.coverage(model, X[140:], y[140:]).data[-1]
    >>> 0.85 < observed.y[observed.x == 0.9].item() < 0.95
    True
    """
    need(model, "regression", "reliability")
    X, y, weights, groups, _ = _examples(model, X, y, sample_weight, groups, distinct=True)
    curve = calibration.coverage_curve(model, X, y, weights=weights, groups=groups)
    return alone(quality.coverage_figure(curve))


def reliability(
    model: ClassificationModel, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None
) -> go.Figure:
    """How often a classifier's chances come true.

    Of two classes it is the chance of the second; of more, that of the predicted one. Copies of a
    row add no evidence.

    Parameters
    ----------
    model : classifier
        A fitted `EviNAMClassifier`, or a baseline classifier.
    X : DataFrame or array
        Rows that the model was not trained on.
    y : array-like
        Their true targets. Rows without one are left out.
    sample_weight : array-like, optional
        How much each row counts. A weight of 0 leaves it out.
    groups : array-like, optional
        A label for each row, the same for rows that belong together, such as one patient's visits.
        They count for less than separate rows when allowing for chance.

    Returns
    -------
    plotly.graph_objects.Figure
        A reliability diagram of up to ten equally full bins, in the band that chance allows. A
        calibrated model follows the diagonal.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evinam_core import EviNAMClassifier, plots
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = EviNAMClassifier().fit(X[::2], y[::2])
    >>> observed = plots.reliability(model, X[1::2], y[1::2]).data[-1]
    >>> bool(observed.x[-1] > 0.9 and observed.y[-1] > 0.9)  # Where it is sure, it is right.
    True
    """
    need(model, "classification", "coverage")
    classes = model.classes_
    X, y, weights, groups, _ = _examples(model, X, y, sample_weight, groups, distinct=True)
    curve = calibration.reliability(outcomes(model, X, y, weights), len(classes), groups=groups)
    second = outcome(model.target_name_, classes[1]) if len(classes) == 2 else None
    return alone(quality.reliability_figure(curve, second))


def weak_slices(
    model: Model, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None
) -> go.Figure:
    """The ranges and levels of single features where the model misses more than chance explains.

    The tests allow for how many slices are tried. Copies of a row add no evidence.

    Parameters
    ----------
    model : estimator
        A fitted EviNAM, or a baseline.
    X : DataFrame or array
        Rows that the model was not trained on.
    y : array-like
        Their true targets. Rows without one are left out.
    sample_weight : array-like, optional
        How much each row counts. A weight of 0 leaves it out.
    groups : array-like, optional
        A label for each row, the same for rows that belong together, such as one patient's visits.
        They count for less than separate rows when allowing for chance.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each such slice, the worst first, or a sentence if there is none.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> shifted = y + 300 * (X["sex"] == 2)  # A change that the model has not seen.
    >>> plots.weak_slices(model, X[140:], shifted[140:]).layout.yaxis.ticktext[0]
    '<b>sex</b>: 2'
    """
    X, y, weights, groups, _ = _examples(model, X, y, sample_weight, groups, distinct=True)
    rows = outcomes(model, X, y, weights)
    miss = rows["miss"].to_numpy()
    found = slices.weak_slices(
        *slices.sliced_by(model, X),
        miss,
        weights=weights,
        groups=groups,
        expected=slices.expected_miss(rows),
    )
    if found.empty:
        blank = style.finish(go.Figure(), height=40, xaxis_visible=False, yaxis_visible=False)
        return alone(blank, "No range or level of any one feature stands out from chance.")
    return alone(quality.slices_figure(found, mean_miss(rows), regression_target(model)))


def loss(model: Model) -> go.Figure:
    """The loss at each step of the model's training.

    Parameters
    ----------
    model : estimator
        A fitted EviNAM, or a baseline.

    Returns
    -------
    plotly.graph_objects.Figure
        ``model.loss_curve_`` as a line.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> plots.loss(model).data[0].y.tolist() == model.loss_curve_
    True
    """
    check_is_fitted(model)
    return alone(loss_curve(model.loss_curve_))


def _examples(
    model: Model, X: Any, y: Any, weights: Any, groups: Any = None, *, distinct: bool = False
) -> Examples:
    """The rows with a target and a weight. Tests of chance need them ``distinct``."""
    X = features_of(model, X)
    ids, X = inputs.as_ids(None, X), X.reset_index(drop=True)
    weights, groups = as_weights(weights, len(X)), inputs.as_groups(groups, len(X))
    X, y = with_target(model, X, y)
    others = (None if part is None else part[X.index] for part in (weights, groups, ids))
    rows = Examples(X, y, *others)
    if rows.weights is not None:
        rows = rows.take(np.flatnonzero(rows.weights))
    if rows.groups is not None:
        rows = rows._replace(groups=group_numbers(pd.Series(rows.groups)))
    return rows.merged(rows.copies()) if distinct else rows
