"""A numeric target on the scale that training uses."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from evinam_core.data.isolated import tame_range
from evinam_core.model import support
from evinam_core.model.layout import BACKGROUND_SIZE

# How far the predictions' mean may be from the target's: in its standard deviations and, for a
# target that has a total, as a share of that.
_MOST_BIAS, _MOST_SHORTFALL = 0.1, 0.08


@dataclass(frozen=True)
class Target:
    values: Tensor
    standard: Tensor
    """``(y - centre) / scale``."""
    centre: float
    scale: float
    wild: Tensor
    """Marks values so far from all others that they say nothing about the scale or the total."""
    weights: Tensor | None = None
    is_log: bool = False

    @classmethod
    def of(
        cls, y: np.ndarray, device: torch.device, weights: Tensor | None = None, log: bool = False
    ) -> "Target":
        y = np.log(y) if log else y
        least, most = tame_range(np.sort(y))
        wild = (y < least) | (y > most)
        centre, scale = support.moments(y[~wild])
        if weights is not None:
            share, standard = weights.cpu().numpy()[~wild], (y[~wild] - centre) / scale
            middle = float(np.average(standard, weights=share))
            spread = float(np.average((standard - middle) ** 2, weights=share)) ** 0.5
            centre, scale = centre + scale * middle, scale * max(spread, 1e-6)
        values = torch.tensor(y, device=device)
        standard = ((values - centre) / scale).clamp(-1e12, 1e12)
        return cls(values, standard, centre, scale, torch.from_numpy(wild).to(device), weights, log)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """A target that was never negative, such as a count or a price, is taken to stay so."""
        if self.is_log:
            return -math.inf, math.inf
        return (
            0.0 if self.values.min() >= 0 else -math.inf,
            0.0 if self.values.max() <= 0 else math.inf,
        )

    def restore(self, table: Tensor) -> Tensor:
        """A table of standard values, in the target's units."""
        table = table * self.scale
        table[:BACKGROUND_SIZE] += self.centre
        return table

    def tame_mean(self, per_row: Tensor) -> float:
        """The weighted mean over the rows that are not wild."""
        if self.weights is None:
            return float(per_row[~self.wild].mean())
        return float(
            per_row[~self.wild] @ self.weights[~self.wild] / self.weights[~self.wild].sum()
        )

    def is_missed_by(self, residual: Tensor) -> bool:
        """Whether predictions with these standard residuals fail to add up to the total."""
        allowed = (
            min(_MOST_BIAS, _MOST_SHORTFALL * abs(self.centre) / self.scale)
            if 0 in self.bounds
            else _MOST_BIAS
        )
        return abs(self.tame_mean(residual)) > allowed
