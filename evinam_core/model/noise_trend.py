"""How the noise changes with the prediction itself, which no sum over the features can follow."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class NoiseTrend:
    """A factor on the noise at each of some ascending values of γ. Beyond them it holds."""

    knots: Tensor
    factors: Tensor

    def at(self, gamma: Tensor) -> Tensor:
        lower, fraction = locate(self.knots, gamma)
        return torch.lerp(self.factors[lower], self.factors[lower + 1], fraction)


def locate(knots: Tensor, gamma: Tensor) -> tuple[Tensor, Tensor]:
    lower = torch.searchsorted(knots[1:-1].contiguous(), gamma.contiguous())
    return lower, ((gamma - knots[lower]) / knots.diff()[lower]).nan_to_num(0).clamp(0, 1)
