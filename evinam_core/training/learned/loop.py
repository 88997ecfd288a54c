"""Fit any network to any head, stopping early on validation rows."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from evinam_core.model import budgets
from evinam_core.progress import Monitor
from evinam_core.training.gradient import Losses, Schedule, descend
from evinam_core.training.learned.heads import Head
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import sample_mask, validation_mask
from evinam_core.training.target import Target

STEPS_PER_REPORT = 5


class Network(nn.Module):
    """Calling a network gives its state: all that ``read`` needs to turn rows into parameters."""

    head: Head

    def read(self, state: list[Tensor], rows: Any) -> Tensor:
        raise NotImplementedError

    def judge(self, loss: Tensor, validation: float) -> tuple[Tensor, float]:
        """What to minimise, and what early stopping watches."""
        return loss, validation


class Batches:
    """Validation rows and training rows. Beyond ``BATCH_ROWS``, interleaved batches take turns."""

    def __init__(
        self, select: Callable[[Tensor], Any], problem: Problem, target: Target | None
    ) -> None:
        """``select`` gives the rows under a mask for a network to read. Classes have no target."""
        if target is None:
            values = torch.tensor(problem.y, device=problem.device).long()
            y = one_hot(values, problem.n_classes).float()
        else:
            values, y = target.values, target.standard.clamp(-1e6, 1e6).float()
        self.held = held = validation_rows(values, problem.generator, problem.groups)
        weights = torch.ones_like(values) if problem.weights is None else problem.weights
        self.n_rows = int((~held).sum())
        n_batches = math.ceil(self.n_rows / budgets.BATCH_ROWS)
        turn = torch.where(held, -1, (~held).cumsum(0) % n_batches)
        self.validation, *self.training = (
            (select(rows), y[rows], (weights[rows] / weights[rows].sum()).float())
            for rows in (turn == index for index in range(-1, n_batches))
        )


def validation_rows(
    target: Tensor, generator: torch.Generator, groups: Tensor | None = None
) -> Tensor:
    """A fifth of the rows, as in the paper, but no more than early stopping needs."""
    sample = sample_mask(len(target), 5 * budgets.VALIDATION_ROWS, generator, target.device)
    groups = None if groups is None else groups[sample]
    return sample.masked_scatter(sample, validation_mask(target[sample], generator, groups))


def train(network: Network, batches: Batches, schedule: Schedule, monitor: Monitor) -> int:
    """Leave ``network`` at its best, and return the number of steps taken."""
    head, steps = network.head, 0
    trained = [parameter for parameter in network.parameters() if parameter.numel()]

    def step_losses(step: int) -> Losses:
        nonlocal steps
        steps, state = step + 1, network()
        rows, y, weights = batches.training[step % len(batches.training)]
        parameters = network.read(state, rows)
        loss = head.loss(parameters, y, weights) + head.penalty(parameters, y, weights, step)
        with torch.no_grad():
            held = network.read(state, batches.validation[0]), *batches.validation[1:]
            validation = float(head.loss(*held))
            # A heavy penalty makes the plain loss worse from the first step on.
            watched = validation + (0.0 if head.anneals else float(head.penalty(*held, step)))
        if step % STEPS_PER_REPORT == 0:
            # How many steps early stopping will allow is not known, so the bar slows as it goes.
            monitor.report(0.95 * step / (step + 150), validation)
        loss, watched = network.judge(loss, watched)
        return Losses(float(loss.detach()), watched, lambda: torch.autograd.grad(loss, trained))

    descend(trained, step_losses, schedule, monitor)
    return steps
