"""Output distributions: the link from a network's outputs to their parameters, and their loss.

Parameters are (n, P). ``y`` is a standardised target (n,), or one-hot classes (n, C). The rows'
``weights`` add up to 1.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.activations import ACTIVATIONS, ActivationName
from evinam_core.model.families.nig import NIG_FLOORS
from evinam_core.training.learned import losses

_LEAST_SCALE = 1e-4


@dataclass(frozen=True, kw_only=True)
class Head:
    """By default the first parameter is a mean, and the others are positive."""

    activation: ActivationName = "softplus"
    anneals: ClassVar[bool] = False
    """Whether the penalty changes with the step, so that early stopping cannot watch it."""

    @property
    def floors(self) -> tuple[float, ...]:
        """What each parameter gets once, on top of its links."""
        raise NotImplementedError

    def link(self, raw: Tensor, n_terms: int = 1) -> Tensor:
        """φ, for one of ``n_terms`` summands. Zeros give positive parts that add up to 1."""
        apply, inverse = ACTIVATIONS[self.activation]
        raw = self.before_link(raw)
        return torch.cat([raw[:, :1] / n_terms**0.5, apply(raw[:, 1:] + inverse(1 / n_terms))], 1)

    def before_link(self, raw: Tensor) -> Tensor:
        """A network's outputs, on the scale on which the link takes them."""
        return torch.cat([2 * raw[:, :1], raw[:, 1:]], dim=1)

    def parameters(self, raw: Tensor) -> Tensor:
        """From a dense network's outputs, or from the sum of Eq. 6."""
        return self.link(raw) + raw.new_tensor(self.floors)

    def loss(self, parameters: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        """The mean over the rows, by which early stopping and tuning judge a fit."""
        raise NotImplementedError

    def penalty(self, parameters: Tensor, y: Tensor, weights: Tensor, step: int) -> Tensor | float:
        """What training adds to the loss."""
        return 0.0


@dataclass(frozen=True)
class Mean(Head):
    """Least squares, as the likelihood of a Gaussian with the best constant variance."""

    floors = (0.0,)

    def loss(self, parameters: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        variance = weights @ (y - parameters[:, 0]).square() + _LEAST_SCALE**2
        return 0.5 * (math.log(2 * math.pi * math.e) + variance.log())


@dataclass(frozen=True)
class Gaussian(Head):
    """μ and σ."""

    floors = (0.0, _LEAST_SCALE)

    def loss(self, parameters: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        return weights @ losses.gaussian_nll(y, *parameters.T.contiguous())


@dataclass(frozen=True)
class Evidential(Head):
    """γ, ν, α and β, with Eq. 3 or with Amini's regulariser."""

    regularisation: float
    regulariser: str
    floors = (0.0, *NIG_FLOORS)

    def loss(self, parameters: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        return weights @ losses.nig_nll(y, *parameters.T.contiguous())

    def penalty(self, parameters: Tensor, y: Tensor, weights: Tensor, step: int) -> Tensor:
        gamma, nu, alpha, beta = parameters.T.contiguous()
        if self.regulariser == "amini":
            return self.regularisation * weights @ losses.amini_penalty(y, gamma, nu, alpha)
        return self.regularisation * weights @ losses.meinert_penalty(y, gamma, nu, alpha, beta)


@dataclass(frozen=True)
class Softmax(Head):
    """Class probabilities. Forwarded, each term's own add up to one."""

    n_classes: int

    @property
    def floors(self) -> tuple[float, ...]:
        return (0.0,) * self.n_classes

    def link(self, raw: Tensor, n_terms: int = 1) -> Tensor:
        return self.before_link(raw).softmax(1)

    def before_link(self, raw: Tensor) -> Tensor:
        return constants.LOGIT_GAIN * raw

    def loss(self, parameters: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        return -weights @ (parameters * y).sum(1).clamp_min(1e-30).log()


@dataclass(frozen=True)
class Evidence(Head):
    """A Dirichlet's α, with Sensoy's squared-error loss and annealed KL term."""

    n_classes: int
    regularisation: float
    anneals = True

    @property
    def floors(self) -> tuple[float, ...]:
        return (1.0,) * self.n_classes

    def link(self, raw: Tensor, n_terms: int = 1) -> Tensor:
        apply, inverse = ACTIVATIONS[self.activation]
        return apply(constants.EVIDENCE_GAIN * raw + inverse(1 / n_terms))

    def loss(self, parameters: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        return weights @ losses.dirichlet_risk(parameters, y)

    def penalty(self, parameters: Tensor, y: Tensor, weights: Tensor, step: int) -> Tensor:
        # The KL term's gamma functions would be most of a step's cost, so rows take turns.
        stride = math.ceil(len(y) / budgets.KL_ROWS)
        turn = slice(step % stride, None, stride)
        weight = self.regularisation * min(1, step / constants.ANNEALING_STEPS)
        return weight * stride * weights[turn] @ losses.dirichlet_penalty(parameters[turn], y[turn])
