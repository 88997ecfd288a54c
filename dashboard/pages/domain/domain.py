"""Out of domain: screen a table, see the odd rows and why, review them, and take them away."""

import streamlit as st

from dashboard.pages.domain import (
    batch_verdict,
    charts,
    current_row,
    download,
    listing,
    over_time,
    selection,
    summary,
    table_choice,
)
from dashboard.pages.train import model_files
from dashboard.widgets import heading, session
from dashboard.widgets.session import review
from dashboard.workspace import history

# Streamlit redraws elements whose position changes. Messages go in this container to avoid that.
top = st.container()
if session.workspace().title is None:
    model_files.offer_to_open(session.workspace())
with top:
    trained, _ = heading.show("Out of domain", "Which predictions of {} not to trust, and why.")
    screened = table_choice.choose(trained)
    download.show_other_marks(screened)

if screened is not None:
    screened = screened.expecting(review().expected_in(screened.key))
    with st.container():
        if not history.learned(trained, review(), screened):
            batch_verdict.show(screened)
    with st.container(border=True):
        counts, threshold = st.columns([7, 4], gap="medium", vertical_alignment="center")
        with counts:
            summary.show_counts(screened)
        with threshold:
            table_choice.pick_threshold(trained)
        summary.show_headline(screened)
        with st.container():
            table_choice.pick_expected(screened)
        download.show(screened)

with st.container():
    over_time.show(trained)

if screened is not None:
    positions = listing.listed(screened)
    ranked, drawn = st.columns([8, 7], border=True)
    with ranked:
        with st.container():
            several = selection.show(screened)
        listing.show_table(screened, positions, 440 if several else 620)
    with drawn:
        charts.show(screened)
    current_row.show(screened, positions)

    parts = [summary.show_shifts]
    if screened.hand_off is not None:
        parts.append(summary.show_hand_off)
    for column, show in zip(st.columns(len(parts), border=True), parts, strict=True):
        with column:
            show(screened)
