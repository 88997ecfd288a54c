"""The models that share a split: their names, and what each predicted for the held-out rows."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import Column
from evinam_core.data.copies import first_of_each
from evinam_core.data.examples import Examples
from evinam_core.data.roles import kind_of
from evinam_core.data.split import held_out_side
from evinam_core.diagnostics import outcomes as row_outcomes
from evinam_core.text import quality

if TYPE_CHECKING:
    from evinam_core.diagnostics.comparison import Difference


def on_same_split(workspace: Workspace, current: Trained) -> dict[str, Trained]:
    """``current``, then the other models of its split, by names that tell them apart."""
    from evinam_core.baselines import METHODS

    models = [current, *filter(current.shares_split, workspace.others)]
    seeds_differ = len({each.recipe.seed for each in models}) > 1
    named: dict[str, Trained] = {}
    for each in models:
        recipe = each.recipe
        details = [
            *quality.written_settings(dict(sorted(recipe.settings.items()))),
            *["tuned"] * recipe.tuned,
            *[f"seed {recipe.seed}"] * seeds_differ,
        ]
        named.setdefault(", ".join([METHODS[recipe.method].title, *details]), each)
    return named


def without(workspace: Workspace, trained: Trained, setting: str) -> Trained | None:
    """The kept model of the same split that differs only in lacking ``setting``, if any."""
    rest = {name: value for name, value in trained.recipe.settings.items() if name != setting}
    wanted = replace(trained.recipe, settings=rest)
    rivals = filter(trained.shares_split, workspace.others)
    return next((each for each in rivals if each.recipe == wanted), None)


def held_out(trained: Trained) -> Examples:
    """The rows that a model was tested on."""
    assert trained.dataset is not None and trained.split is not None
    return held_out_side(trained.dataset.table, trained.dataset.roles, trained.split)


def outcomes(trained: Trained) -> pd.DataFrame:
    """What the model predicted for each held-out row, worked out once."""

    def compute() -> pd.DataFrame:
        X, y, weights, *_ = held_out(trained)
        return row_outcomes.outcomes(trained.model, X, y, weights)

    return trained.cache.get("outcomes", None, compute)


def copies(trained: Trained) -> np.ndarray:
    """A number for each held-out row, which its copies share."""
    return trained.cache.get("copies", None, lambda: held_out(trained).copies())


def blocks_of_time(trained: Trained) -> np.ndarray | None:
    """Each held-out row's block of time, if the model's errors run on."""
    from evinam_core.diagnostics import serial

    def compute() -> np.ndarray | None:
        assert trained.dataset is not None and trained.split is not None
        table, roles = trained.dataset.table, trained.dataset.roles
        dates = [name for name in roles.features if kind_of(table[name]) == "date"]
        names = tuple(dict.fromkeys(dates if roles.time is None else [roles.time, *dates]))
        if not names:
            return None
        rows = held_out_side(table, replace(roles, features=names), trained.split)
        times = [Column.of(table[name]).encode(rows.X[name]) for name in names]
        return serial.blocks_of_time(times, outcomes(trained), rows.groups)

    return trained.cache.get("blocks of time", None, compute)


def clusters_called(trained: Trained) -> str:
    """What the tests on the held-out rows take as independent, in the plural."""
    if blocks_of_time(trained) is not None:
        return "stretches of time"
    return "rows" if trained.dataset is None or trained.dataset.roles.groups is None else "groups"


def _clustered(trained: Trained) -> Examples:
    """The `held_out` rows, with any `blocks_of_time` as their groups."""
    rows, blocks = held_out(trained), blocks_of_time(trained)
    return rows if blocks is None else rows._replace(groups=blocks)


def main_error(trained: Trained) -> str:
    """The score that a regressor's verdicts go by: "mae" or "rmse"."""
    return "mae" if trained.scores is None else quality.main_error(trained.scores)


def compare(current: Trained, first: Trained, second: Trained) -> "Difference":
    """Two models' misses on the held-out rows of ``current``, allowing for groups and copies."""
    from evinam_core.diagnostics.comparison import difference, difference_in_rmse

    rows, clusters = _clustered(current), copies(current)
    if rows.groups is not None:
        clusters = rows.groups[np.unique(clusters, return_index=True)[1][clusters]]
    misses = [outcomes(each)["miss"].to_numpy() for each in (first, second)]
    test = difference_in_rmse if main_error(current) == "rmse" else difference
    return test(misses[0], misses[1], clusters, rows.weights)


def distinct(trained: Trained) -> tuple[Examples, pd.DataFrame]:
    """The `held_out` rows and their `outcomes`, each merged with its copies."""
    rows = _clustered(trained).merged(copies(trained))
    found = outcomes(trained)[first_of_each(copies(trained))]
    return rows, found if rows.weights is None else found.assign(weight=rows.weights)


def calibration_curve(trained: Trained) -> pd.DataFrame:
    """A regressor's coverage curve or a classifier's reliability curve, worked out once."""
    from evinam_core.diagnostics.calibration import coverage_curve, reliability

    def compute() -> pd.DataFrame:
        (X, y, weights, groups, _), rows = distinct(trained)
        if trained.is_classifier:
            return reliability(rows, trained.n_classes, groups=groups)
        return coverage_curve(trained.regressor, X, y, weights=weights, groups=groups)

    return trained.cache.get("calibration", None, compute)
