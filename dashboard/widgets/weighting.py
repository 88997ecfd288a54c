"""Say how the weights are read, and offer the other reading."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from dashboard.widgets import session
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.loading import facts_of, with_roles
from evinam_core.data.roles import Weighting
from evinam_core.text.rows import READINGS


def show(dataset: Dataset, then: Callable[[], None] | None = None, disabled: bool = False) -> None:
    """Nothing, unless the rows are weighted. ``then`` is called after a change."""
    facts = facts_of(dataset)
    if facts.weighting is None:
        return
    other: Weighting = "relative" if facts.weighting == "counts" else "counts"

    def change() -> None:
        workspace = session.workspace()
        # Another tab of this browser may have changed the data.
        if workspace.dataset is dataset:
            workspace.set_dataset(with_roles(dataset, replace(dataset.roles, weighting=other)))
            if then is not None:
                then()

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown(READINGS[facts.weighting], width="stretch")
        if facts.could_be_counts:
            st.button(f"Read them as {other}", key="weighting", on_click=change, disabled=disabled)
