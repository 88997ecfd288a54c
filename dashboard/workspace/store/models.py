"""The records that stand for a model and for its evaluation.

Import this only once the warm-up is done: it needs torch.
"""

import io
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

import evinam_core
from evinam_core.data.columns import Column
from evinam_core.data.roles import Roles, Task
from evinam_core.data.split import Split
from evinam_core.diagnostics.evaluation import Evaluation, Fold
from evinam_core.metrics import Scores
from evinam_core.model.protocols import Model, is_classifier
from evinam_core.model.results import Scale


@dataclass(frozen=True, eq=False)
class SavedGlassBox:
    """An EviNAM's model file, and what that leaves out."""

    file: bytes
    device: str
    device_note: str

    def restored(self) -> Any:
        model = evinam_core.load(io.BytesIO(self.file))
        model.device_, model.device_note_ = self.device, self.device_note
        return model


@dataclass(frozen=True, eq=False)
class PastBaseline:
    """What the Quality page asks of a baseline. Those have no model file, so it cannot predict.

    Each of ``shapes`` has the feature's ``value``, and then a column for each class or the target.
    """

    task: Task
    target_name_: str
    columns_: tuple[Column, ...]
    classes_: np.ndarray | None
    threshold: float | None
    shape_scale: Scale | None
    shapes: dict[Hashable, pd.DataFrame]

    @classmethod
    def of(cls, model: Any) -> Self:
        classes = model.classes_ if is_classifier(model) else None
        scale = getattr(model, "shape_scale", None)

        def shapes(name: Hashable) -> pd.DataFrame:
            each = [model.shape(name, label) for label in ([None] if classes is None else classes)]
            effects = {at: shape["contribution"] for at, shape in enumerate(each)}
            return pd.concat([each[0]["value"], pd.DataFrame(effects)], axis=1)

        return cls(
            model.task,
            model.target_name_,
            model.columns_,
            classes,
            getattr(model, "threshold", None),
            scale,
            {column.name: shapes(column.name) for column in model.columns_ if scale},
        )

    def shape(self, feature: Hashable, target_class: Any = None) -> pd.DataFrame:
        classes = [] if self.classes_ is None else list(self.classes_)
        at = int(len(classes) == 2) if target_class is None else classes.index(target_class)
        return self.shapes[feature][["value", at]].set_axis(["value", "contribution"], axis=1)

    def restored(self) -> Self:
        return self


@dataclass(frozen=True, eq=False, repr=False)
class PastEvaluation(Evaluation):
    """That of a `PastBaseline`. The ``curve`` of all folds is a field, so that copies keep it."""

    curve: pd.DataFrame

    @cached_property
    def calibration(self) -> pd.DataFrame:
        return self.curve


@dataclass(frozen=True, eq=False)
class SavedEvaluation:
    """Only a baseline's has its ``calibration``, which takes predictions to work out again."""

    table: pd.DataFrame
    roles: Roles
    folds: tuple[Fold, ...]
    scores: Scores
    calibration: pd.DataFrame | None

    @classmethod
    def of(cls, tested: Evaluation) -> Self:
        curve = None if hasattr(tested.folds[0].model, "to_bytes") else tested.calibration
        return cls(tested.table, tested.roles, tested.folds, tested.scores, curve)

    def restored(self) -> Evaluation:
        parts, curve = (self.table, self.roles, self.folds), self.calibration
        tested = Evaluation(*parts) if curve is None else PastEvaluation(*parts, curve)
        vars(tested)["scores"] = self.scores  # Where a cached property keeps its value.
        return tested


# Trained has these in its annotations as text, since they are slow to import.
NAMED_IN_TRAINED = (Split, Scores, Evaluation)
SAVED_AS = {Model: SavedGlassBox | PastBaseline, Evaluation: SavedEvaluation}


def saved(value: Any) -> SavedGlassBox | PastBaseline | SavedEvaluation:
    """The record for a model or an evaluation. Its ``restored`` is the reverse."""
    if isinstance(value, Evaluation):
        return SavedEvaluation.of(value)
    if isinstance(value, PastBaseline):
        return value
    if hasattr(value, "to_bytes"):
        return SavedGlassBox(value.to_bytes(), value.device_, value.device_note_)
    return PastBaseline.of(value)
