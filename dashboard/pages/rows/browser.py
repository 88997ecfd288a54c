"""The Rows page's sortable table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.pages.rows.finder import dataset_of, row_uses
from dashboard.widgets.picks import kept, widget_key
from dashboard.workspace.trained import Trained

MOST_ROWS = 2000
MOST_FEATURES = 30
_BATCH = 100_000
_NUMBER = "Row number"
_MEASURES = ("Prediction", "Size of the miss", "Noise in the data", "Gaps in knowledge")


def show_table(trained: Trained, features: list[str], take: Callable[[int], None]) -> None:
    """The first rows in a chosen order, with the leading ``features``. A click picks one."""
    roles, split = dataset_of(trained).roles, trained.split
    columns = [name for name in (roles.row_names, roles.target) if name is not None]
    measures = list(_MEASURES)
    if dataset_of(trained).table[roles.target].isna().all():
        columns.remove(roles.target)
        measures.remove("Size of the miss")
    orders = [_NUMBER, *measures, *(f"Column {name}" for name in [*columns, *features])]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox("Sort by", orders, width=320, **kept(trained, "order", _NUMBER))
        downward = st.toggle("Largest first", **kept(trained, "downward"))
        held_out = split is not None and st.toggle(
            "Held-out rows only", **kept(trained, "held_out_only")
        )

    def compute() -> tuple[pd.DataFrame, int]:
        rows = (
            np.sort(split.test) if split and held_out else np.arange(len(dataset_of(trained).table))
        )
        first = _sorted(trained, rows, order, downward)[:MOST_ROWS]
        return _frame(trained, first, columns, measures, features[:MOST_FEATURES]), len(rows)

    asked = (order, downward, held_out)
    with st.spinner("Sorting"):
        frame, total = trained.cache.get("table", asked, compute, most=4)
    key = widget_key(trained, ("table", *asked))

    def open_clicked() -> None:
        for position, _ in st.session_state[key]["selection"]["cells"]:
            take(int(frame.index[position]))

    st.dataframe(
        # Columns go by number, since the user's may be named like ours.
        frame.set_axis([str(number) for number in range(frame.shape[1])], axis=1),
        column_config={
            str(number): _heading(column) for number, (_, column) in enumerate(frame.items())
        },
        hide_index=True,
        height=320,
        key=key,
        on_select=open_clicked,
        selection_mode="single-cell",
        placeholder="missing",
    )
    notes = ["Click a row to open it."]
    if total > len(frame):
        notes.append(
            f"These are the first {len(frame):,} of {total:,} rows in that order; a click on a "
            "heading sorts only these."
        )
    if len(features) > MOST_FEATURES:
        notes.append(f"The {MOST_FEATURES} most important features are shown.")
    st.caption(" ".join(notes))


def _heading(column: pd.Series) -> Any:
    """The default format has four decimals, which would show a tiny amount as 0."""
    tiny = pd.api.types.is_float_dtype(column) and not (column.abs() >= 0.01).any()
    name = str(column.name)
    return st.column_config.NumberColumn(name, format="scientific") if tiny else name


def _sorted(trained: Trained, rows: np.ndarray, order: str, downward: bool) -> np.ndarray:
    if order == _NUMBER:
        return rows[::-1] if downward else rows
    if order in _MEASURES:
        batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
        values = pd.concat(_measures(trained, batch)[order] for batch in batches)
    else:
        values = dataset_of(trained).table[order.removeprefix("Column ")].iloc[rows]
    return values.sort_values(ascending=not downward, kind="stable").index.to_numpy()


def _measures(trained: Trained, rows: np.ndarray) -> pd.DataFrame:
    """A classifier's miss is the chance that it gave to the wrong classes."""
    model, roles, table = (
        trained.glass_box,
        dataset_of(trained).roles,
        dataset_of(trained).table.iloc[rows],
    )
    values, truth = table[list(roles.features)], table[roles.target]
    answers = model.predict_uncertainty(values)
    if roles.task == "regression":
        miss = (answers["prediction"] - truth.astype(float)).abs()
    else:
        true = pd.Index(trained.classifier.classes_).get_indexer(truth.astype(object))
        chance = trained.classifier.predict_proba(values)[np.arange(len(rows)), true]
        miss = pd.Series(1 - chance * (true >= 0), index=table.index).where(truth.notna())
    measures = answers["prediction"], miss, answers["aleatoric"], answers["epistemic"]
    return pd.DataFrame(dict(zip(_MEASURES, measures, strict=True)))


def _frame(
    trained: Trained, rows: np.ndarray, columns: list[str], measures: list[str], features: list[str]
) -> pd.DataFrame:
    table = dataset_of(trained).table.iloc[rows]
    # A category would carry every level of the whole table to the browser.
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "string"))
    ours = pd.DataFrame({"Row": rows + 1}, index=table.index)
    if trained.split is not None:
        ours["Use"] = np.asarray(row_uses(trained)[rows])
    return pd.concat(
        [ours, table[columns], _measures(trained, rows)[measures], table[features]], axis=1
    )
