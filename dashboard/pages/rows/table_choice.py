"""Which table the Rows page shows: the model's own, or the one uploaded for screening.

Either comes as a ``Trained`` with a ``dataset``. The uploaded one has no ``split``, and picks and
edits of its own. It is on show while no row of the model's own table is selected.
"""

import pandas as pd
import streamlit as st

from dashboard.widgets import session, ui
from dashboard.widgets.picks import showing
from dashboard.widgets.session import review
from dashboard.workspace import screening
from dashboard.workspace.picks import Edits
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import match_columns
from evinam_core.text.formatting import shorten


def choose(trained: Trained) -> Trained:
    """The table on show, with a picker if there are two. With none, offer one and stop."""
    upload = review().upload
    on_upload = trained.dataset is None or (
        trained.picks.rows_of_upload and session.workspace().selected_row is None
    )
    source = trained
    if upload is not None and on_upload:
        with st.spinner("Reading the table…"):
            screened = screening.uploaded(trained, upload, current=True)
        if not isinstance(screened, str):
            source = screened.source
        elif trained.dataset is not None:
            st.info(f"{ui.literal(upload.name)} does not suit this model. {ui.literal(screened)}")
    if source.dataset is None:
        with st.container(border=True):
            st.markdown("**A model's file holds no rows.** Upload a table to explain its rows.")
            if st.button("Upload a table", type="primary", icon=":material/upload:"):
                st.switch_page(ui.DOMAIN)
        ui.stop()
    if upload is not None and trained.dataset is not None:
        names = [ui.literal(shorten(name, 40)) for name in (trained.title, upload.name)]
        labels = [f"Training table: {names[0]}", f"Screened table: {names[1]}"]
        st.segmented_control(
            "Table",
            [False, True],
            format_func=labels.__getitem__,
            required=True,
            label_visibility="collapsed",
            **showing(trained, "rows from", source is not trained, _switch),
        )
    return source


def as_written(owner: Trained, source: Trained, row: int, edits: Edits) -> pd.DataFrame | None:
    """An uploaded row as its file had it, less the cells with ``edits``. None for other rows."""
    if source is owner or (upload := review().upload) is None:
        return None
    screened = screening.uploaded(owner, upload, current=True)
    if isinstance(screened, str):
        return None
    written = screened.written().iloc[[row]].astype(object)
    written.iloc[0, match_columns(list(map(str, edits)), list(written.columns))] = None
    return written


def selected_row(source: Trained) -> int:
    """The row on show: at first a held-out one, or the top of an uploaded table."""
    if source.split is None:
        return source.picks.row or 0
    workspace = session.workspace()
    if workspace.selected_row is None:
        row = source.picks.row
        open_row(source, int(source.split.test[0]) if row is None else row)
    assert workspace.selected_row is not None
    return workspace.selected_row


def open_row(source: Trained, row: int) -> None:
    """Put this row of this table on show."""
    source.picks.row = row
    _switch(source.split is None)
    if source.split is not None:
        session.workspace().selected_row = row


def _switch(to_upload: bool) -> None:
    workspace = session.workspace()
    if workspace.trained is not None:
        workspace.trained.picks.rows_of_upload = to_upload
    if to_upload:
        workspace.selected_row = None
