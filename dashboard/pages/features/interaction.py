"""The note that a feature acts together with another, and the click that adds their pair."""

from collections.abc import Hashable

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace import training
from dashboard.workspace.jobs import Job
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import shorten

_ADDING = "adding a pair"


def show_interaction(trained: Trained, feature: Hashable) -> None:
    """Pairs are ranked in the background, and the note appears once they are."""
    if trained.glass_box.evidence != "counted":
        return
    workspace = session.workspace()
    job, advice = training.advise(workspace, trained)
    if job is not None:
        _await(job)
    if advice is None or (found := advice.partner(feature)) is None:
        return

    def add() -> None:
        pairs = [*trained.glass_box.pairs_.values(), found.pair]
        training.start_variant(workspace, keep_picks=True, interactions=pairs)
        trained.cache.put(_ADDING, None, workspace.job)

    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        words = found.describe(lambda name: ui.strong(shorten(name, 60)))
        st.caption(f":orange[:material/shuffle:] {words}", width="stretch")
        st.button(
            "Add this pair",
            icon=":material/add:",
            help="Trains again on the same rows. This model is kept for the Quality page.",
            disabled=workspace.job is not None and workspace.job.active,
            on_click=add,
        )
    if workspace.job is trained.cache.peek(_ADDING):
        ui.show_ending(workspace.job)


def _await(job: Job) -> None:
    @st.fragment(run_every=0.5)
    def waiting() -> None:
        if not job.active:
            st.rerun()

    waiting()
