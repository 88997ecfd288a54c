"""A baseline is a recipe: which network, which output distribution, and one fit or several."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from evinam_core.baselines import forecasts
from evinam_core.baselines.answers import ChanceClassifier, StudentRegressor
from evinam_core.baselines.variational import Variational
from evinam_core.data.columns import Column
from evinam_core.estimators.tabular import SearchSpace, TableEstimator
from evinam_core.training.gradient import Schedule
from evinam_core.training.learned import heads, loop
from evinam_core.training.problem import Problem
from evinam_core.training.target import Target

_ROWS_AT_ONCE = 2**14


class Architecture:
    """Builds networks for one table, and turns encoded rows into what those read."""

    def build(self, head: heads.Head, generator: torch.Generator) -> loop.Network:
        raise NotImplementedError

    def select(self, mask: Tensor) -> Any:
        """Some of the training rows."""
        raise NotImplementedError

    def finish(self, state: list[Tensor]) -> list[Tensor]:
        """A network's state, as it is kept."""
        return [part.detach().double() for part in state]

    def forget_rows(self) -> None:
        raise NotImplementedError

    def rows(self, values: list[np.ndarray]) -> Any:
        """New rows."""
        raise NotImplementedError


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkBaseline(TableEstimator):
    learning_rate: float = 0.04
    weight_decay: float = 0.0
    hidden_units: int = 32
    max_steps: int = 1000
    device: str = "auto"
    random_state: int | np.random.RandomState | None = 0

    @property
    def columns_(self) -> tuple[Column, ...]:
        """The features' names, types and levels."""
        return self._columns

    def search_space(self) -> SearchSpace:
        """What :func:`evinam_core.baselines.tune` searches.

        Returns
        -------
        dict
            The lowest and highest value of each setting.

        Examples
        --------
        >>> from evinam_core.baselines import NAMRegressor
        >>> NAMRegressor().search_space()["hidden_units"]
        (8, 128)
        """
        space = {"learning_rate": (0.005, 0.15), "weight_decay": (1e-4, 1.0)}
        own = {"regularisation": (1e-4, 0.3), "prior_weight": (0.01, 1.0)}
        space |= {name: ends for name, ends in own.items() if hasattr(self, name)}
        return space | {"hidden_units": (8, 128)}

    def _fit(self, problem: Problem) -> None:
        target = (
            None if problem.n_classes else Target.of(problem.y, problem.device, problem.weights)
        )
        architecture, head = self._architecture(problem), self._head(problem.n_classes)
        batches = loop.Batches(architecture.select, problem, target)
        schedule = Schedule(self.learning_rate, self.max_steps, weight_decay=self.weight_decay)
        n_fits, n_draws = getattr(self, "n_members", 1), getattr(self, "n_draws", 1)
        states, n_steps = [], 0
        for index in range(n_fits):
            trained = reader = architecture.build(head, problem.generator)
            if prior_weight := getattr(self, "prior_weight", None):
                trained = Variational(reader, prior_weight / batches.n_rows, problem.generator)
            monitor = problem.monitor.part(index, n_fits)
            n_steps += loop.train(trained, batches, schedule, monitor)
            states += [architecture.finish(trained()) for _ in range(n_draws)]

        rows, y, weights = batches.validation
        members = torch.stack([reader.read(state, rows) for state in states]).float()
        problem.monitor.report(1.0, float(head.loss(_pooled(head, members), y, weights)))
        if target is not None:
            # The noise variance: the validation rows' mean squared error, less the variance
            # between the members, which the predictive distribution adds back.
            left = weights @ (members[..., 0].mean(0) - y).square()
            left = (left - weights @ members[..., 0].var(0, correction=0)).clamp_min(left / 100)
            self._units = max(float(left.sqrt()), 1e-6), target.centre, target.scale
        architecture.forget_rows()
        self._columns, self._built, self._network = problem.columns, architecture, reader
        self._states, self.n_steps_ = states, n_steps

    def _members(self, X: Any) -> tuple[Iterator[Tensor], pd.Index]:
        """Each member's parameters (members, rows, P), a block of rows at a time."""
        values, index = self._encode(X)
        blocks = (
            self._built.rows([column[start : start + _ROWS_AT_ONCE] for column in values])
            for start in range(0, len(index), _ROWS_AT_ONCE)
        )
        read = self._network.read
        return (
            torch.stack([read(state, rows) for state in self._states]) for rows in blocks
        ), index

    def _architecture(self, problem: Problem) -> Architecture:
        raise NotImplementedError

    def _head(self, n_classes: int) -> heads.Head:
        raise NotImplementedError


def _pooled(head: heads.Head, members: Tensor) -> Tensor:
    """The one set of parameters that stands for all members."""
    mean = members.mean(0)
    if isinstance(head, heads.Gaussian):
        pooled = forecasts.for_number(head, members, 0.0, 0.0, 1.0)
        mean[:, 1] = pooled["scale"]
    return mean


class NetworkRegressor(StudentRegressor, NetworkBaseline):
    def _forecast(self, X: Any) -> pd.DataFrame:
        blocks, index = self._members(X)
        parts = [forecasts.for_number(self._network.head, block, *self._units) for block in blocks]
        columns = {name: torch.cat([part[name] for part in parts]).cpu() for name in parts[0]}
        return pd.DataFrame({name: column.numpy() for name, column in columns.items()}, index=index)


class NetworkClassifier(ChanceClassifier, NetworkBaseline):
    def _forecast(self, X: Any) -> list[np.ndarray]:
        parts = [forecasts.for_classes(self._network.head, block) for block in self._members(X)[0]]
        return [torch.cat(part).cpu().numpy() for part in zip(*parts, strict=True)]

    def _head(self, n_classes: int) -> heads.Head:
        return heads.Softmax(n_classes)
