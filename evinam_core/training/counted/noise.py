"""The counted regressor's noise: feature networks, through the forwarded link of Eq. 8."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import softplus

from evinam_core.data.intraclass import design_effect
from evinam_core.model import constants
from evinam_core.model.families.nig import student_nll
from evinam_core.model.noise_trend import NoiseTrend, locate
from evinam_core.training.design import Design
from evinam_core.training.gradient import Losses, Schedule, descend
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
        weights = (squares / scale).add_(2 * alpha).reciprocal_()
        scale = (weights @ squares / weights.sum(1)).clamp_min(floor)[:, None]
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
        ).requires_grad_(False)
        self._unit = len(design.layout.spans) * math.log1p(math.exp(constants.NOISE_START))
        self._scale, self.alpha = 1.0, 3.0
        # The trend's log is a sum of cosines of the prediction's rank, and starts flat.
        frequencies = torch.arange(1, 1 + constants.NOISE_TREND_COSINES)
        waves = torch.cos(torch.pi * _TREND_RANKS[:, None] * frequencies) / frequencies
        self._waves = waves.float().to(design.device)
        self._amounts = self._waves.new_zeros(constants.NOISE_TREND_COSINES)
        self._parameters = [*self._networks.parameters(), self._amounts]
        self.resume()

    def resume(self) -> None:
        """Learn again, even if the last residuals taught nothing."""
        self._learning, self._calls = True, 0

    @property
    def table(self) -> Tensor:
        table = self._shares(self._networks())[:, 0].double() * self._scale
        table[0] += _LEAST_SHARE * self._scale
        return table

    def _shares(self, raw: Tensor) -> Tensor:
        return softplus(raw + constants.NOISE_START) / self._unit

    @property
    def trend(self) -> NoiseTrend:
        return NoiseTrend(self._knots, (self._waves @ self._amounts).exp().double())

    def _shape(self) -> tuple[Tensor, Callable[[Tensor], list[Tensor]]]:
        """Each row's noise, but for the overall scale.

        Also the chain rule from a loss's gradient by the noise's log to those by the parameters.
        """
        raw, through_networks = self._networks.with_pullback()
        trend = (self._waves @ self._amounts).exp()
        sums = self._rows.spread(self._shares(raw))[:, 0].float() + _LEAST_SHARE
        factors = trend @ self._places

        def pullback(by_log: Tensor) -> list[Tensor]:
            by_shares = self._rows.gather((by_log / sums)[:, None]).float()
            by_raw = by_shares * (raw + constants.NOISE_START).sigmoid() / self._unit
            by_amounts = (self._places @ (by_log / factors) * trend) @ self._waves
            return [*through_networks(by_raw), by_amounts]

        return sums * factors, pullback

    def rescale(self, residual: Tensor, gamma: Tensor) -> None:
        """Fit the overall scale and α, keeping the shares' proportions."""
        ranks = _TREND_RANKS.to(gamma.device)
        knots = gamma.quantile(ranks.clamp(0.002, 0.998))
        # An even part keeps the knots apart where many predictions are equal.
        self._knots = 0.9 * knots + 0.1 * (knots[0] + ranks * (knots[-1] - knots[0] + 1e-3))
        lower, fraction = locate(self._knots, gamma)
        lower, fraction = lower[None], fraction[None].float()
        places = fraction.new_zeros(len(ranks), len(gamma))
        self._places = places.scatter_(0, lower, 1 - fraction).scatter_(0, lower + 1, fraction)
        shape = self._shape()[0]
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

        # A gain of less than about half a nat over the held-out rows is chance.
        tolerance = max(3e-4, 3 / n)
        schedule = Schedule(
            constants.NOISE_LEARNING_RATE,
            most_steps,
            constants.NOISE_PATIENCE,
            tolerance,
            warm_up=4,
        )
        gain = descend(self._parameters, lambda _: self._losses(standard), schedule, self._monitor)
        # The first residuals come from a rough fit. After those, no gain means none is to be had.
        self._learning, self._calls = gain > 0 or self._calls == 0, self._calls + 1

    def _losses(self, standard: Tensor) -> Losses:
        """The Student-t's negative log-likelihood of residuals in units of the overall scale."""
        (shape, pullback), alpha = self._shape(), self.alpha
        nll = student_nll(standard, shape.square(), shape.new_tensor(alpha))
        training, validation = (self._parts @ nll).tolist()

        def gradients() -> list[Tensor]:
            ratios = (standard / shape).square() / (2 * alpha)
            return pullback(self._parts[0] * ((2 * alpha + 1) / (1 + ratios) - 2 * alpha))

        return Losses(training, validation, gradients)
