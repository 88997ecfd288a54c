"""Bayes by Backprop (Blundell et al., 2015), around any network."""

from typing import Any

import torch
from torch import Tensor, nn

from evinam_core.training.learned.loop import Network

_FIRST_LOG_SCALE = -4.0
_SMOOTHING = 0.05


class Variational(Network):
    """Weights are independent Gaussians, with a standard normal prior. Each call draws anew."""

    def __init__(self, network: Network, kl_weight: float, generator: torch.Generator) -> None:
        super().__init__()
        self.network, self.head = network, network.head
        self._kl_weight, self._generator = kl_weight, generator
        self.log_scales = nn.ParameterList(
            torch.full_like(mean, _FIRST_LOG_SCALE) for mean in network.parameters()
        )
        self._bound: float | None = None

    def forward(self) -> list[Tensor]:
        drawn = {
            name: mean + log.exp() * torch.randn(mean.shape, generator=self._generator).to(mean)
            for (name, mean), log in zip(
                self.network.named_parameters(), self.log_scales, strict=True
            )
        }
        return torch.func.functional_call(self.network, drawn)

    def read(self, state: list[Tensor], rows: Any) -> Tensor:
        return self.network.read(state, rows)

    def divergence(self) -> Tensor:
        """The KL divergence of the weights' distribution from their prior."""
        pairs = (self.network.parameters(), self.log_scales)
        mean, log = (torch.cat([part.flatten() for part in parts]) for parts in pairs)
        return (0.5 * (mean.square() + (2 * log).exp() - 1) - log).sum()

    def judge(self, loss: Tensor, validation: float) -> tuple[Tensor, float]:
        """The loss plus the KL term (the negative ELBO), and its moving average.

        That average decides when to stop. The validation loss would count the weights' growing
        variance as a worse fit, and stop too soon.
        """
        loss = loss + self._kl_weight * self.divergence()
        bound = float(loss.detach())
        self._bound = bound if self._bound is None else self._bound
        self._bound += _SMOOTHING * (bound - self._bound)
        return loss, self._bound
