"""From the parameters of one fit or of several, (members, n, P), to one forecast for each row."""

import torch
from torch import Tensor

from evinam_core.model.families.dirichlet import impurity
from evinam_core.model.families.nig import width_squared
from evinam_core.training.learned import heads

GAUSSIAN_DF = 1e6
"""A Student-t with this many degrees of freedom is a Gaussian, to the digits that are reported."""


def for_number(
    head: heads.Head, members: Tensor, noise: float, centre: float, unit: float
) -> dict[str, Tensor]:
    """In the target's units. A head with no scale of its own has the constant ``noise``."""
    location = centre + unit * members[..., 0].mean(0)
    if isinstance(head, heads.Evidential):
        _, nu, alpha, beta = members[0].T
        beta = beta * unit**2
        width = width_squared(nu, alpha, beta).sqrt()
        # Amini reads the noise as E[σ²]; Meinert as the Student-t's width (Eq. 4).
        aleatoric = (beta / (alpha - 1)).sqrt() if head.regulariser == "amini" else width
        student = {"location": location, "scale": width, "df": 2 * alpha}
        uncertainties = {"aleatoric": aleatoric, "epistemic": aleatoric * nu.rsqrt()}
        return student | uncertainties | {"gamma": location, "nu": nu, "alpha": alpha, "beta": beta}
    none, own = torch.full_like(location, torch.nan), isinstance(head, heads.Gaussian)
    aleatoric = unit * members[..., 1].square().mean(0).sqrt() if own else none
    spread = unit * members[..., 0].std(0, correction=0)
    return {
        "location": location,
        "scale": spread.hypot(aleatoric if own else spread.new_tensor(unit * noise)),
        "df": torch.full_like(location, GAUSSIAN_DF),
        "aleatoric": aleatoric,
        "epistemic": spread if len(members) > 1 else none,
    }


def for_classes(head: heads.Head, members: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Probabilities and both uncertainties.

    By the law of total variance, the Gini impurity of the mean probabilities is the members' mean
    impurity (aleatoric) plus the variance between them (epistemic).
    """
    strength = members.sum(2, keepdim=True)
    each = members / strength
    mean, aleatoric = each.mean(0), impurity(each).mean(0)
    if isinstance(head, heads.Evidence):
        return mean, aleatoric, members.shape[2] / strength[0, :, 0]
    disagreement = each.var(0, correction=0).sum(1)
    return mean, aleatoric, disagreement if len(members) > 1 else disagreement * torch.nan
