"""Training again on the old and new rows, and comparing the result with the model before."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dashboard.workspace import comparison, enlarging, training
from dashboard.workspace.jobs import Job
from dashboard.workspace.review import Retrained
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained

if TYPE_CHECKING:
    from evinam_core.diagnostics.comparison import Difference

TITLE = "Retraining"


def start(workspace: Workspace) -> None:
    """Retrain in the background, by the same recipe. Nothing changes unless a model comes of it."""
    old, review = workspace.trained, workspace.review
    if old is None or old.dataset is None:
        return

    def work(job: Job) -> None:
        dataset, added, faulty = enlarging.enlarge(old, review)
        new = training.train_in(job, dataset, **training.settings_of(workspace, old))
        new = training.with_threshold_of(old, new)
        tested, found = compare_on_new_rows(new, old, len(dataset.table) - added)
        result = Retrained(old.picks.token, new.picks.token, added, faulty, tested)
        if found is not None and not found.too_few:
            measure = "wrong answers" if new.is_classifier and not found.brier else found.measure
            result = replace(result, measure=measure, errors=found[:4])
        workspace.deliver_retrained(job, new, result)

    workspace.start_job(Job(work, TITLE, large=training.is_large(old.dataset)), old.dataset)


def compare_on_new_rows(
    new: Trained, old: Trained, first_new_row: int
) -> "tuple[int, Difference | None]":
    """The number of added rows that were tested, and the two models' misses on them.

    The old model saw none of them. For the new one, each is predicted by the fit that held it out.
    """
    from evinam_core.diagnostics.constants import FEWEST_ROWS_TO_COMPARE
    from evinam_core.diagnostics.evaluation import Evaluation, Fold

    tested = comparison.evaluation(new)
    table, roles = tested.table, tested.roles
    ours, theirs = [], []
    for fold in tested.folds:
        test, counts = fold.split.test, fold.split.test_counts
        if (is_new := test >= first_new_row).any():
            counts = None if counts is None else counts[is_new]
            split = replace(fold.split, test=test[is_new], test_counts=counts)
            ours.append(Fold.of(fold.model, table, roles, split, 0))
            theirs.append(Fold.of(old.model, table, roles, split, 0))
    count = int(np.count_nonzero(new.tested_rows >= first_new_row))
    if count < FEWEST_ROWS_TO_COMPARE:
        return count, None
    first, second = (Evaluation(table, roles, tuple(each)) for each in (ours, theirs))
    return count, first.compare(first, second)
