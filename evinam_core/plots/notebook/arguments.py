"""What the calls take: rows as users have them, and the right kind of model."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evinam_core.baselines.additive import AdditiveBaseline
from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.estimators.classifier import EviNAMClassifier
from evinam_core.estimators.regressor import EviNAMRegressor
from evinam_core.model.protocols import (
    GlassBox,
    Model,
    Task,
    is_classifier,
)
from evinam_core.text.formatting import format_value

if TYPE_CHECKING:
    from typing_extensions import TypeIs


def features_of(model: Model, X: Any) -> pd.DataFrame:
    """The model's features in ``X``, under the model's names."""
    return model._features(X).set_axis([column.name for column in model.columns_], axis=1)


def one_row(model: Model, row: Any) -> pd.DataFrame:
    """A row given as a frame of one, a Series, a dict or an array."""
    need_evinam(model)
    if isinstance(row, pd.Series):
        row = row.to_frame().T.infer_objects()
    elif isinstance(row, dict):
        row = pd.DataFrame([row])
    elif np.ndim(row) == 1:
        row = np.array([row], dtype=object)
    values = features_of(model, row)
    if len(values) != 1:
        raise InputError(f"This figure is of one row, such as X.iloc[0], not of {len(values):,}.")
    return values


def row_name(label: Hashable) -> str:
    """What to call the row with this index label."""
    return label if isinstance(label, str) else f"Row {format_value(label)}"


def with_target(model: Model, X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that have a target, and that target."""
    X = features_of(model, X)
    y = inputs.as_target(y, len(X)).set_axis(X.index)
    if is_classifier(model):
        inputs.check_labels(y, model.classes_)
    else:
        y = pd.Series(inputs.numeric_target(y), X.index)
    if not (known := y.notna().to_numpy()).any():
        raise InputError("This figure needs rows with a known target, and y has none.")
    return X[known], y[known]


def regression_target(model: Model) -> str | None:
    """The target's name, or None for a classifier."""
    return None if is_classifier(model) else model.target_name_


def need_evinam(model: Model) -> None:
    """Refuse a baseline, or a model that has not been fitted."""
    check_is_fitted(model)
    if not is_evinam(model):
        raise InputError(
            f"This figure is for an EviNAM, not a {type(model).__name__}. "
            "A baseline can be drawn by plots.shape_overlay and by the figures of quality."
        )


def is_evinam(model: object) -> "TypeIs[GlassBox]":
    return isinstance(model, EviNAMRegressor | EviNAMClassifier)


def has_shapes(model: object) -> bool:
    return is_evinam(model) or isinstance(model, AdditiveBaseline)


def need(model: Model, task: Task, instead: str) -> None:
    """Refuse a model of the other task, and name the right call."""
    check_is_fitted(model)
    if model.task != task:
        kind = "regressor" if task == "regression" else "classifier"
        raise InputError(f"This figure is for a {kind}. For this model, use plots.{instead}.")
