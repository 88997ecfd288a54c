"""A distribution over distributions: the Normal-Inverse-Gamma of the paper's Eq. 2."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import stats

from evinam_core.model.families.nig import width_squared

DRAWS = 20
Y_LIMIT, VARIANCE_LIMIT = 5.0, 4.0
"""The axes' ends, unless the draws need more room."""


class NIGPrior(NamedTuple):
    density: pd.DataFrame
    """The NIG's density, with a row for each variance and a column for each mean."""
    draws: pd.DataFrame
    """The ``mean`` and ``variance`` of each Gaussian drawn."""
    table: pd.DataFrame
    """By ``y``: the density of the ``student`` t, and of each Gaussian drawn."""
    width: float
    degrees: float
    epistemic: float
    """ν^(−1/2), as in Eq. 4."""
    y_limit: float
    variance_limit: float


def draw(gamma: float, nu: float, alpha: float, beta: float, count: int) -> pd.DataFrame:
    """Gaussians from the NIG. Common random numbers make them move smoothly with the sliders."""
    of_variance, of_mean = stats.qmc.LatinHypercube(2, seed=0).random(count).T
    variance = stats.invgamma.ppf(of_variance, alpha, scale=beta)
    mean = stats.norm.ppf(of_mean, gamma, np.sqrt(variance / nu))
    return pd.DataFrame({"mean": mean, "variance": variance})


def run(gamma: float, nu: float, alpha: float, beta: float) -> NIGPrior:
    draws = draw(gamma, nu, alpha, beta, DRAWS)
    width = float(width_squared(*torch.tensor([nu, alpha, beta], dtype=torch.float64)).sqrt())
    y_limit = _widened(Y_LIMIT, max(draws["mean"].abs().max(), abs(gamma) + 1.5 * width))
    variance_limit = _widened(VARIANCE_LIMIT, draws["variance"].max())
    y = np.linspace(-y_limit, y_limit, 201)
    variances = np.linspace(0, variance_limit**0.5, 61)[1:, None] ** 2
    density = stats.invgamma.pdf(variances, alpha, scale=beta) * stats.norm.pdf(
        y, gamma, np.sqrt(variances / nu)
    )
    gaussians = {
        f"gaussian_{number}": stats.norm.pdf(y, mean, variance**0.5)
        for number, (mean, variance) in enumerate(draws.to_numpy(), start=1)
    }
    table = pd.DataFrame({"y": y, "student": stats.t.pdf(y, 2 * alpha, gamma, width), **gaussians})
    grid = pd.DataFrame(density, variances[:, 0], y)
    return NIGPrior(grid, draws, table, width, 2 * alpha, nu**-0.5, y_limit, variance_limit)


def _widened(limit: float, needed: float) -> float:
    """Doubling keeps an axis still over most steps of a slider."""
    while limit < 1.02 * needed:
        limit *= 2
    return limit
