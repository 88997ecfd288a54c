"""The pieces that every page shares."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import pandas as pd
import streamlit as st

from dashboard.server import files
from dashboard.widgets import session
from dashboard.workspace import training, warmup
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import QUEUE, Job
from dashboard.workspace.trained import Trained
from evinam_core.data.write.export import to_csv
from evinam_core.errors import EviNAMError
from evinam_core.text.units import Units

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

HOME, DATA, TRAIN, FEATURES, ROWS, DOMAIN, QUALITY, LEARN = (
    f"pages/{name}/{name}.py"
    for name in ("home", "data", "train", "features", "rows", "domain", "quality", "learn")
)

_POLL_SECONDS = 0.4

TUNING = (
    "Trains 25 times, each with settings suggested by the earlier results (Bayesian tuning, as in "
    "the paper), and keeps the best. The held-out rows take no part."
)

STILL = {"modeBarButtons": [["toImage"]]}
"""The ``config`` of a `chart` that has no tools but its download."""

Numbers: TypeAlias = pd.DataFrame | pd.Series | Callable[[], pd.DataFrame | pd.Series]

_SENT = "widgets-sent"
# Screen readers are given a label's Markdown as it is, so only what could be markup is escaped.
_MARKUP = re.compile(
    r"""
    [\\`*\[\]<$~|\#]
    | ^[-+>=({:.] | [:!]$              # starts a block, or joins what comes before or after
    | (?<![^\W_])_ | _(?![^\W_])       # within a word, an underscore is no emphasis
    | &(?=\S)                          # an entity
    | ^\d+[.)](?=\s|$)                  # a numbered list
    """,
    re.VERBOSE,
)
# Streamlit finds links, emoji, icons and arrows after it has undone backslash escapes. An empty
# coloured span, put at these places, splits each such pattern and leaves nothing to see or copy.
_PATTERN_JOINTS = re.compile(
    r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE
)


def literal(text: object) -> str:
    """Markdown that shows ``text`` as typed, on one line, in the surrounding font."""
    pieces = _PATTERN_JOINTS.split(" ".join(str(text).split()))
    return ":gray[]".join(_MARKUP.sub(_escaped, piece) for piece in pieces)


def _escaped(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\{match[0][-1]}"


def strong(text: object) -> str:
    """`literal`, in bold."""
    return f"**{literal(text)}**"


def units(trained: Trained) -> Units:
    """The units that a model's table was written in."""
    facts = trained.dataset and trained.dataset.facts
    return Units(facts.units if facts else trained.model.units_, literal)


def file_stem(text: str) -> str:
    """A user's text as part of a file's name.

    >>> file_stem("Sale price ($)"), file_stem("%")
    ('Sale-price', 'model')
    """
    return re.sub(r"\W+", "-", text)[:60].strip("-") or "model"


def set_widget(key: str, value: Any) -> None:
    """Make the widget with this key, which is drawn next, show ``value``."""
    widgets = st.session_state
    sent = widgets.setdefault(_SENT, set())
    if key not in sent or key not in widgets or widgets[key] != value:
        widgets[key] = value
        sent.add(key)


def forget_widgets() -> None:
    """Make `set_widget` send every value again, since the browser has dropped its widgets.

    Streamlit keeps their state under their keys, so they would come back showing their defaults.
    """
    st.session_state.pop(_SENT, None)


def guard_fields() -> None:
    """On every page, make Escape change nothing, and typed text count without Enter."""
    _run_in_browser((files.ASSETS / "fields.js").read_text(encoding="utf-8"))


def fetch_chart_code() -> None:
    """Have the browser load Streamlit's 5 MB of chart code now, and not at the first chart."""
    for path in Path(st.__file__).parent.glob("static/static/js/PlotlyChart.*.js"):
        _run_in_browser(f"import(new URL('static/js/{path.name}', document.baseURI))")


def _run_in_browser(script: str) -> None:
    st.html(f"<script data-unseen>{script}</script>", unsafe_allow_javascript=True)


def stop() -> NoReturn:
    """End the page here."""
    forget_widgets()
    st.stop()


def chart(
    figure: "Figure", key: str, data: Numbers | None = None, *, below: str = "", **options: Any
) -> Any:
    """Draw a figure, with a Markdown caption ``below`` it and ``data`` to `download`.

    ``options`` go to ``st.plotly_chart``, whose selection is returned when ``on_select`` is given.
    """
    # With no size of its own, the picture gets the size that the chart has on the page.
    picture = {"format": "svg", "filename": _file_name(key), "width": None, "height": None}
    config = {"displaylogo": False, "toImageButtonOptions": picture, **options.pop("config", {})}
    selection = st.plotly_chart(figure, key=key, config=config, **options)
    if below or data is not None:
        with st.container(horizontal=True, horizontal_alignment="right", gap="medium"):
            if below:
                st.caption(below, width="stretch")
            if data is not None:
                download(data, key)
    return selection


def download(data: Numbers, key: str, label: str = "Download these numbers") -> None:
    """Offer a table, or what a function returns, as a CSV file that is made only on a click."""
    st.download_button(
        label,
        partial(_csv, data),
        file_name=f"{_file_name(key)}.csv",
        mime="text/csv",
        key=f"{key}-download",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _file_name(key: str) -> str:
    return f"evinam-{file_stem(key)}"


def _csv(data: Numbers) -> bytes:
    return to_csv(data() if callable(data) else data)


def offer_data() -> None:
    """Say that there is no data, with a button that leads to some."""
    with st.container(border=True):
        st.markdown("**There is no data yet.** Bring a table, or pick one of the samples.")
        if st.button("Choose data", type="primary", icon=":material/table:"):
            st.switch_page(DATA)


def need_dataset() -> Dataset:
    """The visitor's data. Without any, offer the ways to get some, and stop the page."""
    dataset = session.workspace().dataset
    if dataset is None:
        offer_data()
        stop()
    return dataset


def need_model() -> Trained:
    """The visitor's model. Without one, offer the missing step, and stop the page."""
    workspace = session.workspace()
    # Read the job before the model: if it ends between the two reads, its model is then found.
    job = workspace.job if workspace.job and workspace.job.active else None
    if (trained := workspace.trained) is None:
        _offer_training(job)
        stop()
    return trained


def _offer_training(job: Job | None) -> None:
    title = literal(need_dataset().title)
    with st.container(border=True):
        if job is not None:
            st.markdown(f"Training a model on **{title}**")
            watch(job)
        else:
            show_ending(session.workspace().job)
            st.markdown(f"There is no model of **{title}** yet.")
            st.button(
                "Train a model",
                type="primary",
                icon=":material/play_arrow:",
                on_click=lambda: training.start_as_chosen(session.workspace()),
            )


def watch(job: Job, also: Callable[[Job], None] | None = None) -> None:
    """Show a job's progress, and whatever ``also`` draws, until it ends; then rerun the page."""
    polled = False

    @st.fragment(run_every=_POLL_SECONDS)
    def live() -> None:
        nonlocal polled
        if not job.active:
            st.rerun()
        fraction = job.history[-1].fraction if job.history else 0.0
        if place := QUEUE.place(job):
            text = f"Other models are training. Yours is number {place} in line."
        else:
            text = f"{job.title}: " + (f"{fraction:.0%}" if job.history else "getting ready…")
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.progress(fraction, text)
            st.button("Cancel", key="cancel-job", on_click=QUEUE.cancel, args=[job])
        if also is not None:
            also(job)
        # Most of the time until the next poll is spent here, so that a result is shown at once.
        if polled and job.ended.wait(0.75 * _POLL_SECONDS):
            st.rerun()
        polled = True

    live()


def show_ending(job: Job | None) -> None:
    """Say so if the last job gave no model."""
    if job is not None and job.status == "failed":
        st.error(f"{job.title} did not finish. {literal(job.error)}", icon=":material/error:")
    elif job is not None and job.cancel.is_set():
        st.info(f"{job.title} was cancelled.", icon=":material/stop_circle:")


def wait_for_libraries() -> None:
    """Hold the page for the seconds after start-up in which the warm-up imports what it uses."""
    if not warmup.libraries_ready.is_set():
        with st.spinner("Getting ready…"):
            warmup.libraries_ready.wait()


def show_unexpected_error(error: Exception) -> bool:
    """Show a calm message in place of a traceback, which Streamlit logs to the terminal."""
    if isinstance(error, EviNAMError):
        st.error(literal(error), icon=":material/error:")
    else:
        st.error(
            "Something went wrong on this page. Your data and model are still here: try again, "
            "or refresh. The details are in the terminal where EviNAM is running.",
            icon=":material/error:",
        )
    return True
