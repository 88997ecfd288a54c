"""The counted classifier: logits at the posterior's mode, and their covariance."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from evinam_core.model.dirichlet import CountedDirichlet, impurity
from evinam_core.training.design import Design
from evinam_core.training.pairing import Interactions, Pairing
from evinam_core.training.posterior import Posterior, RowLoss
from evinam_core.training.problem import Problem
from evinam_core.training.tables import centred, term_means

_ROUNDS = 5
# A row tells mainly about the few classes that it could be taken for. The shared precision matrix
# credits it to all C - 1 free logits, so the evidence counts this power of them.
_CLASS_POWER = 0.75


def fit_classification(
    design: Design, interactions: Interactions, problem: Problem
) -> CountedDirichlet:
    """Add the terms on the log scale. One precision matrix serves all classes."""
    n_classes, monitor = problem.n_classes, problem.monitor
    labels = torch.tensor(problem.y, device=design.device).long()
    rates = torch.bincount(labels, design.weights, minlength=n_classes) / len(labels)
    posterior = Posterior(design.select(None, torch.float32), n_classes, 4.0, problem)
    posterior.coefficients[0] = rates.log() - rates.log().mean()
    probabilities = rates.expand(len(labels), -1)
    # Unequal weights tell less than as many equal rows would.
    given = (design.weights * design.n_effective / design.n_rows).float()
    loss = _cross_entropy(labels, given if design.is_weighted else None)
    monitor.report(0.0, float(-rates @ rates.log()))
    n_free = (n_classes - 1) ** _CLASS_POWER
    pairing = Pairing(posterior, interactions, n_free)
    n_rounds = pairing.start + _ROUNDS

    def errors() -> tuple[Tensor, Tensor]:
        # A floor keeps a single confident mistake from counting as a pair.
        steady = curvature + curvature.mean()
        return (one_hot(labels, n_classes) - probabilities) / steady[:, None], steady * given

    for round_ in range(n_rounds):
        curvature = impurity(probabilities).clamp_min(1e-6) / (n_classes - 1)
        pairing.before_round(round_, errors)
        posterior.weigh(curvature * given, exactly=round_ == n_rounds - 1)
        if round_:
            posterior.minimise(loss, 4 + 6 * bool(posterior.pair_blocks))
            posterior.follow_evidence(n_free, 2)
        mean_loss = posterior.minimise(loss, 8 if round_ < n_rounds - 1 else 30)
        probabilities = posterior.sums.softmax(1)
        monitor.report((round_ + 1) / (n_rounds + 1), mean_loss)
    posterior.allow_for_groups()
    logits, pairs = centred(design, posterior.table), posterior.pairs()
    logits -= logits.mean(1, keepdim=True)
    of_pairs = (pair.weights[None] @ pair.table.square() / design.n_rows for pair in pairs)
    variances = torch.cat([term_means(design, logits.square())[1:], *of_pairs]) + 1e-12
    sway, covariance = variances / variances.sum(0), posterior.singles.covariance()
    return CountedDirichlet(design.layout, logits, rates, sway, covariance, pairs)


def _cross_entropy(labels: Tensor, weights: Tensor | None) -> RowLoss:
    def loss(logits: Tensor) -> tuple[float, Tensor]:
        log_probabilities = logits.log_softmax(1)
        right = log_probabilities.gather(1, labels[:, None])
        slope = log_probabilities.exp_().scatter_(1, labels[:, None], right.expm1())
        if weights is not None:
            right, slope = right * weights[:, None], slope.mul_(weights[:, None])
        return -float(right.sum(dtype=torch.float64)), slope

    return loss
