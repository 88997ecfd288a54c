"""The note that a feature acts together with another, and the click that adds their pair."""

from collections.abc import Hashable

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace import training
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import shorten

_ADDING = "adding a pair"


def show_interaction(trained: Trained, feature: Hashable) -> None:
    """Pairs are ranked in the background, and the note appears once they are."""
    if trained.glass_box.evidence_ != "counted":
        return
    job, _ = training.advise(session.workspace(), trained)
    # Only the note is redrawn. Redrawing the page would lose a click or a download under way.
    st.fragment(_note, run_every=None if job is None else 1.0)(trained, feature)


def _note(trained: Trained, feature: Hashable) -> None:
    workspace = session.workspace()
    _, advice = training.advise(workspace, trained)
    if advice is None or (found := advice.partner(feature)) is None:
        return

    def add() -> None:
        pairs = [*trained.glass_box.pairs_.values(), found.pair]
        training.start_variant(workspace, keep_picks=True, interactions=pairs)
        trained.cache.put(_ADDING, None, workspace.job)

    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        words = found.describe(lambda name: ui.strong(shorten(name, 60)))
        st.caption(f":orange[:material/shuffle:] {words}", width="stretch")
        added = st.button(
            "Add this pair",
            icon=":material/add:",
            help="Trains again on the same rows. This model is kept for the Quality page.",
            disabled=workspace.job is not None and workspace.job.active,
            on_click=add,
        )
    if added:
        st.rerun()
    if workspace.job is trained.cache.peek(_ADDING):
        ui.show_ending(workspace.job)
