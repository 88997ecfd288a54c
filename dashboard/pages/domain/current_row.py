"""The row under review: its verdict, the analyst's mark, and its place in the training data."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.pages.domain.listing import focus_of, neighbour
from dashboard.pages.rows import table_choice
from dashboard.pages.rows.finder import row_labels
from dashboard.pages.rows.verdict import show_verdict, verdict_on
from dashboard.widgets import ui
from dashboard.widgets.picks import kept, showing
from dashboard.widgets.session import review
from dashboard.workspace.review import CONFIRMED, DISMISSED
from dashboard.workspace.screening import ReviewTable
from evinam_core.plots.placement import place_row, placement_figure
from evinam_core.plots.terms import curves_in_time
from evinam_core.text.formatting import format_value, shorten

_FEW_FEATURES, _MOST_FEATURES = 6, 50
_DECISIONS = {CONFIRMED: ":material/flag: Confirm flag", DISMISSED: ":material/check: Dismiss flag"}
_UNFLAGGED = {CONFIRMED: ":material/flag: Faulty", DISMISSED: ":material/check: Fine"}


def show(screened: ReviewTable, positions: np.ndarray) -> None:
    row = focus_of(screened).row
    if row is None:
        return
    source, marks = screened.source, screened.marks_in(review())
    result = screened.at(screened.ranked([row]), review().rate).iloc[0]
    words, picture = st.container(border=True).columns([5, 6], gap="large")
    with words:
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.subheader(ui.literal(row_labels(source, [row])[0]), anchor=False)
            with st.container(horizontal=True, width="content", gap="small"):
                for label, step in (("Previous", -1), ("Next", 1)):
                    move = neighbour(screened, positions, step)
                    st.button(label, on_click=move, disabled=move is None)
        show_verdict(result)
        target = screened.dataset.roles.target
        answer = f"Predicted {ui.literal(shorten(target, 40))}: "
        answer += f"{ui.strong(format_value(result['prediction'], 3))}"
        if pd.notna(truth := screened.dataset.table[target].iloc[row]):
            answer += f". True value: {ui.strong(format_value(truth, 4))}"
        st.markdown(answer + ".")
        decisions = _DECISIONS if result["flagged"] else _UNFLAGGED
        st.segmented_control(
            "Your decision",
            decisions,
            format_func=decisions.__getitem__,
            **showing(
                source,
                ("mark", row, bool(result["flagged"])),
                marks.decisions.get(row),
                partial(marks.decide, row),
            ),
        )
        st.text_input(
            "Note",
            placeholder="What you found, for the download",
            **showing(source, ("note", row), marks.notes.get(row, ""), partial(marks.note, row)),
        )
        if st.button("Explain its prediction", icon=":material/waterfall_chart:"):
            table_choice.open_row(source, row)
            st.switch_page(ui.ROWS)
    with picture:
        _show_placement(screened, row)


def _show_placement(screened: ReviewTable, row: int) -> None:
    source, cells = screened.source, screened.dataset.table.iloc[[row]]
    columns = source.model.columns_
    shapes = source.cache.get(
        "counts", None, lambda: [source.glass_box.shape(c.name) for c in columns]
    )
    curves = source.cache.get("curves in time", None, lambda: curves_in_time(source.glass_box))
    placements, blamed = place_row(columns, shapes, cells, verdict_on(source, cells), curves)
    most = min(max(_FEW_FEATURES, len(blamed)), _MOST_FEATURES)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Where its values fall in the training data**", width="stretch")
        label = "Show all" if len(columns) <= _MOST_FEATURES else f"Show {_MOST_FEATURES}"
        if len(columns) > most and st.toggle(label, **kept(source, "all_placements")):
            most = _MOST_FEATURES
    numbers = [(item.feature, item.value, item.words) for item in placements]
    ui.chart(
        placement_figure(placements[:most], blamed),
        "placement",
        pd.DataFrame(numbers, columns=["feature", "value", "standing"]),
        config=ui.STILL,
        below="Grey: training rows, on a log axis if skewed. Pin: this row.",
    )
