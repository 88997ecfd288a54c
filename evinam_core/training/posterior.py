"""The conjugate update: the Gaussian posterior of the tables, and the prior's strengths."""

from collections.abc import Callable

import torch
from torch import Tensor

from evinam_core.model.doubt import Covariance
from evinam_core.progress import Monitor
from evinam_core.training.design import Design
from evinam_core.training.prior import make_prior

RowLoss = Callable[[Tensor], tuple[float, Tensor]]
"""From the rows' sums (n, C) to their total loss and its gradient."""

# Keeps the precision matrix invertible when columns are twins and there is no noise.
_JITTER = 1e-11
_MEMORY = 8
_TOLERANCE = 0.05
# Degrees of freedom that vouch for a strength as it is, so that thin evidence moves it slowly.
_INERTIA = 0.1


class Posterior:
    """Holds the coefficients (P, C) and one precision matrix ``RᵀBᵀWBR + Λ`` for all C outputs."""

    def __init__(self, design: Design, n_outputs: int, variance: float, monitor: Monitor) -> None:
        self.design, self.monitor = design, monitor
        self.prior = make_prior(design.layout, design.counts)
        self.strengths = self.prior.first_strengths(variance)
        self.coefficients = self.strengths.new_zeros(len(self.prior.groups), n_outputs)
        self.sums = design.spread(self.table)
        self._n_joint = self.prior.joint_basis.shape[1]

    @property
    def table(self) -> Tensor:
        return self.prior.basis @ self.coefficients

    @property
    def degrees_of_freedom(self) -> float:
        """How many coefficients the data, rather than the prior, decided."""
        return float((1 - self._precision * self._variance).sum())

    def weigh(self, weights: Tensor) -> None:
        """Set the rows' weights W, and with them the posterior's precision."""
        basis_t = self.prior.joint_basis_t
        self._gram = basis_t @ (basis_t @ self.design.gram(weights)).T.contiguous()
        level_weights = self.prior.basis_t @ self.design.gather(weights[:, None])
        self._level_weights = level_weights[self._n_joint :, 0]
        self._factorise()

    def _factorise(self) -> None:
        information = torch.cat([self._gram.diagonal(), self._level_weights])
        self._precision = 1 / self.prior.variances(self.strengths) + _JITTER * information
        matrix = self._gram.clone()
        matrix.diagonal().add_(self._precision[: self._n_joint])
        factor, failed = torch.linalg.cholesky_ex(matrix)
        self.monitor.check(float("nan") if failed else 0.0)
        self._inverse = torch.cholesky_inverse(factor)
        alone = 1 / (information + self._precision)[self._n_joint :]
        self._variance = torch.cat([self._inverse.diagonal(), alone])

    def _solve(self, gradient: Tensor) -> Tensor:
        joint, alone = gradient[: self._n_joint], gradient[self._n_joint :]
        return torch.cat([self._inverse @ joint, self._variance[self._n_joint :, None] * alone])

    def follow_evidence(self, n_free: int) -> None:
        """One Fellner-Schall step on the prior's strengths, for ``n_free`` independent outputs.

        The coefficients move as they would if the loss were quadratic, which takes no pass over
        the rows; the rows' sums follow at the next ``minimise``.
        """
        prior, before = self.prior, self._precision
        asked = self.coefficients.square().sum(1) * before**2
        expected = n_free * (before - before**2 * self._variance).clamp_min(0)

        def by_group(per_coefficient: Tensor) -> Tensor:
            parts = prior.profiles * per_coefficient[:, None]
            return torch.zeros_like(self.strengths).index_add_(0, prior.groups, parts)

        wanted, spent = (self.strengths * by_group(part) + _INERTIA for part in (asked, expected))
        self.strengths[1:] *= (wanted / spent)[1:].clamp(1e-2, 1e2)
        self._factorise()
        self.coefficients += self._solve((before - self._precision)[:, None] * self.coefficients)

    def minimise(self, row_loss: RowLoss, most_steps: int) -> float:
        """Move the coefficients to the posterior's mode, and return the rows' mean loss there.

        L-BFGS, preconditioned by the posterior covariance: for a weighted squared error and no
        many-level column, the first step is exact. It stops when a step promises less than
        ``_TOLERANCE`` nats.
        """
        precision = self._precision[:, None]

        def evaluate(coefficients: Tensor, sums: Tensor) -> tuple[float, float, Tensor]:
            loss, slope = row_loss(sums)
            return loss + 0.5 * float((precision * coefficients.square()).sum()), loss, slope

        self.sums = self.design.spread(self.table)
        value, loss, slope = evaluate(self.coefficients, self.sums)
        history: list[tuple[Tensor, Tensor, float]] = []
        last: tuple[Tensor, Tensor] | None = None
        for _ in range(most_steps):
            self.monitor.check(value)
            gradient = (
                self.prior.basis_t @ self.design.gather(slope) + precision * self.coefficients
            )
            if last is not None and (curvature := _dot(last[0], gradient - last[1])) > 0:
                history = [*history[1 - _MEMORY :], (last[0], gradient - last[1], curvature)]
            direction = -self._two_loop(gradient, history)
            if (promised := -_dot(gradient, direction)) < 2 * _TOLERANCE:
                break
            moved = self.design.spread(self.prior.basis @ direction)
            for size in (0.3**shrinks for shrinks in range(8)):
                coefficients = self.coefficients.add(direction, alpha=size)
                sums = self.sums.add(moved, alpha=size)
                trial = evaluate(coefficients, sums)
                if trial[0] <= value - 1e-4 * size * promised:
                    break
            else:
                break
            self.coefficients, self.sums, (value, loss, slope) = coefficients, sums, trial
            last = (size * direction, gradient)
        return loss / self.design.n_rows

    def _two_loop(self, gradient: Tensor, history: list[tuple[Tensor, Tensor, float]]) -> Tensor:
        direction, amounts = gradient.clone(), []
        for step, change, curvature in reversed(history):
            amounts.append(_dot(step, direction) / curvature)
            direction.sub_(change, alpha=amounts[-1])
        direction = self._solve(direction)
        for (step, change, curvature), amount in zip(history, reversed(amounts), strict=True):
            direction.add_(step, alpha=amount - _dot(change, direction) / curvature)
        return direction

    def covariance(self) -> Covariance:
        """Σ over the knots. An unseen level is as uncertain as the seen ones are varied."""
        basis = self.prior.joint_basis
        joint = basis @ (basis @ self._inverse.contiguous()).T.contiguous()
        alone = self._variance.clone()
        alone[: self._n_joint] = 0
        diagonal = (self.prior.basis @ alone[:, None])[:, 0]
        groups = self.prior.level_groups
        diagonal[list(groups)] = self.strengths[list(groups.values()), 0]
        return Covariance((joint + joint.T) / 2, diagonal)


def _dot(a: Tensor, b: Tensor) -> float:
    return float(torch.dot(a.reshape(-1), b.reshape(-1)))
