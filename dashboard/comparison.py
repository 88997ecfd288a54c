"""The models that share a split: their names, and what each predicted for the held-out rows."""

import numpy as np
import pandas as pd

from dashboard.state import Trained, Workspace
from evinam_core import quality
from evinam_core.data.copies import copy_groups
from evinam_core.diagnostics import outcomes as row_outcomes


def on_same_split(workspace: Workspace, current: Trained) -> dict[str, Trained]:
    """``current``, then the other models of its split, by names that tell them apart."""
    from evinam_core.baselines import METHODS

    models = [current, *filter(current.shares_split, workspace.others)]
    seeds_differ = len({each.recipe.seed for each in models}) > 1
    named: dict[str, Trained] = {}
    for each in models:
        recipe = each.recipe
        details = [
            *quality.written_settings(recipe.settings),
            *["tuned"] * recipe.tuned,
            *[f"seed {recipe.seed}"] * seeds_differ,
        ]
        named.setdefault(", ".join([METHODS[recipe.method].title, *details]), each)
    return named


def held_out(trained: Trained) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the target of the rows that a model was tested on."""
    assert trained.dataset is not None and trained.split is not None
    rows, roles = trained.dataset.table.iloc[trained.split.test], trained.dataset.roles
    return rows[list(roles.features)], rows[roles.target]


def outcomes(trained: Trained) -> pd.DataFrame:
    """What the model predicted for each held-out row, worked out once."""
    if "outcomes" not in trained.cache:
        trained.cache["outcomes"] = row_outcomes.outcomes(trained.model, *held_out(trained))
    return trained.cache["outcomes"]


def copies(trained: Trained) -> np.ndarray:
    """A number for each held-out row, which its copies share."""
    if "copies" not in trained.cache:
        trained.cache["copies"] = copy_groups(pd.concat(held_out(trained), axis=1))
    return trained.cache["copies"]


def distinct(trained: Trained) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame]:
    """The `held_out` features and target, and their `outcomes`, with each copied row once."""
    first = np.unique(copies(trained), return_index=True)[1]
    X, y = held_out(trained)
    return X.iloc[first], y.iloc[first], outcomes(trained).iloc[first]


def promises(trained: Trained) -> pd.DataFrame:
    """A regressor's coverage curve or a classifier's reliability curve, worked out once."""
    from evinam_core.diagnostics.promises import coverage_curve, reliability

    if "promises" not in trained.cache:
        (X, y, rows), model = distinct(trained), trained.model
        trained.cache["promises"] = (
            reliability(rows, len(model.classes_))
            if trained.is_classifier
            else coverage_curve(model, X, y)
        )
    return trained.cache["promises"]
