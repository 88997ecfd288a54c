"""A second additive fit, which takes out what bias a first fit has left within levels and ranges.

A fit that weighs rows by their noise, or discounts outliers, is precise but not unbiased for the
mean. Under the canonical link with equal weights, the estimating equations say just what is
wanted: within each level or range, the predictions add up to what the targets do. That fit is
noisy where tails are heavy, so it is made to the first fit's errors, and each of its shapes is
kept only if there is evidence for it, judged by the errors' own sizes (White, 1980).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

from evinam_core.model import constants
from evinam_core.model.covariance import Covariance
from evinam_core.model.families.base import RowLoss
from evinam_core.model.families.hurdle import MOST_LOG
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.counted.prior import Prior
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem

Cumulant = Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]
"""From the rows' sums to an exponential family's cumulant function, mean and variance."""


def gaussian(sums: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return sums.square() / 2, sums, torch.ones_like(sums)


def poisson(sums: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    mean = sums.clamp(-MOST_LOG, MOST_LOG).exp()
    return mean, mean, mean


def bernoulli(sums: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    chance = sums.sigmoid()
    return softplus(sums), chance, chance * (1 - chance)


class FirstFit(NamedTuple):
    """On the scale of the link."""

    sums: Tensor
    """(n,)"""
    noise: Tensor
    """(n,): the variance that it expects of each target, in the target's units."""
    table: Tensor | None = None
    """(K,). If it is given, monotone features stay so once corrected."""
    prior: Prior | None = None
    precision: float = math.inf
    """Of its intercept."""


class Correction(NamedTuple):
    table: Tensor
    """(K,), to be added to the first fit's."""
    covariance: Covariance
    """To be added to the first fit's."""
    mean_variance: float
    """That of the intercept alone."""


def fit_correction(
    design: Design,
    y: Tensor,
    first: FirstFit,
    cumulant: Cumulant,
    weights: Tensor,
    problem: Problem,
) -> Correction:
    """The ``first`` fit's overall total must be about right already."""
    _, mean, variance = cumulant(first.sums)
    squares = (y - mean).square()
    dispersion = float(weights.square() @ squares / (weights @ variance)) + constants.LEAST_NOISE**2
    weights = weights / dispersion
    curvature = weights * variance

    def loss(sums: Tensor) -> tuple[float, Tensor]:
        value, mean, _ = cumulant(first.sums + sums[:, 0])
        return float(weights @ (value - y * sums[:, 0])), (weights * (mean - y))[:, None]

    start = constants.CORRECTION_VARIANCE * min(1 / float(curvature.mean()), 1)
    posterior = Posterior(design, 1, start, problem, first.prior)
    if first.table is None:
        posterior.monotone = None
    elif posterior.monotone:
        posterior.monotone.base = first.table[:, None]
    block = posterior.singles
    # Errors can all be small by chance, as in a level of only zeros, so the noise is their floor.
    seen, expected = (block.diagonal(weights.square() * part) for part in (squares, first.noise))
    design_effect = (torch.maximum(seen, expected) / block.diagonal(curvature)).nan_to_num(1, 1)
    kept, unresolved = _screen(posterior, loss, curvature, design_effect)
    # The first fit's variance is part of this one's (Hausman, 1978), and must not count twice.
    own = max(
        1 - 1 / (first.precision * float(unresolved[0]) + 1e-300), constants.LEAST_ADDED_VARIANCE
    )
    mean_variance = own * float(unresolved[0])
    unresolved[0] *= not kept
    covariance = block.diagonal_covariance(own * unresolved)
    if not kept:
        return Correction(torch.zeros_like(design.counts), covariance, mean_variance)

    for _ in range(2):
        posterior.weigh(weights * cumulant(first.sums + posterior.sums[:, 0])[2], exactly=False)
        posterior.minimise(loss, 20)
        for _ in range(2):
            _update_smoothing(posterior)
    posterior.minimise(loss, 20)
    if problem.groups is None:
        block.use_sandwich(loss(posterior.sums)[1][:, 0].square())
    else:
        posterior.allow_for_groups()
    return Correction(posterior.table[:, 0], covariance + block.covariance(), mean_variance)


def _screen(
    posterior: Posterior, loss: RowLoss, curvature: Tensor, design_effect: Tensor
) -> tuple[bool, Tensor]:
    """Fix at zero each shape without clear evidence. Its coefficients are judged one by one.

    Returns whether any shape is left, and (P,) the mean square of what the others may truly be.
    """
    block, most = posterior.singles, posterior.singles.most_coupled
    block.most_coupled = 1
    posterior.weigh(curvature, exactly=False)
    posterior.minimise(loss, 0)
    block.design_effect = (
        design_effect.clamp_min(constants.LEAST_DESIGN_EFFECT) * posterior.group_design_effect()
    )
    block.factorise()
    gradient = block.contract(block.rows.gather(loss(posterior.sums)[1]))
    posterior.coefficients = -block.solve(gradient)
    for _ in range(constants.SCREENING_UPDATES):
        _update_smoothing(posterior)
    squares, variance = posterior.coefficients[:, 0].square(), block.variance * block.design_effect
    nats = block.log_bayes_factors(posterior.coefficients)
    evidence = torch.zeros_like(block.components[:, 0]).index_add_(0, block.penalty_groups, nats)
    dropped = evidence < constants.CORRECTION_LOG_BAYES_FACTOR
    dropped[0] = False
    block.fix_at_zero(dropped)
    block.most_coupled = most
    posterior.coefficients.zero_()
    # The chance that a dropped shape is real, with even odds at the threshold.
    chance = (evidence - constants.CORRECTION_LOG_BAYES_FACTOR).sigmoid() * dropped
    unresolved = (squares + variance) * chance[block.penalty_groups]
    unresolved[0] = variance[0]
    return not bool(dropped[1:].all()), unresolved


def _update_smoothing(posterior: Posterior) -> None:
    block, n = posterior.singles, posterior.design.n_effective
    posterior.coefficients += block.update_smoothing(
        posterior.coefficients, 1, len(block.components), n, None
    )
