"""A fitted model, with what it was trained on."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.workspace.dataset import Dataset

if TYPE_CHECKING:
    from evinam_core.data.split import Split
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
    """A model and what it was trained on. ``cache`` keeps the pages' derived results.

    A model opened from a file has a ``file_name``, and no ``dataset``, ``split`` or ``seconds``.
    """

    model: Any
    dataset: Dataset | None = None
    split: "Split | None" = None
    scores: "Scores | None" = None
    seconds: float | None = None
    cache: dict[Any, Any] = field(default_factory=dict)
    file_name: str = ""
    recipe: Recipe = field(default_factory=Recipe)

    @property
    def title(self) -> str:
        """The name of the data, or of the model's file."""
        return self.file_name if self.dataset is None else self.dataset.title

    @property
    def is_classifier(self) -> bool:
        return hasattr(self.model, "classes_")

    def shares_split(self, other: "Trained") -> bool:
        """Whether two models of one table were trained on the same rows, and tested on the same."""
        ours, theirs = self.split, other.split
        if ours is None or theirs is None:
            return False
        return np.array_equal(ours.test, theirs.test) and np.array_equal(ours.train, theirs.train)
