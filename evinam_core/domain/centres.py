"""The centres of small clusters of training rows, which show a row that lies in none of them."""

import torch
from torch import Tensor

from evinam_core.domain import constants

_ROUNDS = 8


def find_centres(points: Tensor, generator: torch.Generator) -> Tensor:
    """(M, D) for ``points`` (D, n), by k-means. A centre of very few rows would reveal them."""
    rows = _tamed(points).T
    count = min(max(len(rows) // constants.ROWS_PER_CENTRE, 1), constants.MOST_CENTRES)
    centres = _seeds(rows, count, generator)
    for step in range(1, constants.K_MEANS_STEPS + 1):
        members = _nearest(centres, rows)
        sizes = torch.bincount(members, minlength=len(centres))
        fewest = constants.FEWEST_ROWS_IN_A_CENTRE if step == constants.K_MEANS_STEPS else 1
        kept = sizes >= min(fewest, int(sizes.max()))
        centres = torch.zeros_like(centres).index_add_(0, members, rows)[kept] / sizes[kept, None]
    return centres


def _seeds(rows: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """As in k-means++, a few at a time: each is likelier the farther it is from those before."""
    seeds, squares = [], torch.ones(len(rows), dtype=rows.dtype)
    for size in map(len, torch.arange(count).chunk(_ROUNDS)):
        drawn = torch.multinomial(squares + 1e-12, size, generator=generator)
        seeds.append(rows[drawn.to(rows.device)])
        nearest = torch.cdist(rows, seeds[-1]).amin(1).square().cpu()
        squares = nearest if len(seeds) == 1 else torch.minimum(squares, nearest)
    return torch.cat(seeds)


def squared_gaps(centres: Tensor, points: Tensor) -> Tensor:
    """(D, n): how far each point is from its nearest centre, dimension by dimension."""
    rows = _tamed(points).T
    return (rows - centres[_nearest(centres, rows)]).square().T


def _tamed(points: Tensor) -> Tensor:
    """Normal scores stretch the edge of a range, which would then look far from everything."""
    return points.clamp(-constants.FARTHEST_SCORE, constants.FARTHEST_SCORE)


def _nearest(centres: Tensor, rows: Tensor) -> Tensor:
    return torch.addmm(centres.square().sum(1), rows, centres.T, alpha=-2).min(1).indices
