"""``evidence="learned"``: the paper's model, with every parameter from the feature networks."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from evinam_core.model.activations import ACTIVATIONS, ActivationName
from evinam_core.model.families.dirichlet import LearnedDirichlet
from evinam_core.model.families.nig import NIG, LearnedNIG
from evinam_core.model.layout import BACKGROUND_SIZE
from evinam_core.training.counted.correction import FirstFit
from evinam_core.training.design import Design
from evinam_core.training.gradient import Schedule
from evinam_core.training.learned import heads, loop
from evinam_core.training.learned.additive import Additive
from evinam_core.training.mean import outliers_of_logs, shift_of_logs
from evinam_core.training.problem import Problem
from evinam_core.training.summarise import Errors
from evinam_core.training.tables import centred, fill_unseen
from evinam_core.training.target import Target


@dataclass(frozen=True)
class Settings:
    regularisation: float
    """λ of Eq. 3; for a classifier, the final weight of the KL term."""
    regulariser: str
    learning_rate: float
    forwarded: bool = True
    activation: ActivationName = "softplus"


def fit_regression(
    design: Design, target: Target, settings: Settings, problem: Problem
) -> tuple[LearnedNIG, Errors, Tensor]:
    """The tables, their validation errors, and which targets were taken for wrong values."""
    head = heads.Evidential(
        settings.regularisation, settings.regulariser, activation=settings.activation
    )
    table, held = _train(design, head, target, settings, problem)
    gamma, evidence = table[:, :1], fill_unseen(design, table[:, 1:])
    if settings.forwarded:
        evidence[:, 2] *= target.scale**2
    else:
        gamma = head.before_link(gamma)
        evidence[:BACKGROUND_SIZE] += ACTIVATIONS[head.activation].inverse(1)
    model = LearnedNIG(
        design.layout,
        gamma=target.restore(centred(design, gamma)[:, 0]),
        evidence=evidence,
        extrapolation_variance=target.scale**2,
        link_at_sum=None if settings.forwarded else head.activation,
    )
    unseen = design.select(held, torch.float64)
    fitted = NIG(*map(torch.cat, zip(*map(model.distribution, unseen.rows()), strict=True)))
    errors = Errors(unseen, target.values[held] - fitted.gamma, fitted.width, fitted.alpha)
    if not target.is_log:
        return model, errors, torch.zeros_like(held)
    # The exponential of a fit to the log is a median, which a second fit raises to the mean.
    parts = ((model.mean(rows), model.aleatoric(rows)) for rows in design.rows())
    sums, noise = map(torch.cat, zip(*parts, strict=True))
    outliers = outliers_of_logs(target.values - sums, noise, design)
    centre = FirstFit(sums, noise.square())
    found = shift_of_logs(
        design, sums.new_tensor(problem.y), centre, outliers, problem, capped=False
    )
    return replace(model, gamma=model.gamma + found.table, mean_shift=found.table), errors, outliers


def fit_classification(design: Design, settings: Settings, problem: Problem) -> LearnedDirichlet:
    head = heads.Evidence(
        problem.n_classes, settings.regularisation, activation=settings.activation
    )
    table, _ = _train(design, head, None, settings, problem)
    return LearnedDirichlet(design.layout, fill_unseen(design, table))


def _train(
    design: Design, head: heads.Head, target: Target | None, settings: Settings, problem: Problem
) -> tuple[Tensor, Tensor]:
    """The trained table, and the mask of the validation rows."""
    # Drawn first, so that a seed gives the validation rows that it gives the baselines.
    batches = loop.Batches(lambda rows: design.select(rows, torch.float32), problem, target)
    additive = Additive(design, head, settings.forwarded, problem.generator)
    loop.train(additive, batches, Schedule(settings.learning_rate), problem.monitor)
    state = [additive()[0].detach()]
    rows, *truth = batches.validation
    problem.monitor.report(0.95, float(head.loss(additive.read(state, rows), *truth)))
    return state[0].double(), batches.held
