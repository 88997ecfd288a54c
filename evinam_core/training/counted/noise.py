"""The counted regressor's noise: feature networks, through the forwarded link of Eq. 8."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from evinam_core.data.intraclass import design_effect
from evinam_core.model import constants
from evinam_core.model.families.nig import student_nll
from evinam_core.model.noise_trend import NoiseTrend, locate
from evinam_core.training.design import Design
from evinam_core.training.gradient import Schedule, descend
from evinam_core.training.networks import FeatureNetworks
from evinam_core.training.problem import Problem
from evinam_core.training.sampling import resample, validation_mask

_ALPHAS = 1 + torch.logspace(-1.5, 2, 29, dtype=torch.float64)
_LEAST_SHARE = 1e-4
_TREND_RANKS = (1 - torch.cos(torch.linspace(0, torch.pi, 17, dtype=torch.float64))) / 2


def fit_student(residual: Tensor, weights: Tensor | None = None) -> tuple[float, float]:
    """The squared scale and α of the Student-t that fits ``residual`` best, by EM on a grid."""
    squares, n = residual.square(), len(residual)
    if weights is not None:
        squares, order = squares.sort()
        squares = squares[resample(weights[order], min(n, 1000))]
    elif n > 1000:
        squares = squares.sort().values[torch.linspace(0, n - 1, 2001).long()[1::2]]
    alpha = _ALPHAS.to(squares.device)[:, None]
    floor = max(float(squares.quantile(0.9)) * 1e-8, 1e-30)
    scale = (2 * squares.median()).clamp_min(floor).expand_as(alpha)
    for _ in range(8):
        weights = 1 / (2 * alpha + squares / scale)
        scale = ((weights * squares).sum(1, True) / weights.sum(1, True)).clamp_min(floor)
    best = student_nll(squares.sqrt(), scale, alpha).sum(1).argmin()
    return float(scale[best]), float(alpha[best])


class NoiseModel:
    """The noise scale s as positive shares (K,) times a factor for the prediction; and one α."""

    def __init__(self, design: Design, target: Tensor, sample: Tensor, problem: Problem) -> None:
        """``design`` and ``target`` are those of the problem's rows that ``sample`` marks."""
        self._rows, self._monitor, generator = design, problem.monitor, problem.generator
        groups = None if problem.groups is None else problem.groups[sample]
        self._groups = None if groups is None else groups.cpu().numpy()
        held = validation_mask(target, generator, groups)
        parts = torch.stack([~held, held]) * design.weights
        self._parts = (parts / parts.sum(1, keepdim=True)).float()
        self._networks = FeatureNetworks(
            design.layout, design.counts, 1, generator, constants.NOISE_HIDDEN_UNITS
        )
        self._unit = len(design.layout.spans) * math.log1p(math.exp(constants.NOISE_START))
        self._scale, self.alpha = 1.0, 3.0
        # The trend's log is a sum of cosines of the prediction's rank, and starts flat.
        frequencies = torch.arange(1, 1 + constants.NOISE_TREND_COSINES)
        waves = torch.cos(torch.pi * _TREND_RANKS[:, None] * frequencies) / frequencies
        self._waves = waves.float().to(design.device)
        self._amounts = torch.zeros(
            constants.NOISE_TREND_COSINES, device=design.device, requires_grad=True
        )
        self.resume()

    def resume(self) -> None:
        """Learn again, even if the last residuals taught nothing."""
        self._learning, self._calls = True, 0

    @property
    @torch.no_grad()
    def table(self) -> Tensor:
        table = self._shares()[:, 0].double() * self._scale
        table[0] += _LEAST_SHARE * self._scale
        return table

    def _shares(self) -> Tensor:
        return softplus(self._networks() + constants.NOISE_START) / self._unit

    @property
    @torch.no_grad()
    def trend(self) -> NoiseTrend:
        return NoiseTrend(self._knots, (self._waves @ self._amounts).exp().double())

    def _shape(self) -> Tensor:
        """Each row's noise, but for the overall scale."""
        factors = self._places @ (self._waves @ self._amounts).exp()
        return ((self._rows @ self._shares())[:, 0] + _LEAST_SHARE) * factors

    @torch.no_grad()
    def rescale(self, residual: Tensor, gamma: Tensor) -> None:
        """Fit the overall scale and α, keeping the shares' proportions."""
        ranks = _TREND_RANKS.to(gamma.device)
        knots = gamma.quantile(ranks.clamp(0.002, 0.998))
        # An even part keeps the knots apart where many predictions are equal.
        self._knots = 0.9 * knots + 0.1 * (knots[0] + ranks * (knots[-1] - knots[0] + 1e-3))
        lower, fraction = locate(self._knots, gamma)
        places = gamma.new_zeros(len(gamma), len(ranks)).scatter_(
            1, lower[:, None], 1 - fraction[:, None]
        )
        self._places = places.scatter_(1, lower[:, None] + 1, fraction[:, None]).float()
        shape = self._shape()
        weights = self._rows.weights if self._rows.is_weighted else None
        squared, self.alpha = fit_student(residual / shape, weights)
        self._scale = max(math.sqrt(squared), constants.LEAST_NOISE)

    def follow(self, residual: Tensor, gamma: Tensor, most_steps: int) -> None:
        """Fit new residuals, starting from the shares that the last ones gave."""
        self.rescale(residual, gamma)
        # Where a group's errors are alike in size, its rows are no separate evidence about noise.
        sizes = residual.abs().argsort().argsort().double().cpu().numpy()
        n = self._rows.n_effective / design_effect(sizes, self._groups)
        if not self._learning or n < constants.FEWEST_ROWS_FOR_NOISE_NETWORKS:
            return
        standard = (residual / self._scale).clamp(-1e8, 1e8).float()
        alpha = standard.new_tensor(self.alpha)

        def losses(_: int) -> tuple[Tensor, float]:
            squared = self._shape().square()
            train, validation = self._parts @ student_nll(standard, squared, alpha)
            return train, float(validation.detach())

        # A gain of less than about half a nat over the held-out rows is chance.
        tolerance = max(3e-4, 3 / n)
        schedule = Schedule(
            constants.NOISE_LEARNING_RATE,
            most_steps,
            constants.NOISE_PATIENCE,
            tolerance,
            warm_up=4,
        )
        gain = descend(
            [*self._networks.parameters(), self._amounts], losses, schedule, self._monitor
        )
        # The first residuals come from a rough fit. After those, no gain means none is to be had.
        self._learning, self._calls = gain > 0 or self._calls == 0, self._calls + 1
