"""Choosing the table to screen, and the threshold."""

import time
from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.pages.data import reading
from dashboard.pages.domain import batch_choice, valid_values
from dashboard.widgets import ui
from dashboard.widgets.picks import ranked_features, showing
from dashboard.widgets.session import review
from dashboard.workspace import batches, example, history, screening
from dashboard.workspace.facts import Upload
from dashboard.workspace.review import ONE_IN, NewTable
from dashboard.workspace.screening import ReviewTable
from dashboard.workspace.trained import Trained
from evinam_core.data.limits import MAX_FILE_BYTES
from evinam_core.text.formatting import shorten

_UPLOADS = "domain-uploads"
_MOST_NAMES = 12


def choose(trained: Trained) -> ReviewTable | None:
    """The chosen table, screened. None while there is still a file to upload."""
    work = review()
    with st.container(horizontal=True, vertical_alignment="center"):
        if trained.split is not None:
            name = ui.literal(shorten(work.upload.name, 40)) if work.upload else "A new table"
            st.segmented_control(
                "Rows to screen",
                [False, True],
                format_func=["Held-out rows", f":material/upload_file: {name}"].__getitem__,
                required=True,
                label_visibility="collapsed",
                **showing(trained, "source", work.on_upload, partial(setattr, work, "on_upload")),
            )
        beside = st.container(horizontal=True, gap="medium", vertical_alignment="center")
    if trained.split is not None and not work.on_upload:
        beside.caption("One part of the table, screened by a fit that did not see it.")
        with beside:
            _offer_example(trained)
            valid_values.show(trained)
        with st.spinner("Screening the held-out rows…"):
            return screening.held_out(trained)

    with st.spinner("Screening the table…"):
        screened = work.upload and screening.uploaded(trained, work.upload, current=True)
    if work.upload and isinstance(screened, ReviewTable):
        label, key = "Upload another table", f"another-{st.session_state.get(_UPLOADS, 0)}"
        with beside.popover(label, icon=":material/upload:", type="tertiary", key=key):
            _uploader(trained)
        with beside:
            batch_choice.show()
            valid_values.show(trained)
        history.record(trained, work, work.upload, screened)
        _show_failure(trained, screened)
        _show_standing(trained, work.upload, screened)
        batch_choice.show_followed(screened)
        if screened.notes:
            with beside.popover("Change how it is read", icon=":material/tune:", type="tertiary"):
                _offer_other_reading(trained, work.upload, f"reread-{screened.key}")
            st.info("  \n".join(map(ui.literal, screened.notes)), icon=":material/rule:")
        return screened
    if work.upload is not None:
        with beside:
            batch_choice.show()
        st.info(
            f"{ui.strong(work.upload.name)} and its marks are kept, but it does not suit "
            f"this model. {ui.literal(screened)}",
            icon=":material/info:",
        )
    with st.container(border=True):
        _uploader(trained)
    _show_failure(trained, None)
    return None


def pick_threshold(trained: Trained) -> None:
    work = review()
    st.select_slider(
        f"About **1 in {work.one_in:,}** ordinary rows would be flagged",
        ONE_IN,
        format_func="1 in {:,}".format,
        help="This is the false-alarm rate. Move right to catch milder oddities, at the price of "
        "more false alarms. A value that you declared invalid is flagged at every setting.",
        **showing(trained, "one in", work.one_in, partial(setattr, work, "one_in")),
    )


def pick_expected(screened: ReviewTable) -> None:
    """A switch for each feature whose new values bury the other flags, or no longer do."""
    work, source = review(), screened.source
    expected = work.expected_in(screened.key)
    for name in screened.dataset.roles.features:
        if name in expected or name in screened.screening.flooding:
            st.toggle(
                f"Expect new values of {ui.strong(shorten(str(name), 40))}, and do not flag "
                "rows for them",
                help="A batch number, say, is new in every later table, and buries the other "
                "flags. The predictions stay as unsure as they are.",
                **showing(
                    source,
                    ("expected", name),
                    name in expected,
                    partial(work.expect, screened.key, name),
                ),
            )


def _uploader(trained: Trained) -> None:
    file = st.file_uploader(
        "A CSV, Excel, Parquet, JSON, SPSS, Stata or ARFF file with the rows to screen",
        key=f"domain-upload-{st.session_state.get(_UPLOADS, 0)}",
        max_upload_size=MAX_FILE_BYTES // 1_000_000,
    )
    columns = trained.model.columns_
    names = ", ".join(f"{ui.strong(column.name)}" for column in columns[:_MOST_NAMES])
    if len(columns) > _MOST_NAMES:
        names += f" and {len(columns) - _MOST_NAMES:,} more"
    st.caption(
        f"It needs {names}, in any order, letter case or spacing. "
        f"{ui.strong(trained.model.target_name_)} is optional. Other columns are carried "
        "along into the download."
    )
    _offer_example(trained)
    if file is not None:
        _try(trained, NewTable(file.name, file.getvalue()))


def _offer_example(trained: Trained) -> None:
    """The example is made of the table's rows, which a model from a file lacks."""
    if trained.dataset is not None and st.button(
        "Try an example batch", icon=":material/science:", type="tertiary"
    ):
        with st.spinner("Screening the example…"):
            example.load(trained, review(), ranked_features(trained))
        review().on_upload = True
        st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1
        st.rerun()


def _show_standing(trained: Trained, upload: NewTable, screened: ReviewTable) -> None:
    """Say so if the batch is an example, or is no test of this model."""
    if upload.made_up:
        st.info(
            f"**An example batch.** {ui.literal(upload.made_up)} It has no true values, and "
            "is never charted or trained on.",
            icon=":material/science:",
        )
    elif seen := history.learned(trained, review(), screened):
        share = "this batch" if seen == len(screened.rows) else f"{seen:,} of these rows"
        st.warning(
            f"**The model has learned from {share}.** So the batch is no test of it, and gets "
            "no verdict. Expect more flags on new rows.",
            icon=":material/school:",
        )


def _try(trained: Trained, upload: NewTable) -> None:
    """Make ``upload`` the table to screen and redraw. If that fails, the current one stays."""
    with st.spinner("Reading and screening the table…"):
        batches.take(trained, review(), upload)
    # A new key empties the uploader, which would otherwise offer the file again.
    st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1
    st.rerun()


def _offer_other_reading(trained: Trained, upload: NewTable, key: str) -> None:
    origin = Upload(upload.name, upload.content)
    if options := reading.ask_after_failure(origin, upload.options, key):
        _try(trained, replace(upload, options=options, came=time.time()))


def _show_failure(trained: Trained, current: ReviewTable | None) -> None:
    work = review()
    if work.failure is None:
        return
    upload, message = work.failure
    with st.container(border=True):
        st.error(ui.literal(message), icon=":material/error:")
        if current is not None:
            st.caption(f"You are still screening {ui.strong(current.title)}.")
        _offer_other_reading(trained, upload, f"retry-{st.session_state.get(_UPLOADS, 0)}")
        st.button("Close", type="tertiary", on_click=setattr, args=[work, "failure", None])
