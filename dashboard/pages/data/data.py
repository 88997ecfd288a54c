"""Get a table, look at it, and say what to predict from what."""

import streamlit as st

from dashboard.pages.data import cautions, corrections, preview, reading, role_pickers, sources
from dashboard.widgets import earlier, session, ui
from dashboard.workspace import loading, training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts
from evinam_core.text.formatting import shorten


def show_heading(dataset: Dataset) -> None:
    st.header(ui.literal(dataset.title), anchor=False)
    rows, columns = dataset.table.shape
    brief = dataset.description if len(dataset.description) <= 300 else ""
    size = f"{rows:,} {'row' if rows == 1 else 'rows'}, {columns:,} columns."
    st.markdown(ui.literal(f"{size} {brief}"))
    if dataset.credit:
        st.caption(f"Source: {ui.literal(dataset.credit)}")
    if dataset.description and not brief:
        with st.expander("About this data set", icon=":material/info:"):
            st.text(dataset.description[:20_000])


def offer_to_train(dataset: Dataset, ready: bool) -> None:
    """The button names the target, since that is only a guess until the user has checked it."""
    workspace, row = session.workspace(), st.container(horizontal=True)
    begun = workspace.trained is not None or workspace.training
    if not begun and row.button(
        f"Train to predict {ui.strong(shorten(dataset.roles.target, 50))}",
        key="data-train",
        type="primary",
        icon=":material/play_arrow:",
        disabled=not ready,
    ):
        training.start_as_chosen(workspace)
        st.switch_page(ui.TRAIN)
    if row.button(
        "Back to the model" if begun else "Options first",
        key="data-continue",
        type="primary" if begun else "secondary",
        icon=":material/arrow_forward:" if begun else ":material/tune:",
        disabled=not ready,
    ):
        st.switch_page(ui.TRAIN)


def show_dataset(dataset: Dataset, facts: Facts) -> None:
    show_heading(dataset)
    sources.choose_sheet(dataset, facts)
    reading.warn_of_losses(facts)
    with st.container(border=True):
        role_pickers.show(dataset, facts)
        cautions.show_repeated_id(dataset, facts)
        cautions.show(facts)
        if facts.problem:
            st.warning(ui.literal(facts.problem), icon=":material/warning:")
        offer_to_train(dataset, ready=facts.problem is None)
    earlier.show(session.workspace())
    preview.show(dataset, facts)
    options = reading.show(facts, key=f"data-options-{facts.token}")
    if options is not None and facts.origin is not None:
        sources.try_to_load(facts.origin, options, before=dataset)
    corrections.show(dataset, facts)


st.title("Data")
current = session.workspace().dataset
if current is None:
    sources.show_failure(None)
    sources.show(None)
else:
    known = loading.facts_of(current)
    sources.show_failure(current)
    # The key changes with the table, which closes the expander when another is loaded.
    with st.expander("Use other data", icon=":material/swap_horiz:", key=f"data-{known.token}"):
        sources.show(current)
    show_dataset(current, known)
