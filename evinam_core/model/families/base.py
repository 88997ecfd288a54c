"""What a kind of target must provide.

A model's tables give each row a few numbers on the scale of the link. A family turns those into
the mean, the two uncertainties and the quantiles, and has the loss by which the tables are fitted.
A new kind of number is a subclass of `NumberFamily` in a file of its own. It is then listed in
``fitted.AnyFamily``, and given a tag in ``model_file/schema.py``.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from torch import Tensor

from evinam_core.model.families.links import Link
from evinam_core.model.families.nig import CountedNIG, LearnedNIG
from evinam_core.model.layout import Rows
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
    extra: np.ndarray
    """What the family's own table adds up to, if it has one."""

    @property
    def width(self) -> np.ndarray:
        """The scale w of Eq. 3, which holds both uncertainties."""
        return np.sqrt(self.beta * (1 + self.nu) / (self.alpha * self.nu))


class Family(ABC):
    task: ClassVar[Task]
    link: ClassVar[Link] = Link()

    @staticmethod
    @abstractmethod
    def loss(y: Tensor, weights: Tensor) -> RowLoss:
        """What the tables minimise, given the target and the rows' weights."""


class NumberFamily(Family):
    task = "regression"

    def read(self, tables: CountedNIG | LearnedNIG, rows: Rows) -> tuple[Tensor, ...]:
        """The fields of `RowParameters`."""
        total = tables.mean(rows)
        return total, *tables.distribution(rows), self._extra(rows).expand_as(total)

    def _extra(self, rows: Rows) -> Tensor:
        return rows.fraction.new_zeros(())

    def mean(self, total: np.ndarray) -> np.ndarray:
        """The prediction, from the sum of a row's terms."""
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

    def working_residuals(
        self, y: np.ndarray, rows: RowParameters
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Finite errors in which to look for pairs; and if they are skewed, their variances."""
        return self.residuals(y, rows), None

    @abstractmethod
    def noise_band(
        self, index: int, noise: np.ndarray, rows: RowParameters, level: float
    ) -> np.ndarray:
        """(2, points): between which ``residuals`` this share of the rows lie, along one shape.

        ``index`` is the term's position in ``layout.spans``. At each point, ``noise`` is the
        training rows' aleatoric uncertainty, and ``rows`` has a row that is average otherwise.
        """
