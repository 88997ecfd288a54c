"""The counted classifier: logits at the posterior's mode, and their covariance."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from evinam_core.model import constants
from evinam_core.model.families.classes import ClassFamily
from evinam_core.model.families.dirichlet import CountedDirichlet, impurity
from evinam_core.training.counted.pairs.selection import Interactions, Pairing
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.tables import centred, term_means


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
    # The weights are scaled to add up to Kish's effective sample size.
    given = (design.weights * design.n_effective / design.n_rows).float()
    loss = ClassFamily.loss(labels, given if design.is_weighted else None)
    monitor.report(0.0, float(-rates @ rates.log()))
    n_free = (n_classes - 1) ** constants.CLASS_POWER
    pairing = Pairing(posterior, interactions, n_free)
    n_rounds = pairing.start + constants.CLASS_ROUNDS

    def errors() -> tuple[Tensor, Tensor]:
        # Working residuals. The floor keeps one confident mistake from looking like a pair.
        steady = curvature + curvature.mean()
        return (one_hot(labels, n_classes) - probabilities) / steady[:, None], steady * given

    for round_ in range(n_rounds):
        curvature = impurity(probabilities).clamp_min(1e-6) / (n_classes - 1)
        pairing.before_round(round_, errors)
        posterior.weigh(curvature * given, exactly=round_ == n_rounds - 1)
        if round_:
            posterior.minimise(loss, 4 + 6 * bool(posterior.pair_blocks))
            posterior.update_smoothing(n_free, 2)
        mean_loss = posterior.minimise(loss, 8 if round_ < n_rounds - 1 else 30)
        probabilities = posterior.sums.softmax(1)
        monitor.report((round_ + 1) / (n_rounds + 1), mean_loss)
    posterior.allow_for_groups()
    logits, pairs = centred(design, posterior.table), posterior.pairs()
    logits -= logits.mean(1, keepdim=True)
    of_pairs = (pair.weights[None] @ pair.table.square() / design.n_rows for pair in pairs)
    variances = torch.cat([term_means(design, logits.square())[1:], *of_pairs]) + 1e-12
    variance_shares = variances / variances.sum(0)
    # Rows tell less, the rarer a class is: as much as this many would with even classes.
    posterior.n_informative *= float(impurity(rates)) * n_classes / (n_classes - 1)
    smoothing = posterior.smoothing_covariance().scaled(constants.UNRULED_FOR_CLASSES)
    covariance = posterior.singles.covariance() + smoothing
    # The covariance is for the classes' mean curvature, but a logit rests on its own class's rows.
    class_variances = impurity(rates) / (n_classes - 1) / rates
    return CountedDirichlet(
        design.layout, logits, rates, variance_shares, covariance, pairs, None, class_variances
    )
