"""The three ways to get a table: a file, a sample and OpenML."""

import streamlit as st

from dashboard.pages.data import openml_picker, reading
from dashboard.widgets import projects, session, ui
from dashboard.workspace import loading, saved_files
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts, Origin, Upload
from dashboard.workspace.forms import LoadFailure
from evinam_core.data.limits import MAX_FILE_BYTES
from evinam_core.data.read.archives import SavedModelError
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.samples import SAMPLES, Sample
from evinam_core.errors import EviNAMError, InputError

_UPLOADS = "data-uploads"
_CARDS = 5


def try_to_load(origin: Origin, options: ReadOptions, before: Dataset | None = None) -> None:
    """Begin a project with ``origin``, or read the table of ``before`` again, and redraw.

    If that fails, the current data stays.
    """
    workspace, saved = (
        session.workspace(),
        isinstance(origin, Upload) and saved_files.is_one(origin),
    )
    try:
        with st.spinner("Opening the file…" if saved else "Reading the table…"):
            if before is None:
                _start(origin, options)
            else:
                workspace.set_dataset(loading.load(origin, options, before))
            workspace.load_failure = None
    except EviNAMError as error:
        fixable = isinstance(error, InputError) and not (
            saved or isinstance(error, SavedModelError)
        )
        workspace.load_failure = LoadFailure(origin, options, str(error), fixable)
    # A new key empties the uploader, which would otherwise hold a second copy of the file.
    st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1
    if saved and workspace.load_failure is None:
        projects.resume(session.workspace())
    st.rerun()


def show(current: Dataset | None) -> None:
    if session.workspace().title is not None:
        st.caption("Other data start another project. This one stays in the list on Home.")
    local, openml = st.tabs([":material/upload: A file or a sample", ":material/public: OpenML"])
    with local:
        _uploader()
        st.subheader("Or try a sample", anchor=False)
        _samples(current)
    with openml:
        if about := openml_picker.choose():
            try_to_load(about, ReadOptions())


def show_failure(current: Dataset | None) -> None:
    """Say why the last load failed, and offer the options that may mend it."""
    workspace = session.workspace()
    failure = workspace.load_failure
    if failure is None:
        return
    with st.container(border=True):
        st.error(ui.literal(failure.message), icon=":material/error:")
        if current is not None:
            st.caption(f"You are still working on {ui.strong(current.title)}.")
        if failure.fixable and not isinstance(failure.origin, Sample):
            key = f"data-retry-{st.session_state.get(_UPLOADS, 0)}"
            if options := reading.ask_after_failure(failure.origin, failure.options, key):
                again = current and loading.facts_of(current).origin is failure.origin
                try_to_load(failure.origin, options, current if again else None)
        st.button(
            "Dismiss", type="tertiary", on_click=setattr, args=[workspace, "load_failure", None]
        )


def choose_sheet(current: Dataset, facts: Facts) -> None:
    """Show which of a workbook's sheets was read, and read another if it is picked."""
    if len(facts.sheets) < 2 or facts.origin is None:
        return
    sheet = st.selectbox(
        f"Sheet (the workbook has {len(facts.sheets):,})",
        facts.sheets,
        index=facts.sheets.index(facts.used.sheet),
        # The count of loads resets the choice after a sheet that could not be read.
        key=f"data-sheet-{facts.token}-{st.session_state.get(_UPLOADS, 0)}",
        width=320,
    )
    if sheet != facts.used.sheet:
        # The other options name this sheet's rows and columns.
        asked = facts.asked
        options = ReadOptions(sheet=sheet, decimal=asked.decimal, day_first=asked.day_first)
        try_to_load(facts.origin, options, current)


def _start(origin: Origin, options: ReadOptions) -> None:
    desk = session.desk()
    if isinstance(origin, Sample):
        desk.start_sample(origin)
    elif isinstance(origin, Upload) and saved_files.is_one(origin):
        saved_files.open_on(desk, origin)
    else:
        desk.start(loading.load(origin, options))


def _uploader() -> None:
    file = st.file_uploader(
        "A CSV, Excel, Parquet, JSON, SPSS, Stata or ARFF file, with one row for each case",
        key=f"data-upload-{st.session_state.get(_UPLOADS, 0)}",
        max_upload_size=MAX_FILE_BYTES // 1_000_000,
    )
    st.caption(
        "Titles, totals, decimal commas, currency signs and missing values can stay as they are. "
        "The file may be zipped. A saved model or project opens here too."
    )
    if file is not None:
        try_to_load(Upload(file.name, file.getvalue()), ReadOptions())


def _samples(current: Dataset | None) -> None:
    entries = list(SAMPLES.items())
    for start in range(0, len(entries), _CARDS):
        for card, (key, sample) in zip(
            st.columns(_CARDS, border=True), entries[start:], strict=False
        ):
            with card.container(height="stretch"):
                st.markdown(ui.strong(sample.title))
                st.caption(f"{sample.task.capitalize()}. {ui.literal(sample.description)}")
            in_use = current is not None and current.title == sample.title
            label = "In use" if in_use else "Use this sample"
            if card.button(label, key=f"data-sample-{key}", disabled=in_use, width="stretch"):
                try_to_load(sample, ReadOptions())
