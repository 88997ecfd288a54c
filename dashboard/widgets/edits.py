"""Changing a model's edits from a page, and the offer of those that an earlier model had."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace import editing
from dashboard.workspace.trained import Trained
from evinam_core.errors import InputError
from evinam_core.plots.terms import edit_in_words


def change(how: Callable[..., None], trained: Trained, what: Any) -> None:
    """A button's call of `editing.keep` or `editing.undo`, which says so if it is refused."""
    try:
        how(session.workspace(), trained, what)
    except InputError as error:
        st.toast(
            f"Nothing was changed. {ui.literal(error)}", icon=":material/warning:", duration="long"
        )


def offer_again(trained: Trained) -> None:
    """After retraining, one click gives the new model the edits of the old."""
    workspace = session.workspace()
    if not (waiting := editing.waiting(workspace, trained)):
        return
    possible = [edit for edit, obstacle in waiting.items() if not obstacle]
    with st.container(border=True):
        some = "an edit" if len(waiting) == 1 else "edits"
        lines = [f"**This model lacks {some} that you made to an earlier one.**", ""]
        for edit, obstacle in waiting.items():
            words = ui.literal(edit_in_words(trained.glass_box, edit))
            why_not = f" :orange[It cannot be applied. {ui.literal(obstacle)}]" * bool(obstacle)
            lines.append(f"- {ui.strong(edit.feature)}: {words}{why_not}")
        st.markdown("\n".join(lines))
        with st.container(horizontal=True):
            st.button(
                "Apply again",
                icon=":material/edit:",
                disabled=not possible,
                on_click=change,
                args=(editing.keep, trained, possible),
            )
            st.button("Forget", on_click=editing.forget, args=(workspace, trained))
