"""A table's rows in the form that estimators take them, with their weights and groups."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evinam_core.data.columns import match_columns
from evinam_core.data.copies import copy_groups, first_of_each
from evinam_core.data.roles import Roles, Weighting
from evinam_core.errors import InputError


class Examples(NamedTuple):
    """Features and target. The others are None unless the roles name a column for them."""

    X: pd.DataFrame
    y: pd.Series
    weights: np.ndarray | None
    groups: np.ndarray | None
    ids: np.ndarray | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, roles: Roles, rows: np.ndarray) -> "Examples":
        """The rows at these positions, such as one side of a split."""
        weights, groups, ids = roles.weights, roles.groups, roles.row_names
        return cls(
            table[list(roles.features)].iloc[rows],
            table[roles.target].iloc[rows],
            None if weights is None else table[weights].iloc[rows].to_numpy(dtype=float),
            None if groups is None else group_numbers(table[groups].iloc[rows]),
            None if ids is None else id_numbers(table[ids].iloc[rows]),
        )

    def take(self, rows: np.ndarray) -> "Examples":
        """The rows at these positions."""
        others = (None if part is None else part[rows] for part in self[2:])
        return Examples(self.X.iloc[rows], self.y.iloc[rows], *others)

    def read_as(self, weighting: Weighting | None) -> "Examples":
        """The same, in a form that leaves no doubt: a row for each case, or shares of a total."""
        if self.weights is None or weighting is None:
            return self
        if weighting == "relative":
            return self._replace(weights=self.weights / self.weights.sum())
        cases = np.repeat(np.arange(len(self.y)), self.weights.astype(np.intp))
        return self.take(cases)._replace(weights=None)

    def copies(self) -> np.ndarray:
        """A number for each row, which its copies share."""
        return copy_groups(with_target_last(self.X, self.y), [self.ids, self.groups])

    def merged(self, copies: np.ndarray) -> "Examples":
        """The first of each row's ``copies``, with the weight of them all."""
        if (first := first_of_each(copies)).all():
            return self
        weights = np.bincount(copies, self.weights).astype(np.float64)
        return self.take(np.flatnonzero(first))._replace(weights=weights)

    @property
    def fit_options(self) -> dict[str, Any]:
        """What to pass to ``fit`` besides ``X`` and ``y``."""
        options = {"sample_weight": self.weights, "groups": self.groups, "ids": self.ids}
        return {name: value for name, value in options.items() if value is not None}


def with_target_last(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Features and target as one table, matched by position."""
    return pd.concat([part.reset_index(drop=True) for part in (X, y)], axis=1)


def id_numbers(ids: pd.Series | pd.Index) -> np.ndarray:
    """Number the ids. Rows without one share −1, since nothing tells them apart."""
    return pd.factorize(ids)[0]


def groups_in(table: pd.DataFrame, name: str | None) -> np.ndarray | None:
    """The `group_numbers` of the column that goes by this name, if the table has one."""
    if name is None:
        return None
    try:
        labels = table.iloc[:, match_columns([name], list(table.columns))[0]]
    except InputError:
        return None
    # Cells kept as they were written have empty text for a blank.
    return group_numbers(labels.mask(labels.isin([""])))


def group_numbers(labels: pd.Series) -> np.ndarray:
    """Number the groups from 0. A row without a label is a group of its own.

    >>> group_numbers(pd.Series(["a", None, "b", "a", None])).tolist()
    [0, 2, 1, 0, 3]
    """
    codes, known = pd.factorize(labels)
    return np.where(codes < 0, len(known) - 1 + np.cumsum(codes < 0), codes)
