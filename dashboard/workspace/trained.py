"""A fitted model, with what it was trained on."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from dashboard.workspace.cache import Cache
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.picks import Picks
from evinam_core.diagnostics.thresholds import with_threshold
from evinam_core.model.protocols import (
    ClassificationModel,
    GlassBox,
    Model,
    RegressionModel,
    is_classifier,
    is_regressor,
)

if TYPE_CHECKING:
    from evinam_core.data.split import Split
    from evinam_core.diagnostics.evaluation import Evaluation
    from evinam_core.metrics import Scores


@dataclass(frozen=True)
class Recipe:
    """How a model was made: a key of ``METHODS``, and the settings that are not its defaults."""

    method: str = "evinam"
    settings: dict[str, Any] = field(default_factory=dict)
    tuned: bool = False
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Trained:
    """A model and what it was trained on.

    The model has learned from all rows, unless it is only there to be compared with. Its
    ``evaluation`` has the fits that were tested, and ``split`` is the first of their splits.

    A model opened from a file has a ``file_name``, and no ``dataset``, ``split``, ``evaluation``
    or ``seconds``. If some folds cannot take the model's edits, ``evaluation`` lacks them and
    ``all_folds`` keeps them.
    """

    model: Model
    dataset: Dataset | None = None
    split: "Split | None" = None
    scores: "Scores | None" = None
    seconds: float | None = None
    file_name: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    evaluation: "Evaluation | None" = None
    picks: Picks = field(default_factory=Picks)
    cache: Cache = field(default_factory=Cache)
    all_folds: "Evaluation | None" = None

    @property
    def title(self) -> str:
        """The name of the data, or of the model's file."""
        return self.file_name if self.dataset is None else self.dataset.title

    @property
    def is_classifier(self) -> bool:
        return is_classifier(self.model)

    @property
    def glass_box(self) -> GlassBox:
        """The model, where it is known to be EviNAM: baselines are never the workspace's own."""
        return cast(GlassBox, self.model)

    @property
    def regressor(self) -> RegressionModel:
        assert is_regressor(self.model)
        return self.model

    @property
    def classifier(self) -> ClassificationModel:
        assert is_classifier(self.model)
        return self.model

    @property
    def n_classes(self) -> int:
        """0 for a regressor."""
        return len(self.model.classes_) if is_classifier(self.model) else 0

    @property
    def tested_rows(self) -> np.ndarray:
        """The positions of the rows that some fit was tested on, ascending."""
        if self.evaluation is None:
            return np.empty(0, dtype=np.intp)
        return self.cache.get("tested rows", None, partial(np.unique, self.evaluation.positions))

    def unseen_by(self, row: int) -> "Trained | None":
        """The same with the fit that was tested on this row as its model, if there is one."""
        for fold in self.evaluation.folds if self.evaluation else ():
            if row in fold.split.test:
                return replace(self, model=fold.model, split=fold.split, cache=Cache())
        return None

    def at_threshold(self, threshold: float | None) -> "Trained":
        """The same fits, deciding at another threshold. Picks and advice stay."""
        assert self.evaluation is not None
        model, tested = (
            with_threshold(self.model, threshold),
            self.evaluation.at_threshold(threshold),
        )
        model.held_out_ = tested.scores
        return replace(self.with_twin(model), scores=tested.scores, evaluation=tested)

    def with_twin(self, model: Model) -> "Trained":
        """The same with a variant of its model that has the same shapes. Picks and advice stay."""
        cache = Cache()
        if self.cache.has("advice"):
            cache.put("advice", None, self.cache.peek("advice"))
        return replace(self, model=model, cache=cache)

    def on(self, dataset: Dataset) -> "Trained":
        """The same fits and picks, for a dataset that would have given them too."""
        if dataset is self.dataset:
            return self
        tested = self.evaluation
        if tested is not None:
            tested = replace(tested, table=dataset.table, roles=dataset.roles)
        return replace(self, dataset=dataset, evaluation=tested, cache=Cache())

    def uncached(self) -> "Trained":
        """The same without its cache, which can be far larger than the model."""
        return replace(self, cache=Cache())

    def afresh(self) -> "Trained":
        """The same model with nothing picked or cached."""
        return replace(self, picks=Picks(), cache=Cache())

    def shares_split(self, other: "Trained") -> bool:
        """Whether two models of one table have their first split in common."""
        return self.split is not None and self.split == other.split
