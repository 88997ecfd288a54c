"""The counted classifier: logits at the posterior's mode, and their covariance."""

import torch
from torch import Tensor

from evinam_core.model.dirichlet import CountedDirichlet, impurity
from evinam_core.progress import Monitor
from evinam_core.training.design import Design
from evinam_core.training.posterior import Posterior, RowLoss
from evinam_core.training.tables import centred, term_means

_ROUNDS = 5
# A row tells mainly about the few classes that it could be taken for. The shared precision matrix
# credits it to all C - 1 free logits, so the evidence counts this power of them.
_CLASS_POWER = 0.75


def fit_classification(
    design: Design, labels: Tensor, n_classes: int, generator: torch.Generator, monitor: Monitor
) -> CountedDirichlet:
    """Add the terms on the log scale. One precision matrix serves all classes."""
    rates = torch.bincount(labels, minlength=n_classes).double() / len(labels)
    posterior = Posterior(design.select(None, torch.float32), n_classes, 4.0, generator, monitor)
    posterior.coefficients[0] = rates.log() - rates.log().mean()
    probabilities = rates.expand(len(labels), -1)
    loss = _cross_entropy(labels)
    monitor.report(0.0, float(-rates @ rates.log()))
    for round_ in range(_ROUNDS):
        posterior.weigh(
            impurity(probabilities).clamp_min(1e-6) / (n_classes - 1), exactly=round_ == _ROUNDS - 1
        )
        if round_:
            posterior.minimise(loss, 4)
            for _ in range(2):
                posterior.follow_evidence((n_classes - 1) ** _CLASS_POWER)
        mean_loss = posterior.minimise(loss, 8 if round_ < _ROUNDS - 1 else 30)
        probabilities = posterior.sums.softmax(1)
        monitor.report((round_ + 1) / (_ROUNDS + 1), mean_loss)
    logits = centred(design, posterior.table)
    logits -= logits.mean(1, keepdim=True)
    variances = term_means(design, logits.square())[1:] + 1e-12
    return CountedDirichlet(
        design.layout, logits, rates, variances / variances.sum(0), posterior.covariance()
    )


def _cross_entropy(labels: Tensor) -> RowLoss:
    def loss(logits: Tensor) -> tuple[float, Tensor]:
        log_probabilities = logits.log_softmax(1)
        right = log_probabilities.gather(1, labels[:, None])
        slope = log_probabilities.exp_().scatter_(1, labels[:, None], right.expm1())
        return -float(right.sum(dtype=torch.float64)), slope

    return loss
