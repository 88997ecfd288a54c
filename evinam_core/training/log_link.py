"""From a fit to the target's log, which predicts medians, to one that predicts means."""

from dataclasses import replace

import numpy as np
import torch
from scipy import optimize
from scipy.sparse.linalg import LinearOperator, lsqr
from torch import Tensor

from evinam_core.model import constants
from evinam_core.model.fitted import Regression
from evinam_core.training.design import Design
from evinam_core.training.tables import centred, fill_unseen
from evinam_core.training.target import Target

# In rows: a knot with fewer stays near the average.
_RIDGE = 10
_STEPS = 12


def lifted(tables: Regression, design: Design, y: np.ndarray) -> Regression:
    """Raise each row in proportion to its noise, until the predictions add up to the total.

    The lift is a sum over the features, and so joins their shapes.
    """
    unit = np.median(y)
    parts = ((tables.mean(rows), tables.aleatoric(rows)) for rows in design.rows())
    gamma, noise = map(torch.cat, zip(*parts, strict=True))
    shares = _additive(design, noise)
    sums = design.spread(shares[:, None])[:, 0]
    plain = Target.of(y / unit, design.device, design.weights)

    def excess(slope: float) -> float:
        predicted = (gamma + slope * sums - np.log(unit)).clamp_max(700).exp()
        return plain.inlier_mean(predicted - plain.values)

    most = constants.MOST_MEAN_SHIFT * float(
        np.quantile((noise / sums.abs().clamp_min(1e-300)).cpu().numpy(), 0.01)
    )
    if excess(-most) < 0 < excess(most):
        slope = optimize.brentq(excess, -most, most, xtol=1e-9 * most)
    else:
        slope = min(-most, most, key=lambda end: abs(excess(end)))
    mean_shift = slope * shares
    return replace(
        tables,
        gamma=tables.gamma + centred(design, mean_shift[:, None])[:, 0],
        mean_shift=mean_shift,
    )


def _additive(design: Design, per_row: Tensor) -> Tensor:
    """The table (K,) whose sums come near ``per_row``. A monotone feature takes no part."""
    layout, mean = design.layout, float(per_row.mean())
    scale = (design.counts + _RIDGE).rsqrt()
    for term, span in zip(layout.terms, layout.spans[1:], strict=True):
        scale[span] *= not term.monotone

    def spread(table: np.ndarray) -> np.ndarray:
        return design.spread((scale * scale.new_tensor(table))[:, None])[:, 0].cpu().numpy()

    def gather(rows: np.ndarray) -> np.ndarray:
        return (scale * design.gather(scale.new_tensor(rows)[:, None])[:, 0]).cpu().numpy()

    matrix = LinearOperator((design.n_rows, layout.size), spread, gather, dtype=float)
    found = lsqr(matrix, (per_row / mean - 1).cpu().numpy(), damp=0.1, iter_lim=_STEPS)[0]
    table = scale * scale.new_tensor(found)
    table[layout.spans[0]] += 1
    return fill_unseen(design, mean * table[:, None])[:, 0]
