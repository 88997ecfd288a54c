"""What a model says about one row: a Series, a dict, an array, or a frame of one row."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from evinam_core.errors import InputError
from evinam_core.model.protocols import (
    ClassificationModel,
    GlassBox,
    RegressionModel,
    is_classifier,
)
from evinam_core.plots import steps, style
from evinam_core.plots.bars import probabilities_figure, shares_figure
from evinam_core.plots.edited import edited_terms
from evinam_core.plots.notebook.arguments import need, one_row, row_name
from evinam_core.plots.notebook.sheet import alone
from evinam_core.plots.prediction import interval_figure


def waterfall(
    model: GlassBox, row: Any, target_class: Any = None, *, most: int = steps.MOST_STEPS
) -> go.Figure:
    """The steps from the average row's prediction to this row's.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    row : Series, dict, array or DataFrame of one row
        The row's features.
    target_class : label, optional
        For a classifier, the class whose chance is explained. By default it is the row's predicted
        class.
    most : int, default 10
        The most bars to draw. The smallest effects beyond that are folded into one.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each feature or pair, the largest first. ``model.explain`` gives the numbers.
        For a class, each bar multiplies the odds, on an axis that is labelled in chances.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.waterfall(model, X.iloc[200])
    >>> start, end = next(figure.select_traces({"mode": "markers"})).x
    >>> bool(abs(end - model.predict(X)[200]) < 1e-6)
    True
    """
    values = one_row(model, row)
    why = model.explain(values, _class_for(model, values, target_class))
    shown = model.term_values(values)
    frame = steps.row_steps(why, shown, max(most, 1), edited=edited_terms(model, shown))
    return alone(steps.waterfall_figure(frame, model.target_name_, why.target_class))


def comparison(
    model: GlassBox,
    first: Any,
    second: Any,
    target_class: Any = None,
    *,
    names: tuple[str, str] | None = None,
    most: int = steps.MOST_STEPS,
) -> go.Figure:
    """The steps from one row's prediction to another's.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    first : Series, dict, array or DataFrame of one row
        The row to start from.
    second : Series, dict, array or DataFrame of one row
        The row to end at. For a what-if, pass an edited copy of ``first``.
    target_class : label, optional
        For a classifier, the class whose chance is explained. By default it is the class predicted
        for ``second``.
    names : two str, optional
        What to call the rows. By default they go by their index labels.
    most : int, default 10
        The most bars to draw. The smallest effects beyond that are folded into one.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each feature or pair that differs, the largest first.
        ``model.explain(second, relative_to=first)`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> row = X.iloc[1]
    >>> figure = plots.comparison(model, row, {**row, "bmi": 35}, names=("Now", "Heavier"))
    >>> figure.layout.yaxis.ticktext[:2]
    ('<b>Now</b>', 'bmi: 21.6 → 35')
    """
    values = one_row(model, first), one_row(model, second)
    target_class = _class_for(model, values[1], target_class)
    if names is None:
        names = row_name(values[0].index[0]), row_name(values[1].index[0])
        if names[0] == names[1] or isinstance(first, dict) or isinstance(second, dict):
            names = "First row", "Second row"
    why = model.explain(values[1], target_class, relative_to=values[0])
    shown = model.term_values(values[0]), model.term_values(values[1])
    frame = steps.comparison_steps(
        why, shown, names, max(most, 1), edited=edited_terms(model, *shown)
    )
    return alone(steps.waterfall_figure(frame, model.target_name_, target_class))


def interval(
    model: RegressionModel,
    row: Any,
    true_value: float | None = None,
    *,
    confidence_level: float = 0.9,
) -> go.Figure:
    """A regressor's prediction for one row, within its prediction interval.

    Parameters
    ----------
    model : EviNAMRegressor
        A fitted model.
    row : Series, dict, array or DataFrame of one row
        The row's features.
    true_value : float, optional
        The row's true target, to mark beside the prediction.
    confidence_level : float, default 0.9
        The level of the interval, between 0 and 1.

    Returns
    -------
    plotly.graph_objects.Figure
        The interval as a bar, with the prediction marked. ``model.predict_interval`` gives the
        numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.interval(model, X.iloc[200], y.iloc[200], confidence_level=0.8)
    >>> [trace.name for trace in figure.data]
    ['80% interval', 'Prediction', 'True value']
    """
    need(model, "regression", "probabilities")
    values = one_row(model, row)
    prediction, ends = model.predict(values)[0], model.predict_interval(values, confidence_level)[0]
    truth = None if pd.isna(true_value) else true_value
    target = model.target_name_
    return alone(interval_figure(prediction, ends, confidence_level, target, true_value=truth))


def probabilities(model: ClassificationModel, row: Any, true_class: Any = None) -> go.Figure:
    """A classifier's chance of each class, for one row.

    Parameters
    ----------
    model : EviNAMClassifier
        A fitted model.
    row : Series, dict, array or DataFrame of one row
        The row's features.
    true_class : label, optional
        The row's true class, to mark.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each class, the likeliest first. ``model.predict_proba`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from evinam_core import EviNAMClassifier, plots
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = EviNAMClassifier().fit(X[::2], y[::2])
    >>> figure = plots.probabilities(model, X.iloc[1])
    >>> figure.layout.yaxis.ticktext[0], bool(figure.data[0].x[0] > 0.9)
    ('0', True)
    """
    need(model, "classification", "interval")
    values = one_row(model, row)
    chances = pd.Series(model.predict_proba(values)[0], model.classes_)
    predicted = model.predict(values)[0]
    return alone(probabilities_figure(chances, model.target_name_, true_class, predicted=predicted))


def uncertainty_shares(model: GlassBox, row: Any, kind: str = "epistemic") -> go.Figure:
    """Each feature's and pair's share of one row's uncertainty.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    row : Series, dict, array or DataFrame of one row
        The row's features.
    kind : "epistemic" or "aleatoric", default "epistemic"
        Which uncertainty to split: the gaps in the model's knowledge, or the noise in the data.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each, the largest first. ``model.explain`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.uncertainty_shares(model, {**X.iloc[1], "bmi": 90})
    >>> figure.layout.yaxis.ticktext[0]  # No training row has a value near 90.
    'bmi'
    """
    names = {"epistemic": style.GAPS, "aleatoric": style.NOISE}
    if kind not in names:
        raise InputError(f'kind must be "epistemic" or "aleatoric", not {kind!r}.')
    why = model.explain(one_row(model, row))
    figure = shares_figure(why, kind, learned=model.evidence_ == "learned")
    return alone(figure, f"{names[kind]} ({kind})")


def _class_for(model: GlassBox, values: pd.DataFrame, target_class: Any) -> Any:
    if target_class is None and is_classifier(model):
        return model.predict(values)[0]
    return target_class
