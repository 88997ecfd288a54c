"""Everything that training leaves behind. It holds no training rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from evinam_core.data.columns import match_columns
from evinam_core.model.edits import Profile
from evinam_core.model.families.amounts import AmountFamily
from evinam_core.model.families.classes import ClassFamily
from evinam_core.model.families.counts import CountFamily
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.families.log_student import LogStudentFamily
from evinam_core.model.families.nig import CountedNIG, LearnedNIG
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.layout import Layout, Rows
from evinam_core.model.pairs import Pair
from evinam_core.model.results import LinkReason, Scale

AnyFamily = StudentFamily | LogStudentFamily | CountFamily | AmountFamily | ClassFamily
Regression = CountedNIG | LearnedNIG
Classification = CountedDirichlet | LearnedDirichlet
Tables = TypeVar("Tables", bound=Regression | Classification, covariant=True)


@dataclass(frozen=True)
class Fitted(Generic[Tables]):
    family: AnyFamily
    tables: Tables
    counts: Tensor
    """(K,): the training rows at each knot."""
    weights: Tensor
    """(K,): the same, by their sample weights."""
    aleatoric: Tensor
    """(K,): the mean aleatoric uncertainty of those rows."""
    link_reason: LinkReason = "given"
    n_outliers: int = 0
    """Training targets that were taken for wrong values, and left out of the mean."""
    predicts_mean: bool = False
    """Whether a regressor's sum was fitted to be the mean, and not only the noise's centre."""
    profile: Profile | None = None
    """For edits. It is added when the model is first edited or saved. Format 1 has none."""

    @property
    def layout(self) -> Layout:
        return self.tables.layout

    @property
    def device(self) -> torch.device:
        return self.counts.device

    @property
    def names(self) -> list[Hashable]:
        return [term.column.name for term in self.layout.terms]

    @property
    def scale(self) -> Scale:
        """What the shapes are measured in."""
        return self.tables.scale or self.family.link.scale

    @property
    def pairs(self) -> dict[str, Pair]:
        """By their labels, which differ from each other and from the features' names."""
        labelled: dict[str, Pair] = {}
        for pair in self.tables.pairs:
            label = "{} × {}".format(*self.features_of(pair))
            while label in labelled or label in self.names:
                label += " (pair)"
            labelled[label] = pair
        return labelled

    def features_of(self, pair: Pair) -> tuple[Hashable, Hashable]:
        return self.names[pair.grid.first.term - 1], self.names[pair.grid.second.term - 1]

    def index(self, feature: Hashable) -> int:
        """The feature's position in ``layout.spans``."""
        return 1 + match_columns([feature], self.names, "The model has no feature {}.")[0]

    def evaluate(
        self, values: Sequence[np.ndarray], ask: Callable[[Rows], Sequence[Tensor]]
    ) -> list[np.ndarray]:
        """Run ``ask`` on encoded columns, block by block. Its tensors have the rows first."""
        results: list[np.ndarray] = []
        start = 0
        for rows in self.layout.blocks(values, self.device):
            parts = [part.cpu().numpy() for part in ask(rows)]
            if not results:
                results = [
                    np.empty((len(values[0]), *part.shape[1:]), part.dtype, "F") for part in parts
                ]
            for result, part in zip(results, parts, strict=True):
                result[start : start + len(part)] = part
            start += len(parts[0])
        return results
