"""Declaring a column's valid range or labels."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.widgets import session, ui
from dashboard.widgets.picks import widget_key
from dashboard.workspace.declared import Valid
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import Column
from evinam_core.errors import InputError
from evinam_core.text.formatting import format_value, listed, shorten


def show(trained: Trained) -> None:
    """A popover that lists what is declared, and takes one more column."""
    declared = trained.glass_box.declared_
    columns = {c.name: c for c in trained.model.columns_ if c.period is None}
    if not columns:
        return
    label = "Valid values" + f" ({len(declared):,})" * bool(declared)
    with st.popover(label, icon=":material/rule_settings:", type="tertiary", key="valid-values"):
        st.caption(
            "Say what a column may hold. Any other value is always flagged, and a valid one is "
            "not flagged for being new. This is saved with the model, and changes no prediction."
        )
        for name, valid in declared.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f"{ui.strong(shorten(str(name), 40))}: {_words(valid)}", width="stretch"
                )
                if name in columns:
                    st.button(
                        "Remove",
                        key=f"undeclare-{name}",
                        type="tertiary",
                        on_click=session.workspace().declare,
                        args=[str(name), Valid(columns[name].kind)],
                    )
        name = st.selectbox("Column", columns, key=widget_key(trained, "valid column"))
        _ask(trained, columns[name], declared.get(name))


def _ask(trained: Trained, column: Column, now: Any) -> None:
    key = widget_key(trained, ("valid", column.name, repr(now)))
    with st.form(key, border=False):
        if column.kind == "category":
            labels = st.multiselect(
                "Valid labels",
                dict.fromkeys([*column.levels, *(now or ())]),
                now or column.levels,
                accept_new_options=True,
                help="Remove a label, or type one that training lacked.",
                key=f"{key}-labels",
            )
            valid = Valid(column.kind, tuple(labels))
        else:
            places = zip(st.columns(2), ("Lowest", "Highest"), now or (None, None), strict=True)
            ends = []
            for place, label, end in places:
                with place:
                    ends.append(_end(column, label, end, f"{key}-{label}"))
            valid = Valid(column.kind, (), *ends)
        pressed = st.form_submit_button("Declare", type="primary")
    if pressed:
        try:
            session.workspace().declare(str(column.name), valid)
        except InputError as error:
            st.error(ui.literal(error), icon=":material/error:")
        else:
            st.rerun()


def _end(column: Column, label: str, now: Any, key: str) -> float | None:
    """One end of a range, encoded. The highest date is valid for the whole of its day."""
    if column.kind == "number":
        return st.number_input(label, value=now, format="%g", placeholder="As in training", key=key)
    day = st.date_input(label, now and now.date(), "1700-01-01", "2200-12-31", key=key)
    if day is None:
        return None
    moment = pd.Timestamp(day) + pd.Timedelta(seconds=86_399 * (label == "Highest"))
    return float(np.squeeze(column.encode(pd.Series([moment]))))


def _words(valid: Any) -> str:
    if isinstance(valid, list):
        return ui.literal(listed([shorten(label, 30) for label in valid]))
    low, high = (None if end is None else format_value(end) for end in valid)
    if low is None or high is None:
        return ui.literal(f"at most {high}" if low is None else f"at least {low}")
    return ui.literal(f"{low} to {high}")
