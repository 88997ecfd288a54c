"""Marking the selected rows together, whether or not they are flagged."""

from functools import partial

import streamlit as st

from dashboard.pages.domain.listing import focus_of
from dashboard.widgets.picks import showing
from dashboard.widgets.session import review
from dashboard.workspace.picks import ALL
from dashboard.workspace.review import CONFIRMED, DISMISSED
from dashboard.workspace.screening import ReviewTable

_ACTIONS = {
    "Mark all as faulty": (CONFIRMED, ":material/flag:"),
    "Mark all as fine": (DISMISSED, ":material/check:"),
    "Unmark all": (None, ":material/undo:"),
}


def show(screened: ReviewTable) -> bool:
    """Offer it if several rows are selected, and say whether they are."""
    focus, marks = focus_of(screened), screened.marks_in(review())
    if len(rows := focus.selected) < 2:
        return False

    def decide(decision: str | None) -> None:
        for row in rows:
            marks.decide(row, decision)

    def note(text: str) -> None:
        # A row's own note is kept, and only the note that all of them share is replaced.
        for row in rows:
            own = "" if shared else marks.notes.get(row, "")
            marks.note(row, own if text.strip() in own else f"{own} {text}")

    notes = {marks.notes.get(row, "") for row in rows}
    shared = notes.pop() if len(notes) == 1 else ""
    decisions = {marks.decisions.get(row) for row in rows}
    ranks = screened.ranking.ranks[screened.ranked(rows)]
    flagged = int((ranks < screened.ranking.flagged(review().rate)).sum())
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{len(rows):,} rows selected**, {flagged:,} flagged.", width="stretch")
            st.button(
                "Deselect",
                icon=":material/close:",
                type="tertiary",
                on_click=partial(focus.show, ALL),
            )
        with st.container(horizontal=True, gap="small"):
            for label, (decision, icon) in _ACTIONS.items():
                done = decisions == {decision}
                st.button(label, icon=icon, disabled=done, on_click=partial(decide, decision))
        st.text_input(
            "Add a note to all",
            placeholder="Add a note to all",
            label_visibility="collapsed",
            **showing(screened.source, ("note for all", focus.turn), shared, note),
        )
    return True
