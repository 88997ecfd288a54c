"""Shapes that only rise or only fall, as linear constraints on the posterior's mode."""

import numpy as np
import torch
from scipy import optimize
from torch import Tensor

from evinam_core.training.counted.singles import Singles

_JITTER = 1e-9


class Monotone:
    """Holds the Lagrange multipliers. For two classes, the logits' difference is constrained."""

    def __init__(self, singles: Singles, n_outputs: int) -> None:
        layout = singles.design.layout
        self._singles = singles
        self._spans = [
            (slice(span.start, span.start + len(term.knots)), term.monotone)
            for term, span in zip(layout.terms, layout.spans[1:], strict=True)
            if term.monotone and len(term.knots) > 1
        ]
        knots = [
            (knot, sign) for span, sign in self._spans for knot in range(span.start, span.stop - 1)
        ]
        steps = singles.profiles.new_zeros(layout.size, len(knots))
        for column, (knot, sign) in enumerate(knots):
            steps[knot, column], steps[knot + 1, column] = -sign, sign
        self._knot_steps, self._steps = steps, singles.contract(steps)
        self.base = steps.new_zeros(layout.size, n_outputs)
        """A table (K, C) that the fitted one is added to. It is their sum that is constrained."""
        self._contrast = steps.new_tensor([1.0] if n_outputs == 1 else [-(0.5**0.5), 0.5**0.5])
        self._multipliers = steps.new_zeros(len(knots))

    @property
    def constraint_force(self) -> Tensor:
        """(P, C): what the constraints take off the objective's gradient."""
        return (self._steps @ self._multipliers)[:, None] * self._contrast

    def project(self, coefficients: Tensor) -> tuple[Tensor, float]:
        """The nearest allowed coefficients in the metric of Σ, and their distance in nats.

        The quadratic programme's dual is solved by non-negative least squares.
        """
        response = self._singles.solve(self._steps)
        matrix = self._steps.T @ response
        rises = self._steps.T @ coefficients + self._knot_steps.T @ self.base
        slack = rises @ self._contrast - matrix @ self._multipliers
        unit = matrix.diagonal().sqrt()
        standard = matrix / unit / unit[:, None]
        standard.diagonal().add_(_JITTER * len(unit))
        factor = torch.linalg.cholesky(standard)
        wanted = -torch.linalg.solve_triangular(factor, (slack / unit)[:, None], upper=False)[:, 0]
        found, _ = optimize.nnls(factor.T.cpu(), wanted.cpu(), maxiter=50 * len(unit))
        change = unit.new_tensor(np.asarray(found)) / unit - self._multipliers
        self._multipliers += change
        moved = coefficients + (response @ change)[:, None] * self._contrast
        return moved, float(change @ matrix @ change) / 2

    def tidy(self, table: Tensor) -> Tensor:
        """Take out of a table (K, C) what rounding left of a step in the wrong direction."""
        table = table + self.base
        for span, sign in self._spans:
            rising = sign * self._contrast.sign()
            table[span] = (table[span] * rising).cummax(0).values * rising
        return table - self.base
