"""Whether a change to a table or its roles would change the model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.workspace.dataset import Dataset
from evinam_core.data.examples import Examples
from evinam_core.data.split import trainable_rows
from evinam_core.errors import InputError


def train_alike(trained_on: Dataset, other: Dataset) -> bool:
    """Whether a model of ``trained_on`` is also the model of ``other``.

    Unused columns do not matter, and the rows' names only where they tell copies apart.
    """
    if replace(trained_on.roles, row_names=other.roles.row_names) != other.roles:
        return False
    if _reading(trained_on) != _reading(other):
        return False
    if not all(same_column(trained_on, other, name) for name in used_columns(other)):
        return False
    names = other.roles.row_names
    if names == trained_on.roles.row_names and (
        names is None or same_column(trained_on, other, names)
    ):
        return True
    try:
        return np.array_equal(_copies(trained_on), _copies(other))
    except InputError:  # No model can be trained on these roles.
        return False


def used_columns(dataset: Dataset) -> list[str]:
    """The columns that a model learns from, or is split or weighted by."""
    roles = dataset.roles
    names = (roles.target, *roles.features, roles.groups, roles.time, roles.weights)
    return [name for name in dict.fromkeys(names) if name is not None]


def same_column(first: Dataset, second: Dataset, name: str) -> bool:
    """Whether a column of the first is in the second too, with the same type and values."""
    if first.table is second.table:
        return True
    return name in second.table and first.table[name].equals(second.table[name])


def _reading(dataset: Dataset) -> list[dict[str, object]]:
    """The corrections and units of the used columns, which a model keeps for screening."""
    facts, used = dataset.facts, used_columns(dataset)
    parts = ({}, {}) if facts is None else (facts.asked.corrections, facts.units)
    return [{name: part[name] for name in used if name in part} for part in parts]


def _copies(dataset: Dataset) -> np.ndarray:
    table, roles = dataset.table, dataset.roles
    return pd.factorize(Examples.of(table, roles, trainable_rows(table, roles)).copies())[0]
