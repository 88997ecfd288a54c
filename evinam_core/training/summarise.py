"""What a model keeps about its training rows, so that it can draw bands without them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evinam_core.model.calibration import Calibration
from evinam_core.model.fitted import Classification, Noise, Regression
from evinam_core.training.design import Design
from evinam_core.training.gradient import sample_mask

_MOST_ROWS = 50_000


class Errors(NamedTuple):
    """Rows that were not fitted, or as good as: their errors and their Student-t."""

    design: Design
    residual: Tensor
    width: Tensor
    alpha: Tensor


def aleatoric_at_knots(
    tables: Regression | Classification, design: Design, generator: torch.Generator
) -> Tensor:
    """The mean aleatoric uncertainty of the rows at each knot; the overall mean where none are."""
    if design.n_rows > _MOST_ROWS:
        sample = sample_mask(design.n_rows, _MOST_ROWS, generator, design.device)
        design = design.select(sample, design.dtype)
    aleatoric = torch.cat([tables.aleatoric(rows) for rows in design.rows()])
    means = design.gather(aleatoric[:, None])[:, 0] / design.counts
    return torch.where(design.counts > 0, means, aleatoric.mean())


def calibrate(errors: Errors, at_knots: Tensor, bounds: tuple[float, float]) -> Noise:
    residual, width, alpha = (part.cpu().numpy() for part in errors[1:])
    nearby = torch.cat([rows.read(at_knots) for rows in errors.design.rows()], dim=1).cpu().numpy()
    calibration = Calibration.of(residual / width, alpha, bounds)
    typical = float(np.median(alpha))
    low, high = calibration.reach(0.9, np.array([typical]))[0]
    needed = np.abs(residual) / np.where(residual < 0, -low, high).clip(min=0.01) / nearby
    return Noise(calibration, typical, np.quantile(needed, 0.9, axis=1, method="weibull"))
