"""The counted regressor with Student-t noise, for a target or for its log."""

import itertools
import math
from dataclasses import replace

import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.families.nig import NIG, CountedNIG
from evinam_core.model.families.student import StudentFamily
from evinam_core.training.counted.correction import FirstFit
from evinam_core.training.counted.noise import NoiseModel
from evinam_core.training.counted.pairs.selection import Interactions, Pairing
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.counted.prior import Prior
from evinam_core.training.design import Design
from evinam_core.training.mean import (
    MeanShift,
    outliers_of_logs,
    shift_of_amounts,
    shift_of_logs,
)
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import sample_mask
from evinam_core.training.summarise import Errors
from evinam_core.training.tables import centred, fill_unseen
from evinam_core.training.target import Target


def fit_regression(
    design: Design,
    target: Target,
    interactions: Interactions,
    problem: Problem,
    prior: Prior | None,
) -> tuple[CountedNIG, Errors, Tensor]:
    """The tables, their left-out errors, and which targets were taken for wrong values.

    The centre's posterior takes turns with the noise that weighs the rows. The mean comes last.
    """
    y, n, generator, monitor = target.standard, design.n_rows, problem.generator, problem.monitor
    posterior = Posterior(design, 1, 1.0, problem, prior)
    sample = sample_mask(n, budgets.NOISE_ROWS, generator, design.device)
    noise = NoiseModel(design.select(sample, design.dtype), y[sample], sample, problem)
    weights = torch.where(target.outliers, 1e-6 / y.square().clamp_min(1), 2.0)
    weights = weights * design.weights * design.n_effective / n
    monitor.report(0.0, target.inlier_mean(y.abs()))
    pairing = Pairing(posterior, interactions, 1)
    start, offset = pairing.start, design.offset / target.scale

    def errors() -> tuple[Tensor, Tensor]:
        return y[:, None] - posterior.sums, weights

    for round_ in itertools.count():
        pairing.before_round(round_, errors)
        if round_ == start:
            noise.resume()
        settled = (
            round_ - start >= constants.FEWEST_ROUNDS - 1 + 2 * bool(interactions)
            and monitor.losses[-1] > (1 - constants.ROUND_GAIN) * monitor.losses[-2]
        )
        last = settled or round_ - start == constants.MOST_ROUNDS - 1
        posterior.weigh(weights, exactly=last)
        loss = StudentFamily.loss(y, weights)
        posterior.minimise(loss, 30, roughly=not last)
        posterior.update_smoothing(1, 3 if round_ - start < 3 else 1)
        posterior.minimise(loss, 30, roughly=not last)
        gamma, residual = posterior.sums[:, 0] + offset, y - posterior.sums[:, 0]
        monitor.report(1 - 0.65 ** (round_ + 1), target.inlier_mean(residual.abs()))
        # The noise lies midway between the errors with a row, or its group, and without it.
        if (shift := posterior.shift_without_own_group()) is None:
            leverage = posterior.degrees_of_freedom / n * design.weights
            residual = residual / (1 - leverage.clamp(0, constants.MOST_LEVERAGE)).sqrt()
        else:
            residual = residual - shift[:, 0] / 2
        # Leverage does not know that the variance components were fitted to these rows too.
        left = max(design.n_effective - posterior.degrees_of_freedom, 1)
        left = min(left, _independent_errors(residual, problem.groups))
        residual *= math.sqrt(1 + posterior.components_df / left)
        if last:
            break
        noise.follow(residual[sample], gamma[sample], constants.NOISE_STEPS)
        # With few rows, a fit that may discount some of them will pass through the others.
        robustness = min(1, left / constants.FEWEST_ROWS_FOR_NOISE_NETWORKS) ** 2
        scale = design.spread(noise.table[:, None])[:, 0] * noise.trend.at(gamma)
        robustnesses = torch.where(target.outliers, 1.0, robustness)
        weights = _weights(residual, scale.square(), noise.alpha, robustnesses, design)
    noise.rescale(residual[sample], gamma[sample])
    posterior.allow_for_groups()

    model = CountedNIG(
        design.layout,
        gamma=target.restore(centred(design, posterior.table)[:, 0]),
        noise=fill_unseen(design, noise.table[:, None])[:, 0] * target.scale,
        noise_trend=replace(noise.trend, knots=target.centre + target.scale * noise.trend.knots),
        # Few degrees of freedom leave the scale itself uncertain, which fattens the tails.
        alpha=max(1 / (1 / noise.alpha + 2 / left), constants.LEAST_ALPHA),
        covariance=posterior.singles.covariance().scaled(target.scale**2),
        extrapolation_variance=target.scale**2,
        pairs=posterior.pairs(target.scale),
    )
    errors_left_out = _left_out(model, design, target, weights, shift, problem)
    # The errors are those of the centre, so the mean's part joins the model only now.
    scale = design.spread(noise.table[:, None])[:, 0] * noise.trend.at(gamma)
    centre = FirstFit(
        posterior.sums[:, 0],
        scale.square(),
        posterior.table[:, 0],
        posterior.singles.prior,
        float(weights.sum()),
    )
    found = _mean_shift(design, target, centre, problem)
    model = replace(
        model,
        gamma=model.gamma + found.table,
        mean_shift=found.table,
        covariance=(model.covariance + found.covariance).with_allowance(
            posterior.smoothing_covariance().scaled(target.scale**2)
        ),
        limits=found.limits,
    )
    return model, errors_left_out, found.outliers


def _mean_shift(design: Design, target: Target, centre: FirstFit, problem: Problem) -> MeanShift:
    """``centre`` is in standard units. The result is on the link's scale."""
    unit, (sums, noise, table, prior, precision) = target.scale, centre
    if not target.is_log:
        found = shift_of_amounts(design, target.standard, centre, problem)
        # A hair above zero, so that adding the terms up in another order cannot round to less.
        floor = 1e-10 * target.centre if problem.y.min() >= 0 else -math.inf
        covariance = found.covariance.scaled(unit**2)
        return MeanShift(found.table * unit, covariance, found.outliers, (floor, math.inf))
    assert table is not None
    outliers = outliers_of_logs((target.standard - sums) * unit, noise.sqrt() * unit, design)
    logs = FirstFit(
        target.centre + unit * sums + design.offset,
        noise * unit**2,
        table * unit,
        prior,
        precision / unit**2,
    )
    return shift_of_logs(design, sums.new_tensor(problem.y), logs, outliers, problem)


def _left_out(
    model: CountedNIG,
    design: Design,
    target: Target,
    weights: Tensor,
    shift: Tensor | None,
    problem: Problem,
) -> Errors:
    """The errors that a sample of rows would have had, had each, or its group, been left out."""
    most = min(
        max(budgets.LEVERAGE_LOOKUPS // len(design.layout.spans) ** 2, 400),
        budgets.CALIBRATION_ROWS,
    )
    sample = sample_mask(design.n_rows, most, problem.generator, design.device)
    sampled = design.select(sample, torch.float64)
    parts = zip(*map(model.distribution, sampled.rows()), strict=True)
    fitted = NIG(*map(torch.cat, parts))
    variance, values = fitted.epistemic.square(), target.values[sample] + sampled.offset
    if shift is not None:
        residual = values - fitted.gamma - target.scale * shift[sample, 0]
        groups = None if problem.groups is None else problem.groups[sample]
        return Errors(
            sampled, residual, fitted.width, fitted.alpha, _independent_errors(residual, groups)
        )
    kept = 1 - (weights[sample] * variance / target.scale**2).clamp_max(constants.MOST_LEVERAGE)
    residual = (values - fitted.gamma) / kept
    return Errors(
        sampled, residual, (fitted.aleatoric.square() + variance / kept).sqrt(), fitted.alpha
    )


def _independent_errors(residual: Tensor, groups: Tensor | None) -> float:
    """How many separate rows' errors those of all groups are worth, by their design effect."""
    if groups is None:
        return math.inf
    errors = residual.clamp(
        *residual[:: len(residual) // 10_000 + 1].quantile(residual.new_tensor([0.01, 0.99]))
    )
    errors = errors - errors.mean()
    totals = torch.bincount(groups, errors)
    design_effect = float(totals.square().sum() / errors.square().sum().clamp_min(1e-300))
    return max(len(errors) / max(design_effect, 1), constants.ERRORS_PER_GROUP * len(totals))


def _weights(
    residual: Tensor,
    squared: Tensor,
    alpha: float,
    robustness: Tensor,
    design: Design,
) -> Tensor:
    """Lower for noisy rows and for outliers; a ``robustness`` of 0 leaves outliers their weight."""
    excess = residual.square() / (residual.square() + 2 * alpha * squared)
    student = squared / (residual.square() + 2 * alpha * squared)
    weights = student**robustness * squared ** (-constants.NOISE_WEIGHT_POWER / 2) * design.weights
    # The sandwich formula for M-estimators sets the scale at which Σ is the estimate's variance.
    slope = (weights * (1 - 2 * robustness * excess)).mean()
    scatter = (weights.square() * (residual.square() + constants.LEAST_NOISE**2)).mean()
    return weights * slope.clamp_min(0.2 * weights.mean()).square() / (weights.mean() * scatter)
