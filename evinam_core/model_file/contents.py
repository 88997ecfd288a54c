"""What a model file holds: everything that an estimator knows."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evinam_core.base import EviNAM
from evinam_core.estimators import EviNAMClassifier, EviNAMRegressor
from evinam_core.model.fitted import Fitted
from evinam_core.scoring import Scores


@dataclass(frozen=True)
class Model:
    """The root record. The classes that its annotations lead to are all that a file can build."""

    task: Literal["regression", "classification"]
    settings: dict[str, Any]
    target_name: str
    classes: np.ndarray | None
    by_name: bool
    n_rows_without_target: int
    held_out: Scores | None
    loss_curve: list[float]
    fitted: Fitted

    @classmethod
    def of(cls, model: EviNAM) -> "Model":
        settings = model.get_params() | {"device": str(model.device)}
        if isinstance(model.random_state, np.random.RandomState):
            settings["random_state"] = None
        classes = getattr(model, "classes_", None)
        return cls(
            task="regression" if classes is None else "classification",
            settings=settings,
            target_name=model.target_name_,
            classes=classes,
            by_name=model.by_name_,
            n_rows_without_target=model.n_rows_without_target_,
            held_out=model.held_out_,
            loss_curve=model.loss_curve_,
            fitted=model.fitted_,
        )

    def estimator(self) -> EviNAMRegressor | EviNAMClassifier:
        model = (EviNAMRegressor if self.classes is None else EviNAMClassifier)(**self.settings)
        model.fitted_, model.loss_curve_ = self.fitted, self.loss_curve
        model.target_name_, model.by_name_ = self.target_name, self.by_name
        model.n_rows_without_target_, model.held_out_ = self.n_rows_without_target, self.held_out
        if self.classes is not None:
            model.classes_ = self.classes
        return model
