"""The Quality page's control for a two-class model's threshold, beside the curves it moves on."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import showing
from dashboard.workspace import thresholds
from dashboard.workspace.comparison import evaluation
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.diagnostics.thresholds import Counts, OperatingPoints
from evinam_core.plots.thresholds import precision_recall_figure, roc_figure
from evinam_core.text import decisions
from evinam_core.text.formatting import format_values


class _Way(NamedTuple):
    """A way to choose. ``label`` may name the number of ``rows``, and ``field`` sets its limits."""

    label: str
    choose: Callable[[OperatingPoints, float], float]
    field: dict[str, Any]


_WAYS = {
    "Cases to catch": _Way(
        "Share of the cases, in %",
        lambda points, percent: points.catching(percent / 100),
        {"min_value": 0.0, "max_value": 100.0, "step": 5.0, "placeholder": "Such as 80"},
    ),
    "Rows to follow up": _Way(
        "How many of the {rows:,.0f} rows",
        OperatingPoints.calling,
        {"min_value": 0.0, "step": 10.0, "placeholder": "Type a number"},
    ),
    "Cost of a miss": _Way(
        "False alarms that one miss is worth",
        OperatingPoints.cheapest,
        {"min_value": 0.001, "max_value": 1e9, "step": 1.0, "placeholder": "Such as 10"},
    ),
}


def show_saved(opened: Trained) -> None:
    """The threshold of a model from a file, if it has one."""
    if said := decisions.summary(opened.model, ui.strong):
        st.markdown(f"**A threshold is set.** {said}")


def show(workspace: Workspace, trained: Trained) -> None:
    """The control, what it does in counts, and both curves. Only two classes have a threshold."""
    if trained.n_classes != 2:
        return
    st.subheader("Where should the line be drawn?")
    if (points := thresholds.operating_points(trained)) is None:
        st.markdown("The held-out rows lack one of the two classes, so they cannot tell.")
        return
    threshold = trained.classifier.threshold
    counts = points.at(threshold)
    with st.container(border=True):
        _show_control(workspace, trained, points, counts)
        st.markdown(decisions.tally(*counts, strong=ui.strong))
        st.markdown(
            decisions.rule(trained.model, ui.strong, points.case)
            or "No threshold is set, so the model predicts the likelier class."
        )
        st.caption(_notes(trained, points))
    for column, draw, key, below in zip(
        st.columns(2, gap="large"),
        (roc_figure, precision_recall_figure),
        ("roc", "precision-recall"),
        (
            "ROC curve: to catch more, call more.",
            "Precision-recall curve: how many calls are right."
            + " With no calls, it has no dot." * (not counts.called),
        ),
        strict=True,
    ):
        with column:
            ui.chart(draw(points, threshold), key, data=points.curves, below=below)


def _show_control(
    workspace: Workspace, trained: Trained, points: OperatingPoints, counts: Counts
) -> None:
    picks = trained.picks
    way = picks.threshold_way or next(iter(_WAYS))

    def take_amount(amount: float | None) -> None:
        picks.threshold_amount = amount
        found = thresholds.operating_points(trained)
        chosen = None if amount is None or found is None else _WAYS[way].choose(found, amount)
        workspace.set_threshold(trained, chosen)

    def take_case(case: int) -> None:
        picks.class_to_catch = case
        if picks.threshold_amount is not None:
            take_amount(picks.threshold_amount)

    def take_way(name: str) -> None:
        # The threshold stays until a number is typed in the new way's own unit.
        picks.threshold_way, picks.threshold_amount = name, None

    names = format_values(trained.classifier.classes_)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Class to catch",
            (0, 1),
            format_func=names.__getitem__,
            width=200,
            **showing(trained, "class to catch", points.case, take_case),
        )
        st.segmented_control(
            "Set the threshold by",
            list(_WAYS),
            required=True,
            **showing(trained, "threshold way", way, take_way),
        )
        st.number_input(
            _WAYS[way].label.format(rows=counts.rows),
            value=None,
            format="%.15g",
            width=240,
            **_WAYS[way].field,
            **showing(trained, ("threshold amount", way), picks.threshold_amount, take_amount),
        )
        st.button(
            "Reset",
            key="threshold-reset",
            icon=":material/undo:",
            help="Predict the likelier class again.",
            disabled=trained.classifier.threshold is None,
            on_click=partial(take_amount, None),
        )


def _notes(trained: Trained, points: OperatingPoints) -> str:
    name = ui.strong(format_values(trained.classifier.classes_)[points.case])
    notes = [f"A case is a row that truly is {name}, and a row is called if that is predicted."]
    if evaluation(trained).rows.weights is not None:
        notes.append("Counts are weighted, and rounded.")
    if trained.classifier.threshold is not None:
        notes.append(
            "The threshold is saved with the model, and holds for right answers, the confusion "
            "matrix, the Rows page, screened tables and the report. Having been chosen on these "
            "rows, it may do somewhat worse on new ones."
        )
    return " ".join(notes)
