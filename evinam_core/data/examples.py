"""A table's rows in the form that estimators take them, with their weights and groups."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evinam_core.data.roles import Roles


class Examples(NamedTuple):
    """Features and target. ``weights`` and ``groups`` are None unless the roles name a column."""

    X: pd.DataFrame
    y: pd.Series
    weights: np.ndarray | None
    groups: np.ndarray | None

    @classmethod
    def of(cls, table: pd.DataFrame, roles: Roles, rows: np.ndarray) -> "Examples":
        """The rows at these positions, such as one side of a split."""
        weights, groups = roles.weights, roles.groups
        return cls(
            table[list(roles.features)].iloc[rows],
            table[roles.target].iloc[rows],
            None if weights is None else table[weights].iloc[rows].to_numpy(dtype=float),
            None if groups is None else group_numbers(table[groups].iloc[rows]),
        )

    @property
    def fit_options(self) -> dict[str, Any]:
        """What to pass to ``fit`` besides ``X`` and ``y``."""
        options = {"sample_weight": self.weights, "groups": self.groups}
        return {name: value for name, value in options.items() if value is not None}


def group_numbers(labels: pd.Series) -> np.ndarray:
    """Number the groups from 0. A row without a label is a group of its own.

    >>> group_numbers(pd.Series(["a", None, "b", "a", None])).tolist()
    [0, 2, 1, 0, 3]
    """
    codes, known = pd.factorize(labels)
    return np.where(codes < 0, len(known) - 1 + np.cumsum(codes < 0), codes)
