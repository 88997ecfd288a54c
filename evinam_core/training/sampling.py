"""Ways to pick some of the rows."""

import torch
from torch import Tensor


def validation_mask(
    target: Tensor, generator: torch.Generator, groups: Tensor | None = None, every: int = 5
) -> Tensor:
    """Every fifth group or, so that both parts have the same mix, row in the target's order."""
    if groups is not None:
        mask = groups % every == 0
        if 0.05 < float(mask.float().mean()) < 0.5:
            return mask
    shuffled = torch.randperm(len(target), generator=generator).to(target.device)
    order = shuffled[target[shuffled].argsort(stable=True)]
    mask = torch.zeros_like(target, dtype=torch.bool)
    mask[order[min(every // 2, len(target) - 1) :: every]] = True
    return mask


def sample_mask(n_rows: int, most: int, generator: torch.Generator, device: torch.device) -> Tensor:
    """At most ``most`` rows, drawn at random."""
    if n_rows <= most:
        return torch.ones(n_rows, dtype=torch.bool, device=device)
    return (torch.randperm(n_rows, generator=generator) < most).to(device)


def resample(weights: Tensor, n: int) -> Tensor:
    """``n`` positions at evenly spaced shares of the weight, so that they count equally."""
    shares = (torch.arange(n).to(weights) + 0.5) / n
    return torch.searchsorted(weights.cumsum(0) / weights.sum(), shares)
