"""Fit a hurdle distribution around a fitted mean, by local maximum likelihood along that mean."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import optimize, special, stats

from evinam_core.data.intraclass import design_effect
from evinam_core.model import budgets, constants
from evinam_core.model.families.amounts import AmountFamily, AmountHurdle
from evinam_core.model.families.counts import CountFamily, CountHurdle
from evinam_core.model.families.hurdle import LEAST_CHANCE, HurdleFamily, Trend
from evinam_core.model.layout import BACKGROUND_SIZE
from evinam_core.training.counted.correction import FirstFit, bernoulli, fit_correction
from evinam_core.training.counted.quasi import QuasiFit
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import sample_mask
from evinam_core.training.tables import centred

# The values tried for each parameter. The best is then refined between its neighbours.
_COUNT_ZEROS = np.sinh(np.linspace(-2, 3, 31))
_AMOUNT_ZEROS = np.linspace(-9, 9, 37)
_COUNT_DISPERSIONS = np.concatenate(
    [[-0.95, -0.8, -0.6, -0.4, -0.2, 0], np.geomspace(1e-4, 30, 18)]
)
_LOG_SPREADS = np.linspace(np.log(0.01), np.log(4), 16)
_SHAPES = (0.05, 0.4, 0.8, 1.3, 2.0)
# In nats. One row that a parameter makes impossible does not rule that parameter out.
_MOST_NLL = 30.0
# In log-odds.
_MOST_BALANCING = 3.0
_CPU = torch.device("cpu")


class _Sample(NamedTuple):
    y: np.ndarray
    total: np.ndarray
    """The log of the mean."""
    extra: np.ndarray
    """What the features add to the log-odds of a target above zero."""
    weights: np.ndarray
    design_effect: float
    """How many of these rows, given their groups, tell as much as one separate row."""


def fit_hurdle(
    fit: QuasiFit, design: Design, problem: Problem, whole: bool
) -> CountFamily | AmountFamily:
    """First the chance of a target above zero, then the dispersion of the targets that are."""
    y, total = problem.y, fit.sums.cpu().numpy()
    weights = (design.weights * ~fit.outliers).cpu().numpy()
    flat, no_table = Trend(np.zeros(1), np.zeros(1)), torch.zeros_like(design.counts)
    family = CountFamily(flat, no_table, flat) if whole else AmountFamily(flat, no_table, flat, 1.0)

    def sample(among: np.ndarray) -> _Sample:
        rows = np.flatnonzero(among & (weights > 0))
        rows = rows[sample_mask(len(rows), budgets.HURDLE_ROWS, problem.generator, _CPU).numpy()]
        extra = design.spread(family.zero_table[:, None])[:, 0].cpu().numpy()
        groups = None if problem.groups is None else problem.groups.cpu().numpy()[rows]
        effect = design_effect(stats.rankdata(y[rows] * np.exp(-total[rows])), groups)
        return _Sample(y[rows], total[rows], extra[rows], weights[rows], effect)

    # Backfitting: the mean and the features take turns at explaining the zeros.
    for _ in range(constants.HURDLE_ROUNDS):
        family = replace(family, zeros=_fit_zeros(family, sample(y >= 0)))
        log_odds = fit.sums.new_tensor(special.logit(family.chance(total, np.zeros_like(total))))
        first = FirstFit(log_odds, bernoulli(log_odds)[2], prior=fit.prior)
        found = fit_correction(
            design, log_odds.new_tensor(y > 0), first, bernoulli, design.weights, problem
        )
        if not found.table.any():
            break
        family = replace(family, zero_table=centred(design, found.table[:, None])[:, 0])
    family = _balanced(family, sample(y >= 0))
    if isinstance(family, CountFamily):
        return _with_count_dispersion(family, sample(y > 0))
    return _with_amount_dispersion(family, sample(y > 0))


def _fit_zeros(family: HurdleFamily, rows: _Sample) -> Trend:
    # An amount's parameter is tried relative to the mean, which makes it free of units.
    relative = isinstance(family, AmountFamily)

    def nll(value: float) -> np.ndarray:
        chance = family.chance_from_mean(rows.total, value + relative * rows.total)
        log_odds = special.logit(chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)) + rows.extra
        return -special.log_expit(np.where(rows.y > 0, log_odds, -log_odds))

    rarer = min(int(np.sum(rows.y > 0)), int(np.sum(rows.y == 0)))
    found, _ = _local_fit(nll, _AMOUNT_ZEROS if relative else _COUNT_ZEROS, rows, rarer)
    return Trend(found.knots, found.values + relative * found.knots)


def _balanced(family: CountFamily | AmountFamily, rows: _Sample) -> CountFamily | AmountFamily:
    """With the log-odds moved until the rows' chances add up to the targets above zero."""

    def surplus(shift: float) -> float:
        return float(rows.weights @ (family.chance(rows.total, rows.extra + shift) - (rows.y > 0)))

    if not surplus(-_MOST_BALANCING) < 0 < surplus(_MOST_BALANCING):
        return family
    table = family.zero_table.clone()
    table[:BACKGROUND_SIZE] += optimize.brentq(
        surplus, -_MOST_BALANCING, _MOST_BALANCING, xtol=1e-4
    )
    return replace(family, zero_table=table)


def _with_count_dispersion(family: CountFamily, rows: _Sample) -> CountFamily:
    chance = family.chance(rows.total, rows.extra)

    def nll(value: float) -> np.ndarray:
        law = CountHurdle(chance, np.exp(rows.total) / chance, np.full_like(chance, value))
        return law.positive_nll(rows.y)

    return replace(family, dispersion=_local_fit(nll, _COUNT_DISPERSIONS, rows, len(rows.y))[0])


def _with_amount_dispersion(family: AmountFamily, rows: _Sample) -> AmountFamily:
    chance = family.chance(rows.total, rows.extra)

    def nll(shape: float, log_spread: float) -> np.ndarray:
        law = AmountHurdle(chance, np.exp(rows.total) / chance, np.exp([log_spread]), shape)
        # That of the target's log, which is free of units.
        return law.positive_nll(rows.y) - np.log(rows.y)

    fits = {
        shape: _local_fit(partial(nll, shape), _LOG_SPREADS, rows, len(rows.y)) for shape in _SHAPES
    }
    shape = min(fits, key=lambda shape: fits[shape][1])
    return replace(family, dispersion=fits[shape][0], shape=shape)


def _local_fit(
    nll: Callable[[float], np.ndarray],
    values: np.ndarray,
    rows: _Sample,
    n_informative: int,
) -> tuple[Trend, float]:
    """The best of ``values`` near each of a few knots along the mean, and the loss that it leaves.

    Each row counts toward the two knots beside it (Tibshirani and Hastie, 1987).
    """
    total, weights = rows.total, rows.weights
    supported = n_informative / rows.design_effect // constants.ROWS_PER_HURDLE_KNOT
    n_knots = int(np.clip(supported, 1, constants.MOST_HURDLE_KNOTS))
    knots = np.unique(
        np.quantile(total, (np.arange(n_knots) + 0.5) / n_knots, method="inverted_cdf")
    )
    kernel = np.stack([np.interp(total, knots, unit) for unit in np.eye(len(knots))]) * weights
    losses = np.stack([(kernel * nll(value).clip(max=_MOST_NLL)).sum(1) for value in values])
    # A parabola through the best value and its neighbours places the minimum between them.
    best, each = losses.argmin(0).clip(1, len(values) - 2), np.arange(len(knots))
    before, at, after = (losses[best + step, each] for step in (-1, 0, 1))
    slope, bend = (after - before) / 2, (after + before - 2 * at).clip(min=1e-12)
    step = (-slope / bend).clip(-1, 1)
    least = at + slope * step + bend * step**2 / 2
    return Trend(knots, np.interp(best + step, np.arange(len(values)), values)), float(least.sum())
