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
from evinam_core.plots.notebook.arguments import need, one_row, row_name
from evinam_core.plots.notebook.sheet import alone
from evinam_core.plots.prediction import interval_figure


def waterfall(
    model: GlassBox, row: Any, target_class: Any = None, *, most: int = steps.MOST_STEPS
) -> go.Figure:
    """From the average row to this one's prediction, or to the chance of its likeliest class."""
    values = one_row(model, row)
    why = model.explain(values, _class_for(model, values, target_class))
    frame = steps.row_steps(why, values, max(most, 1))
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
    """From the ``first`` row's prediction to the ``second``'s, which may be an edited copy."""
    values = one_row(model, first), one_row(model, second)
    target_class = _class_for(model, values[1], target_class)
    if names is None:
        names = row_name(values[0].index[0]), row_name(values[1].index[0])
        if names[0] == names[1] or isinstance(first, dict) or isinstance(second, dict):
            names = "First row", "Second row"
    why = model.explain(values[0], target_class), model.explain(values[1], target_class)
    frame = steps.comparison_steps(why, values, names, max(most, 1))
    return alone(steps.waterfall_figure(frame, model.target_name_, target_class))


def interval(
    model: RegressionModel,
    row: Any,
    true_value: float | None = None,
    *,
    confidence_level: float = 0.9,
) -> go.Figure:
    """A regressor's prediction within its interval, beside any ``true_value``."""
    need(model, "regression", "probabilities")
    values = one_row(model, row)
    prediction, ends = model.predict(values)[0], model.predict_interval(values, confidence_level)[0]
    truth = None if pd.isna(true_value) else true_value
    target = model.target_name_
    return alone(interval_figure(prediction, ends, confidence_level, target, true_value=truth))


def probabilities(model: ClassificationModel, row: Any, true_class: Any = None) -> go.Figure:
    """A classifier's chance of each class, with any ``true_class`` marked."""
    need(model, "classification", "interval")
    chances = pd.Series(model.predict_proba(one_row(model, row))[0], model.classes_)
    return alone(probabilities_figure(chances, model.target_name_, true_class))


def uncertainty_shares(model: GlassBox, row: Any, kind: str = "epistemic") -> go.Figure:
    """Each feature's and pair's share of a row's "epistemic" or "aleatoric" uncertainty."""
    names = {"epistemic": style.GAPS, "aleatoric": style.NOISE}
    if kind not in names:
        raise InputError(f'kind must be "epistemic" or "aleatoric", not {kind!r}.')
    why = model.explain(one_row(model, row))
    figure = shares_figure(why, kind, learned=model.evidence == "learned")
    return alone(figure, f"{names[kind]} ({kind})")


def _class_for(model: GlassBox, values: pd.DataFrame, target_class: Any) -> Any:
    if target_class is None and is_classifier(model):
        return model.predict(values)[0]
    return target_class
