"""Out of domain: screen a table, see the odd rows and why, review them, and take them away."""

import streamlit as st

from dashboard import ui
from dashboard.panels import domain_download, domain_list, domain_row, domain_source, domain_summary

st.title("Out of domain")
st.markdown("A model can be trusted only on rows like those it learned from. Find the others.")
trained = ui.need_model()
# Messages come and go in here, so what follows keeps its place and is not drawn anew.
with st.container():
    screened = domain_source.choose(trained)
    domain_download.show_other_marks(screened)

if screened is not None:
    with st.container(border=True):
        counts, threshold = st.columns([7, 4], gap="large", vertical_alignment="center")
        with counts:
            domain_summary.show_counts(screened)
        with threshold:
            domain_source.pick_threshold(trained)
        domain_summary.show_headline(screened)

    positions = domain_list.listed(screened)
    scatter, ranked = st.columns([5, 6], border=True)
    with scatter:
        domain_list.show_scatter(screened)
    with ranked:
        domain_list.show_table(screened, positions)
    domain_row.show(screened, positions)

    shifts, hand_off = st.columns([5, 6], border=True)
    with shifts:
        domain_summary.show_shifts(screened)
    with hand_off:
        domain_summary.show_hand_off(screened)
    with st.container(border=True):
        domain_download.show(screened)
