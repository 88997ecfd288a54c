"""The Train page's model files: saving one, and opening one."""

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace import saved_files
from dashboard.workspace.facts import Upload
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.data.limits import MAX_FILE_BYTES
from evinam_core.errors import InputError
from evinam_core.text.formatting import shorten

_UPLOADS = "train-uploads"
_FAILURE = "train-open-failure"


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
