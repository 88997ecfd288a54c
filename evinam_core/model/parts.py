"""What every fitted model returns when it is asked for its working."""

from typing import NamedTuple

from torch import Tensor


class Decomposition(NamedTuple):
    """Each is (1 + J, n), and adds up over the terms to the row's total."""

    contributions: Tensor
    aleatoric: Tensor
    epistemic: Tensor


class TermValues(NamedTuple):
    """One term at some of its values. Each is (n,)."""

    contribution: Tensor
    variance: Tensor
    """Of the contribution. NaN where the model has none to give."""
    aleatoric_share: Tensor
    epistemic_share: Tensor
