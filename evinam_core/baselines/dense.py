"""A dense network, which sees all features at once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import Tensor, nn

from evinam_core.baselines.base import Architecture, NetworkBaseline
from evinam_core.training.learned.heads import Head
from evinam_core.training.learned.loop import Network
from evinam_core.training.problem import Problem

_MOST_LEVELS = 64
_FARTHEST = 1e4


class _Inputs(Architecture):
    """Standardised numbers, marks for the missing ones, and one-hot levels."""

    def __init__(self, problem: Problem, hidden_units: int) -> None:
        is_level = np.array([column.kind == "category" for column in problem.columns])
        filled = SimpleImputer(add_indicator=True, keep_empty_features=True)
        levels = OneHotEncoder(
            handle_unknown="ignore", max_categories=_MOST_LEVELS, dtype=np.float32
        )
        self._device, self._hidden_units = problem.device, hidden_units
        self._encoder = make_column_transformer(
            (make_pipeline(filled, StandardScaler()), ~is_level),
            (levels, is_level),
            sparse_threshold=0,
        ).fit(np.column_stack(problem.values))
        self._training = self.rows(problem.values).float()

    def build(self, head: Head, generator: torch.Generator) -> Network:
        return Dense(self._training.shape[1], head, generator, self._hidden_units).to(self._device)

    def select(self, mask: Tensor) -> Tensor:
        return self._training[mask]

    def forget_rows(self) -> None:
        del self._training

    def rows(self, values: list[np.ndarray]) -> Tensor:
        points = self._encoder.transform(np.column_stack(values)).clip(-_FARTHEST, _FARTHEST)
        return torch.tensor(points, dtype=torch.float64, device=self._device)


class Dense(Network):
    """Two hidden layers. Weights are of order one, and scaled down by the inputs that they add."""

    def __init__(
        self, n_inputs: int, head: Head, generator: torch.Generator, hidden_units: int
    ) -> None:
        super().__init__()
        self.head, self.weights = head, nn.ParameterList()
        for before, after in pairwise([n_inputs, hidden_units, hidden_units]):
            self.weights.append(torch.randn(before, after, generator=generator))
            self.weights.append(0.5 * torch.randn(after, generator=generator))
        n_outputs = len(head.floors)
        self.weights.extend([torch.zeros(hidden_units, n_outputs), torch.zeros(n_outputs)])

    def forward(self) -> list[Tensor]:
        return list(self.weights)

    def read(self, state: list[Tensor], rows: Tensor) -> Tensor:
        for layer in range(0, len(state), 2):
            weight, bias = (part.to(rows.dtype) for part in state[layer : layer + 2])
            rows = torch.addmm(bias, rows.relu() if layer else rows, weight / len(weight) ** 0.5)
        return self.head.parameters(rows)


@dataclass(eq=False, repr=False, kw_only=True)
class DenseBaseline(NetworkBaseline):
    hidden_units: int = 64

    def _architecture(self, problem: Problem) -> Architecture:
        return _Inputs(problem, self.hidden_units)
