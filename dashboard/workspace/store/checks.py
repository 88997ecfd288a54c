"""Whether the records of a project that was just read agree with each other."""

import numpy as np

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.store.errors import require
from dashboard.workspace.store.schema import Project
from dashboard.workspace.trained import Trained


def check(project: Project) -> None:
    require(not project.is_empty, "it has neither a table nor a model")
    for dataset in filter(None, {project.dataset, *(each.dataset for each in project.models)}):
        _check_roles(dataset)
    for trained in project.models:
        _check_model(trained)
    shown = project.trained
    require(shown is None or hasattr(shown.model, "explain"), "its model is not an EviNAM")


def _check_roles(dataset: Dataset) -> None:
    roles = dataset.roles
    named = {
        roles.target,
        *roles.features,
        roles.row_names,
        roles.groups,
        roles.time,
        roles.weights,
    }
    require(named - {None} <= set(dataset.table), "its table lacks a column that has a role")


def _check_model(trained: Trained) -> None:
    from evinam_core.baselines import METHODS

    require(trained.recipe.method in METHODS, "a model is of an unknown kind")
    if (tested := trained.evaluation) is None:
        return
    require(tested.folds, "a model has no held-out rows")
    for fold in tested.folds:
        rows = np.concatenate([fold.split.train, fold.split.test, fold.positions])
        inside = rows.dtype.kind == "i" and 0 <= rows.min() <= rows.max() < len(tested.table)
        complete = len(fold.positions) == len(fold.outcomes) == len(fold.forecasts.ours)
        require(inside and complete, "a model's held-out rows are not those of its table")
