"""What every method is given to train on."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from evinam_core.data.columns import Column
from evinam_core.data.limits import FEWEST_TRAINING_ROWS
from evinam_core.errors import InputError
from evinam_core.metrics import effective_rows
from evinam_core.model.knots import DatePart
from evinam_core.progress import Monitor


@dataclass(frozen=True)
class Problem:
    columns: tuple[Column, ...]
    values: list[np.ndarray]
    """The encoded columns."""
    y: np.ndarray
    """Class numbers, or the target itself when ``n_classes`` is 0."""
    n_classes: int
    generator: torch.Generator
    device: torch.device
    monitor: Monitor
    weights: Tensor | None = None
    """Positive, with a mean of 1."""
    groups: Tensor | None = None
    """Each row's group, numbered from 0 in a random order."""
    sizes: Tensor | None = None
    """If there were copies, how many of the table's rows each row stands for."""
    parts: tuple[DatePart, ...] | None = None
    """If dates are read as trends and cycles: the cycles, which are the last of the columns."""

    @property
    def row_counts(self) -> Tensor:
        """(n, 1): how many of the table's rows each row stands for."""
        ones = torch.ones(len(self.y), dtype=torch.float64, device=self.device)
        return (ones if self.sizes is None else self.sizes)[:, None]

    def with_copies(self, sizes: np.ndarray) -> "Problem":
        """Give each row the weight of its copies too, which moves the mean and adds no evidence."""
        if sizes.max() == 1:
            return self
        counts, weights = torch.tensor(sizes, device=self.device).double(), self.weights
        if np.ptp(sizes):
            weights = counts if weights is None else counts * weights
            weights = weights / weights.mean()
        return replace(self, weights=weights, sizes=counts)

    def weighted(self, weights: np.ndarray) -> "Problem":
        if not np.ptp(weights):
            return self
        if (count := effective_rows(weights)) < min(FEWEST_TRAINING_ROWS, len(weights) / 3):
            raise InputError(
                f"A few sample weights dwarf the rest, leaving the equivalent of {count:.1f} rows."
            )
        return replace(self, weights=torch.tensor(weights / weights.mean(), device=self.device))

    def grouped(self, groups: np.ndarray) -> "Problem":
        distinct, codes = np.unique(groups, return_inverse=True)
        if len(distinct) < 2:
            raise InputError("All rows are in one group, so nothing shows how groups differ.")
        order = torch.randperm(len(distinct), generator=self.generator)
        return replace(self, groups=order[codes].to(self.device))
