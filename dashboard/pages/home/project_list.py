"""The visitor's projects, to open, rename, download and delete."""

import time
from collections.abc import Callable
from typing import Literal

import streamlit as st

from dashboard.widgets import projects, session, ui
from dashboard.workspace import saved_files
from dashboard.workspace.desk import Desk
from dashboard.workspace.facts import Upload
from dashboard.workspace.store import Entry, project_file
from evinam_core.data.limits import MAX_FILE_BYTES
from evinam_core.errors import InputError
from evinam_core.text.formatting import shorten

_SHOWN = 5
_LONGEST_NAME = 200
_FAILURE, _DELETING, _TURN = "home-failure", "home-deleting", "home-turn"


def show(desk: Desk, entries: list[Entry], where: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Your projects", anchor=False)
        offer_a_file("secondary")
    with st.container(gap="xsmall"):
        for entry in entries[:_SHOWN]:
            _row(desk, entry)
        if older := entries[_SHOWN:]:
            with st.expander(f"Older projects ({len(older):,})", key="home-older"):
                for entry in older:
                    _row(desk, entry)
    st.caption(where)


def offer_a_file(look: Literal["secondary", "tertiary"]) -> None:
    with st.popover("Open a project file", type=look, icon=":material/folder_open:"):
        file = st.file_uploader(
            f"A {project_file.SUFFIX} file, downloaded from this page on any computer",
            key="home-upload",
            max_upload_size=max(MAX_FILE_BYTES, project_file.MAX_BYTES) // 1_000_000,
        )
        if file is None:
            return
        upload, desk = Upload(file.name, file.getvalue()), session.desk()
        try:
            with st.spinner("Opening the project…"):
                if saved_files.is_one(upload):
                    opened = saved_files.open_on(desk, upload)
                else:
                    opened = desk.add(file)  # It says what is wrong with the file.
        except InputError as error:
            st.error(f"{ui.strong(file.name)} was not opened. {ui.literal(error)}")
        else:
            projects.resume(opened)


def _row(desk: Desk, entry: Entry) -> None:
    with st.container(border=True, key=f"project-{entry.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"{ui.strong(shorten(entry.name, 80))}  \n:small[{_details(entry)}]",
                width="stretch",
            )
            opening = st.button("Open", key=f"open-{entry.id}")
            # A new key closes it.
            with st.popover("More", key=f"more-{entry.id}-{st.session_state.get(_TURN, 0)}"):
                _more(desk, entry)
        if opening:
            with st.spinner("Opening the project…"):
                opened = _attempt(entry, lambda: desk.open(entry.id))
            if opened:
                projects.resume(desk.workspace)
        if st.session_state.get(_DELETING) == entry.id:
            _confirm_deleting(desk, entry)
        if failure := st.session_state.pop(f"{_FAILURE}-{entry.id}", None):
            st.error(ui.literal(failure), icon=":material/error:")


def _more(desk: Desk, entry: Entry) -> None:
    key = f"name-{entry.id}"

    def rename() -> None:
        _attempt(entry, lambda: desk.rename(entry.id, st.session_state[key]))

    def ask() -> None:
        st.session_state[_DELETING] = entry.id
        st.session_state[_TURN] = st.session_state.get(_TURN, 0) + 1

    ui.set_widget(key, entry.name)
    st.text_input("Name", key=key, max_chars=_LONGEST_NAME, on_change=rename, width=320)
    with st.container(horizontal=True):
        projects.offer_download(desk, entry.id, entry.name, "home")
        st.button("Delete…", key=f"delete-{entry.id}", icon=":material/delete:", on_click=ask)


def _confirm_deleting(desk: Desk, entry: Entry) -> None:
    def answer(delete: bool) -> None:
        st.session_state.pop(_DELETING, None)
        if delete:
            _attempt(entry, lambda: desk.delete(entry.id))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(
            "Delete this project, with its models, marks and notes? This cannot be undone.",
            icon=":material/warning:",
        )
        st.button("Keep it", key="delete-no", on_click=answer, args=[False])
        st.button("Delete for good", key="delete-yes", on_click=answer, args=[True])


def _attempt(entry: Entry, action: Callable[[], None]) -> bool:
    """Whether it worked. If not, the project's row says why."""
    try:
        action()
    except InputError as error:
        st.session_state[f"{_FAILURE}-{entry.id}"] = str(error)
        return False
    return True


def _details(entry: Entry) -> str:
    size = f"{max(entry.size / 1e6, 0.1):,.1f} MB" if entry.size else ""
    changed = f"changed {_ago(time.time() - entry.changed)}" if entry.size else ""
    return " · ".join(
        map(ui.literal, filter(None, [entry.description or entry.problem, size, changed]))
    )


def _ago(seconds: float) -> str:
    """Not a time of day, since the server's time zone need not be the visitor's.

    >>> _ago(20), _ago(3700), _ago(200_000)
    ('just now', '1 hour ago', '2 days ago')
    """
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{count:,} {unit}{'s' * (count > 1)} ago"
    return "just now"
