"""Link functions: how the sum of a row's terms relates to the target's mean."""

from typing import ClassVar

import numpy as np
from scipy import special

from evinam_core.model.results import Scale


class Link:
    """The identity link, under which effects add. ``total`` is a row's sum of all terms."""

    name: ClassVar[str] = "identity"
    scale: ClassVar[Scale] = "target"

    def inverse(self, total: np.ndarray) -> np.ndarray:
        return total

    def slope(self, total: np.ndarray) -> np.ndarray:
        """The derivative of ``inverse``, which takes a small spread to the target's units."""
        return np.ones_like(total)

    def contributions(self, terms: np.ndarray) -> np.ndarray:
        """The background and the terms (n, 1 + terms), as amounts that add up to the mean."""
        return terms

    def factors(self, terms: np.ndarray) -> np.ndarray | None:
        """Each term's multiplier, if effects multiply."""
        return None


class LogLink(Link):
    """The terms add up to the log of the mean, so effects multiply."""

    name, scale = "log", "log"

    def inverse(self, total: np.ndarray) -> np.ndarray:
        return np.exp(total)

    def slope(self, total: np.ndarray) -> np.ndarray:
        return np.exp(total)

    def contributions(self, terms: np.ndarray) -> np.ndarray:
        """The logarithmic mean Divisia split (Ang, 2005), which is exact and has no order."""
        base, gap = np.exp(terms[0, 0]), terms[:, 1:].sum(1, keepdims=True)
        amounts = terms * (base * special.exprel(gap))
        amounts[:, 0] = base
        return amounts

    def factors(self, terms: np.ndarray) -> np.ndarray:
        return np.exp(terms)
