"""Classes. Their chances and both uncertainties are the Dirichlet's, in ``dirichlet.py``."""

from dataclasses import dataclass

import torch
from torch import Tensor

from evinam_core.model.families.base import Family, RowLoss


@dataclass(frozen=True)
class ClassFamily(Family):
    task = "classification"

    @staticmethod
    def loss(y: Tensor, weights: Tensor | None) -> RowLoss:
        """The cross-entropy of the logits' softmax. ``y`` holds class numbers."""

        def loss(logits: Tensor) -> tuple[float, Tensor]:
            log_probabilities = logits.log_softmax(1)
            right = log_probabilities.gather(1, y[:, None])
            slope = log_probabilities.exp_().scatter_(1, y[:, None], right.expm1())
            if weights is not None:
                right, slope = right * weights[:, None], slope.mul_(weights[:, None])
            return -float(right.sum(dtype=torch.float64)), slope

        return loss
