"""Fit a hurdle distribution around a fitted mean, by local maximum likelihood along that mean."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy import special

from evinam_core.model import budgets, constants
from evinam_core.model.families.amounts import AmountFamily, AmountHurdle
from evinam_core.model.families.counts import CountFamily, CountHurdle
from evinam_core.model.families.hurdle import LEAST_CHANCE, Trend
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


def fit_hurdle(
    fit: QuasiFit, design: Design, problem: Problem, whole: bool
) -> CountFamily | AmountFamily:
    """First the chance of a target above zero, then the dispersion of the targets that are."""
    y, total = problem.y, fit.sums.cpu().numpy()
    weights = (design.weights * ~fit.outliers).cpu().numpy()
    flat, no_table = Trend(np.zeros(1), np.zeros(1)), torch.zeros_like(design.counts)
    family = CountFamily(flat, no_table, flat) if whole else AmountFamily(flat, no_table, flat, 1.0)

    def sample(among: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(among & (weights > 0))
        mask = sample_mask(len(rows), budgets.HURDLE_ROWS, problem.generator, torch.device("cpu"))
        return rows[mask.numpy()]

    rows = sample(y >= 0)

    def zeros_nll(value: float) -> np.ndarray:
        # An amount's parameter is tried relative to the mean, which makes it free of units.
        chance = family.chance_from_mean(total[rows], value + total[rows] * (not whole))
        chance = chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        return -np.log(np.where(y[rows] > 0, chance, 1 - chance))

    rarer = min(np.sum(y[rows] > 0), np.sum(y[rows] == 0))
    zeros, _ = _local_fit(
        zeros_nll, _COUNT_ZEROS if whole else _AMOUNT_ZEROS, total[rows], weights[rows], rarer
    )
    family = replace(family, zeros=Trend(zeros.knots, zeros.values + zeros.knots * (not whole)))

    log_odds = fit.sums.new_tensor(special.logit(family.chance(total, np.zeros_like(total))))
    above = fit.sums.new_tensor(y > 0)
    first = FirstFit(log_odds, bernoulli(log_odds)[2], prior=fit.prior)
    found = fit_correction(design, above, first, bernoulli, design.weights, problem)
    family = replace(family, zero_table=centred(design, found.table[:, None])[:, 0])

    rows = sample(y > 0)
    extra = design.spread(family.zero_table[:, None])[:, 0].cpu().numpy()
    chance = family.chance(total[rows], extra[rows])
    mean, ones = np.exp(total[rows]) / chance, np.ones(len(rows))

    def dispersion(nll: Callable[[float], np.ndarray], values: np.ndarray) -> tuple[Trend, float]:
        return _local_fit(nll, values, total[rows], weights[rows], len(rows))

    if isinstance(family, CountFamily):
        trend, _ = dispersion(
            lambda value: CountHurdle(chance, mean, value * ones).positive_nll(y[rows]),
            _COUNT_DISPERSIONS,
        )
        return replace(family, dispersion=trend)

    def with_shape(shape: float) -> tuple[Trend, float]:
        def nll(log_spread: float) -> np.ndarray:
            law = AmountHurdle(chance, mean, np.exp(log_spread) * ones, shape)
            return law.positive_nll(y[rows]) - np.log(y[rows])

        return dispersion(nll, _LOG_SPREADS)

    fits = {shape: with_shape(shape) for shape in _SHAPES}
    shape = min(fits, key=lambda shape: fits[shape][1])
    return replace(family, dispersion=fits[shape][0], shape=shape)


def _local_fit(
    nll: Callable[[float], np.ndarray],
    values: np.ndarray,
    total: np.ndarray,
    weights: np.ndarray,
    n_informative: int,
) -> tuple[Trend, float]:
    """The best of ``values`` near each of a few knots along ``total``, and the loss that it leaves.

    Each row counts toward the two knots beside it (Tibshirani and Hastie, 1987).
    """
    n_knots = int(
        np.clip(n_informative // constants.ROWS_PER_HURDLE_KNOT, 1, constants.MOST_HURDLE_KNOTS)
    )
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
