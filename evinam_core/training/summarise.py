"""What a model keeps about its training rows, so that it can draw bands without them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.student import StudentFamily, StudentT
from evinam_core.model.fitted import Classification, Regression
from evinam_core.training.design import Design
from evinam_core.training.sampling import resample, sample_mask


class Errors(NamedTuple):
    """Rows that were not fitted, or as good as: their errors and their Student-t."""

    design: Design
    residual: Tensor
    width: Tensor
    alpha: Tensor
    independent_errors: float = math.inf
    """Errors that come in groups tell no more than this many separate ones."""


def aleatoric_at_knots(
    tables: Regression | Classification, design: Design, generator: torch.Generator
) -> Tensor:
    """The mean aleatoric uncertainty of the rows at each knot; the overall mean where none are."""
    if design.n_rows > budgets.BAND_ROWS:
        sample = sample_mask(design.n_rows, budgets.BAND_ROWS, generator, design.device)
        design = design.select(sample, design.dtype)
    aleatoric = torch.cat([tables.aleatoric(rows) for rows in design.rows()])
    means = design.gather((design.weights * aleatoric)[:, None])[:, 0] / design.mass
    return torch.where(design.mass > 0, means, design.mean(aleatoric))


def calibrate(
    family: StudentFamily, errors: Errors, tables: Regression, at_knots: Tensor
) -> StudentFamily:
    """Fit the quantiles' correction, and the scale of each feature's noise band, to the errors."""
    design, picks = errors.design, torch.arange(errors.design.n_rows, device=at_knots.device)
    if (count := min(design.n_effective, errors.independent_errors)) < design.n_rows:
        order = (errors.residual / errors.width).argsort()
        picks = order[resample(design.weights[order], math.ceil(count))]

    def by_term(table: Tensor) -> np.ndarray:
        return torch.cat([rows.read(table) for rows in design.rows()], 1)[:, picks].cpu().numpy()

    residual, width, alpha = (part[picks].cpu().numpy() for part in errors[1:4])
    shift = np.zeros_like(width) if tables.mean_shift is None else by_term(tables.mean_shift).sum(0)
    skew = family.skew(shift / width, alpha)
    standard = StudentT(np.zeros_like(width), width, alpha, family.calibration, skew).errors(
        residual
    )
    calibration, typical = (
        Calibration.of(standard, alpha, family.calibration.bounds),
        float(np.median(alpha)),
    )
    band_scales, nearby = [], by_term(at_knots)
    for level in constants.BAND_LEVELS:
        low, high = calibration.quantiles((1 + np.array([-1, 1]) * level) / 2, np.array([typical]))[
            0
        ]
        needed = (
            np.abs(standard) * width / np.where(standard < 0, -low, high).clip(min=0.01) / nearby
        )
        band_scales.append(np.quantile(needed, level, axis=1, method="weibull"))
    return replace(
        family, calibration=calibration, alpha=typical, band_scales=np.column_stack(band_scales)
    )
