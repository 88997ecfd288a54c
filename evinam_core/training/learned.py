"""``evidence="learned"``: the paper's model, with every parameter from the feature networks."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot, softplus

from evinam_core.model.dirichlet import LearnedDirichlet
from evinam_core.model.layout import BACKGROUND_SIZE
from evinam_core.model.networks import FeatureNetworks
from evinam_core.model.nig import NIG, LearnedNIG
from evinam_core.progress import Monitor
from evinam_core.training import losses
from evinam_core.training.design import Design
from evinam_core.training.gradient import Schedule, descend, sample_mask, validation_mask
from evinam_core.training.summarise import Errors
from evinam_core.training.tables import centred, fill_unseen
from evinam_core.training.target import Target

# The networks cannot draw a finer shape than this many knots can hold.
MOST_KNOTS = 64

_BATCH_ROWS = 6_000
_VALIDATION_ROWS = 4_000
_ANNEALING_STEPS = 100
_PENALTY_ROWS = 1_000
# A confident class needs evidence in the tens, far from where the networks start.
_EVIDENCE_GAIN = 12.0
_LEAST = 1e-8


@dataclass(frozen=True)
class Settings:
    regularisation: float
    """λ of Eq. 3; for a classifier, the final weight of the KL term."""
    regulariser: str
    learning_rate: float


def fit_regression(
    design: Design, target: Target, settings: Settings, generator: torch.Generator, monitor: Monitor
) -> tuple[LearnedNIG, Errors]:
    held = validation_rows(target.values, generator)
    networks = FeatureNetworks(design.layout, design.counts, 4, generator)
    n_terms = len(design.layout.spans)
    start = _softplus_inverse(1 / n_terms)
    # Eq. 8 as printed adds 1 to α for every feature, so that intervals would change with their
    # number. The 1 is added once, in the background.
    floor = torch.zeros(design.layout.size, 3, device=design.device)
    floor[:BACKGROUND_SIZE] = torch.tensor([_LEAST, 1 + 1e-6, _LEAST])

    def table() -> Tensor:
        raw = networks()
        return torch.cat(
            [2 * raw[:, :1] / n_terms**0.5, softplus(raw[:, 1:] + start) + floor], dim=1
        )

    def validation(sums: Tensor, y: Tensor) -> Tensor:
        return losses.nig_nll(y, *sums.T.contiguous()).mean()

    def objective(sums: Tensor, y: Tensor, step: int) -> Tensor:
        gamma, nu, alpha, beta = sums.T.contiguous()
        if settings.regulariser == "amini":
            penalty = losses.amini_penalty(y, gamma, nu, alpha)
        else:
            penalty = losses.meinert_penalty(y, gamma, nu, alpha, beta)
        return (
            losses.nig_nll(y, gamma, nu, alpha, beta) + settings.regularisation * penalty
        ).mean()

    y = target.standard.clamp(-1e6, 1e6).float()
    trained = _train(networks, table, objective, validation, design, y, held, settings, monitor)
    units = trained.new_tensor([1, 1, target.scale**2])
    model = LearnedNIG(
        design.layout,
        gamma=target.restore(centred(design, trained[:, :1])[:, 0]),
        evidence=fill_unseen(design, trained[:, 1:]) * units,
        reach=target.scale**2,
    )
    unseen = design.select(held, torch.float64)
    fitted = NIG(*map(torch.cat, zip(*map(model.distribution, unseen.rows()), strict=True)))
    return model, Errors(unseen, target.values[held] - fitted.gamma, fitted.width, fitted.alpha)


def fit_classification(
    design: Design,
    labels: Tensor,
    n_classes: int,
    settings: Settings,
    generator: torch.Generator,
    monitor: Monitor,
) -> LearnedDirichlet:
    networks = FeatureNetworks(design.layout, design.counts, n_classes, generator)
    start = _softplus_inverse(1 / len(design.layout.terms))
    is_background = (
        torch.arange(design.layout.size, device=design.device)[:, None] < BACKGROUND_SIZE
    )

    def table() -> Tensor:
        """Eq. 9."""
        return torch.where(is_background, 1.0, softplus(_EVIDENCE_GAIN * networks() + start))

    def validation(alpha: Tensor, y: Tensor) -> Tensor:
        return losses.dirichlet_risk(alpha, y).mean()

    def objective(alpha: Tensor, y: Tensor, step: int) -> Tensor:
        # The KL term's gamma functions would be most of a step's cost, so rows take turns.
        stride = math.ceil(len(y) / _PENALTY_ROWS)
        turn = slice(step % stride, None, stride)
        weight = settings.regularisation * min(1, step / _ANNEALING_STEPS)
        return validation(alpha, y) + weight * losses.dirichlet_penalty(alpha[turn], y[turn]).mean()

    y, held = one_hot(labels, n_classes).float(), validation_rows(labels, generator)
    trained = _train(networks, table, objective, validation, design, y, held, settings, monitor)
    return LearnedDirichlet(design.layout, fill_unseen(design, trained))


def validation_rows(target: Tensor, generator: torch.Generator) -> Tensor:
    """A fifth of the rows, as in the paper, but no more than early stopping needs."""
    sample = sample_mask(len(target), 5 * _VALIDATION_ROWS, generator, target.device)
    return sample.masked_scatter(sample, validation_mask(target[sample], generator))


def _train(
    networks: FeatureNetworks,
    table: Callable[[], Tensor],
    objective: Callable[[Tensor, Tensor, int], Tensor],
    validation: Callable[[Tensor, Tensor], Tensor],
    design: Design,
    y: Tensor,
    held: Tensor,
    settings: Settings,
    monitor: Monitor,
) -> Tensor:
    """Full-batch up to ``_BATCH_ROWS`` rows; beyond that, interleaved batches take turns."""
    n_batches = math.ceil(int((~held).sum()) / _BATCH_ROWS)
    turn = torch.where(held, -1, (~held).cumsum(0) % n_batches)
    (held_rows, held_y), *batches = (
        (design.select(turn == index, torch.float32), y[turn == index])
        for index in range(-1, n_batches)
    )

    def step_losses(step: int) -> tuple[Tensor, float]:
        (rows, target), current = batches[step % n_batches], table()
        held_loss = validation(held_rows.spread(current.detach()), held_y)
        return objective(rows @ current, target, step), float(held_loss)

    schedule = Schedule(settings.learning_rate, most_steps=1000, patience=30, tolerance=5e-4)
    descend(networks.parameters(), step_losses, schedule, monitor, report=True)
    with torch.no_grad():
        return table().double()


def _softplus_inverse(value: float) -> float:
    return math.log(math.expm1(value))
