"""The one gradient loop: full-batch Adam, a falling learning rate and early stopping."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from evinam_core.progress import Monitor

# How much of the gradient's running mean, and of its square's, Adam keeps at each step.
_BETA_1, _BETA_2 = 0.9, 0.99


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    most_steps: int = 1000
    patience: int = 30
    """Steps without a better validation loss before stopping; half as many halve the rate."""
    tolerance: float = 5e-4
    warm_up: int = 8
    weight_decay: float = 0.0


class Losses(NamedTuple):
    """At one step."""

    training: float
    validation: float
    gradients: Callable[[], Sequence[Tensor]]
    """Of the training loss, one for each parameter."""


def descend(
    parameters: Iterable[Tensor],
    losses: Callable[[int], Losses],
    schedule: Schedule,
    monitor: Monitor,
) -> float:
    """Train ``parameters``, leave them at their best, and return the validation loss's fall."""
    parameters = list(parameters)
    # The parameters become views of one vector, so that a step takes a few operations in all.
    weights = parameters_to_vector(parameters).detach()
    vector_to_parameters(weights, parameters)
    mean, square = torch.zeros_like(weights), torch.zeros_like(weights)
    best, best_weights = math.inf, weights.clone()
    rate, waited = schedule.learning_rate, 0
    for step in range(schedule.most_steps):
        with torch.enable_grad():
            training, validation, gradients = losses(step)
        monitor.check(training + validation)
        if step == 0:
            first = validation
        waited += 1
        if validation < best - schedule.tolerance:
            best, best_weights, waited = validation, weights.clone(), 0
        if waited >= schedule.patience or step == schedule.most_steps - 1:
            break
        if waited == schedule.patience // 2:
            rate /= 2
        # AdamW (Loshchilov and Hutter, 2019). torch's optimizers import its compiler, which takes
        # longer than a whole fit.
        gradient = torch.cat([part.flatten() for part in gradients()])
        mean.lerp_(gradient, 1 - _BETA_1)
        square.lerp_(gradient.square_(), 1 - _BETA_2)
        size = rate * min(1, (step + 1) / schedule.warm_up)
        spread = (square / (1 - _BETA_2 ** (step + 1))).sqrt_().add_(1e-8)
        weights.mul_(1 - size * schedule.weight_decay)
        weights.addcdiv_(mean, spread, value=-size / (1 - _BETA_1 ** (step + 1)))
    weights.copy_(best_weights)
    return first - best
