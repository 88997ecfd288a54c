"""The batches' verdicts, one after another, and the retraining that they may call for."""

import pandas as pd
import streamlit as st

from dashboard.pages.domain import retrain
from dashboard.widgets import ui
from dashboard.widgets.session import review
from dashboard.workspace import enlarging, history
from dashboard.workspace.review import Judged, NewTable
from dashboard.workspace.trained import Trained
from evinam_core.plots.history import parts_figure, score_figure
from evinam_core.text.formatting import shorten


def show(trained: Trained) -> None:
    """Folded away, and only there once there are two batches to chart or one to learn from."""
    entries = history.charted(trained, review())
    can_retrain = bool(enlarging.waiting(trained, review()))
    if len(entries) > 1 or can_retrain:
        topics = [f"{len(entries):,} batches over time"] * (len(entries) > 1)
        title = ", and ".join(topics + ["retraining"] * can_retrain).capitalize()
        fold = st.expander(title, icon=":material/timeline:", key="over-time", on_change="rerun")
        with fold:
            retrain.offer(trained)
            if fold.open and len(entries) > 1:
                _show_charts(trained, entries)
    retrain.show_result(trained)


def _show_charts(trained: Trained, entries: list[tuple[NewTable, Judged]]) -> None:
    scores, parts = history.frames(entries)
    batches, classes = scores.drop_duplicates("batch").set_index("batch"), trained.is_classifier
    titles = {
        "error": "Wrong answers" if classes else "Average miss",
        "bias": "Bias: predicted less true" + _of_class(scores[scores["measure"] == "bias"]),
        "coverage": "True values inside the interval",
        "flags": "Rows flagged",
    }
    charts = [(name, rows) for name in titles if len(rows := scores[scores["measure"] == name])]
    for at, (name, rows) in enumerate(charts):
        if at % 2 == 0:
            places = st.columns(2, gap="large")
        with places[at % 2]:
            st.markdown(f"**{titles[name]}**")
            figure = score_figure(rows, batches, classes or name in ("coverage", "flags"))
            ui.chart(figure, f"history-{name}", config=ui.STILL)
    with places[1] if len(charts) % 2 else st.container():
        st.markdown(f"**What moved the average prediction from training's{_of_class(parts)}**")
        ui.chart(parts_figure(parts, batches, classes), "history-parts", config=ui.STILL)
    models = {judged.model: judged.made_from for _, judged in entries}
    legend = " ".join(
        f"Model {number}{' (on show)' * (token == trained.picks.token)}: "
        f"{ui.literal(shorten(words, 80))}."
        for number, (token, words) in enumerate(models.items(), 1)
    )
    with st.container(horizontal=True, gap="medium"):
        st.caption(
            "Grey: what the model's test, or chance, leads you to expect. Red diamond: worse, "
            "beyond chance. Whiskers: 95% intervals. A batch keeps the verdict of the first model "
            f"to screen it.  \n{legend}",
            width="stretch",
        )
        ui.download(pd.concat([scores, parts.assign(measure="part")]), "history")


def _of_class(rows: pd.DataFrame) -> str:
    labels = rows["class"].dropna().unique()
    if len(labels) > 1:
        return " (chance of the class that is furthest off)"
    return "".join(f" (chance of {ui.literal(shorten(label, 30))})" for label in labels)
