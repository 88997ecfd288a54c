"""The pieces that every page shares."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from dashboard import state
from evinam_core.export import to_csv

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

HOME, DATA, TRAIN, FEATURES, ROWS = (
    f"pages/{name}.py" for name in ("home", "data", "train", "features", "rows")
)

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji, icons and arrows after it has undone backslash escapes. An empty
# coloured span, put at these places, splits each such pattern and leaves nothing to see or copy.
_PATTERN_JOINTS = re.compile(
    r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE
)


def literal(text: object) -> str:
    """Markdown that shows ``text`` as typed, on one line, in the surrounding font."""
    pieces = _PATTERN_JOINTS.split(" ".join(str(text).split()))
    return ":gray[]".join(_PUNCTUATION.sub(r"\\\g<0>", piece) for piece in pieces)


def dark() -> bool:
    """Whether the browser shows the dark theme."""
    return st.context.theme.type == "dark"


def chart(
    figure: "Figure",
    key: str,
    data: pd.DataFrame | pd.Series | Callable[[], pd.DataFrame | pd.Series] | None = None,
    **options: Any,
) -> Any:
    """Draw a figure, and offer ``data`` (or what it returns, on a click) as a CSV file.

    ``options`` go to ``st.plotly_chart``, whose selection is returned when ``on_select`` is given.
    """
    config = {"displaylogo": False, **options.pop("config", {})}
    selection = st.plotly_chart(figure, key=key, config=config, **options)
    if data is not None:
        name = re.sub(r"\W+", "-", key)[:60].strip("-")
        with st.container(horizontal_alignment="right"):
            st.download_button(
                "Download these numbers",
                partial(_csv, data),
                file_name=f"evinam-{name}.csv",
                mime="text/csv",
                key=f"{key}-download",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
    return selection


def _csv(data: Any) -> bytes:
    return to_csv(data() if callable(data) else data)


def need_dataset() -> state.Dataset:
    """The visitor's data. Without any, offer the ways to get some, and stop the page."""
    dataset = state.workspace().dataset
    if dataset is None:
        with st.container(border=True):
            st.markdown("**There is no data yet.** Bring a table, or pick one of the samples.")
            if st.button("Choose data", type="primary", icon=":material/table:"):
                st.switch_page(DATA)
        st.stop()
    return dataset


def need_model() -> state.Trained:
    """The visitor's model. Without one, offer the missing step, and stop the page."""
    trained = state.workspace().trained
    if trained is None:
        need_dataset()
        if st.button("Train a model", type="primary"):
            st.switch_page(TRAIN)
        st.stop()
    return trained
