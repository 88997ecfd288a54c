"""Taking the results away. Files are made only on a click."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import ui
from dashboard.panels.domain_review import Marks, review
from dashboard.panels.domain_tables import Screened
from dashboard.panels.picks import kept
from evinam_core import export
from evinam_core.export_excel import MAX_ROWS
from evinam_core.screening import with_results

_SCOPES = ("All rows", "Flagged rows", "Least trustworthy")
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def table(screened: Screened, marks: Marks, rate: float, most: int | None) -> pd.DataFrame:
    """The input's columns, then results and marks: all rows in order, or the ``most`` oddest."""
    positions = np.arange(len(screened.rows)) if most is None else screened.ranking.order[:most]
    results = screened.at(positions, rate)
    results = results.join(marks.frame(results.index)).assign(row=results.index + 1)
    written = screened.written().iloc[results.index]
    return with_results(written.reset_index(drop=True), results.reset_index(drop=True))


def show(screened: Screened) -> None:
    source, rate, total = screened.source, review().rate, len(screened.rows)
    st.subheader("Take the results away", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        scope = st.segmented_control(
            "Rows to download",
            _SCOPES,
            required=True,
            label_visibility="collapsed",
            **kept(source, "scope", _SCOPES[0]),
        )
        most = None if scope == _SCOPES[0] else screened.ranking.flagged(rate)
        if scope == _SCOPES[2]:
            most = st.number_input(
                "How many",
                min_value=1,
                max_value=total,
                width=150,
                label_visibility="collapsed",
                **kept(source, "how many", min(100, total)),
            )
        count = total if most is None else most
        make = partial(table, screened, screened.marks(), rate, most)
        too_long = count > MAX_ROWS
        for label, suffix, write, mime, refused in (
            ("CSV", "csv", export.to_csv, "text/csv", False),
            ("Excel", "xlsx", export.to_excel, _XLSX, too_long),
        ):
            st.download_button(
                f"Download {label}",
                partial(_file, write, make),
                file_name=f"evinam-screened.{suffix}",
                mime=mime,
                on_click="ignore",
                disabled=refused or not count,
                icon=":material/download:",
                type="primary" if label == "CSV" else "secondary",
            )
    st.caption(
        f"{count:,} row{'s' * (count != 1)}, "
        f"{'in their own order' if most is None else 'the oddest first'}: your columns as they "
        "were, then the predictions, reasons and your marks."
        + " That is more than an Excel sheet holds."
        * too_long
    )


def _file(write: Callable[[pd.DataFrame], bytes], make: Callable[[], pd.DataFrame]) -> bytes:
    return write(make())


def show_other_marks(screened: Screened | None) -> None:
    """Say so if there are marks on rows that are not being screened, and offer them."""
    books = review().marks
    others = sum(len(marks.rows()) for marks in books.values())
    if screened is not None:
        others -= len(screened.ranked(screened.marks().rows()))
    if not others:
        return

    def all_marks() -> pd.DataFrame:
        frames = [
            marks.frame(rows).assign(table=marks.title, row=rows + 1)
            for marks in list(books.values())
            if len(rows := pd.Index(marks.rows()))
        ]
        return pd.concat(frames, ignore_index=True)[["table", "row", "mark", "note"]]

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f":material/bookmark: Your marks on {others:,} other row{'s' * (others != 1)} are "
            "kept: in another table, or no longer held out. They return with those rows.",
            width="stretch",
        )
        ui.download(all_marks, "marks", "Download all marks")
