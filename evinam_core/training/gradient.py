"""The one gradient loop: full-batch Adam, a falling learning rate and early stopping."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from evinam_core.progress import Monitor


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    most_steps: int = 1000
    patience: int = 30
    """Steps without a better validation loss before stopping; half as many halve the rate."""
    tolerance: float = 5e-4
    warm_up: int = 8
    weight_decay: float = 0.0


def descend(
    parameters: Iterable[Tensor],
    losses: Callable[[int], tuple[Tensor, float]],
    schedule: Schedule,
    monitor: Monitor,
) -> float:
    """Train ``parameters``, leave them at their best, and return the validation loss's fall.

    ``losses(step)`` gives the training loss and the validation loss.
    """
    weights = [weight for weight in parameters if weight.numel()]
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    steps = [torch.zeros((), device=weight.device) for weight in weights]
    best, best_weights = math.inf, [weight.detach().clone() for weight in weights]
    rate, waited = schedule.learning_rate, 0
    for step in range(schedule.most_steps):
        with torch.enable_grad():
            loss, validation = losses(step)
        monitor.check(float(loss.detach()) + validation)
        if step == 0:
            first = validation
        waited += 1
        if validation < best - schedule.tolerance:
            best, waited = validation, 0
            best_weights = [weight.detach().clone() for weight in weights]
        if waited >= schedule.patience or step == schedule.most_steps - 1:
            break
        gradients = list(torch.autograd.grad(loss, weights))
        if waited == schedule.patience // 2:
            rate /= 2
        with torch.no_grad():
            # The optimizer classes import torch's compiler, which takes longer than a whole fit.
            adamw(
                weights,
                gradients,
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate * min(1, (step + 1) / schedule.warm_up),
                weight_decay=schedule.weight_decay,
                eps=1e-8,
                maximize=False,
            )
    with torch.no_grad():
        for weight, kept in zip(weights, best_weights, strict=True):
            weight.copy_(kept)
    return first - best
