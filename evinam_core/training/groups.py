"""What rows that come in groups mean for one block of the posterior."""

from typing import NamedTuple

import torch
from torch import Tensor

from evinam_core.training.block import Block
from evinam_core.training.sparse import Sparse

# Groups are independent, so any number of them can stand as one.
_MOST_GROUPS, _MOST_CELLS = 500, 5_000_000
_MOST_LEVERAGE = 0.75


class LeftOut(NamedTuple):
    moves: Tensor
    """(P, groups × C): how leaving out each group would move the coefficients."""
    shift: Tensor
    """(n, C): how that would move the sums of the group's own rows."""
    luck: Tensor
    """(P,): Moulton's factor on each coefficient's variance."""


def leave_out(block: Block, groups: Tensor, slope: Tensor, weights: Tensor) -> LeftOut:
    """One Newton step for each group. ``slope`` (n, C) is the gradient of the rows' loss."""
    n_outputs, size = slope.shape[1], block.rows.size
    most = min(_MOST_GROUPS, max(_MOST_CELLS // (size * n_outputs), 10))
    groups, n_groups = groups % most, min(int(groups.max()) + 1, most)
    apart = block.rows.by_group(groups, n_groups)
    scores = block.contract(apart.gather(slope).view(size, -1))
    moves = block.solve(scores)
    shift = apart.spread(block.expand(moves).view(-1, n_outputs))
    # A group has pulled the fit toward itself, which hides this share of its move.
    pull = (scores * moves).sum(0).view(n_groups, -1).sum(1).clamp_min(1e-300)
    own = (shift.square().sum(1) * weights).double()
    kept = 1 - (torch.zeros_like(pull).index_add_(0, groups, own) / pull).clamp_max(_MOST_LEVERAGE)
    moves = moves / kept.repeat_interleave(n_outputs) / max(n_outputs - 1, 1) ** 0.5
    shift = shift / kept[groups, None]
    luck = _moulton(block, apart, groups, slope + weights[:, None] * shift / 2, weights)
    return LeftOut(moves, shift, luck)


def _moulton(block: Block, apart: Sparse, groups: Tensor, slope: Tensor, weights: Tensor) -> Tensor:
    """Large where both the errors and a coefficient's column are alike within groups."""
    roots = weights.double().sqrt()
    errors = slope.double() / roots.clamp_min(1e-150)[:, None]
    both = torch.column_stack([torch.ones_like(roots), errors])
    sums = both.new_zeros(apart.size // block.rows.size, both.shape[1]).index_add_(0, groups, both)
    n, squares = len(roots), errors.square().sum()
    n_pairs = (sums[:, 0].square().sum() - n).clamp_min(1)
    alike = ((sums[:, 1:].square().sum() - squares) / n_pairs / (squares / n + 1e-300)).clamp(0, 1)
    together = block.contract(apart.gather(roots[:, None]).view(block.rows.size, -1))
    shared = together.square().sum(1) / block.information.clamp_min(1e-300)
    return 1 + alike * (shared - 1).clamp(0, float(sums[:, 0].max()))
