"""The ranked table, which shares one selection and one current row with the charts."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.pages.domain.summary import progress
from dashboard.pages.rows.finder import row_labels
from dashboard.widgets.picks import showing, widget_key
from dashboard.widgets.session import review
from dashboard.workspace.picks import ALL, FLAGGED, MARKED, SELECTED, Focus
from dashboard.workspace.review import CONFIRMED, DISMISSED
from dashboard.workspace.screening import ReviewTable
from evinam_core.domain.flags import with_every_reason

PAGE = 200
_THREE_LINES = 100
"""The characters of a reason that fit in three lines on a tablet."""


def focus_of(screened: ReviewTable) -> Focus:
    return screened.source.picks.focus


def listed(screened: ReviewTable) -> np.ndarray:
    """The positions that the table pages through, the oddest first. Settles the current row."""
    focus, order = focus_of(screened), screened.ranking.order
    if focus.listing in (SELECTED, MARKED):
        rows = focus.selected if focus.listing == SELECTED else screened.marks_in(review()).rows()
        positions = screened.ranked(rows)
    else:
        positions = order[
            : None if focus.listing == ALL else screened.ranking.flagged(review().rate)
        ]
    focus.page = min(focus.page, _pages(positions))
    if len(positions) and (focus.row is None or _place(screened, positions) is None):
        focus.row = int(screened.rows[positions[(focus.page - 1) * PAGE]])
    return positions


def neighbour(screened: ReviewTable, positions: np.ndarray, step: int) -> partial[None] | None:
    """What moves to the listed row ``step`` places on from the current one, if there is one."""
    place = _place(screened, positions)
    if place is None or not 0 <= place + step < len(positions):
        return None
    row = int(screened.rows[positions[place + step]])
    return partial(vars(focus_of(screened)).update, row=row, page=(place + step) // PAGE + 1)


def _place(screened: ReviewTable, positions: np.ndarray) -> int | None:
    """Where the current row is among ``positions``, if it is on the current page."""
    focus = focus_of(screened)
    start = (focus.page - 1) * PAGE
    found = np.flatnonzero(screened.rows[positions[start : start + PAGE]] == focus.row)
    return start + int(found[0]) if len(found) else None


def _pages(positions: np.ndarray) -> int:
    return max(-(-len(positions) // PAGE), 1)


def described(screened: ReviewTable, positions: np.ndarray) -> pd.DataFrame:
    """Results with each row's label, status and note."""
    frame = screened.at(positions, review().rate)
    marks = screened.marks_in(review()).frame(frame.index)
    status = np.where(frame["flagged"], "Flagged", "Not flagged")
    return frame.assign(
        label=row_labels(screened.source, frame.index.to_numpy()),
        status=marks["mark"].where(marks["mark"] != "", status),
        note=marks["note"],
    )


def show_table(screened: ReviewTable, positions: np.ndarray, height: int) -> None:
    source, focus = screened.source, focus_of(screened)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Least trustworthy first", anchor=False)
        st.segmented_control(
            "Rows to list",
            [ALL, FLAGGED, MARKED, *[SELECTED] * bool(focus.selected)],
            required=True,
            label_visibility="collapsed",
            **showing(source, ("listing", focus.turn), focus.listing, focus.show),
        )
    start = (focus.page - 1) * PAGE
    if len(positions):
        _grid(screened, described(screened, positions[start : start + PAGE]), height)
    else:
        st.container(height=height, border=False).info(f"No row is {focus.listing.lower()}.")
    what = "" if focus.listing == ALL else f"{focus.listing.lower()} "
    note = f"{len(positions):,} {what}row{'s' * (len(positions) != 1)}"
    if len(positions) > PAGE:
        note += f", {PAGE} to a page"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.caption(f"{note}. Click one to review it.  \n{progress(screened)}", width="stretch")
        if len(positions) > PAGE:
            st.number_input(
                "Page",
                min_value=1,
                max_value=_pages(positions),
                width=130,
                **showing(source, ("page", _pages(positions)), focus.page, focus.turn_to),
            )


def _grid(screened: ReviewTable, frame: pd.DataFrame, height: int) -> None:
    focus, rows = focus_of(screened), frame.index.tolist()
    # A click arrives as a place in the list, so each list gets a widget of its own.
    key = widget_key(screened.source, ("ranked", hash(tuple(rows)), focus.turn))

    def open_clicked() -> None:
        for place, _ in st.session_state[key]["selection"]["cells"]:
            focus.row = rows[place]

    why = [
        f"{status}. " * (status in (CONFIRMED, DISMISSED)) + reason + f" Note: {note}" * bool(note)
        for status, reason, note in with_every_reason(frame)[["status", "reason", "note"]].values
    ]
    shown = frame[["label"]].assign(reason=why)
    tint = np.where(frame.index == focus.row, "background-color: rgba(30,136,210,0.16)", "")
    column, named = st.column_config, screened.dataset.roles.row_names is not None
    st.dataframe(
        shown.style.apply(lambda _: tint),
        # Only the column that is not pinned grows, so the reasons fill any width.
        column_config={
            "label": column.TextColumn("Row", width=130 if named else 100, pinned=True),
            "reason": column.TextColumn("Why", width=150),
        },
        hide_index=True,
        height=height,
        row_height=66 if max(map(len, why)) <= _THREE_LINES else 88,
        key=key,
        on_select=open_clicked,
        selection_mode="single-cell",
    )
