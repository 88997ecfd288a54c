"""A row's total surprise: that of its values one by one, and that of their combination."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evinam_core.domain.combinations import Combinations
from evinam_core.domain.rules import Rule
from evinam_core.model.layout import Layout, Rows


class Singles(NamedTuple):
    """Arrays (J, n) on the values of n rows, each judged alone."""

    surprise: np.ndarray
    """Its part in the row's surprise; minus infinity for an ordinary value."""
    severity: np.ndarray
    """Above 0 where it breaks a fixed limit."""
    excused: np.ndarray

    @classmethod
    def of(cls, layout: Layout, rules: Sequence[Rule], values: Sequence[np.ndarray]) -> "Singles":
        columns = list(zip(rules, layout.features, values, strict=False))
        surprise, severity, excused = (
            np.array([method(rule, term, column) for rule, term, column in columns])
            for method in (Rule.surprise, Rule.severity, Rule.excuses)
        )
        # Each of the columns' tails has its chance to be surprising.
        surprise = np.where(surprise > 0, surprise - np.log(2 * len(columns)), -np.inf)
        return cls(surprise, severity, excused)

    def total(self, of_combinations: Tensor) -> np.ndarray:
        """(n,), given `Combinations.surprises`. The largest part all but decides."""
        parts = torch.cat([torch.from_numpy(self.surprise), of_combinations.cpu()])
        return parts.logsumexp(0).numpy()


def as_terms(mask: np.ndarray, rows: Rows) -> Tensor:
    """A mask over the features, (J, n), as one over all of the layout's terms."""
    terms = torch.zeros_like(rows.lower, dtype=torch.bool)
    terms[1 : 1 + len(mask)] = torch.from_numpy(mask)
    return terms


def in_blocks(
    layout: Layout, values: Sequence[np.ndarray], combinations: Combinations
) -> Iterator[tuple[slice, Rows]]:
    """The rows a block at a time, each with its place among them."""
    start = 0
    for rows in layout.blocks(values, combinations.continuous.device):
        yield slice(start, start := start + rows.lower.shape[1]), rows
