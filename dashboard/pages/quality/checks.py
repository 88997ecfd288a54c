"""The Quality page's checks of one model: its scores, its calibration and its weak slices."""

from collections.abc import Callable
from typing import TypeVar

import pandas as pd
import streamlit as st

from dashboard.widgets import ui, verdict
from dashboard.widgets.picks import chosen_class
from dashboard.workspace import comparison
from dashboard.workspace.comparison import evaluation
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import Roles
from evinam_core.diagnostics import calibration, confusion, slices
from evinam_core.diagnostics.outcomes import mean_miss, trend
from evinam_core.plots import quality as plots
from evinam_core.plots.confusion import MOST_CLASSES, confusion_figure
from evinam_core.plots.scales import outcome
from evinam_core.text import quality
from evinam_core.text.formatting import format_percent, format_values, listed

T = TypeVar("T")
_NOT_INDEPENDENT = {
    "groups": " One group's rows are not taken as independent.",
    "stretches of time": " Rows close in time have similar errors, so they count as fewer.",
}
_WIDE_MATRIX = 10
_MOST_MIX_UPS = 3


def show_saved(opened: Trained) -> None:
    """All that can be said of a model without rows."""
    if opened.scores is None:
        verdict.show_no_scores(opened)
    else:
        show_scores(opened)
        st.caption("As measured when it was trained. It may do worse on other data.")
    st.info(
        "A saved model has no rows, so its charts and comparisons cannot be drawn. They need a "
        "model that is trained here, on a table.",
        icon=":material/info:",
    )


def show_scores(trained: Trained) -> None:
    """Every score with its meaning, beside a trivial predictor's."""
    assert trained.scores is not None
    verdict.show_summary(trained)
    verdict.show_caveats(trained)
    table = quality.all_scores(trained.scores).map(ui.literal)
    st.table(table, border="horizontal", hide_index=True)
    with st.container(horizontal=True, horizontal_alignment="right"):
        numbers = quality.score_table({"This model": trained.scores})
        ui.download(pd.concat([numbers, quality.interval_table(trained.scores)]), "scores")


def show_charts(trained: Trained) -> None:
    """Predicted against actual, and the calibration curve."""
    if not trained.is_classifier:
        parts = _show_predictions, _show_coverage
    else:
        parts = _show_confusion, _show_reliability
    wide = trained.n_classes > _WIDE_MATRIX
    row = st.container(key="wide-matrix" if wide else None)
    for column, show in zip(row.columns([3, 2] if wide else 2, gap="large"), parts, strict=True):
        with column:
            show(trained)


def show_slices(trained: Trained) -> None:
    """Where the model misses more than chance explains."""

    def find() -> tuple[pd.DataFrame, float, int]:
        (X, _, weights, groups, _), rows = evaluation(trained).distinct
        (columns, X), miss = slices.sliced_by(trained.model, X), rows["miss"].to_numpy()
        expected = slices.expected_miss(rows)
        found = slices.weak_slices(
            columns, X, miss, weights=weights, groups=groups, expected=expected
        )
        return found, mean_miss(rows), len(rows if groups is None else set(groups))

    st.subheader("Where is it weakest?")
    found, overall, rows = _once(trained, "slices", find)
    if found.empty:
        pieces = comparison.clusters_called(trained)
        st.markdown(
            (
                "In no range or level of any one feature is it clearly wrong more often than its "
                "own chances allow. "
                if trained.is_classifier
                else "No range or level of any one feature stands out from chance. "
            )
            + f"With so few held-out {pieces}, only a glaring weakness would." * (rows < 300)
        )
        return
    worst = found.iloc[0]
    where = f"{ui.strong(worst['feature'])} is {ui.strong(worst['values'])}"
    if trained.is_classifier:
        wrong, allowed = (ui.literal(format_percent(worst[name])) for name in ("miss", "expected"))
        st.markdown(
            f"Where {where}, it is wrong {wrong} of the time, though its own chances "
            f"allow for {allowed}."
        )
    elif worst["elsewhere"] <= 1e-9 * worst["miss"]:
        st.markdown(f"All of its misses are where {where}.")
    else:
        times = f"{worst['miss'] / worst['elsewhere']:,.1f} times"
        st.markdown(f"Where {where}, it misses {times} as far as elsewhere.")
    target = None if trained.is_classifier else trained.model.target_name_
    ui.chart(
        plots.slices_figure(found, overall, target),
        "weak-slices",
        data=found,
        below="Only slices that chance does not explain, given how many were tried. They may "
        "overlap"
        + ", and may be noisier rather than badly modelled" * (target is not None)
        + "."
        + _rows_note(trained),
    )


def _once(trained: Trained, name: str, make: Callable[[], T]) -> T:
    def slowly() -> T:
        with st.spinner("Checking the held-out rows…"):
            return make()

    return trained.cache.get(f"quality {name}", None, slowly)


def _show_predictions(trained: Trained) -> None:
    st.subheader("Predicted against actual")
    skewed = comparison.main_error(trained) == "rmse"
    st.markdown(
        "A prediction is an average, so judge by the green line more than by single dots."
        if skewed
        else "The nearer a dot is to the diagonal, the better that row was predicted."
    )
    rows = evaluation(trained).outcomes
    figure = _once(
        trained,
        "predictions",
        lambda: plots.predicted_against_actual(rows, trend(rows), trained.model.target_name_),
    )
    some = f"A random {plots.MOST_DOTS:,} of {len(rows):,} rows; the line and download have all. "
    ui.chart(
        figure,
        "predicted-against-actual",
        data=lambda: rows.set_axis(pd.Index(rows.index + 1, name="row")).sort_index(),
        below=some * (len(rows) > plots.MOST_DOTS)
        + "Where the green line leaves the diagonal, predictions are off on average."
        + " A few large values can also move it by chance." * skewed,
    )


def _show_coverage(trained: Trained) -> None:
    st.subheader("Do the intervals keep their promise?")
    curve = _once(trained, "calibration", lambda: evaluation(trained).calibration)
    st.markdown(_calibration_verdict(curve, "its {} intervals held {} of the rows"))
    rows, held_out = curve["rows"].iloc[0], len(evaluation(trained).outcomes)
    ui.chart(
        plots.coverage_figure(curve),
        "coverage",
        data=curve,
        below="Interval coverage: a 90% interval should hold 90% of the true values."
        + " Here it should hold more, as values often fall right on an end, such as zero."
        * calibration.expects_more(curve)
        + f" Measured on {rows:,} of {held_out:,} rows." * bool(rows < held_out)
        + _rows_note(trained),
    )


def _show_reliability(trained: Trained) -> None:
    st.subheader("Do its chances come true?")
    target, classes = trained.model.target_name_, evaluation(trained).classes
    curve = _once(trained, "calibration", lambda: evaluation(trained).calibration)
    shown = chosen_class(trained) if len(classes) == 2 else None
    if shown is not None and shown == classes[0]:
        curve = _of_other_class(curve)
    st.markdown(_calibration_verdict(curve, "chances near {} came true {} of the time"))
    ui.chart(
        plots.reliability_figure(curve, None if shown is None else outcome(target, shown)),
        "reliability",
        data=curve,
        below="Reliability diagram: the rows are ranked by their chance, and cut into parts. A "
        "part that was given 20% should come true 20% of the time." + _rows_note(trained),
    )


def _of_other_class(curve: pd.DataFrame) -> pd.DataFrame:
    """The reliability curve of one of two classes, as that of the other."""
    chances = {name: 1 - curve[name] for name in ("promised", "expected", "observed")}
    mirrored = curve.assign(**chances, low=1 - curve["high"], high=1 - curve["low"])
    return mirrored.iloc[::-1].reset_index(drop=True)


def _rows_note(trained: Trained) -> str:
    copies, roles = evaluation(trained).copies, _roles(trained)
    return (
        " Copies of a row add no evidence." * bool(copies.max() + 1 < len(copies))
        + _NOT_INDEPENDENT.get(comparison.clusters_called(trained), "")
        + " Rows are weighted." * (roles.weights is not None)
    )


def _roles(trained: Trained) -> Roles:
    assert trained.dataset is not None
    return trained.dataset.roles


def _calibration_verdict(curve: pd.DataFrame, words: str) -> str:
    miscalibrated = calibration.miscalibrated(curve)
    if miscalibrated.empty:
        return "**Yes**, as far as these rows can tell." + (
            " A dot or two may stray by chance."
            * (not curve["observed"].between(curve["low"], curve["high"]).all())
        )
    gaps = (miscalibrated["observed"] - miscalibrated["expected"]).abs()
    worst = miscalibrated.iloc[0]
    facts = words.format(*(format_percent(worst[name]) for name in ("promised", "observed")))
    if calibration.expects_more(curve):
        facts += f" where {format_percent(worst['expected'])} was expected"
    # Five points are a small gap from a chance of 50%, but not from one of 3%.
    small = (gaps < 0.05) & (gaps < miscalibrated["expected"] / 2)
    lead = "Nearly" if small.all() else "Not everywhere"
    return f"**{lead}:** {ui.literal(facts)}, a gap beyond chance."


def _show_confusion(trained: Trained) -> None:
    st.subheader("Predicted against actual")
    model, tested = trained.classifier, evaluation(trained)
    matrix = _once(
        trained,
        "confusion",
        lambda: confusion.confusion(tested.outcomes, format_values(tested.classes)),
    )
    commonest = confusion.mix_ups(matrix).head(_MOST_MIX_UPS if len(matrix) > 2 else 1)
    phrases = [
        f"{ui.strong(each.actual)} for {ui.strong(each.predicted)} ({each.rows:,})"
        for each in commonest.itertuples()
    ]
    st.markdown(f"It most often mistook {listed(phrases)}." if phrases else "It made no mistakes.")
    count = len(tested.classes)
    ui.chart(
        _once(trained, "matrix", lambda: confusion_figure(matrix, model.target_name_)),
        "confusion",
        data=matrix,
        below="Confusion matrix: green counts the right answers, and red the wrong ones."
        + " It follows your threshold." * (model.threshold is not None)
        + " Counts are weighted, and rounded." * (_roles(trained).weights is not None)
        + f" The {MOST_CLASSES} most confused of {count} classes; the download has all."
        * (count > MOST_CLASSES),
    )
