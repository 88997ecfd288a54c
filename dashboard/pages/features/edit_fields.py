"""The fields in which an edit is drafted, and the selection on the chart that fills them in."""

import datetime
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.widgets.picks import showing
from dashboard.workspace.draft import Draft
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import Column
from evinam_core.data.cycles import DAY
from evinam_core.plots.edited import Spans, spans_of
from evinam_core.plots.selection import range_spans, selected_points, selected_range
from evinam_core.plots.view import Curve, View

_ACTIONS = {
    "flat": "Flat",
    "line": "Straight line",
    "rising": "Rising",
    "falling": "Falling",
    "set": "Set its value",
    "remove": "Remove it all",
}
_VALUES = {"target": "Effect", "log": "Effect, in %", "log_odds": "Factor on the odds"}
_WIDTH = 170


def take_selection(draft: Draft, column: Column, view: View, key: str) -> None:
    """Put the box that was dragged on the chart with this ``key`` into the draft."""
    for box in st.session_state[key]["selection"]["box"]:
        select(draft, column, view, box)
    draft.turn += 1


def select(draft: Draft, column: Column, view: View, box: dict[str, Any]) -> None:
    """Levels are added to those already selected, and a range replaces the last."""
    on_missing = box.get("xref", "x") != "x"
    draft.missing = on_missing or (draft.missing and column.kind == "category")
    if on_missing:
        return
    if isinstance(view.main, Curve):
        draft.low, draft.high = selected_range(view.main, box["x"])
        draft.whole = draft.low is None and draft.high is None
    elif len(values := selected_points(view.main, box["x"]).dropna()):
        if column.kind == "category":
            draft.levels = list(dict.fromkeys([*draft.levels, *values]))
        else:
            draft.low, draft.high = column.encode(values)[[0, -1]].tolist()


def selected_spans(draft: Draft, column: Column, view: View) -> list[Spans]:
    """What the draft has selected in each of the view's panels."""
    if (edit := draft.place(column)) is None:
        return []
    spans = []
    for panel in view.panels:
        if edit.action == "remove":
            spans.append(spans_of(panel, np.ones(len(panel.points), dtype=bool)))
        elif panel.points["place"].iloc[0] == "missing":
            spans.append(spans_of(panel, np.array([draft.missing])))
        elif edit.levels is not None:
            spans.append(spans_of(panel, panel.points["label"].isin(edit.levels).to_numpy()))
        else:
            spans.append(range_spans(panel, column, draft.low, draft.high))
    return spans


def show_fields(trained: Trained, draft: Draft, column: Column, view: View) -> None:
    """What to do, and where."""

    def bound(name: str, shown: Any, read: Callable[[Any], Any] = lambda typed: typed) -> Any:
        key = ("draft", column.name, name)
        return showing(trained, key, shown, lambda typed: setattr(draft, name, read(typed)))

    ordered = column.kind != "category" or column.can_be_monotone
    actions = [name for name in _ACTIONS if ordered or name in ("flat", "set", "remove")]
    st.segmented_control(
        "Make it",
        actions,
        format_func=_ACTIONS.__getitem__,
        required=True,
        **bound("action", draft.action, lambda picked: picked or draft.action),
    )
    if draft.action == "remove":
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if column.kind == "category":
            st.multiselect(
                "Levels",
                column.levels,
                placeholder="Drag across the chart, or choose",
                **bound("levels", draft.levels),
            )
        elif not draft.missing:
            _end(column, "From", "The lowest", draft.low, partial(bound, "low"))
            _end(column, "To", "The highest", draft.high, partial(bound, "high"))
            st.button("Whole shape", on_click=_select_all, args=(draft,))
        if draft.action == "set":
            st.number_input(
                _VALUES[trained.glass_box.shape_scale],
                value=None,
                format="%.6g",
                step=0.1,
                placeholder="Type a value",
                width=_WIDTH,
                **bound("value", draft.value),
            )
        if view.missing is not None:
            label = "Missing values " + ("too" if column.kind == "category" else "instead")
            st.checkbox(label, **bound("missing", draft.missing))


def _select_all(draft: Draft) -> None:
    draft.low, draft.high, draft.whole = None, None, True


def _end(column: Column, label: str, empty: str, end: float | None, bound: Any) -> None:
    """A field for one end of a range. The draft has it encoded."""

    def read(typed: Any) -> float | None:
        if isinstance(typed, datetime.time):
            return 3600.0 * typed.hour + 60 * typed.minute
        return None if typed is None else float(column.encode(pd.Series([typed]))[0])

    if column.kind == "number":
        options: Any = {"format": "%.12g", "step": 1.0, "placeholder": empty, "width": _WIDTH}
        st.number_input(label, value=None, **options, **bound(end))
    elif column.kind == "clock":
        shown = None if end is None else datetime.time(*divmod(int(end % DAY // 60), 60))
        st.time_input(label, value=None, width=_WIDTH, **bound(shown, read))
    else:
        moment = None if end is None else column.decode(np.array([end]))[0].floor("min")
        timed = column.kind == "date" and moment is not None and moment != moment.normalize()
        kind: Any = datetime.datetime if timed else datetime.date
        first, last = (2000, 2000) if column.kind == "season" else (1, 9999)
        field: Any = st.datetime_input if timed else st.date_input
        field(
            label,
            value=None,
            min_value=kind(first, 1, 1),
            max_value=kind(last, 12, 31),
            format="YYYY-MM-DD",
            help="Only the month and the day count." if column.kind == "season" else None,
            width=_WIDTH + 30 * timed,
            **bound(moment and (moment.to_pydatetime() if timed else moment.date()), read),
        )
