"""Everything that training leaves behind. It holds no training rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from evinam_core.data.columns import match_columns
from evinam_core.model.calibration import Calibration
from evinam_core.model.combinations import Combinations
from evinam_core.model.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.layout import Layout, Rows
from evinam_core.model.nig import CountedNIG, LearnedNIG
from evinam_core.model.rules import Rule

Regression = CountedNIG | LearnedNIG
Classification = CountedDirichlet | LearnedDirichlet
Tables = TypeVar("Tables", bound=Regression | Classification, covariant=True)


@dataclass(frozen=True)
class Noise:
    """What a regressor needs to turn its scales into intervals and bands."""

    calibration: Calibration
    alpha: float
    """The typical α, at which bands are drawn."""
    stretch: np.ndarray
    """(1 + J,): widens a term's band for the noise that varies among rows at the same value."""


@dataclass(frozen=True)
class Fitted(Generic[Tables]):
    tables: Tables
    counts: Tensor
    """(K,): the training rows at each knot."""
    aleatoric: Tensor
    """(K,): the mean aleatoric uncertainty of those rows."""
    rules: tuple[Rule, ...]
    combinations: Combinations
    noise: Noise | None

    @property
    def layout(self) -> Layout:
        return self.tables.layout

    @property
    def device(self) -> torch.device:
        return self.counts.device

    @property
    def names(self) -> list[Hashable]:
        return [term.column.name for term in self.layout.terms]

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
