"""The counted regressor for targets with zeros: the log mean, by quasi-likelihood.

The variance is a negative binomial's, up to a factor. It is proportional to the mean where that is
small, as it is for rare events of any size, so that a level with only zeros is not taken for
certain. Where the mean is large it can grow with its square, so that big rows do not rule the fit.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.families.hurdle import MOST_LOG, HurdleFamily
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.layout import BACKGROUND_SIZE
from evinam_core.model.noise_trend import NoiseTrend
from evinam_core.training.counted.correction import FirstFit
from evinam_core.training.counted.pairs.selection import Interactions, Pairing
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.counted.prior import Prior
from evinam_core.training.design import Design
from evinam_core.training.mean import shift_of_logs
from evinam_core.training.outliers import find_outliers
from evinam_core.training.problem import Problem
from evinam_core.training.tables import centred


class QuasiFit(NamedTuple):
    tables: CountedNIG
    sums: Tensor
    """(n,): the training rows' log means; given groups, as if each had been left out."""
    outliers: Tensor
    prior: Prior


def fit_quasi(
    design: Design, interactions: Interactions, problem: Problem, prior: Prior | None
) -> QuasiFit:
    """The mean's posterior takes turns with its variance function, φμ(1 + kμ)."""
    y, monitor = design.offset.new_tensor(problem.y), problem.monitor
    outliers = find_outliers(y / design.offset.exp().clamp_min(1), design)
    kept = design.weights * ~outliers
    unit = float(kept @ y / (kept @ design.offset.exp()))
    y, sums, k = y / unit, design.offset, 1.0
    moved: Tensor | None = None
    posterior = Posterior(design, 1, constants.LOG_MEAN_VARIANCE, problem, prior)
    # Nearly all that is known of a rare event's size comes from the rows that had one.
    posterior.n_informative = left = n = max(design.n_effective * design.mean(y > 0), 1)
    pairing = Pairing(posterior, interactions, 1)
    monitor.report(0.0, float(kept @ (y - sums.exp()).abs() / kept.sum()))

    def errors() -> tuple[Tensor, Tensor]:
        return (y / mean - 1)[:, None], weights * mean / (1 + k * mean)

    def loss(sums: Tensor) -> tuple[float, Tensor]:
        return HurdleFamily.loss(y, weights, k)(sums + design.offset[:, None])

    for round_ in range(pairing.start + constants.MOST_ROUNDS):
        mean = sums.exp()
        # The noise lies midway between the errors with a row's group and without it.
        midway = mean if moved is None else (sums + moved[:, 0] / 2).clamp_max(MOST_LOG).exp()
        if round_ > 1:
            k = _overdispersion(y, midway, kept)
        dispersion = _dispersion(y, midway, k, kept) * n / left
        weights = kept * design.n_effective / design.n_rows / dispersion
        pairing.before_round(round_, errors)
        last = round_ - pairing.start == constants.MOST_ROUNDS - 1 or (
            round_ - pairing.start >= constants.FEWEST_ROUNDS
            and monitor.losses[-1] > (1 - constants.ROUND_GAIN) * monitor.losses[-2]
        )
        precisions = errors()[1]
        posterior.weigh(precisions, exactly=last)
        posterior.minimise(loss, 30)
        posterior.update_smoothing(1, 3 if round_ - pairing.start < 3 else 1)
        posterior.minimise(loss, 30)
        sums = (posterior.sums[:, 0] + design.offset).clamp(-MOST_LOG, MOST_LOG)
        left = max(n - posterior.degrees_of_freedom - posterior.components_df, n / 5, 1)
        monitor.report(1 - 0.65 ** (round_ + 1), float(kept @ (y - sums.exp()).abs() / kept.sum()))
        moved = posterior.shift_without_own_group()
        if last:
            break
    posterior.allow_for_groups()

    table, prior = centred(design, posterior.table)[:, 0], posterior.singles.prior
    first = FirstFit(sums, dispersion * ((-sums).exp() + k), table, prior, float(precisions.sum()))
    shift = shift_of_logs(design, y, first, outliers, problem)
    gamma, sums = table + shift.table, sums + design.spread(shift.table[:, None])[:, 0]
    gamma[:BACKGROUND_SIZE] += math.log(unit)
    noise = torch.zeros_like(gamma)
    noise[:BACKGROUND_SIZE] = math.sqrt(dispersion)
    # The noise is the standard deviation over the mean, also for means far from those seen.
    knots = torch.linspace(float(sums.min()) - 8, float(sums.max()) + 8, 200).to(gamma)
    tables = CountedNIG(
        design.layout,
        gamma=gamma,
        noise=noise,
        noise_trend=NoiseTrend(knots + math.log(unit), ((-knots).exp() + k).sqrt()),
        alpha=max(left / 2, constants.LEAST_ALPHA),
        covariance=(posterior.singles.covariance() + shift.covariance).with_allowance(
            posterior.smoothing_covariance()
        ),
        extrapolation_variance=constants.LOG_MEAN_VARIANCE,
        pairs=posterior.pairs(),
        limits=(-math.inf, shift.limits[1] + math.log(unit)),
    )
    sums = (sums if moved is None else sums + moved[:, 0]).minimum(shift.limits[1] + design.offset)
    return QuasiFit(tables, sums + math.log(unit), outliers, prior)


def _variance(mean: Tensor, k: float) -> Tensor:
    """Up to φ. The floor keeps one row with a mean of nearly zero from outweighing all others."""
    mean = mean.clamp_min(constants.LEAST_RELATIVE_MEAN)
    return mean * (1 + k * mean)


def _dispersion(y: Tensor, mean: Tensor, k: float, weights: Tensor) -> float:
    """Pearson's estimate of φ."""
    squares = (y - mean).square() / _variance(mean, k)
    return float(weights @ squares / weights.sum()) + constants.LEAST_NOISE**2


def _overdispersion(y: Tensor, mean: Tensor, weights: Tensor) -> float:
    """The k with the highest Gaussian pseudo-likelihood (Carroll and Ruppert, 1982)."""
    every = slice(None, None, math.ceil(len(y) / budgets.NOISE_ROWS))
    y, mean, shares = y[every], mean[every], weights[every] / weights[every].sum()

    def loss(k: float) -> float:
        return math.log(_dispersion(y, mean, k, shares)) + float(shares @ _variance(mean, k).log())

    return min(constants.OVERDISPERSIONS, key=loss)
