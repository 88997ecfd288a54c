"""The posterior covariance of the tables, and the epistemic variance that it gives a row."""

from dataclasses import dataclass

import torch
from torch import Tensor

from evinam_core.model.layout import Layout, Rows


@dataclass(frozen=True)
class Covariance:
    """Σ, as a dense block for the joint terms plus a diagonal over all knots."""

    joint: Tensor
    diagonal: Tensor

    def shares(self, layout: Layout, rows: Rows) -> Tensor:
        """Each term's ``bⱼᵀ(Σb)ⱼ``, (1 + J, n). They add up to ``bᵀΣb`` and can be negative."""
        terms, size = layout.joint_terms, len(self.joint)
        lower, fraction = rows.lower[terms], rows.fraction[terms]
        shares = torch.zeros_like(fraction)
        flat = self.joint.view(-1)
        for j in range(len(terms)):
            # Σ is symmetric, so each pair of terms is read once and credited to both.
            cell = (lower[j] * size + lower[j:]).view(-1)
            a, b, c, d = (
                flat[offset:].index_select(0, cell).view(len(terms) - j, -1)
                for offset in (0, 1, size, size + 1)
            )
            pairs = a.lerp_(b, fraction[j:]).lerp_(c.lerp_(d, fraction[j:]), fraction[j])
            shares[j] += pairs.sum(0)
            shares[j + 1 :] += pairs[1:]
        total = rows.read(self.diagonal)
        total[terms] += shares
        return total

    def own(self, rows: Rows) -> Tensor:
        """``bⱼᵀΣⱼⱼbⱼ``: the variance of one term's value, for ``Rows.only``."""
        lower, f = rows.lower, rows.fraction
        variance = rows.read(self.diagonal)
        if bool((lower < len(self.joint)).all()):
            variance += (1 - f) ** 2 * self.joint[lower, lower]
            variance += 2 * f * (1 - f) * self.joint[lower, lower + 1]
            variance += f**2 * self.joint[lower + 1, lower + 1]
        return variance.clamp_min(0)

    def scaled(self, factor: float) -> "Covariance":
        return Covariance(self.joint * factor, self.diagonal * factor)
