"""The counted regressor: the tables by the conjugate update, so that ν counts observations."""

import itertools
import math
from dataclasses import replace

import torch
from torch import Tensor

from evinam_core.model.nig import NIG, CountedNIG
from evinam_core.model.pairs import with_variances
from evinam_core.training.design import Design
from evinam_core.training.noise import FEW_ROWS, LEAST_NOISE, Noise
from evinam_core.training.pairing import Interactions, Pairing
from evinam_core.training.posterior import Posterior, RowLoss
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import sample_mask
from evinam_core.training.summarise import Errors
from evinam_core.training.tables import centred, fill_unseen
from evinam_core.training.target import Target

_ROUNDS, _MOST_ROUNDS = 4, 9
# A regression goes on for as long as a round takes this share off its mean error.
_STILL_IMPROVING = 0.01
# The powers of a row's Student-t weight and of 1/s in its weight. 1/s² gives the best likelihood
# and 1/s the best squared error. Each time that predictions fail to add up to the target's total,
# the fit retreats a step toward plain least squares.
_RETREAT = ((1, 1.25), (1 / 3, 1.25), (1 / 9, 1.0), (0, 0))
_LEAST_ALPHA = 1.03
_NOISE_ROWS = 30_000
_NOISE_STEPS = 30
# Above this mean leverage, rows differ enough in it for each to need its own.
_HIGH_LEVERAGE = 0.03
_MOST_LEVERAGE = 0.98
_MOST_ERRORS = 10_000
_ERRORS_PER_GROUP = 2
# A row's leverage takes a look-up per pair of terms. This bounds their number.
_MOST_PAIRS = 20_000_000


def fit_regression(
    design: Design, target: Target, interactions: Interactions, problem: Problem
) -> tuple[CountedNIG, Errors]:
    """Alternate between the mean's posterior and the noise that weighs the rows."""
    y, n, generator, monitor = target.standard, design.n_rows, problem.generator, problem.monitor
    posterior = Posterior(design, 1, 1.0, problem)
    sample = sample_mask(n, _NOISE_ROWS, generator, design.device)
    noise = Noise(design.select(sample, torch.float32), y[sample], sample, problem)
    weights, misses = torch.where(target.wild, 1e-6 / y.square().clamp_min(1), 2.0), 0
    weights = weights * design.weights * design.n_effective / n
    monitor.report(0.0, target.tame_mean(y.abs()))
    missed, pairing = False, Pairing(posterior, interactions, 1)
    start = pairing.start

    def errors() -> tuple[Tensor, Tensor]:
        return y[:, None] - posterior.sums, weights

    for round_ in itertools.count():
        pairing.before_round(round_, errors)
        if round_ == start:
            noise.resume()
        settled = (
            round_ - start >= _ROUNDS - 1 + bool(interactions)
            and monitor.losses[-1] > (1 - _STILL_IMPROVING) * monitor.losses[-2]
        )
        last = (settled and not missed) or round_ - start == _MOST_ROUNDS - 1
        posterior.weigh(weights, exactly=last)
        loss = _squared_error(y, weights)
        posterior.minimise(loss, 30)
        posterior.follow_evidence(1, 3 if round_ - start < 3 else 1)
        posterior.minimise(loss, 30)
        gamma = posterior.sums[:, 0]
        residual = y - gamma
        monitor.report(1 - 0.65 ** (round_ + 1), target.tame_mean(residual.abs()))
        missed = round_ > 0 and target.is_missed_by(residual)
        misses += missed
        # The noise lies midway between the errors with a row, or its group, and without it.
        if (shift := posterior.shift_without_own_group()) is None:
            residual = residual / (1 - _leverage(posterior, weights)).sqrt()
        else:
            residual = residual - shift[:, 0] / 2
        # Leverage does not know that the prior's strengths were fitted to these rows too.
        left = max(design.n_effective - posterior.degrees_of_freedom, 1)
        left = min(left, _most_independent(problem))
        residual *= math.sqrt(1 + posterior.strengths_in_use / left)
        if last:
            break
        noise.follow(residual[sample], gamma[sample], _NOISE_STEPS)
        robustness, power = _RETREAT[min(misses, len(_RETREAT) - 1)]
        # With few rows, a fit that may discount some of them will pass through the others.
        robustness *= min(1, left / FEW_ROWS) ** 2
        scale = design.spread(noise.table[:, None])[:, 0] * noise.level.at(gamma)
        robustnesses = torch.where(target.wild, 1.0, robustness)
        weights = _weights(residual, scale.square(), noise.alpha, robustnesses, power, design)
    noise.rescale(residual[sample], gamma[sample])
    posterior.allow_for_groups()

    model = CountedNIG(
        design.layout,
        gamma=target.restore(centred(design, posterior.table)[:, 0]),
        noise=fill_unseen(design, noise.table[:, None])[:, 0] * target.scale,
        level=replace(noise.level, knots=target.centre + target.scale * noise.level.knots),
        # Few degrees of freedom leave the scale itself uncertain, which fattens the tails.
        alpha=max(1 / (1 / noise.alpha + 2 / left), _LEAST_ALPHA),
        covariance=posterior.singles.covariance().scaled(target.scale**2),
        reach=target.scale**2,
        pairs=posterior.pairs(target.scale),
    )
    return model, _left_out(model, design, target, weights, shift, problem)


def _left_out(
    model: CountedNIG,
    design: Design,
    target: Target,
    weights: Tensor,
    shift: Tensor | None,
    problem: Problem,
) -> Errors:
    """The errors that a sample of rows would have had, had each, or its group, been left out."""
    most = min(max(_MOST_PAIRS // len(design.layout.spans) ** 2, 400), _MOST_ERRORS)
    sample = sample_mask(design.n_rows, most, problem.generator, design.device)
    sampled = design.select(sample, torch.float64)
    parts = zip(*map(model.distribution, sampled.rows()), strict=True)
    fitted = NIG(*map(torch.cat, parts))
    doubt = fitted.epistemic.square()
    if shift is not None:
        residual = target.values[sample] - fitted.gamma - target.scale * shift[sample, 0]
        return Errors(sampled, residual, fitted.width, fitted.alpha, _most_independent(problem))
    kept = 1 - (weights[sample] * doubt / target.scale**2).clamp_max(_MOST_LEVERAGE)
    residual = (target.values[sample] - fitted.gamma) / kept
    return Errors(
        sampled, residual, (fitted.aleatoric.square() + doubt / kept).sqrt(), fitted.alpha
    )


def _most_independent(problem: Problem) -> float:
    """How many separate rows' errors those of all groups are worth, at most."""
    groups = problem.groups
    return math.inf if groups is None else _ERRORS_PER_GROUP * (1 + int(groups.max()))


def _squared_error(y: Tensor, weights: Tensor) -> RowLoss:
    def loss(sums: Tensor) -> tuple[float, Tensor]:
        residual = sums - y[:, None]
        slope = weights[:, None] * residual
        return 0.5 * float((slope * residual).sum()), slope

    return loss


def _leverage(posterior: Posterior, weights: Tensor) -> Tensor:
    """How much of its own error each row has pulled the fit along by."""
    design, mean = posterior.design, posterior.degrees_of_freedom / len(weights)
    leverage = mean * design.weights
    n_terms = len(design.layout.spans) + 4 * len(posterior.pair_blocks)
    if mean > _HIGH_LEVERAGE and len(weights) * n_terms**2 < _MOST_PAIRS:
        covariance, pairs = posterior.singles.covariance(), posterior.pairs()
        doubt = [
            with_variances(covariance.shares(design.layout, rows), pairs, rows).sum(0)
            for rows in design.rows()
        ]
        leverage = weights * torch.cat(doubt)
    return leverage.clamp(0, _MOST_LEVERAGE)


def _weights(
    residual: Tensor,
    squared: Tensor,
    alpha: float,
    robustness: Tensor,
    power: float,
    design: Design,
) -> Tensor:
    """Lower for noisy rows and for outliers; a ``robustness`` of 0 leaves outliers their weight."""
    excess = residual.square() / (residual.square() + 2 * alpha * squared)
    student = squared / (residual.square() + 2 * alpha * squared)
    weights = student**robustness * squared ** (-power / 2) * design.weights
    # The sandwich formula for M-estimators sets the scale at which Σ is the estimate's variance.
    slope = (weights * (1 - 2 * robustness * excess)).mean()
    scatter = (weights.square() * (residual.square() + LEAST_NOISE**2)).mean()
    return weights * slope.clamp_min(0.2 * weights.mean()).square() / (weights.mean() * scatter)
