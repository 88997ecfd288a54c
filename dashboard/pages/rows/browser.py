"""The Rows page's sortable table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.pages.rows.finder import dataset_of, row_uses
from dashboard.widgets.picks import chosen_class, kept, pick_class, widget_key
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import format_value, shorten

MOST_ROWS = 2000
MOST_FEATURES = 30
_BATCH = 100_000
_NUMBER = "Row number"
_CHANCE = "Chance of the class"
_MEASURES = ("Prediction", "Size of the miss", "Noise in the data", "Gaps in knowledge")


def show_table(
    trained: Trained, owner: Trained, features: list[str], take: Callable[[int], None]
) -> None:
    """The first rows in a chosen order, with the leading ``features``. A click picks one.

    ``owner`` holds the choice of class.
    """
    roles, split = dataset_of(trained).roles, trained.split
    columns = [name for name in (roles.row_names, roles.target) if name is not None]
    measures, target_class = list(_MEASURES), chosen_class(owner)
    if trained.is_classifier:
        measures.insert(1, _CHANCE)
    if dataset_of(trained).table[roles.target].isna().all():
        columns.remove(roles.target)
        measures.remove("Size of the miss")
    orders = [_NUMBER, *measures, *(f"Column {name}" for name in [*columns, *features])]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox("Sort by", orders, width=320, **kept(trained, "order", _NUMBER))
        downward = st.toggle("Largest first", **kept(trained, "downward"))
        some_untested = split is not None and len(trained.tested_rows) < len(split.rows)
        held_out = some_untested and st.toggle("Tested rows only", **kept(trained, "held_out_only"))
        if trained.is_classifier:
            pick_class(owner, label="Chance of")
            st.button(
                "Likeliest first",
                icon=":material/sort:",
                on_click=_likeliest_first,
                args=(trained,),
            )

    def compute() -> tuple[pd.DataFrame, int]:
        rows = trained.tested_rows if held_out else np.arange(len(dataset_of(trained).table))
        first = _sorted(trained, rows, order, downward, target_class)[:MOST_ROWS]
        measured = _measures(trained, first, target_class)[measures]
        return _frame(trained, first, columns, measured, features[:MOST_FEATURES]), len(rows)

    asked = (order, downward, held_out, target_class)
    with st.spinner("Sorting"):
        frame, total = trained.cache.get("table", asked, compute, most=4)
    key = widget_key(trained, ("table", *asked))

    def open_clicked() -> None:
        for position, _ in st.session_state[key]["selection"]["cells"]:
            take(int(frame.index[position]))

    headings = [_heading(column) for _, column in frame.items()]
    if trained.is_classifier:
        name = f"Chance of {shorten(format_value(target_class), 24)}"
        at = (
            frame.shape[1] - len(features[:MOST_FEATURES]) - len(measures) + measures.index(_CHANCE)
        )
        headings[at] = st.column_config.ProgressColumn(
            name, format="percent", min_value=0, max_value=1
        )
    st.dataframe(
        # Columns go by number, since the user's may be named like ours.
        frame.set_axis([str(number) for number in range(frame.shape[1])], axis=1),
        column_config={str(number): heading for number, heading in enumerate(headings)},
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


def _likeliest_first(trained: Trained) -> None:
    trained.picks.order, trained.picks.downward = _CHANCE, True


def _heading(column: pd.Series) -> Any:
    """The default format has four decimals, which would show a tiny amount as 0."""
    tiny = pd.api.types.is_float_dtype(column) and not (column.abs() >= 0.01).any()
    name = str(column.name)
    return st.column_config.NumberColumn(name, format="scientific") if tiny else name


def _sorted(
    trained: Trained, rows: np.ndarray, order: str, downward: bool, target_class: Any
) -> np.ndarray:
    if order == _NUMBER:
        return rows[::-1] if downward else rows
    if order in (*_MEASURES, _CHANCE):
        batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
        values = pd.concat(_measures(trained, batch, target_class)[order] for batch in batches)
    else:
        values = dataset_of(trained).table[order.removeprefix("Column ")].iloc[rows]
    return values.sort_values(ascending=not downward, kind="stable").index.to_numpy()


def _measures(trained: Trained, rows: np.ndarray, target_class: Any) -> pd.DataFrame:
    """A classifier's miss is the chance that it gave to the wrong classes."""
    model, roles, table = (
        trained.glass_box,
        dataset_of(trained).roles,
        dataset_of(trained).table.iloc[rows],
    )
    values, truth = table[list(roles.features)], table[roles.target]
    answers = model.predict_uncertainty(values)
    of_class = {}
    if roles.task == "regression":
        miss = (answers["prediction"] - truth.astype(float)).abs()
    else:
        classes, chances = (
            pd.Index(trained.classifier.classes_),
            trained.classifier.predict_proba(values),
        )
        true = classes.get_indexer(truth.astype(object))
        chance = chances[np.arange(len(rows)), true]
        of_class = {_CHANCE: chances[:, classes.get_loc(target_class)]}
        miss = pd.Series(1 - chance * (true >= 0), index=table.index).where(truth.notna())
    measures = answers["prediction"], miss, answers["aleatoric"], answers["epistemic"]
    return pd.DataFrame(dict(zip(_MEASURES, measures, strict=True)) | of_class)


def _frame(
    trained: Trained,
    rows: np.ndarray,
    columns: list[str],
    measured: pd.DataFrame,
    features: list[str],
) -> pd.DataFrame:
    table = dataset_of(trained).table.iloc[rows]
    # A category would carry every level of the whole table to the browser.
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "string"))
    ours = pd.DataFrame({"Row": rows + 1}, index=table.index)
    if trained.split is not None:
        ours["Use"] = np.asarray(row_uses(trained)[rows])
    return pd.concat([ours, table[columns], measured, table[features]], axis=1)
