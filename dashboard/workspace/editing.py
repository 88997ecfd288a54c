"""Keeping and undoing edits of a model's shapes, and offering them to later models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dashboard.workspace.cache import Cache
from dashboard.workspace.draft import KeptEdit
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.data.examples import Examples
from evinam_core.errors import InputError
from evinam_core.model.edits import Edit
from evinam_core.model.protocols import GlassBox

if TYPE_CHECKING:
    from evinam_core.diagnostics.edits import EditReview
    from evinam_core.diagnostics.evaluation import Evaluation


def preview(trained: Trained, edit: Edit) -> "tuple[GlassBox, EditReview]":
    """The model as it would be with one more edit, and what that would do."""
    from evinam_core.diagnostics.edits import review_edit

    def work() -> "tuple[GlassBox, EditReview]":
        rows = _training_rows(trained)
        after = trained.glass_box.with_edits([edit], **rows)
        return after, review_edit(trained.glass_box, after, rows.get("X"), _all_folds(trained))

    return trained.cache.get("edit preview", edit, work, most=4)


def keep(workspace: Workspace, trained: Trained, edits: Sequence[Edit]) -> None:
    """Add ``edits`` to the workspace's model. If one does not suit it, nothing changes."""
    model = trained.glass_box.with_edits(edits, **_training_rows(trained))
    added = [_kept(trained, edit) for edit in model.edits_[len(trained.glass_box.edits_) :]]
    given = [*added, *(_kept(trained, edit) for edit in edits)]
    kept = (*(each for each in workspace.edits if each not in given), *added)
    workspace.set_edited(_as_edited(trained, model), kept)


def undo(workspace: Workspace, trained: Trained, position: int) -> None:
    """Take back one edit. Later models are no longer offered it."""
    gone = _kept(trained, trained.glass_box.edits_[position])
    kept = tuple(each for each in workspace.edits if each != gone)
    model = trained.glass_box.without_edit(position, **_training_rows(trained))
    workspace.set_edited(_as_edited(trained, model), kept)


def waiting(workspace: Workspace, trained: Trained) -> dict[Edit, str]:
    """Edits of earlier models that this one lacks, each with why it cannot have it, if so."""
    model = trained.glass_box
    lacking = tuple(
        each
        for each in workspace.edits
        if each.target == model.target_name_ and each.edit not in model.edits_
    )

    def obstacle(kept: KeptEdit) -> str:
        if kept.edit.action == "set" and kept.scale != model.shape_scale:
            return "Its value is on another scale than this model's effects."
        try:
            model.with_edits([kept.edit])
        except InputError as error:
            return str(error)
        return ""

    return trained.cache.get(
        "waiting edits", lacking, lambda: {each.edit: obstacle(each) for each in lacking}
    )


def forget(workspace: Workspace, trained: Trained) -> None:
    """Stop offering the `waiting` edits."""
    gone, target = waiting(workspace, trained), trained.model.target_name_
    workspace.edits = tuple(
        each for each in workspace.edits if each.target != target or each.edit not in gone
    )


def _kept(trained: Trained, edit: Edit) -> KeptEdit:
    return KeptEdit(edit, trained.model.target_name_, trained.glass_box.shape_scale)


def _training_rows(trained: Trained) -> dict[str, Any]:
    """What lets an edit keep the average prediction exactly. A model's file has no rows."""
    if (dataset := trained.dataset) is None or trained.split is None:
        return {}
    rows = Examples.of(dataset.table, dataset.roles, trained.split.rows)
    return {"X": rows.X, "sample_weight": rows.weights}


def _all_folds(trained: Trained) -> "Evaluation | None":
    tested, whole = trained.evaluation, trained.all_folds
    if tested is None or whole is None:
        return tested
    whole = replace(tested, folds=whole.folds)
    return whole if whole.threshold == tested.threshold else whole.at_threshold(tested.threshold)


def _as_edited(trained: Trained, model: GlassBox) -> Trained:
    """The fits that were tested get the same edits, so that every score is the edited model's."""
    from evinam_core.diagnostics.edits import edited_evaluation

    if (whole := _all_folds(trained)) is None:
        return replace(trained, model=model, scores=model.held_out_, cache=Cache())
    tested = edited_evaluation(whole, model)
    model.held_out_ = tested.scores
    return replace(
        trained,
        model=model,
        split=tested.folds[0].split,
        scores=tested.scores,
        evaluation=tested,
        all_folds=whole if len(tested.folds) < len(whole.folds) else None,
        cache=Cache(),
    )
