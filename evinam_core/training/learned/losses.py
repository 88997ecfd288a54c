"""The losses, one value per row."""

import math

import torch
from torch import Tensor

from evinam_core.model.families.nig import student_nll, width_squared


def gaussian_nll(y: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
    return 0.5 * (((y - mean) / scale).square() + math.log(2 * math.pi)) + scale.log()


def nig_nll(y: Tensor, gamma: Tensor, nu: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    """The first term of Eq. 3: the likelihood with the NIG's mean and variance integrated out."""
    return student_nll(y - gamma, width_squared(nu, alpha, beta), alpha)


def meinert_penalty(
    y: Tensor, gamma: Tensor, nu: Tensor, alpha: Tensor, beta: Tensor, power: float = 1.0
) -> Tensor:
    """The second term of Eq. 3, before λ: the error in units of w, times the total evidence."""
    error = (y - gamma).abs() * width_squared(nu, alpha, beta).rsqrt()
    # The floor keeps the gradient finite at a zero error when the power is below 1.
    return error.clamp_min(1e-12).pow(power) * (2 * nu + alpha)


def amini_penalty(y: Tensor, gamma: Tensor, nu: Tensor, alpha: Tensor) -> Tensor:
    """Amini et al. (2020): the plain error times the total evidence."""
    return (y - gamma).abs() * (2 * nu + alpha)


def dirichlet_risk(alpha: Tensor, one_hot: Tensor) -> Tensor:
    """Sensoy et al. (2018): the squared error expected under the Dirichlet ``alpha`` (n, C)."""
    strength = alpha.sum(1, keepdim=True)
    mean = alpha / strength
    return ((one_hot - mean).square() + mean * (1 - mean) / (strength + 1)).sum(1)


def dirichlet_penalty(alpha: Tensor, one_hot: Tensor) -> Tensor:
    """Sensoy et al. (2018): how far the evidence for wrong classes is from none, as a KL."""
    wrong = torch.lerp(alpha, torch.ones_like(alpha), one_hot)
    strength = wrong.sum(1)
    normaliser = torch.lgamma(strength) - math.lgamma(alpha.shape[1]) - torch.lgamma(wrong).sum(1)
    expected_log = torch.digamma(wrong) - torch.digamma(strength)[:, None]
    return normaliser + ((wrong - 1) * expected_log).sum(1)
