"""What-if editing of one row. The visitor's table is never changed."""

import datetime
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.pages.rows.finder import dataset_of
from dashboard.widgets import ui
from dashboard.widgets.picks import kept, showing
from dashboard.workspace.picks import Edits
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import UNSEEN, Column
from evinam_core.data.cycles import DAY
from evinam_core.plots.labels import option_labels, shorten_apart
from evinam_core.text.formatting import MISSING, format_value, last_place, shorten

MOST_FIELDS = 8
_OPTION_WIDTH = 20
MOST_LEVELS = 1000


def edits_of(trained: Trained, row: int) -> Edits:
    """The values that differ from the row's own, by feature. None stands for a missing value."""
    return trained.picks.edits.setdefault(row, {})


def row_values(trained: Trained, row: int, edits: Edits) -> pd.DataFrame:
    """One row's features, with ``edits`` applied."""
    values = dataset_of(trained).table.iloc[[row]][list(dataset_of(trained).roles.features)]
    types = {"number": float, "date": "datetime64[us]"}
    for column in trained.model.columns_:
        if column.name in edits:
            edited = pd.Series(
                [edits[column.name]], values.index, dtype=types.get(column.kind, object)
            )
            zone = getattr(values[column.name].dtype, "tz", None)
            if zone is not None:
                edited = edited.dt.tz_localize("UTC").dt.tz_convert(zone)
            values[column.name] = edited
    return values


def show_editor(trained: Trained, row: int, features: list[str]) -> None:
    """A field for each of the leading ``features``, and for any other that the visitor adds."""
    edits = edits_of(trained, row)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("What if…")
        st.button(
            "Reset", icon=":material/undo:", on_click=edits.clear, disabled=not edits, key="reset"
        )
    st.caption(
        "Change a value, or clear it to make it missing. You see what the model would say, "
        "which is not what such a change would cause."
    )
    # A long list scrolls, so that the waterfall stays in sight while any value is edited.
    fields = st.container(height=370 if len(features) > 5 else "content", border=False)
    shown = features[:MOST_FIELDS]
    if len(features) > MOST_FIELDS:
        shown += st.multiselect(
            "More features to edit", features[MOST_FIELDS:], **kept(trained, "more_fields")
        )
    columns = {column.name: column for column in trained.model.columns_}
    labels: dict[Hashable, str] = dict(zip(features, shorten_apart(features, 36), strict=True))
    with fields:
        for name in dict.fromkeys([*shown, *edits]):
            _field(trained, row, columns[name], labels[name], edits)


def _field(trained: Trained, row: int, column: Column, name: str, edits: Edits) -> None:
    cells = dataset_of(trained).table[column.name]
    timed = column.kind == "date" and trained.cache.get(
        "timed", column.name, lambda: _has_times(trained, cells, column), most=MOST_FIELDS
    )
    cell, own = cells.iloc[row], _editable(cells.iloc[[row]], column, timed)

    def take(value: Any) -> None:
        edits[column.name] = value
        if value == own:
            del edits[column.name]

    label = ui.literal(name)
    label += " (UTC)" * isinstance(cells.dtype, pd.DatetimeTZDtype)
    if column.name in edits:
        label = f"**{label}** :gray[was {ui.literal(shorten(format_value(cell), 24))}]"
    value = edits.get(column.name, own)
    widget = showing(trained, ("edit", row, column.name), value, take)
    if column.kind == "number":
        step = _step(cells, column)
        # Few enough digits that an exponent stays in sight; whole numbers keep all of theirs.
        digits = 15 if not own or own.is_integer() else 7 if abs(own) > 1e-6 else 3
        least = 0.0 if column.name == trained.glass_box.exposure_ else None
        st.number_input(
            label,
            min_value=least,
            value=None,
            step=step,
            format=f"%.{digits}g",
            placeholder=MISSING,
            **widget,
        )
    elif column.kind == "date":
        kind: Any = datetime.datetime if timed else datetime.date
        limits = {"min_value": kind(1, 1, 1), "max_value": kind(9999, 12, 31)}
        field: Any = st.datetime_input if timed else st.date_input
        field(label, value=None, format="YYYY-MM-DD", **limits, **widget)
    elif column.kind == "clock":
        st.time_input(label, value=None, step=60, **widget)
    else:
        levels = list(dict.fromkeys([*column.levels[:MOST_LEVELS], *({own, value} - {None})]))
        titles = dict(zip(levels, option_labels(levels, _OPTION_WIDTH), strict=True))
        st.selectbox(
            label,
            levels,
            format_func=lambda level: titles.get(level, level),
            index=None,
            placeholder=MISSING,
            accept_new_options=len(column.levels) > MOST_LEVELS,
            **widget,
        )


def _has_times(trained: Trained, cells: pd.Series, column: Column) -> bool:
    """Whether a date needs its time of day, for the model or to show the table's own values."""
    hourly = (column.name, "hour") in trained.glass_box.cycles_.values()
    return hourly or bool((column.encode(cells) % DAY > 0).any())


def _editable(cell: pd.Series, column: Column, timed: bool) -> Any:
    """A column's one cell, as the plain Python value that its field holds."""
    code = column.encode(cell)[0]
    if np.isnan(code):
        return None
    if column.kind == "number":
        return float(code)
    if column.kind == "date":
        moment = column.decode(np.array([code])).iloc[0].floor("min")
        return moment.to_pydatetime() if timed else moment.date()
    if column.kind == "clock":
        return datetime.time(*divmod(int(code // 60), 60))
    return str(cell.iloc[0]) if code == UNSEEN else column.levels[int(code)]


def _step(values: pd.Series, column: Column) -> float:
    """A round step for the + and − buttons, about a tenth of the column's spread."""
    sample = pd.Series(column.encode(values.iloc[:: len(values) // 500 + 1])).dropna()
    spread = sample.quantile(0.9) - sample.quantile(0.1)
    step = 10.0 ** last_place(spread / 3 if spread > 0 else 3, 1)
    return max(step, 1.0) if (sample % 1 == 0).all() else step
