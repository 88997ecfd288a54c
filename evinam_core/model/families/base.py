"""What a kind of target must provide.

A model's tables give each row a few numbers on the scale of the link. A family turns those into
the mean, the two uncertainties and the quantiles, and has the loss by which the tables are fitted.
A new kind of number is a subclass of `NumberFamily` in a file of its own. It is then listed in
``Fitted.family``, and given a tag in ``model_file/schema.py``.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from torch import Tensor

from evinam_core.model.families.links import Link
from evinam_core.model.protocols import Predictive, Task

RowLoss = Callable[[Tensor], tuple[float, Tensor]]
"""From the rows' sums (n, C) to their total loss and its gradient."""


class RowParameters(NamedTuple):
    """What a regressor's tables say of n rows, on the scale of the link. Each is (n,)."""

    total: np.ndarray
    """The sum of all terms."""
    aleatoric: np.ndarray
    epistemic: np.ndarray
    gamma: np.ndarray
    nu: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray


class Family(ABC):
    task: ClassVar[Task]
    link: ClassVar[Link] = Link()

    @staticmethod
    @abstractmethod
    def loss(y: Tensor, weights: Tensor) -> RowLoss:
        """What the tables minimise, given the target and the rows' weights."""

    def noise_band(self, index: int, noise: np.ndarray, level: float) -> np.ndarray:
        """(2, points): how far below and above a shape the rows lie. NaN if that has no meaning.

        ``index`` is the term's position in ``layout.spans``, and ``noise`` the aleatoric
        uncertainty of the rows at each point.
        """
        return np.full((2, len(noise)), np.nan)


class NumberFamily(Family):
    task = "regression"

    def mean(self, total: np.ndarray) -> np.ndarray:
        return self.link.inverse(total)

    def uncertainties(self, rows: RowParameters) -> tuple[np.ndarray, np.ndarray]:
        """Aleatoric and epistemic, in the target's units."""
        slope = self.link.slope(rows.total)
        return rows.aleatoric * slope, rows.epistemic * slope

    @abstractmethod
    def predictive(self, rows: RowParameters) -> Predictive:
        """Each row's distribution, which gives its quantiles and scores."""

    @abstractmethod
    def residuals(self, y: np.ndarray, rows: RowParameters) -> np.ndarray:
        """The rows' errors on the scale of the link. NaN for a target that it cannot take."""
