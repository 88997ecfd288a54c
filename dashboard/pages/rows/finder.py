"""Naming rows, and picking one by name or by number.

Rows are positions in the table here, and are numbered from 1 wherever a person sees them.
"""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import kept_in, showing
from dashboard.workspace import comparison
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import format_value, shorten

MOST_NAMES = 2000
USES = {
    "Training": "The model learned from this row, so it is no fair test.",
    "Tested": "The model learned from this row, after a fit without it was tested on it.",
    "Divided": "The model learned from this row. Tests held out only some of its cases at a time.",
    "No target": "This row has no true value, so the model did not learn from it.",
    "No weight": "This row has no weight, so the model did not learn from it.",
    "Uploaded": "This row comes from the table that you screened.",
}


def dataset_of(trained: Trained) -> Dataset:
    """The table of a model that has one, as all on the Rows page do."""
    assert trained.dataset is not None
    return trained.dataset


def row_uses(trained: Trained) -> pd.Categorical:
    """For every row, which of ``USES`` it had."""

    def compute() -> pd.Categorical:
        dataset, code = dataset_of(trained), list(USES).index
        codes = np.full(len(dataset.table), code("Uploaded"), dtype=np.int8)
        if trained.split is not None:
            codes[:] = code("No target")
            if dataset.roles.weights is not None:
                codes[dataset.table[dataset.roles.target].notna()] = code("No weight")
            codes[trained.split.rows] = code("Training")
            for fold in comparison.evaluation(trained).folds:
                codes[fold.split.test] = code("Tested")
            for fold in comparison.evaluation(trained).folds:
                codes[np.intersect1d(fold.split.train, fold.split.test)] = code("Divided")
        return pd.Categorical.from_codes(codes, list(USES))

    return trained.cache.get("uses", None, compute)


def row_labels(trained: Trained, rows: Sequence[int] | np.ndarray) -> list[str]:
    """What to call rows: "Row 7", or with names, "Chad, year 1987 (row 7)"."""
    table, names = dataset_of(trained).table, dataset_of(trained).roles.row_names
    if names is None:
        return [f"Row {row + 1:,}" for row in rows]
    texts = [shorten(format_value(name), 50) for name in table[names].iloc[rows]]
    if pd.api.types.is_numeric_dtype(table[names]):
        texts = [f"{shorten(names, 20)} {name}" for name in table[names].iloc[rows].astype(str)]
    detail = trained.cache.get("detail", None, lambda: _distinguishing_feature(trained))
    if detail is not None:
        texts = [
            f"{text}, {shorten(str(detail), 20)} {shorten(format_value(value), 20)}"
            for text, value in zip(texts, table[detail].iloc[rows], strict=True)
        ]
    return [f"{text} (row {row + 1:,})" for text, row in zip(texts, rows, strict=True)]


def pick_row(trained: Trained, name: str, row: int, take: Callable[[int], None]) -> None:
    """Widgets that show ``row``, and hand another to ``take``. Call within a row of widgets."""
    table, names = dataset_of(trained).table, dataset_of(trained).roles.row_names
    if names is not None:
        query = ""
        if len(table) > MOST_NAMES:
            query = st.text_input(
                f"Search in {ui.literal(shorten(names, 30))}",
                icon=":material/search:",
                **kept_in(trained, "query", trained.picks.queries, name, ""),
            ).strip()
        labels, found = trained.cache.get("names", query, lambda: _named(trained, query), most=4)
        label = ui.literal(shorten(names, 30))
        if found > len(labels):
            label += f" (first {len(labels):,}" + f" of {found:,} found" * bool(query) + ")"
        elif query:
            label += f" ({found:,} found)"
        st.selectbox(
            label,
            labels,
            index=None,
            format_func=labels.__getitem__,
            placeholder="Pick a row" if labels else "No name contains that",
            filter_mode="contains",
            **showing(
                trained,
                (name, "name"),
                row if row in labels else None,
                lambda new: take(row if new is None else new),
            ),
        )
    st.number_input(
        "Row number",
        min_value=1,
        max_value=len(table),
        width=170,
        **showing(trained, (name, "number"), row + 1, lambda number: take(number - 1)),
    )


def _named(trained: Trained, query: str) -> tuple[dict[int, str], int]:
    """Labels for the first rows whose names contain ``query``, and how many such rows there are."""
    names = dataset_of(trained).table[dataset_of(trained).roles.row_names]
    rows = np.arange(len(names))
    if query:
        found = names.astype("string").str.contains(query, case=False, regex=False, na=False)
        rows = rows[found.to_numpy(bool)]
    listed = rows[:MOST_NAMES].tolist()
    return dict(zip(listed, row_labels(trained, listed), strict=True)), len(rows)


def _distinguishing_feature(trained: Trained) -> Hashable | None:
    """Where names repeat, the feature with the fewest values that tells their rows apart."""
    roles, head = dataset_of(trained).roles, dataset_of(trained).table.head(MOST_NAMES)
    if not head[roles.row_names].duplicated().any():
        return None
    counts = head[list(roles.features)].nunique().sort_values(kind="stable")
    few = counts.index[counts <= len(head) / 2][:50]
    return next((name for name in few if not head.duplicated([roles.row_names, name]).any()), None)
