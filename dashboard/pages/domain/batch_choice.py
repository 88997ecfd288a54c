"""The uploads that are kept: going back to one, removing one, and the marks that followed."""

import time

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.session import review
from dashboard.workspace.review import NewTable
from dashboard.workspace.screening import ReviewTable
from evinam_core.text.formatting import shorten


def show() -> None:
    """A popover that lists the batches, latest first."""
    work = review()
    if not work.batches:
        return
    # A new key closes the popover once its choice is made.
    key = f"batches-{work.current}-{len(work.batches)}"
    label = f"Your uploads ({len(work.batches):,})"
    with st.popover(label, icon=":material/history:", type="tertiary", key=key):
        for batch in reversed(work.batches):
            _line(batch)


def _line(batch: NewTable) -> None:
    work = review()
    marked = len(work.marks[batch.key].rows()) if batch.key in work.marks else 0
    marks = f"{marked:,} marked row{'s' * (marked != 1)}"
    came = time.strftime("%d %b %Y, %H:%M %Z", time.localtime(batch.came))
    with st.container(horizontal=True, vertical_alignment="center", width=520):
        st.markdown(
            f"{ui.strong(shorten(batch.name, 40))}  \n:gray[{ui.literal(came)} · {marks}]",
            width="stretch",
        )
        shown = batch.key == work.current
        st.button(
            "On show" if shown else "Show",
            key=f"show-{batch.key}",
            disabled=shown,
            on_click=work.show,
            args=[batch.key],
        )
        with st.popover("Remove", type="tertiary"):
            st.markdown(f"This removes the upload, with {marks}. It cannot be undone.")
            st.button(
                "Remove it", key=f"remove-{batch.key}", on_click=work.remove, args=[batch.key]
            )


def show_followed(screened: ReviewTable) -> None:
    """Say how many marks came from the file that this one corrects."""
    followed = screened.marks_in(review()).followed
    if followed is None:
        return
    words = (
        f"Marks followed {followed.found:,} of {followed.marked:,} marked "
        f"row{'s' * (followed.marked != 1)} from the earlier {ui.strong(followed.title)}."
    )
    if lost := followed.marked - followed.found:
        words += f" {lost:,} could not be found in this file."
    st.caption(f":material/bookmark_added: {words}")
