"""A model's edits, each with its undo."""

import streamlit as st

from dashboard.widgets import edits, ui
from dashboard.workspace import editing
from dashboard.workspace.trained import Trained
from evinam_core.plots.terms import edit_in_words


def show_edits(trained: Trained) -> None:
    """Nothing is drawn for a model without edits."""
    model = trained.glass_box
    if not model.edits_:
        return
    st.subheader("Edits", anchor=False)
    st.caption(
        "Made by hand, in this order. Every page, the report and the saved model include them."
    )
    for position, edit in enumerate(model.edits_):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            reason = f"  \n:gray[{ui.literal(edit.reason)}]" * bool(edit.reason)
            words = ui.literal(edit_in_words(model, edit))
            st.markdown(f"{ui.strong(edit.feature)}: {words}{reason}", width="stretch")
            st.button(
                "Undo",
                icon=":material/undo:",
                # With the count, a second click cannot undo the edit that took this one's place.
                key=f"undo-{position}-of-{len(model.edits_)}",
                on_click=edits.change,
                args=(editing.undo, trained, position),
            )
