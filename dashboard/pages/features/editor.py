"""Editing a shape by hand: select a part, see what the change would do, and keep it."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from dashboard.pages.features.edit_fields import selected_spans, show_fields, take_selection
from dashboard.widgets import edits, ui
from dashboard.widgets.picks import kept, showing
from dashboard.workspace import editing
from dashboard.workspace.draft import Draft
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import Column
from evinam_core.errors import InputError
from evinam_core.model.edits import Action, Edit
from evinam_core.model.protocols import GlassBox
from evinam_core.plots.edited import is_edited
from evinam_core.plots.overlay import overlaid, overlay_figure
from evinam_core.plots.scales import effect_title
from evinam_core.plots.terms import class_sign, shape_view
from evinam_core.plots.view import Curve, View

_LONGEST_REASON = 500
_MIRRORED: dict[Action, Action] = {"rising": "falling", "falling": "rising"}


def offer(trained: Trained, feature: Hashable) -> None:
    """The switch that unfolds the editor, if this shape can be edited."""
    if _can_edit(trained, feature):
        st.toggle(
            "Edit this shape",
            help="If you know better than the data, correct a part of the shape. You see what "
            "that does before you keep it, and can undo it.",
            **kept(trained, "editing"),
        )


def is_open(trained: Trained, feature: Hashable) -> bool:
    return trained.picks.editing and _can_edit(trained, feature)


def _can_edit(trained: Trained, feature: Hashable) -> bool:
    model = trained.glass_box
    return model.evidence_ == "counted" and trained.n_classes <= 2 and feature != model.exposure_


def _draft(trained: Trained, view: View) -> tuple[Draft, Column]:
    picks, feature = trained.picks, view.bands.feature
    if picks.draft.feature != feature:
        _clear(trained, feature)
    return picks.draft, next(each for each in trained.glass_box.terms_ if each.name == feature)


def _clear(trained: Trained, feature: Hashable) -> None:
    trained.picks.draft = Draft(feature, turn=trained.picks.draft.turn + 1)


def show_chart(trained: Trained, view: View, draw: Callable[..., Figure]) -> str:
    """Draw the large shape, on which a drag selects, and give the caption that says so."""
    draft, column = _draft(trained, view)
    key = f"editing-{draft.turn}"
    ui.chart(
        draw(selected=selected_spans(draft, column, view)).update_layout(
            dragmode="select", selectdirection="h"
        ),
        key,
        on_select=partial(take_selection, draft, column, view, key),
        selection_mode="box",
        config={"displayModeBar": False},
    )
    return (
        "**Drag across the chart** to select levels. Each drag adds to them."
        if column.kind == "category"
        else "**Drag across the chart** to select a range, or type its ends. Leave one empty to "
        "take in every value on that side."
    )


def show_panel(trained: Trained, view: View) -> None:
    """The fields, then what the edit would do, and the button that keeps it."""
    draft, column = _draft(trained, view)
    show_fields(trained, draft, column, view)
    if (edit := draft.place(column)) is None or (edit.action == "set" and draft.value is None):
        return
    try:
        draft.check(column)
        edit = _as_meant(trained, edit, draft, view.target_class)
        with st.spinner("Trying the edit…"):
            after, _ = editing.preview(trained, edit)
    except InputError as error:
        st.warning(ui.literal(error), icon=":material/warning:")
        return
    st.subheader("If you keep it", anchor=False)
    _show_shapes(trained, after, view)
    _offer_to_keep(trained, edit)


def show_pair_panel(trained: Trained, label: str) -> None:
    """A pair can only be removed as a whole."""
    if not _can_edit(trained, label) or is_edited(trained.glass_box, label):
        return
    if trained.picks.draft.feature != label:
        _clear(trained, label)
    draft = trained.picks.draft
    if st.toggle(
        "Remove this pair",
        **showing(trained, ("remove", label), draft.whole, partial(setattr, draft, "whole")),
    ):
        st.subheader("If you remove it", anchor=False)
        _offer_to_keep(trained, Edit(label, "remove"))


def _as_meant(trained: Trained, edit: Edit, draft: Draft, target_class: Any) -> Edit:
    """The draft speaks of the class on show, and an edit of the second class."""
    sign = class_sign(trained.glass_box, target_class)
    if edit.action == "set":
        return replace(edit, value=sign * (draft.effect(trained.glass_box.shape_scale) or 0.0))
    return replace(edit, action=_MIRRORED.get(edit.action, edit.action)) if sign < 0 else edit


def _offer_to_keep(trained: Trained, edit: Edit) -> None:
    after, review = editing.preview(trained, edit)
    lines = review.summary("**{}**".format)
    if trained.dataset is None:
        lines = [_rows_there(trained.glass_box, after, edit.feature), *lines]
        lines.append(
            "**The cost is unknown.** A saved model has no rows to be tested on, so it "
            "has no scores while it is edited."
        )
    elif review.cost is None:
        lines.append(
            "**It cannot be kept.** None of the fits that were tested can take it, so it "
            "could not be scored."
        )
    st.markdown("\n".join(f"- {line}" for line in lines))
    draft = trained.picks.draft

    def keep() -> None:
        # The reason can arrive together with the click, and be handled after it.
        reason = st.session_state.get(reason_field["key"], draft.reason).strip()
        edits.change(editing.keep, trained, [replace(edit, reason=reason)])
        _clear(trained, edit.feature)
        trained.picks.editing = False

    reason_field = showing(trained, "reason", draft.reason, partial(setattr, draft, "reason"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Reason",
            placeholder="What you know that the data do not",
            max_chars=_LONGEST_REASON,
            **reason_field,
        )
        st.button(
            "Keep this edit",
            type="primary",
            icon=":material/check:",
            on_click=keep,
            disabled=trained.dataset is not None and review.cost is None,
        )
        st.button("Discard", on_click=_clear, args=(trained, edit.feature))


def _rows_there(before: GlassBox, after: GlassBox, term: Hashable) -> str:
    """Without the rows, they are counted from the model's own tallies."""
    old, new = (each.shape(term).query("count > 0") for each in (before, after))
    changed = old["count"] @ (old["contribution"].to_numpy() != new["contribution"].to_numpy())
    return f"**It changes about {changed:,.0f} of the {old['count'].sum():,.0f} training rows.**"


def _show_shapes(trained: Trained, after: GlassBox, view: View) -> None:
    feature, target_class = view.bands.feature, view.target_class
    shapes = {
        title: overlaid(each.shape(feature, target_class))
        for title, each in (("After", after), ("Before", trained.glass_box))
    }
    if isinstance(view.main, Curve):
        # Only the edited curve has points at its jumps.
        bands = after.bands(feature, target_class)
        view = shape_view(after, bands, tails=trained.picks.tails and view.trimmed)
    figure = overlay_figure(
        view, shapes, view.bands.scale, effect_title(view.bands, after.target_name_)
    )
    ui.chart(figure.update_layout(height=300), "edit-preview", config=ui.STILL)
