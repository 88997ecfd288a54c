"""From a fit of the centre of the noise, which outliers hardly move, to a fit of the mean."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from evinam_core.model.covariance import Covariance
from evinam_core.model.families.calibration import garrote
from evinam_core.model.families.hurdle import MOST_LOG
from evinam_core.model.layout import BACKGROUND_SIZE
from evinam_core.training.counted.correction import FirstFit, fit_correction, gaussian, poisson
from evinam_core.training.design import Design
from evinam_core.training.outliers import find_outliers
from evinam_core.training.problem import Problem
from evinam_core.training.tables import centred

_MOST_BALANCING_STEPS = 20


class MeanShift(NamedTuple):
    table: Tensor
    """(K,): what leads from the centre to the mean."""
    covariance: Covariance
    """What that adds to the centre's."""
    outliers: Tensor
    limits: tuple[float, float] = (-math.inf, math.inf)
    """Of the terms' sum."""


def shift_of_amounts(design: Design, y: Tensor, centre: FirstFit, problem: Problem) -> MeanShift:
    """Under the identity link."""
    residual = y - centre.sums
    outliers = find_outliers(residual.abs() / centre.noise.sqrt(), design)
    weights = _weights(design, outliers)
    residual, shares = torch.where(outliers, 0, residual), weights / weights.sum()
    overall = shares @ residual
    first = centre._replace(sums=torch.zeros_like(y))
    found = fit_correction(design, residual - overall, first, gaussian, weights, problem)
    # The overall shift, too, needs evidence: under heavy symmetric tails it is only noise.
    kept = garrote(overall.cpu().numpy(), found.mean_variance)
    found.table[:BACKGROUND_SIZE] += float(kept)
    return MeanShift(centred(design, found.table[:, None])[:, 0], found.covariance, outliers)


def shift_of_logs(
    design: Design,
    y: Tensor,
    centre: FirstFit,
    outliers: Tensor,
    problem: Problem,
    capped: bool = True,
) -> MeanShift:
    """Under the log link. The predictions then add up to the total of ``y``, ``outliers`` aside.

    The centre's ``noise`` is relative: each target's variance over the square of its mean. Effects
    that multiply can soar where extremes meet, so a ``capped`` mean stops at the largest target.
    """
    weights, y = _weights(design, outliers), torch.where(outliers, 0, y)
    log_shares, unit = (weights / weights.sum()).log(), weights @ y / weights.sum()
    cap = float((y.log() - design.offset).max()) if capped else math.inf

    def shortfall(sums: Tensor) -> float:
        """What must be added to all sums for the total to be right."""
        rates, added = sums - design.offset, 0.0
        for _ in range(_MOST_BALANCING_STEPS):
            total = ((rates + added).clamp_max(cap) + design.offset + log_shares).logsumexp(0)
            added += (step := float(unit.log() - total))
            if abs(step) < 1e-9:
                break
        return added

    sums = (centre.sums + shortfall(centre.sums)).minimum(cap + design.offset) - unit.log()
    first = centre._replace(sums=sums, noise=centre.noise * poisson(sums)[1].square())
    found = fit_correction(design, y / unit, first, poisson, weights, problem)
    table = centred(design, found.table[:, None])
    table[:BACKGROUND_SIZE] += shortfall(centre.sums + design.spread(table)[:, 0])
    return MeanShift(table[:, 0], found.covariance, outliers, (-math.inf, cap))


def outliers_of_logs(residual: Tensor, noise: Tensor, design: Design) -> Tensor:
    """From errors in the log. Only a target far too high can harm a mean."""
    ratios = (residual / noise * noise.median()).clamp(-MOST_LOG, MOST_LOG).exp()
    return find_outliers(ratios, design)


def _weights(design: Design, outliers: Tensor) -> Tensor:
    return design.weights * ~outliers
