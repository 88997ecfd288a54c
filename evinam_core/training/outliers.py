"""Tell a few wrong target values, which the mean should ignore, from a long tail."""

import numpy as np
import torch
from scipy import special
from torch import Tensor

from evinam_core.data.checks.isolated import inlier_range
from evinam_core.model import constants
from evinam_core.model.pooling import pool
from evinam_core.training.design import Design


def find_outliers(sizes: Tensor, design: Design) -> Tensor:
    """Mark the wrong values, given the size of each row's error in units of its noise.

    They lie beyond where the other errors' tail could reach, and no feature foretells them.
    """
    ordered = np.sort(sizes.cpu().numpy())
    ordered = ordered[ordered > 0]
    if len(ordered) < constants.FEWEST_ERRORS_FOR_A_TAIL:
        return torch.zeros_like(sizes, dtype=torch.bool)
    ordered = ordered[ordered <= inlier_range(ordered, constants.OUTLIER_JUMP)[1]]
    far = sizes > min(ordered[-1], _tail_end(ordered))
    return far & ~_foretold(far, design) if far.any() else far


def _tail_end(ordered: np.ndarray) -> float:
    """What the largest value would rarely pass, if the tail went on as a Pareto's (Weissman, 1978).

    The tail is measured below the few largest values, so that those cannot excuse themselves.
    """
    n = len(ordered)
    few = int(min(n**0.5, constants.MOST_OUTLIERS * n)) + 2
    many = min(10 * few, n // 2)
    if many <= few:
        return np.inf
    index = np.log(ordered[-few] / ordered[-many]) / np.log(many / few)
    return float(
        ordered[-few]
        * (few / constants.OUTLIER_FALSE_ALARMS) ** np.clip(index, constants.LEAST_TAIL_INDEX, 20)
    )


def _foretold(far: Tensor, design: Design) -> Tensor:
    """Mark the rows in any level or range that holds more of the ``far`` rows than chance would."""
    layout, counts, total = design.layout, design.counts.cpu().numpy(), int(far.sum())
    knots = torch.cat([rows.nearest for rows in design.select(far, design.dtype).rows()], 1)
    nearest, owners = knots.cpu().numpy(), layout.owners(torch.device("cpu")).numpy()
    found = np.zeros(total, dtype=bool)
    for n_bins in (2, 10):
        cells = np.unique(
            owners * layout.size + pool(layout, counts, n_bins, layout.size), return_inverse=True
        )[1]
        held, shares = (
            np.bincount(cells[nearest].ravel(), minlength=cells.max() + 1),
            np.bincount(cells, counts) / design.n_rows,
        )
        chance = special.bdtrc(held - 1, total, shares.clip(max=1))
        clear = (chance * len(held) < constants.OUTLIER_CLUSTER_RATE) & (
            held >= constants.FEWEST_IN_A_CLUSTER
        )
        found |= clear[cells[nearest]].any(0)
    return far.masked_scatter(far, torch.from_numpy(found).to(far.device))
