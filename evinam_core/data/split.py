"""Set rows aside for an honest test of the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from evinam_core.data.copies import copy_groups
from evinam_core.data.limits import MAX_CLASSES, MAX_FEATURES, MIN_ROWS
from evinam_core.data.roles import Roles, is_number
from evinam_core.errors import InputError

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions to train on and to test on, ascending. Rows without a target are in neither."""

    train: np.ndarray
    test: np.ndarray
    without_target: int


def hold_out(table: pd.DataFrame, roles: Roles, seed: int = 0) -> Split:
    """Hold out a fifth of the rows, of each class for a classifier.

    Copies of a row stay on one side, and every class keeps a row to train on.

    >>> table = pd.DataFrame({"x": range(21), "y": [*range(20), None]})
    >>> split = hold_out(table, Roles("y", ("x",), "regression"))
    >>> len(split.train), len(split.test), split.without_target
    (16, 4, 1)
    """
    rows = trainable_rows(table, roles)
    used = table[[*roles.features, roles.target]].iloc[rows]
    groups = copy_groups(used)
    strata = np.zeros(groups.max() + 1, dtype=np.intp)
    if len(strata) < MIN_ROWS:
        raise InputError(
            f"Only {len(strata)} of the rows differ from each other; training needs {MIN_ROWS}."
        )
    if roles.task == "classification":
        strata[groups] = pd.factorize(used[roles.target])[0]

    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    # Every fifth group along the classes, so that small classes share the rounding.
    held = np.diff(np.floor(np.arange(len(strata) + 1) * HELD_OUT_SHARE + 0.5)) > 0
    held &= np.bincount(strata)[strata[by_stratum]] > 1
    in_test = np.zeros(len(strata), dtype=bool)
    in_test[by_stratum[held]] = True
    return Split(rows[~in_test[groups]], rows[in_test[groups]], len(table) - len(rows))


def trainable_rows(table: pd.DataFrame, roles: Roles) -> np.ndarray:
    """Positions of the rows with a target. Raises `InputError` if no model can be trained."""
    _check_columns(table, roles)
    target, name = table[roles.target], repr(roles.target)
    if is_datetime64_any_dtype(target):
        raise InputError(f"{name} holds dates. Choose a number or a category to predict.")
    if is_number(target):
        known = np.isfinite(target.to_numpy(dtype=float, na_value=np.nan))
    elif roles.task == "regression":
        raise InputError(f"{name} holds labels, not numbers, so it needs classification.")
    else:
        known = target.notna().to_numpy()
    rows = np.flatnonzero(known)
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"Training needs at least {MIN_ROWS} rows with a value of {name}; "
            f"the table has {len(rows)}."
        )
    distinct = target.iloc[rows].nunique()
    if distinct == 1:
        raise InputError(f"{name} has the same value in every row, so there is nothing to predict.")
    if roles.task == "classification" and distinct > min(MAX_CLASSES, len(rows) // 2):
        advice = "Use regression" if is_number(target) else "Choose another target"
        raise InputError(
            f"{name} has {distinct:,} different values in {len(rows):,} rows. Classification takes "
            f"up to {MAX_CLASSES} classes, with two rows each on average. {advice}."
        )
    return rows


def _check_columns(table: pd.DataFrame, roles: Roles) -> None:
    for name in (roles.target, *roles.features):
        if name not in table.columns:
            raise InputError(f"The table has no column called {name!r}.")
    if not roles.features:
        raise InputError("Choose at least one feature to predict from.")
    if roles.target in roles.features:
        raise InputError(f"{roles.target!r} is the target, so it cannot also be a feature.")
    if len(roles.features) > MAX_FEATURES:
        raise InputError(
            f"{len(roles.features):,} features are chosen; the limit is {MAX_FEATURES:,}."
        )
