"""What any page may do with a project: load it, resume it, download it, say it is not stored."""

from functools import partial
from typing import NoReturn

import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace.desk import Desk
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import project_file


def load(desk: Desk) -> None:
    """Read the open project, which after a restart takes some seconds."""
    if not desk.is_loaded:
        with st.spinner("Opening your project…"):
            _ = desk.workspace


def resume(workspace: Workspace) -> NoReturn:
    """Go to the furthest page that the project has reached."""
    if workspace.title is None:
        st.switch_page(ui.DATA)
    if workspace.trained is None or workspace.dataset is None:
        st.switch_page(ui.TRAIN)
    st.switch_page(ui.FEATURES)


def show_problems(desk: Desk) -> None:
    # The container is always there, so that a warning does not move and reset what is below it.
    with st.container():
        failure, desk.failure = desk.failure, None
        if failure:
            st.error(ui.literal(failure), icon=":material/error:")
        for workspace, why in desk.problems():
            words, action = st.columns([5, 1], vertical_alignment="center")
            words.warning(f"{ui.strong(workspace.name)}: {ui.literal(why)}", icon=":material/save:")
            with action:
                offer_download(desk, workspace.id, workspace.name, "unstored")


def offer_download(desk: Desk, project: str, name: str, key: str) -> None:
    """A button for the project's file, which is made only on a click."""
    st.download_button(
        "Download",
        partial(desk.export, project),
        file_name=ui.file_stem(name) + project_file.SUFFIX,
        mime="application/octet-stream",
        key=f"{key}-download-{project}",
        on_click="ignore",
        icon=":material/download:",
        help="One file with the table's rows, the models, and your marks and notes.",
    )
