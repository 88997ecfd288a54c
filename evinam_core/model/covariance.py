"""The posterior covariance of the tables, and the epistemic variance that it gives a row."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from evinam_core.model.layout import Layout, Rows

# With fewer knots per term than this, a dense product beats looking up pairs of knots.
_DENSE_BELOW = 12


@dataclass(frozen=True)
class Covariance:
    """Σ, as a dense block for the joint terms plus a diagonal over all knots."""

    joint: Tensor
    diagonal: Tensor
    lines: Tensor | None = None
    """For curves outside the block: their values at the knots if the slope is one deviation off."""
    allowance: Tensor | None = None
    """(K,): variance for a shape's own band, which no row's sum has. See `with_allowance`."""

    def shares(self, layout: Layout, rows: Rows) -> Tensor:
        """Each term's ``bⱼᵀ(Σb)ⱼ``, (1 + J, n). They add up to ``bᵀΣb`` and can be negative."""
        terms = layout.joint_terms
        method = self._by_product if len(self.joint) < _DENSE_BELOW * len(terms) else self._by_pairs
        total = self._apart(rows)
        total[terms] += method(rows.lower[terms], rows.fraction[terms])
        return total

    def _apart(self, rows: Rows) -> Tensor:
        """Each term's variance from outside the dense block."""
        variance = rows.read(self.diagonal)
        return variance if self.lines is None else variance + rows.read(self.lines).square()

    def _by_product(self, lower: Tensor, fraction: Tensor) -> Tensor:
        dense = fraction.new_zeros(len(self.joint), lower.shape[1])
        pull = self.joint @ dense.scatter_(0, lower, 1 - fraction).scatter_(0, lower + 1, fraction)
        return pull.gather(0, lower).lerp_(pull.gather(0, lower + 1), fraction)

    def _by_pairs(self, lower: Tensor, fraction: Tensor) -> Tensor:
        shares, flat, size = torch.zeros_like(fraction), self.joint.view(-1), len(self.joint)
        for j in range(len(lower)):
            # Σ is symmetric, so each pair of terms is read once and credited to both.
            cell = (lower[j] * size + lower[j:]).view(-1)
            a, b, c, d = (
                flat[offset:].index_select(0, cell).view(len(lower) - j, -1)
                for offset in (0, 1, size, size + 1)
            )
            pairs = a.lerp_(b, fraction[j:]).lerp_(c.lerp_(d, fraction[j:]), fraction[j])
            shares[j] += pairs.sum(0)
            shares[j + 1 :] += pairs[1:]
        return shares

    def own(self, rows: Rows) -> Tensor:
        """``bⱼᵀΣⱼⱼbⱼ``: the variance of one term's value, for ``Rows.only``."""
        return (self._apart(rows) + self._allowed(rows) + self._between(rows, rows)).clamp_min(0)

    def of_difference(self, rows: Rows, other: Rows) -> Tensor:
        """The variance of the difference between two values of one term, for ``Rows.only``."""
        variance = rows.read(self.diagonal) + other.read(self.diagonal)
        variance += self._allowed(rows) + self._allowed(other)
        if self.lines is not None:
            variance += (rows.read(self.lines) - other.read(self.lines)).square()
        variance += self._between(rows, rows) + self._between(other, other)
        return (variance - 2 * self._between(rows, other)).clamp_min(0)

    def _allowed(self, rows: Rows) -> Tensor | float:
        return 0.0 if self.allowance is None else rows.read(self.allowance)

    def _between(self, rows: Rows, other: Rows) -> Tensor:
        """The dense block's covariance of two values of one term."""
        if not bool((rows.lower < len(self.joint)).all()):
            return torch.zeros_like(rows.fraction)
        below, above = (
            self.joint[knot, other.lower].lerp(self.joint[knot, other.lower + 1], other.fraction)
            for knot in (rows.lower, rows.lower + 1)
        )
        return below.lerp(above, rows.fraction)

    def __add__(self, other: "Covariance") -> "Covariance":
        lines = other.lines if self.lines is None else self.lines
        if self.lines is not None and other.lines is not None:
            lines = self.lines.hypot(other.lines).copysign(self.lines)
        return Covariance(self.joint + other.joint, self.diagonal + other.diagonal, lines)

    def at_knots(self) -> Tensor:
        """(K,): the diagonal of Σ."""
        variance = self.diagonal + (0 if self.lines is None else self.lines.square())
        variance[: len(self.joint)] += self.joint.diagonal()
        return variance

    def with_allowance(self, other: "Covariance") -> "Covariance":
        """Widen each shape's band by ``other``, and leave the rows' variances as they are.

        This is for signal that a regressor may have smoothed away. Any one shape may hide some,
        but what all of them hide is in the errors, so a row's interval has it as noise already.
        """
        return replace(self, allowance=other.at_knots())

    def scaled(self, factor: float) -> "Covariance":
        lines = None if self.lines is None else self.lines * factor**0.5
        return Covariance(self.joint * factor, self.diagonal * factor, lines)
