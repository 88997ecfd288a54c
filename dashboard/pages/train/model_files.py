"""The Train page's model files: saving one, exporting one, and opening one."""

import io
from functools import partial

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace import saved_files
from dashboard.workspace.facts import Upload
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.data.limits import MAX_FILE_BYTES
from evinam_core.errors import InputError
from evinam_core.export.sql.syntax import DIALECTS
from evinam_core.model.protocols import GlassBox
from evinam_core.text.formatting import shorten

_UPLOADS = "train-uploads"
_FAILURE = "train-open-failure"
_DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL", "duckdb": "DuckDB"}


def offer_to_save(trained: Trained) -> None:
    """A button for the model's file, which is made only on a click."""

    st.download_button(
        "Save the model",
        trained.glass_box.to_bytes,
        file_name=f"{ui.file_stem(trained.model.target_name_)}.evinam",
        mime="application/octet-stream",
        on_click="ignore",
        icon=":material/download:",
        help="One file, to open here later or to give to someone. It holds no rows of your table, "
        "but it does hold the columns' names, labels and ranges, and some of their values.",
    )


def offer_to_export(trained: Trained) -> None:
    """A menu of downloads that predict without EviNAM. Each is made only on a click."""
    # It needs torch, which the page must not wait for until there is a model.
    from evinam_core.export.description import refusal

    model = trained.glass_box
    stem = ui.file_stem(model.target_name_)
    with st.popover("Export", icon=":material/output:"), st.container(width=340):
        if reason := refusal(model):
            st.markdown(reason)
            return
        st.download_button(
            "Excel workbook",
            partial(_workbook, model),
            file_name=f"{stem}.xlsx",
            mime="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            on_click="ignore",
            icon=":material/table:",
        )
        st.caption("Type in a row, and read its prediction and the parts of it.")
        features = [str(column.name) for column in model.columns_]
        with st.container(horizontal=True):
            for dialect, title in _DATABASES.items():
                clash = DIALECTS[dialect].clash(features)
                st.download_button(
                    title,
                    partial(model.to_sql, dialect=dialect),
                    file_name=f"{stem}-{dialect}.sql",
                    mime="application/sql",
                    on_click="ignore",
                    disabled=clash is not None,
                    help=clash and ui.literal(clash),
                )
        st.caption(
            "One SQL query that predicts for a table named `rows`. "
            "Neither the workbook nor the query has intervals."
        )


def _workbook(model: GlassBox) -> bytes:
    model.to_excel(file := io.BytesIO())
    return file.getvalue()


def offer_to_open(workspace: Workspace) -> None:
    """An uploader for a model file. If the file does not open, nothing changes."""
    uploads = st.session_state.get(_UPLOADS, 0)
    if failure := st.session_state.pop(_FAILURE, None):
        st.error(failure, icon=":material/error:")
    with st.expander(
        "Open a saved model",
        expanded=bool(failure) or workspace.title is None,
        icon=":material/folder_open:",
    ):
        file = st.file_uploader(
            "A .evinam file, from **Save the model** or from `evinam fit`",
            key=f"train-upload-{uploads}",
            max_upload_size=MAX_FILE_BYTES // 1_000_000,
        )
        if workspace.title is not None:
            st.caption("It opens as another project. This one stays in the list on Home.")
    if file is None:
        return
    try:
        with st.spinner("Opening the model…"):
            saved_files.open_on(session.desk(), Upload(file.name, file.getvalue()))
    except InputError as error:
        st.session_state[_FAILURE] = f"{ui.strong(file.name)} was not opened. {ui.literal(error)}"
    # A new key empties the uploader, which would otherwise open the file again on every click.
    st.session_state[_UPLOADS] = uploads + 1
    st.rerun()


def show_opened(opened: Trained) -> None:
    """What the opened model is, and the way back."""
    model, desk = opened.glass_box, session.desk()
    count = len(model.columns_)
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown(
            f"{ui.strong(opened.title)} predicts {ui.strong(model.target_name_)} from "
            f"{count:,} {'feature' if count == 1 else 'features'}. A saved model has no rows.",
            width="stretch",
        )
        if (previous := desk.previous) is not None:
            st.button(
                f"Back to {ui.literal(shorten(previous.name, 40))}",
                key="train-back",
                icon=":material/arrow_back:",
                on_click=desk.open,
                args=[previous.id],
            )
