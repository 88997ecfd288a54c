"""The verdict on the table on show: a few sentences, with their numbers folded away."""

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.session import review
from dashboard.workspace import history
from dashboard.workspace.screening import ReviewTable
from evinam_core.diagnostics.batch_text import BatchText
from evinam_core.text.units import Units

_BOXES = {
    "worse": (st.error, ":material/trending_down:"),
    "shifted": (st.warning, ":material/swap_horiz:"),
    "too few": (st.info, ":material/help:"),
    "fine": (st.success, ":material/check_circle:"),
}


def show(screened: ReviewTable) -> None:
    """Held-out rows are the model's test, and cannot fail it. Only a shift in them is news."""
    model, verdict = screened.source.glass_box, history.verdict_on(screened, review())
    words = BatchText(verdict, model.target_name_, Units(model.units_))
    if not screened.uploaded and not verdict.shifted:
        return
    grounds = words.grounds if screened.uploaded else [words.shifts]
    if screened.uploaded and not verdict.measures:
        grounds.insert(1, words.cautions[0])
    box, icon = _BOXES[verdict.status]
    box(f"{ui.strong(words.headline)} {ui.literal(' '.join(grounds))}", icon=icon)
    with st.expander("The numbers behind this verdict"):
        if verdict.measures:
            st.table(words.scores.map(ui.literal), hide_index=True, border="horizontal")
            told = f"{verdict.targets:,} rows have a true value."
            st.caption(ui.literal(" ".join([told, *words.cautions])))
        st.markdown(ui.literal(words.average))
        st.table(words.parts.map(ui.literal), hide_index=True, border="horizontal", width="content")
        st.download_button(
            "Download the verdict",
            verdict.as_json(),
            file_name="verdict.json",
            mime="application/json",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
