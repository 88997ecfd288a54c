"""The models that share a split: their names, and what each predicted for the held-out rows."""

from dataclasses import replace
from typing import TYPE_CHECKING

from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.text import quality

if TYPE_CHECKING:
    from evinam_core.diagnostics.comparison import Difference
    from evinam_core.diagnostics.evaluation import Evaluation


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
            *["edited"] * bool(getattr(each.model, "edits_", ())),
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


def evaluation(trained: Trained) -> "Evaluation":
    """The held-out predictions of a model that was trained here."""
    assert trained.evaluation is not None
    return trained.evaluation


def on_shared_rows(current: Trained, models: dict[str, Trained]) -> dict[str, "Evaluation"]:
    """Each model's evaluation, on the folds that all have. Slow methods have only the first."""
    every = {name: evaluation(each) for name, each in models.items()}
    return current.cache.get(
        "shared rows",
        tuple(every.items()),
        lambda: {name: each.shared_with(*every.values()) for name, each in every.items()},
    )


def clusters_called(trained: Trained) -> str:
    """What the tests on the held-out rows take as independent, in the plural."""
    tested = evaluation(trained)
    if tested.blocks_of_time is not None:
        return "stretches of time"
    return "rows" if tested.roles.groups is None else "groups"


def main_error(trained: Trained) -> str:
    """The score that a regressor's verdicts go by: "mae" or "rmse"."""
    return "mae" if trained.scores is None else quality.main_error(trained.scores)


def compare(current: Trained, first: Trained, second: Trained) -> "Difference":
    """Two models' misses on the held-out rows that they share, allowing for groups and copies."""
    return evaluation(current).compare(evaluation(first), evaluation(second))
