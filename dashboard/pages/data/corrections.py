"""Merge or rename a column's labels, and mark its values as missing."""

import pandas as pd
import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts
from dashboard.workspace.loading import with_replacements
from evinam_core.data.columns import label_key
from evinam_core.data.read.corrections import BLANK, correct
from evinam_core.data.read.options import value_text
from evinam_core.data.roles import is_whole, kind_of
from evinam_core.text.formatting import shorten

_MOST_LISTED = 500
# A column of numbers with no more values than this may hold codes, such as 1 for male.
_MOST_CODES = 30


def show(dataset: Dataset, facts: Facts) -> None:
    key = f"data-correct-{facts.token}"
    panel = st.expander("Merge labels, or mark values as missing", icon=":material/edit:", key=key)
    with panel:
        st.caption("Corrections are saved with the model, and apply to the tables that it screens.")
        names = list(dataset.table.columns)
        with st.container(horizontal=True):
            name = st.selectbox(
                "Column", names, None, placeholder="Choose a column", key=f"{key}-column", width=230
            )
            if name is None:
                return
            column = dataset.table[name]
            # Every correction gives new keys, which empties the widgets for the next one.
            key = f"{key}-{name}-{hash(repr(facts.asked.corrections.get(name)))}"
            counts = _counts(column)
            values = st.multiselect(
                "Values",
                list(counts),
                format_func=lambda text: _shown(text, counts),
                accept_new_options=len(counts) >= _MOST_LISTED,
                placeholder="Choose values"
                if len(counts) < _MOST_LISTED
                else "Choose or type values",
                key=f"{key}-values",
                width=476,
            )
        if (replacements := _ask(column, values, list(counts), key)) is not None:
            if correct(column.to_frame(), {name: replacements})[1]:
                session.workspace().set_dataset(with_replacements(dataset, name, replacements))
                st.rerun()
            st.warning("That would change no cell.", icon=":material/warning:")
        if name in facts.corrected:
            st.caption(f"{ui.literal(facts.corrected[name])} **Undo** is above the Train button.")


def _ask(
    column: pd.Series, values: list[str], present: list[str], key: str
) -> dict[str, str | None] | None:
    """The replacements for ``values``, once the user has pressed a button."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if _takes_labels(column):
            typed = st.selectbox(
                "Call them",
                [text for text in present if text != BLANK],
                None,
                accept_new_options=True,
                placeholder="Choose or type a label",
                key=f"{key}-label",
                width=230,
            )
            label = (typed or "").strip()
            if label not in present:
                # The reader takes labels that differ only in case for one, and so must this.
                others = {label_key(text): text for text in present if text not in values}
                label = others.get(label_key(label), label)
            verb = "Rename" if len(values) == 1 and label not in present else "Merge"
            # It does not wait for a label, since the click itself sends one that was just typed.
            if st.button(verb, key=f"{key}-merge", disabled=not values):
                return {value: label for value in values if label and value != label}
        if st.button("Mark as missing", key=f"{key}-missing", disabled=not values):
            return {value: None for value in values if value != BLANK}
    return None


def _counts(column: pd.Series) -> dict[str, int]:
    """The rows of each value that is offered. Codes for "not known" are common, or extreme."""
    counts = column.value_counts()
    counts = counts[counts > 0]
    if kind_of(column) in ("number", "date") and len(counts) > _MOST_LISTED:
        ends = counts.index.isin([counts.index.min(), counts.index.max()])
        counts = pd.concat([counts[ends], counts[~ends]])
    listed = counts.iloc[:_MOST_LISTED]
    if kind_of(column) == "category":
        listed = listed.sort_index(key=lambda labels: labels.astype(str).str.casefold())
    else:
        listed = listed.sort_index()
    found = {value_text(value): int(count) for value, count in listed.items()}
    if (blanks := int(column.isna().sum())) and _takes_labels(column):
        found[BLANK] = blanks
    return found


def _takes_labels(column: pd.Series) -> bool:
    if kind_of(column) == "number":
        return column.nunique() <= _MOST_CODES and is_whole(column)
    return kind_of(column) == "category"


def _shown(text: str, counts: dict[str, int]) -> str:
    name = shorten(text, 60) if text else "Blank"
    if text not in counts:
        return name
    return f"{name} ({counts[text]:,} row{'s' * (counts[text] != 1)})"
