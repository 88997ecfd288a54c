"""A date as a slow trend plus cycles: which cycles to keep, and whether errors run on in time."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import torch
from scipy import special, stats
from torch import Tensor

from evinam_core.data.checks.isolated import inlier_range
from evinam_core.data.cycles import LENGTHS, cycle_values
from evinam_core.data.serial import time_blocks
from evinam_core.model import constants
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.knots import DatePart
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.design import Design
from evinam_core.training.knot_budget import lay_out
from evinam_core.training.link_choice import is_skewed
from evinam_core.training.problem import Problem

# Of the trial fit, which only has to see whether a cycle is there.
_TRIAL_KNOTS, _TRIAL_CLASSES, _TRIAL_UPDATES = 24, 8, 4


def with_cycles(problem: Problem) -> Problem:
    """The problem with a column for each cycle that a date's range and values could show."""
    columns, values, parts = list(problem.columns), list(problem.values), []
    for index, (date, seconds) in enumerate(zip(problem.columns, problem.values, strict=True), 1):
        if date.kind != "date" or np.isnan(seconds).all():
            continue
        span = np.ptp(inlier_range(np.sort(seconds[~np.isnan(seconds)])))
        for cycle, length in LENGTHS.items():
            places = cycle_values(cycle, seconds, date.zone)
            if span >= constants.FEWEST_CYCLES * length and np.nanmax(places) > np.nanmin(places):
                part = date.part(cycle)
                while part.name in [column.name for column in columns]:
                    part = replace(part, name=f"{part.name} (cycle)")
                columns.append(part)
                values.append(places)
                parts.append(DatePart(index, cycle))
    return replace(problem, columns=tuple(columns), values=values, parts=tuple(parts))


def examine_dates(
    problem: Problem, named: Collection[int], monotone: Collection[int]
) -> tuple[Problem, list[int]]:
    """Drop the cycles with no evidence. If errors run on, make blocks of time the groups.

    Cycles that are ``named`` stay, and a ``monotone`` date has none; both are positions in
    ``layout.spans``. Also returns the old position of each term that is left.
    """
    parts, n_terms = problem.parts or (), len(problem.columns)
    first = n_terms - len(parts)
    dates = [j for j in range(first) if problem.columns[j].kind == "date"]
    if not dates:
        return problem, list(range(1, 1 + n_terms))
    layout = lay_out(problem, _TRIAL_KNOTS)
    design = Design.of(layout, layout.blocks(problem.values, problem.device), problem.weights)
    y = _trial_target(problem)
    posterior = Posterior(design, y.shape[1], 1.0, problem)
    for _ in range(2):
        _round(posterior, y)
    if problem.groups is None:
        errors = ((y - posterior.sums) * design.weights[:, None]).cpu().numpy()
        if found := [each for j in dates if (each := time_blocks(problem.values[j], errors))]:
            posterior.problem = problem = problem.grouped(max(found, key=lambda each: each[1])[0])
    block = posterior.singles
    if parts:
        _round(posterior, y)
    if parts and problem.groups is not None:
        # Slow noise can pass for the short waves of a season, which Moulton's factor misses.
        effect = block.design_effect.maximum(posterior.jackknife_design_effect())
        for _ in range(_TRIAL_UPDATES):
            posterior.coefficients += block.update_smoothing(
                posterior.coefficients,
                y.shape[1],
                len(block.components),
                design.n_effective,
                effect,
            )
    nats = block.log_bayes_factors(posterior.coefficients)[: len(block.prior.terms)]
    evidence = nats.new_zeros(1 + n_terms).index_add_(0, block.prior.terms, nats).tolist()
    kept = {
        j: part
        for j, part in enumerate(parts, start=1 + first)
        if j in named
        or (evidence[j] > constants.CYCLE_LOG_BAYES_FACTOR and part.date not in monotone)
    }
    positions = [*range(1, 1 + first), *kept]
    columns, values = (
        tuple(problem.columns[j - 1] for j in positions),
        [problem.values[j - 1] for j in positions],
    )
    return replace(problem, columns=columns, values=values, parts=tuple(kept.values())), positions


def _trial_target(problem: Problem) -> Tensor:
    """(n, outputs), standardised: common classes' indicators, or a number with no long tail."""
    y = problem.y
    if problem.n_classes:
        common = np.argsort(-np.bincount(y.astype(int)), kind="stable")[
            : min(problem.n_classes - 1, _TRIAL_CLASSES)
        ]
        y = (y[:, None] == common).astype(float)
    elif is_skewed(y):
        y = special.ndtri(stats.rankdata(y) / (len(y) + 1))[:, None]
    else:
        y = y.clip(*inlier_range(np.sort(y)))[:, None]
    y = y - y.mean(0)
    y /= np.abs(y).max(0).clip(min=1e-300)
    return torch.tensor(y / y.std(0).clip(min=1e-300), device=problem.device)


def _round(posterior: Posterior, y: Tensor) -> None:
    """Least squares with one variance for all rows."""
    design, n = posterior.design, posterior.design.n_effective
    variance = design.mean((y - posterior.sums).square().mean(1)) + constants.LEAST_NOISE**2
    weights = design.weights * n / design.n_rows / variance
    loss = StudentFamily.loss(y, weights)
    posterior.weigh(weights, exactly=False)
    posterior.minimise(loss, 10)
    posterior.update_smoothing(y.shape[1], _TRIAL_UPDATES)
    posterior.minimise(loss, 10)
