"""Out of domain: screen a table, see the odd rows and why, review them, and take them away."""

import streamlit as st

from dashboard import heading, state
from dashboard.panels import (
    domain_download,
    domain_list,
    domain_row,
    domain_source,
    domain_summary,
    train_files,
)
from dashboard.panels.domain_review import review

# Messages come and go in here, so what follows keeps its place and is not drawn anew.
top = st.container()
if state.workspace().title is None:
    train_files.offer_to_open(state.workspace())
with top:
    trained, _ = heading.show("Out of domain", "Which predictions of {} not to trust, and why.")
    screened = domain_source.choose(trained)
    domain_download.show_other_marks(screened)

if screened is not None:
    screened = screened.expecting(review().expected)
    with st.container(border=True):
        counts, threshold = st.columns([7, 4], gap="medium", vertical_alignment="center")
        with counts:
            domain_summary.show_counts(screened)
        with threshold:
            domain_source.pick_threshold(trained)
        domain_summary.show_headline(screened)
        with st.container():
            domain_source.pick_expected(screened)
        domain_download.show(screened)

    positions = domain_list.listed(screened)
    ranked, scatter = st.columns([4, 3], border=True)
    with ranked:
        domain_list.show_table(screened, positions)
    with scatter:
        domain_list.show_scatter(screened)
    domain_row.show(screened, positions)

    parts = [domain_summary.show_shifts]
    if screened.hand_off is not None:
        parts.append(domain_summary.show_hand_off)
    for column, show in zip(st.columns(len(parts), border=True), parts, strict=True):
        with column:
            show(screened)
