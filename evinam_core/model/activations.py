"""The functions φ that make a parameter positive."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from torch import Tensor
from torch.nn.functional import elu, softplus

ActivationName = Literal["softplus", "exp", "elu"]


class Activation(NamedTuple):
    apply: Callable[[Tensor], Tensor]
    inverse: Callable[[float], float]
    """Of a value in (0, 1]."""


ACTIVATIONS: dict[ActivationName, Activation] = {
    "softplus": Activation(softplus, lambda value: math.log(math.expm1(value))),
    # The cap keeps squares and products of parameters finite in single precision.
    "exp": Activation(lambda raw: raw.clamp_max(15).exp(), math.log),
    "elu": Activation(lambda raw: elu(raw) + 1, math.log),
}
