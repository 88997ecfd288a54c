"""``link="auto"``: whether a target's effects are taken to add or to multiply."""

import math

import numpy as np
import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.results import LinkReason
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.counted.prior import Prior
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import sample_mask

LOG_REASONS = ("exposure", "counts", "zeros", "skewed")


def choose_link(design: Design, problem: Problem, prior: Prior) -> LinkReason:
    """The reason for the log link, if it is one of ``LOG_REASONS``, or else for the identity."""
    y = problem.y
    if y.min() < 0:
        return "signed"
    if design.mean(design.offset.new_tensor(y == 0)) >= constants.MANY_ZEROS:
        return "counts" if is_count(y) else "zeros"
    if not (is_count(y) or is_skewed(y)):
        return "even"
    if _adding_fits_better(design, problem, prior):
        return "adds"
    return "counts" if is_count(y) else "skewed"


def is_whole(y: np.ndarray) -> bool:
    return bool((y % 1 == 0).all() and y.max() < 2**50)


def is_count(y: np.ndarray) -> bool:
    """Whole numbers of a modest size: with many zeros, or as spread out and skewed as a Poisson's.

    Ratings and ages are whole too, but vary too little or lean the other way.
    """
    if y.min() < 0 or not is_whole(y) or np.median(y[y > 0]) >= constants.LARGEST_TYPICAL_COUNT:
        return False
    deviations = y.clip(max=np.quantile(y, 0.999)) - y.mean()
    variance = np.mean(deviations**2)
    skewed = np.mean(deviations**3) > constants.GARROTE_Z_SCORE * (6 / len(y) * variance**3) ** 0.5
    spread_out = variance > constants.LEAST_COUNT_DISPERSION * y.mean()
    return bool(np.mean(y == 0) >= constants.MANY_ZEROS or (skewed and spread_out))


def is_skewed(y: np.ndarray) -> bool:
    low, middle, high = np.quantile(y, [0.05, 0.5, 0.95])
    return bool(high - middle > constants.SKEWED_TAIL_RATIO * (middle - low))


def _adding_fits_better(design: Design, problem: Problem, prior: Prior) -> bool:
    """Fit the target and its log quickly, on a sample, and compare their errors on one scale.

    Both fits weigh a row by the same measure of its noise, the root of its mean.
    """
    mask = sample_mask(design.n_rows, budgets.LINK_TRIAL_ROWS, problem.generator, design.device)
    design, y = design.select(mask, design.dtype), design.offset.new_tensor(problem.y)[mask]
    y = y / y.mean()
    logs = y.clamp_min(y[y > 0].quantile(0.01) if y.min() == 0 else 0).log()
    trial = Problem((), [], problem.y, 0, problem.generator, problem.device, problem.monitor)
    fitted_logs, inflation = _quick_fit(design, logs, torch.ones_like(y), trial, prior)
    noise = (fitted_logs / 2).exp()
    multiplying = (y - fitted_logs.exp()).abs() / noise * inflation
    fitted, inflation = _quick_fit(design, y, noise, trial, prior)
    adding = (y - fitted).abs() / noise * inflation
    most = torch.maximum(adding, multiplying).quantile(0.99)
    gains = multiplying.clamp_max(most) - adding.clamp_max(most)
    error = float(gains.std()) / math.sqrt(design.n_effective)
    return design.mean(gains) > constants.GARROTE_Z_SCORE * error


def _quick_fit(
    design: Design, y: Tensor, noise: Tensor, problem: Problem, prior: Prior
) -> tuple[Tensor, float]:
    """Two rounds of Huber regression. Also the factor that makes its errors those of new rows."""
    centre = y.median()
    unit = float((y - centre).abs().mean()) + 1e-300
    y = (y - centre) / unit
    posterior = Posterior(design, 1, 1.0, problem, prior)
    posterior.monotone, posterior.singles.most_coupled = None, budgets.LINK_TRIAL_COEFFICIENTS
    for _ in range(2):
        sizes = (y - posterior.sums[:, 0]).abs() / noise
        scale = sizes.quantile(0.7).clamp_min(constants.LEAST_NOISE)
        weights = design.weights * (2 * scale / sizes).clamp_max(1) / (scale * noise).square()
        posterior.weigh(weights, exactly=False)
        posterior.minimise(StudentFamily.loss(y, weights), 5)
        posterior.update_smoothing(1, 2)
    posterior.minimise(StudentFamily.loss(y, weights), 5)
    # Generalised cross-validation (Craven and Wahba, 1979).
    return centre + unit * posterior.sums[:, 0], 1 / max(
        1 - posterior.degrees_of_freedom / len(y), 0.05
    )
