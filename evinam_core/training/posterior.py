"""The conjugate update: the Gaussian posterior of the tables, and the prior's strengths."""

import math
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
# A coefficient stands still if the data know less than this share of what the prior does.
_STILL = 0.03
_MOST_COUPLED = 1_200
_THINNED_ROWS = 20_000
# With fewer coupled coefficients per term than this, a dense product beats counting pairs.
_DENSE_BELOW = 8
_MEMORY = 8
_TOLERANCE = 0.05
# Degrees of freedom that vouch for a strength as it is, so that thin evidence moves it slowly.
_INERTIA = 0.3


class Posterior:
    """Holds the coefficients (P, C) and one precision matrix ``RᵀBᵀWBR + Λ`` for all C outputs.

    Only the coefficients that the data can move are coupled in that matrix. The others, mostly the
    fine wiggles of smooth shapes, stay close to their independent priors and keep their diagonal.
    """

    def __init__(
        self,
        design: Design,
        n_outputs: int,
        variance: float,
        generator: torch.Generator,
        monitor: Monitor,
    ) -> None:
        self.design, self.monitor = design, monitor
        self.prior = make_prior(design.layout, design.counts)
        self.strengths = self.prior.first_strengths(variance)
        self.coefficients = self.strengths.new_zeros(len(self.prior.groups), n_outputs)
        self.sums = design.spread(self.table)
        self._thinned = (
            design.thinned(_THINNED_ROWS, generator)
            if design.n_rows > 1.5 * _THINNED_ROWS
            else None
        )

    @property
    def table(self) -> Tensor:
        return self.prior.basis @ self.coefficients

    @property
    def degrees_of_freedom(self) -> float:
        """How many coefficients the data, rather than the prior, decided."""
        return float((1 - self._precision * self._variance).sum())

    @property
    def strengths_in_use(self) -> float:
        """Roughly how many degrees of freedom went into setting the prior's strengths."""
        spent = (1 - self._precision * self._variance).clamp_min(0)
        by_group = spent.new_zeros(self.prior.n_groups).index_add_(0, self.prior.groups, spent)
        return float(by_group[1:].clamp_max(2).sum())

    def weigh(self, weights: Tensor, exactly: bool = True) -> None:
        """Set the rows' weights W, and with them the posterior's precision.

        Unless it is wanted ``exactly``, a long table's precision is estimated from a sample.
        """
        prior = self.prior
        self._information = (prior.squares_t @ self.design.gather(weights[:, None]))[:, 0]
        mobility = (self._information * prior.variances(self.strengths))[: len(prior.terms)]
        least = mobility.topk(min(_MOST_COUPLED, len(mobility))).values[-1].clamp_min(_STILL)
        self._coupled = coupled = (mobility >= least).nonzero()[:, 0]
        design = self.design
        if self._thinned is not None and not exactly:
            design, keep, stands_for = self._thinned
            weights = weights[keep] * stands_for
        if len(coupled) < _DENSE_BELOW * len(design.layout.joint_terms):
            self._gram = design.project(
                weights, prior.joint_basis[:, coupled], prior.terms[coupled]
            )
        else:
            self._gram = prior.contract(prior.contract(design.gram(weights))[coupled].T)[coupled]
        self._information[coupled] = self._gram.diagonal()
        self._factorise()

    def _factorise(self) -> None:
        self._precision = 1 / self.prior.variances(self.strengths) + _JITTER * self._information
        matrix = self._gram.clone()
        matrix.diagonal().add_(self._precision[self._coupled])
        factor, failed = torch.linalg.cholesky_ex(matrix)
        self.monitor.check(float("nan") if failed else 0.0)
        self._inverse = torch.cholesky_inverse(factor)
        self._variance = 1 / (self._information + self._precision)
        self._variance[self._coupled] = self._inverse.diagonal()

    def _solve(self, gradient: Tensor) -> Tensor:
        solved = self._variance[:, None] * gradient
        return solved.index_copy_(0, self._coupled, self._inverse @ gradient[self._coupled])

    def follow_evidence(self, n_free: float) -> None:
        """One Fellner-Schall step on the prior's strengths, for ``n_free`` independent outputs.

        The coefficients move as they would if the loss were quadratic, which takes no pass over
        the rows; the rows' sums follow at the next ``minimise``.
        """
        prior, before = self.prior, self._precision
        asked = self.coefficients.square().sum(1) * before**2
        # Among many terms and few rows some will fit by luck, so each must then show more.
        n_terms, n_values = prior.n_groups, self.design.n_rows * n_free
        scepticism = 1 + 2 * math.log(n_terms) * n_terms / (n_terms + n_values)
        expected = scepticism * n_free * (before - before**2 * self._variance).clamp_min(0)

        def by_group(per_coefficient: Tensor) -> Tensor:
            parts = prior.profiles * per_coefficient[:, None]
            return torch.zeros_like(self.strengths).index_add_(0, prior.groups, parts)

        inertia = _INERTIA * min(1, (n_values / n_terms / 10) ** 2)
        wanted, spent = (self.strengths * by_group(part) + inertia for part in (asked, expected))
        self.strengths[1:] *= (wanted / spent)[1:].clamp(1e-2, 1e2)
        self._factorise()
        self.coefficients += self._solve((before - self._precision)[:, None] * self.coefficients)

    def minimise(self, row_loss: RowLoss, most_steps: int) -> float:
        """Move the coefficients to the posterior's mode, and return the rows' mean loss there.

        L-BFGS, preconditioned by the posterior covariance: for a weighted squared error, the
        first step is all but exact. It stops when a step promises less than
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
        n_joint = len(self.prior.terms)
        joint = self._inverse.new_zeros(n_joint, n_joint)
        joint.diagonal().copy_(self._variance[:n_joint])
        joint[self._coupled[:, None], self._coupled] = self._inverse
        for _ in range(2):
            joint = self.prior.expand(joint).T
        diagonal = self._variance.clone()
        diagonal[:n_joint] = 0
        diagonal = (self.prior.basis @ diagonal[:, None])[:, 0]
        groups = self.prior.level_groups
        diagonal[list(groups)] = self.strengths[list(groups.values()), 0]
        return Covariance(((joint + joint.T) / 2).contiguous(), diagonal)


def _dot(a: Tensor, b: Tensor) -> float:
    return float(torch.dot(a.reshape(-1), b.reshape(-1)))
