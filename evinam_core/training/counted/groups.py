"""Clustered rows: the one-step cluster jackknife, and each coefficient's design effect."""

from typing import NamedTuple

import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.training.counted.block import Block
from evinam_core.training.sparse import Sparse


class LeftOut(NamedTuple):
    moves: Tensor
    """(P, groups × C): how leaving out each group would move the coefficients."""
    shift: Tensor
    """(n, C): how that would move the sums of the group's own rows."""
    design_effect: Tensor
    """(P,): Moulton's (1986) factor on each coefficient's variance."""


def leave_out(block: Block, groups: Tensor, slope: Tensor, weights: Tensor) -> LeftOut:
    """One Newton step for each group. ``slope`` (n, C) is the gradient of the rows' loss."""
    n_outputs, size = slope.shape[1], block.rows.size
    most = min(budgets.JACKKNIFE_GROUPS, max(budgets.JACKKNIFE_CELLS // (size * n_outputs), 10))
    groups, n_groups = groups % most, min(int(groups.max()) + 1, most)
    by_group = block.rows.by_group(groups, n_groups)
    scores = block.contract(by_group.gather(slope).view(size, -1))
    moves = block.solve(scores)
    shift = by_group.spread(block.expand(moves).view(-1, n_outputs))
    # Dividing by 1 − the group's leverage turns its influence into a leave-one-out change.
    self_influence = (scores * moves).sum(0).view(n_groups, -1).sum(1).clamp_min(1e-300)
    own = (shift.square().sum(1) * weights).double()
    kept = 1 - (
        torch.zeros_like(self_influence).index_add_(0, groups, own) / self_influence
    ).clamp_max(constants.MOST_GROUP_LEVERAGE)
    moves = moves / kept.repeat_interleave(n_outputs) / max(n_outputs - 1, 1) ** 0.5
    shift = shift / kept[groups, None]
    # From the left-out errors: a fit that follows the groups would hide how much they differ, and
    # so be shrunk less and follow them further.
    design_effect = _moulton(block, by_group, groups, slope + weights[:, None] * shift, weights)
    return LeftOut(moves, shift, design_effect)


def _moulton(
    block: Block, by_group: Sparse, groups: Tensor, slope: Tensor, weights: Tensor
) -> Tensor:
    """1 + (m − 1)ρ: ρ is the errors' intraclass correlation, and m the column's cluster size."""
    roots = weights.double().sqrt()
    errors = slope.double() / roots.clamp_min(1e-150)[:, None]
    both = torch.column_stack([torch.ones_like(roots), errors])
    sums = both.new_zeros(by_group.size // block.rows.size, both.shape[1]).index_add_(
        0, groups, both
    )
    n, squares = len(roots), errors.square().sum()
    n_pairs = (sums[:, 0].square().sum() - n).clamp_min(1)
    intraclass = ((sums[:, 1:].square().sum() - squares) / n_pairs / (squares / n + 1e-300)).clamp(
        0, 1
    )
    group_sums = block.contract(by_group.gather(roots[:, None]).view(block.rows.size, -1))
    cluster_size = group_sums.square().sum(1) / block.information.clamp_min(1e-300)
    return 1 + intraclass * (cluster_size - 1).clamp(0, float(sums[:, 0].max()))
