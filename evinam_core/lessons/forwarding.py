"""Why forwarding keeps contributions additive: the paper's Eq. 6 against its Eq. 8."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from evinam_core.model.activations import ACTIVATIONS, ActivationName

LIMIT = 3.0


class Forwarded(NamedTuple):
    table: pd.DataFrame
    """By ``link_at`` and feature B's output ``b``: the parameter with feature A's output at 0
    (``without``) and at the chosen one (``with_a``), and the difference that A ``adds``."""
    chosen: pd.DataFrame
    """The same at B's chosen output, by ``link_at``."""
    a: float


def run(a: float, b: float, link: ActivationName) -> Forwarded:
    """One positive parameter from two features' outputs. The intercept is left out."""
    table = _compare(a, np.linspace(-LIMIT, LIMIT, 121), link)
    return Forwarded(table, _compare(a, np.array([b], dtype=float), link).set_index("link_at"), a)


def _compare(a: float, b: np.ndarray, link: ActivationName) -> pd.DataFrame:
    def phi(outputs: np.ndarray | float) -> np.ndarray:
        return ACTIVATIONS[link].apply(torch.as_tensor(outputs, dtype=torch.float64)).numpy()

    places = {"sum": (phi(b), phi(a + b)), "feature": (phi(0) + phi(b), phi(a) + phi(b))}
    table = pd.concat(
        pd.DataFrame({"link_at": place, "b": b, "without": without, "with_a": with_a})
        for place, (without, with_a) in places.items()
    )
    return table.assign(adds=table["with_a"] - table["without"]).reset_index(drop=True)
