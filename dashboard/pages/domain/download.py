"""Taking the results away. Files are made only on a click."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import kept
from dashboard.widgets.session import review
from dashboard.workspace.review import Marks
from dashboard.workspace.screening import ReviewTable
from evinam_core.data.write import export
from evinam_core.data.write.excel import MAX_ROWS, has_overlong_text
from evinam_core.domain.flags import hand_over
from evinam_core.domain.screening import with_results
from evinam_core.text.decisions import rule

_LEAST, _FLAGGED, _ALL = "The least trustworthy", "All flagged", "All rows"
_QUICK_IN_EXCEL = 10_000
_APOSTROPHE = "Text that a spreadsheet would run, such as =A1, gets an apostrophe before it."
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def table(screened: ReviewTable, marks: Marks, rate: float, most: int | None) -> pd.DataFrame:
    """All rows in order with their results and marks, or the ``most`` oddest to hand over."""
    positions = np.arange(len(screened.rows)) if most is None else screened.ranking.order[:most]
    results = screened.at(positions, rate)
    results = results.join(marks.frame(results.index))
    if most is not None:
        return hand_over(screened.written(), results)
    written = screened.written().iloc[results.index].reset_index(drop=True)
    return with_results(written, results.assign(row=results.index + 1).reset_index(drop=True))


def show(screened: ReviewTable) -> None:
    source, rate, total = screened.source, review().rate, len(screened.rows)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = st.segmented_control(
            "Rows to download",
            (_LEAST, _FLAGGED, _ALL),
            required=True,
            **kept(source, "download_scope", _LEAST),
        )
        most = None if scope == _ALL else screened.ranking.flagged(rate)
        if scope == _LEAST:
            most = st.number_input(
                "How many",
                min_value=1,
                max_value=total,
                width=130,
                **kept(source, "download_count", min(50, total)),
            )
        count = total if most is None else most
        make = partial(table, screened, screened.marks_in(review()), rate, most)
        stem = ui.file_stem(PurePath(screened.dataset.title).stem)
        ending = {_LEAST: f"{count}-least-trustworthy", _FLAGGED: "flagged", _ALL: "screened"}
        refusal = _excel_refusal(screened, count)
        for label, suffix, write, mime, refused in (
            ("Excel", "xlsx", export.to_excel, _XLSX, bool(refusal)),
            ("CSV", "csv", export.to_csv, "text/csv", False),
        ):
            st.download_button(
                label,
                partial(_file, write, make),
                file_name=f"{stem}-{ending[scope]}.{suffix}",
                mime=mime,
                help=_APOSTROPHE if label == "CSV" else None,
                on_click="ignore",
                disabled=refused or not count,
                icon=":material/download:",
                type="primary" if (label == "Excel") == (count <= _QUICK_IN_EXCEL) else "secondary",
            )
    st.caption(
        f"{count:,} row{'s' * (count != 1)} {'in their own order' if most is None else 'by rank'}, "
        "with reasons, your columns as they were, predictions and your marks."
        + refusal
        + f" {rule(source.model, ui.literal)}".rstrip()
    )


def _excel_refusal(screened: ReviewTable, count: int) -> str:
    """Said beforehand, since a download that fails after the click cannot give its reason."""
    if count > MAX_ROWS:
        return f" An Excel sheet holds only {MAX_ROWS:,} rows."

    def overlong() -> bool:
        return has_overlong_text(
            screened.written() if screened.uploaded else screened.dataset.table
        )

    if screened.source.cache.get("overlong text", screened.key, overlong):
        return " The table has a text that is longer than an Excel cell holds."
    return ""


def _file(write: Callable[[pd.DataFrame], bytes], make: Callable[[], pd.DataFrame]) -> bytes:
    return write(make())


def all_marks(books: list[Marks]) -> pd.DataFrame:
    """Every marked row of every table, with its id under the name of that table's id column."""
    own, frames = ["table", "row", "mark", "note"], []
    for marks in books:
        if len(rows := pd.Index(marks.rows())):
            frame = marks.frame(rows).assign(table=marks.title, row=rows + 1)
            if (name := marks.id_column) is not None:
                frame[name + " (id)" * (name in own)] = [marks.ids.get(row, "") for row in rows]
            frames.append(frame)
    table = pd.concat(frames, ignore_index=True)
    return table[[*own[:2], *table.columns.difference(own, sort=False), *own[2:]]]


def show_other_marks(screened: ReviewTable | None) -> None:
    """Say so if there are marks on rows that are not being screened, and offer them."""
    examples = {batch.key for batch in review().batches if batch.made_up}
    books = {key: marks for key, marks in review().marks.items() if key not in examples}
    others = sum(len(marks.rows()) for marks in books.values())
    if screened is not None and screened.key not in examples:
        others -= len(screened.ranked(screened.marks_in(review()).rows()))
    if not others:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f":material/bookmark: Your marks on {others:,} other row{'s' * (others != 1)} are "
            "kept: in another upload, or among rows that are not on show.",
            width="stretch",
        )
        ui.download(partial(all_marks, list(books.values())), "marks", "Download all marks")
