"""The top of the pages that describe a model."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import edits, ui
from dashboard.workspace.trained import Trained


def show(title: str, purpose: str) -> tuple[Trained, DeltaGenerator]:
    """The model, and a row for controls beside the title. ``{}`` in ``purpose`` is the target."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    words = row.container(gap=None, key="heading")
    words.title(title)
    trained = ui.need_model()
    source = f"{'Data' if trained.dataset else 'Saved model'}: {ui.literal(trained.title)}"
    if count := len(trained.glass_box.edits_):
        source += f", with {count:,} {'edit' if count == 1 else 'edits'} by hand"
    words.markdown(f"{purpose.format(ui.strong(trained.model.target_name_))} :gray[{source}]")
    edits.offer_again(trained)
    return trained, row
