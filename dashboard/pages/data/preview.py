"""A look at the table: its first rows, and a line about each column."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts
from evinam_core.plots.labels import shorten_apart

_ROWS = 200
_COLUMNS = 100
_CHARACTERS = 200
_NAME = 30


def show(dataset: Dataset, facts: Facts) -> None:
    rows, columns = st.tabs(["First rows", "Columns"])
    with rows:
        _first_rows(dataset, facts)
    with columns:
        st.dataframe(_column_lines(dataset, facts), hide_index=True)


def _first_rows(dataset: Dataset, facts: Facts) -> None:
    head = dataset.table.iloc[:_ROWS, :_COLUMNS].copy()
    formats: dict[Any, Any] = {}
    for name, column in head.items():
        kind = facts.summary.loc[name, "type"]
        if kind in ("category", "clock"):
            # A categorical column would take every one of its levels to the browser.
            codes, labels = pd.factorize(column)
            texts = [*(str(label)[:_CHARACTERS] for label in labels), None]
            head[name] = [texts[code] for code in codes]
        elif kind == "date" and (column.dropna() == column.dropna().dt.normalize()).all():
            formats[name] = st.column_config.DateColumn()
        elif kind == "number" and 0 < column.abs().max() < 0.01:
            formats[name] = st.column_config.NumberColumn(format="%.3e")
    for name, short in zip(head, shorten_apart(head, _NAME), strict=True):
        if short != name:
            formats[name] = {**formats.get(name, {}), "label": short, "help": ui.literal(name)}
    head.index += 1
    st.dataframe(
        head, height=320 if len(head) > 8 else "auto", column_config=formats, placeholder=""
    )
    if dataset.table.shape[1] > _COLUMNS:
        st.caption(f"The first {_COLUMNS} of {dataset.table.shape[1]:,} columns.")


def _column_lines(dataset: Dataset, facts: Facts) -> pd.DataFrame:
    roles, summary = dataset.roles, facts.summary
    uses = {name: f"Left out. {reason}" for name, reason in facts.left_out.items()}
    if roles.row_names is not None:
        uses[roles.row_names] = "Names the rows"
    uses |= dict.fromkeys(roles.features, "Feature") | {roles.target: "Target"}
    return pd.DataFrame(
        {
            "Column": summary.index,
            "Use": [uses.get(name, "Not chosen") for name in summary.index],
            "Type": summary["type"].replace("clock", "time of day").str.capitalize(),
            "Missing": summary["missing"],
            "Values": summary["values"],
        }
    )
