"""Pick a data set from OpenML. Nothing is requested until a button is pressed."""

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace.forms import OpenMLSearch
from evinam_core.data import openml_sets
from evinam_core.data.openml_sets import About, Listing
from evinam_core.data.paper_sets import PAPER_SETS
from evinam_core.errors import EviNAMError, InputError


def choose() -> About | None:
    """The data set whose download was just asked for, if any."""
    st.caption("OpenML is a public library of tables. Downloading one needs a connection.")
    paper, search = st.columns(2, gap="large")
    chosen = None
    for column, panel in ((paper, _from_the_paper), (search, _from_a_search)):
        with column:
            try:
                chosen = panel() or chosen
            except EviNAMError as error:
                st.error(ui.literal(error), icon=":material/error:")
    return chosen


def _from_the_paper() -> About | None:
    listing = st.selectbox(
        "A data set from the EviNAM paper",
        PAPER_SETS,
        format_func=_label,
        key="data-openml-paper",
        persist_state="session",
    )
    if st.button("Download", key="data-openml-download-paper", icon=":material/download:"):
        with st.spinner("Asking OpenML…"):
            return openml_sets.describe(listing.id)
    return None


def _from_a_search() -> About | None:
    with (
        st.form("data-openml-form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        query = st.text_input(
            "Or any other, by name or id", key="data-openml-query", placeholder="diabetes, or 37"
        )
        asked = st.form_submit_button("Search", key="data-openml-search", icon=":material/search:")
    workspace = session.workspace()
    if asked:
        workspace.openml = OpenMLSearch()
        with st.spinner("Asking OpenML…"):
            workspace.openml.matches = _find(query.strip())
    if not (matches := workspace.openml.matches):
        return None

    listing = st.selectbox("Found", matches, format_func=_label, key="data-openml-match")
    about = _described(listing.id)
    with st.container(height=160):
        st.text(about.description[:5000] or "No description.")
    if about.warning:
        st.warning(about.warning, icon=":material/warning:")
    listing.check_size()
    pressed = st.button("Download", key="data-openml-download-match", icon=":material/download:")
    return about if pressed else None


def _find(query: str) -> list[Listing]:
    if query.isdecimal() and len(query) < 12:
        return [openml_sets.listing_of(_described(int(query)))]
    if matches := openml_sets.search(query):
        return matches
    raise InputError(f"OpenML has no active data set with {query!r} in its name.")


def _described(data_id: int) -> About:
    """Failures are remembered too, or every later click on the page would wait for OpenML."""
    known = session.workspace().openml.described
    if data_id not in known:
        try:
            with st.spinner("Asking OpenML…"):
                known[data_id] = openml_sets.describe(data_id)
        except EviNAMError as error:
            known[data_id] = str(error)
    if isinstance(about := known[data_id], str):
        raise EviNAMError(about)
    return about


def _label(listing: Listing) -> str:
    facts = [
        listing.task,
        listing.rows and f"{listing.rows:,} rows",
        listing.features and f"{listing.features:,} features",
        listing.version and f"version {listing.version}",
        f"id {listing.id}",
    ]
    return f"{listing.name} · {', '.join(str(fact) for fact in facts if fact)}"
