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
    """Up to 2,000 of a regressor's rows as dots, and the average actual value along them."""
    need(model, "regression", "confusion_matrix")
    rows = outcomes(model, *_examples(model, X, y, sample_weight)[:3])
    return alone(quality.predicted_against_actual(rows, trend(rows), model.target_name_))


def confusion_matrix(
    model: ClassificationModel, X: Any, y: Any, *, sample_weight: Any = None
) -> go.Figure:
    """Which classes a classifier takes for which; of more than 30, the most confused."""
    need(model, "classification", "predicted_against_actual")
    rows = outcomes(model, *_examples(model, X, y, sample_weight)[:3])
    matrix = confusion(rows, format_values(model.classes_))
    return alone(confusion_figure(matrix, model.target_name_))


def coverage(
    model: RegressionModel, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None
) -> go.Figure:
    """How many rows a regressor's intervals hold, against how many they promise."""
    need(model, "regression", "reliability")
    X, y, weights, groups = _examples(model, X, y, sample_weight, groups, distinct=True)
    curve = calibration.coverage_curve(model, X, y, weights=weights, groups=groups)
    return alone(quality.coverage_figure(curve))


def reliability(
    model: ClassificationModel, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None
) -> go.Figure:
    """How often a classifier's chances come true."""
    need(model, "classification", "coverage")
    classes = model.classes_
    X, y, weights, groups = _examples(model, X, y, sample_weight, groups, distinct=True)
    curve = calibration.reliability(outcomes(model, X, y, weights), len(classes), groups=groups)
    second = outcome(model.target_name_, classes[1]) if len(classes) == 2 else None
    return alone(quality.reliability_figure(curve, second))


def weak_slices(
    model: Model, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None
) -> go.Figure:
    """The ranges and levels of single features where the model misses more than chance explains."""
    X, y, weights, groups = _examples(model, X, y, sample_weight, groups, distinct=True)
    rows = outcomes(model, X, y, weights)
    miss = rows["miss"].to_numpy()
    found = slices.weak_slices(model.columns_, X, miss, weights=weights, groups=groups)
    if found.empty:
        blank = style.finish(go.Figure(), height=40, xaxis_visible=False, yaxis_visible=False)
        return alone(blank, "No range or level of any one feature stands out from chance.")
    return alone(quality.slices_figure(found, mean_miss(rows), regression_target(model)))


def loss(model: Model) -> go.Figure:
    """The loss at each step of the model's training."""
    check_is_fitted(model)
    return alone(loss_curve(model.loss_curve_))


def _examples(
    model: Model, X: Any, y: Any, weights: Any, groups: Any = None, *, distinct: bool = False
) -> Examples:
    """The rows with a target and a weight. Tests of chance need them ``distinct``."""
    X = features_of(model, X).reset_index(drop=True)
    weights, groups = as_weights(weights, len(X)), inputs.as_groups(groups, len(X))
    X, y = with_target(model, X, y)
    rows = np.arange(len(X)) if weights is None else np.flatnonzero(weights[X.index])
    if distinct:
        rows = rows[inputs.first_copies([*(cells for _, cells in X.items()), y])[rows]]
    kept = X.index[rows]
    return Examples(
        X.loc[kept],
        y.loc[kept],
        None if weights is None else weights[kept],
        None if groups is None else group_numbers(pd.Series(groups[kept])),
    )
