"""Rows: one row's prediction, why it is so, how sure it is, and what would change it."""

from functools import partial

import streamlit as st

from dashboard.pages.rows import answer, fair_test, table_choice, verdict
from dashboard.pages.rows.browser import show_table
from dashboard.pages.rows.finder import USES, dataset_of, pick_row, row_labels, row_uses
from dashboard.pages.rows.what_if import edits_of, row_values, show_editor
from dashboard.widgets import heading, ui
from dashboard.widgets.picks import kept, ranked_features
from evinam_core.domain.unreadable import unreadable_cells
from evinam_core.text.formatting import shorten

# The choice of class belongs to the model, whichever of its tables is on show.
owner, _ = heading.show("Rows", "Why one row gets its prediction of {}.")
trained = table_choice.choose(owner)
model, roles, table = trained.glass_box, dataset_of(trained).roles, dataset_of(trained).table
features = ranked_features(trained)

picks = trained.picks
row, open_row = table_choice.selected_row(trained), partial(table_choice.open_row, trained)

with st.container(horizontal=True, vertical_alignment="bottom"):
    pick_row(trained, "row", row, open_row)
    browsing = st.toggle("Browse the table", **kept(trained, "browsing"))
if browsing:
    show_table(trained, owner, features, open_row)

edits, use = edits_of(trained, row), row_uses(trained)[row]
values, own = row_values(trained, row, edits), row_values(trained, row, {})
name = row_labels(trained, [row])[0] + ", edited" * bool(edits)
unread = {}
if (written := table_choice.as_written(owner, trained, row, edits)) is not None:
    unread = unreadable_cells(model, values, written)

with st.container(border=True):
    words, picture = st.columns([6, 5], gap="medium", vertical_alignment="center")
    with words:
        st.subheader(ui.literal(name), anchor=False)
        st.markdown(
            f":gray-badge[{ui.literal(shorten(trained.title, 40))}] "
            + (
                ":orange-badge[What-if] :gray[Your own values have no true value.]"
                if edits
                else f":blue-badge[{use}] :gray[{USES[use]}]"
            )
        )
        truth = table[roles.target].iloc[row]
        answer.show_prediction(trained, values, own if edits else None, truth, picture)
    if use == "Tested" and not edits:
        fair_test.show(trained, row, own)
    if not trained.is_classifier:
        verdict.show_exceedance(trained, values, own if edits else None)
    verdict.show_verdict(verdict.verdict_on(trained, values, written))
    verdict.show_unreadable(unread)

left, right = st.columns([7, 3])
with left.container(border=True, height="stretch"):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Why this prediction?")
        target_class = answer.pick_explained_class(owner, own, values)
    explanation = model.explain(values, target_class)
    answer.show_waterfall(trained, explanation, values, unread)
with right.container(border=True, height="stretch"):
    show_editor(trained, row, features)

st.subheader("Where does the uncertainty come from?")
answer.show_uncertainty(trained, explanation, values)

st.subheader("Why is this row higher or lower than another?")
with st.container(border=True):
    st.caption("Pick the row to compare it with.")
    other = picks.other_row
    if other is None:
        other = row if edits else (row + len(table) // 2) % len(table)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pick_row(trained, "other", other, partial(setattr, picks, "other_row"))
    both = (row_values(trained, other, {}), values)
    names = (row_labels(trained, [other])[0], name)
    answer.show_comparison(trained, target_class, both, names)
