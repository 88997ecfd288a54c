"""What the rest of the code may ask of a fitted model. Free of torch, so pages can import it.

`Model` is any of our estimators, baselines included. `is_regressor` and `is_classifier` tell the
type checker which further methods it has. `GlassBox` is EviNAM's own two estimators, whose
docstrings describe all of these methods.
"""

import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Protocol, Self

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.data.cycles import Cycle
from evinam_core.data.read.options import Corrections
from evinam_core.data.roles import Weighting
from evinam_core.model.edits import Action, Edit
from evinam_core.model.results import AverageChange, Bands, Explanation, Scale, Surface

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from evinam_core.metrics import Scores

Task = Literal["regression", "classification"]


class Predictive(Protocol):
    """The distribution of each of n rows' target, in the target's units."""

    @property
    def parameters(self) -> pd.DataFrame: ...

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """(n, levels)"""

    def interval(self, confidence_level: float) -> np.ndarray:
        """(n, 2): the ends of the central interval."""

    def exceedance(self, limit: float) -> np.ndarray:
        """The chance of a target above ``limit``."""

    def nll(self, y: np.ndarray) -> np.ndarray:
        """The negative log-likelihood of each row's ``y``."""

    def crps(self, y: np.ndarray) -> np.ndarray:
        """The continuous ranked probability score of each row's ``y``."""


class Model(Protocol):
    target_name_: str
    weighting_: Weighting | None
    n_copies_: int
    groups_name_: str | None
    device_: str
    device_note_: str
    held_out_: "Scores | None"
    corrections_: Corrections
    units_: dict[str, str]
    loss_curve_: list[float]
    random_state: int | np.random.RandomState | None

    @property
    def task(self) -> Task: ...
    @property
    def columns_(self) -> tuple[Column, ...]: ...
    def fit(self, X: Any, y: Any, *args: Any, **options: Any) -> Self: ...
    def get_params(self) -> dict[str, Any]: ...
    def search_space(self) -> dict[str, tuple[float, float]]: ...
    def predict(self, X: Any) -> np.ndarray: ...
    def predict_uncertainty(self, X: Any) -> pd.DataFrame: ...
    def _features(self, X: Any) -> pd.DataFrame: ...


class RegressionModel(Model, Protocol):
    def predictive(self, X: Any) -> Predictive: ...
    def predict_distribution(self, X: Any) -> pd.DataFrame: ...
    def predict_interval(self, X: Any, confidence_level: float = ...) -> np.ndarray: ...


class ClassificationModel(Model, Protocol):
    classes_: np.ndarray
    threshold: float | None

    def predict_proba(self, X: Any) -> np.ndarray: ...


class GlassBoxClassifier(ClassificationModel, Protocol):
    def predict_interval(
        self, X: Any, confidence_level: float = ..., target_class: Any = ...
    ) -> np.ndarray: ...


class AdditiveModel(Model, Protocol):
    @property
    def shape_scale(self) -> Scale: ...
    def shape(self, feature: Hashable, target_class: Any = ...) -> pd.DataFrame: ...


class GlassBox(AdditiveModel, Protocol):
    interactions: int | Sequence[tuple[Hashable, Hashable]]
    monotone: Mapping[Hashable, int] | None
    n_rows_without_target_: int
    fitted_: Any
    """A `Fitted`, whose module imports this one."""

    @property
    def domain_(self) -> Any:
        """A `Domain`, which belongs to a layer above this one."""

    @property
    def evidence_(self) -> str: ...
    @property
    def link_(self) -> str: ...
    @property
    def exposure_(self) -> Hashable | None: ...
    @property
    def terms_(self) -> tuple[Column, ...]: ...
    @property
    def cycles_(self) -> dict[Hashable, tuple[Hashable, Cycle]]: ...
    @property
    def pairs_(self) -> dict[str, tuple[Hashable, Hashable]]: ...
    @property
    def directions_(self) -> dict[Hashable, int]: ...
    def explain(
        self, X: Any, target_class: Any = ..., *, relative_to: Any = ...
    ) -> Explanation: ...
    def effects(
        self,
        reference: Mapping[Hashable, Any] | None = ...,
        target_class: Any = ...,
        confidence_level: float = ...,
    ) -> pd.DataFrame: ...
    def term_values(self, X: Any) -> pd.DataFrame: ...
    def importance(self, target_class: Any = ...) -> pd.Series: ...
    def surface(self, pair: Any, target_class: Any = ...) -> Surface: ...
    def bands(
        self,
        feature: Hashable,
        target_class: Any = ...,
        confidence_level: float = ...,
        span: float = ...,
        *,
        beyond: bool = ...,
    ) -> Bands: ...
    def partial_residuals(
        self, X: Any, y: Any, feature: Hashable, target_class: Any = ..., *, predicted: Any = ...
    ) -> pd.Series: ...
    def rank_pairs(
        self, X: Any, y: Any, most: int = ..., sample_weight: Any = ..., groups: Any = ...
    ) -> pd.DataFrame: ...
    def check_domain(
        self, X: Any, false_alarm_rate: float = ..., *, with_partner: bool = ...
    ) -> pd.DataFrame: ...
    def column_shifts(self, X: Any, groups: Any = ...) -> pd.DataFrame: ...
    @property
    def declared_(self) -> dict[Hashable, Any]: ...
    def declaring(self, valid: Mapping[Hashable, Any]) -> Self: ...
    def expecting_new(self, features: Collection[Hashable]) -> Self: ...
    @property
    def edits_(self) -> tuple[Edit, ...]: ...
    def edit(
        self,
        feature: Hashable,
        action: Action,
        *,
        between: tuple[Any, Any] | None = ...,
        levels: Iterable[Any] | None = ...,
        value: float | None = ...,
        reason: str = ...,
        X: Any = ...,
        sample_weight: Any = ...,
    ) -> Self: ...
    def with_edits(
        self, edits: Iterable[Edit], *, X: Any = ..., sample_weight: Any = ...
    ) -> Self: ...
    def without_edit(
        self, position: int = ..., *, X: Any = ..., sample_weight: Any = ...
    ) -> Self: ...
    def _average_change(self, X: Any, classes: Sequence[str]) -> AverageChange: ...
    def to_sql(
        self,
        table: str = ...,
        dialect: str = ...,
        *,
        schema: str | None = ...,
        keep: Sequence[str] | None = ...,
    ) -> str: ...
    def to_excel(self, path: str | os.PathLike[str] | BinaryIO) -> None: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...


def threshold_of(model: Model) -> float | None:
    """A classifier's threshold. A regressor has none."""
    return model.threshold if is_classifier(model) else None


def is_regressor(model: Model) -> "TypeIs[RegressionModel]":
    return model.task == "regression"


def is_classifier(model: Model) -> "TypeIs[ClassificationModel]":
    return model.task == "classification"
