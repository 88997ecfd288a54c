"""A numeric target on the scale that training uses."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from evinam_core.data.checks.isolated import inlier_range
from evinam_core.model import constants, support
from evinam_core.model.layout import BACKGROUND_SIZE


@dataclass(frozen=True)
class Target:
    values: Tensor
    """On the scale of the link, less the effect of any exposure."""
    standard: Tensor
    """``(y - centre) / scale``."""
    centre: float
    scale: float
    outliers: Tensor
    """Marks values so far from all others that they say nothing about the scale or the total."""
    weights: Tensor | None = None
    is_log: bool = False
    has_exposure: bool = False

    @classmethod
    def of(
        cls,
        y: np.ndarray,
        device: torch.device,
        weights: Tensor | None = None,
        log: bool = False,
        offset: Tensor | None = None,
    ) -> "Target":
        y = np.log(y) if log else y
        y = y if offset is None else y - offset.cpu().numpy()
        least, most = inlier_range(np.sort(y))
        outliers = (y < least) | (y > most)
        centre, scale = support.moments(y[~outliers])
        if weights is not None:
            share, standard = weights.cpu().numpy()[~outliers], (y[~outliers] - centre) / scale
            middle = float(np.average(standard, weights=share))
            spread = float(np.average((standard - middle) ** 2, weights=share)) ** 0.5
            centre, scale = centre + scale * middle, scale * max(spread, 1e-6)
        values = torch.tensor(y, device=device)
        standard = ((values - centre) / scale).clamp(-1e12, 1e12)
        marked, has_exposure = (
            torch.from_numpy(outliers).to(device),
            offset is not None and bool(offset.any()),
        )
        return cls(values, standard, centre, scale, marked, weights, log, has_exposure)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """A target that was never negative, such as a count or a price, is taken to stay so.

        The exponential of a heavy tail reaches absurd amounts, so a log has an upper bound.
        """
        if self.is_log:
            highest = float(self.values.max()) + math.log(constants.MOST_TIMES_THE_LARGEST)
            return -math.inf, math.inf if self.has_exposure else highest
        return (
            0.0 if self.values.min() >= 0 else -math.inf,
            0.0 if self.values.max() <= 0 else math.inf,
        )

    def restore(self, table: Tensor) -> Tensor:
        """A table of standard values, in the target's units."""
        table = table * self.scale
        table[:BACKGROUND_SIZE] += self.centre
        return table

    def inlier_mean(self, per_row: Tensor) -> float:
        """The weighted mean over the rows that are not outliers."""
        if self.weights is None:
            return float(per_row[~self.outliers].mean())
        return float(
            per_row[~self.outliers]
            @ self.weights[~self.outliers]
            / self.weights[~self.outliers].sum()
        )
