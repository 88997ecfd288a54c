"""What the model says about one row: the prediction, its waterfall and its uncertainty."""

from collections.abc import Hashable, Mapping
from functools import cache, partial
from typing import Any, cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import ui
from dashboard.widgets.picks import pick_class, pick_confidence_level
from dashboard.workspace.trained import Trained
from evinam_core.model.protocols import GlassBoxClassifier
from evinam_core.model.results import Explanation, Shares
from evinam_core.plots import style
from evinam_core.plots.bars import BACKGROUND, probabilities_figure, shares_figure
from evinam_core.plots.edited import edited_terms
from evinam_core.plots.prediction import interval_figure
from evinam_core.plots.scales import outcome
from evinam_core.plots.steps import comparison_steps, row_steps, waterfall_figure
from evinam_core.text.decisions import chance_interval, rule
from evinam_core.text.formatting import (
    format_number,
    format_percent,
    format_together,
    format_value,
    shorten,
)

_QUIET: dict[str, Any] = {"delta_color": "off", "delta_arrow": "off"}


def show_prediction(
    trained: Trained,
    values: pd.DataFrame,
    unedited: pd.DataFrame | None,
    truth: Any,
    beside: DeltaGenerator,
) -> None:
    """The answer for ``values``, with its chart in ``beside``.

    After an edit it is set against the answer for the ``unedited`` row.
    """
    if unedited is not None or pd.isna(truth):
        truth = None
    if not trained.is_classifier:
        _show_interval(trained, values, unedited, truth, beside)
    else:
        _show_chances(trained, values, unedited, truth, beside)


def predicted_class(trained: Trained, values: pd.DataFrame) -> int:
    """The position in ``classes_`` of what a classifier predicts for one row."""
    return list(trained.classifier.classes_).index(trained.model.predict(values)[0])


def pick_explained_class(trained: Trained, unedited: pd.DataFrame, values: pd.DataFrame) -> Any:
    """The class picker. Its default is the ``unedited`` row's, so that an edit never swaps it."""
    if not trained.is_classifier:
        return None
    own, predicted = (predicted_class(trained, row) for row in (unedited, values))
    target_class = pick_class(trained, own)
    if trained.n_classes > 2 and target_class != trained.classifier.classes_[predicted]:
        st.button(
            "Explain the predicted class",
            on_click=partial(setattr, trained.picks, "target_class", predicted),
        )
    return target_class


def show_waterfall(
    trained: Trained, explanation: Explanation, values: pd.DataFrame, unread: Mapping[Hashable, str]
) -> None:
    """The steps from the average row to this one. ``unread`` cells are quoted as written."""
    shown = trained.glass_box.term_values(values)
    edited = edited_terms(trained.glass_box, shown)
    steps = row_steps(explanation, shown, written=unread, edited=edited)
    note = _how_bars_combine(explanation)
    if explanation.target_class is not None:
        note += (
            " The bars are scaled together to lead from the average chance to this one, so their "
            "factors can differ from the shapes'."
        )
    if steps["step"].isin(explanation.pairs).any():
        note += "  \nA pair (a × b) is what two values do together, beyond their own bars."
    if "edited" in steps:
        note += "  \nA bar marked ✎ comes from a shape that was edited by hand at this value."
    target, target_class = trained.model.target_name_, explanation.target_class
    ui.chart(
        waterfall_figure(steps, target, target_class),
        "waterfall",
        steps,
        config=ui.STILL,
        below=note,
    )


def _how_bars_combine(explanation: Explanation) -> str:
    if explanation.target_class is not None:
        return (
            "Each bar multiplies the odds (×2 takes a chance of 20% to 33%), and is followed by "
            "the chance so far. The axis stretches near 0 and 100%, which no bar can pass."
        )
    if explanation.factors is not None:
        return "Each bar is a percentage of the total so far. They end exactly at the prediction."
    return "Each bar is what this row's value adds or takes away. They add up exactly."


def show_comparison(
    trained: Trained,
    target_class: Any,
    values: tuple[pd.DataFrame, pd.DataFrame],
    names: tuple[str, str],
) -> None:
    """The steps from the first of two rows to the second."""
    model, target = trained.glass_box, trained.model.target_name_
    difference = model.explain(values[1], target_class, relative_to=values[0])
    first, second = map(model.term_values, values)
    edited = edited_terms(model, first, second)
    steps = comparison_steps(difference, (first, second), names, edited=edited)
    (start, *_, end), (before, *_, after) = steps["running"], steps["shown"]
    what = f"{ui.strong(outcome(target, target_class))}"
    what = f"predicted {what}" if target_class is None else f"chance of {what}"
    if target_class is None:
        before, after = (ui.units(trained).escaped(target, text) for text in (before, after))
    if before == after:
        st.markdown(f"The {what} is {after} for both.")
    else:
        part = "All of the" if len(steps) == 3 else "The largest"
        st.markdown(
            f"The {what} is **{'higher' if end > start else 'lower'}** for {ui.literal(names[1])} "
            f"than for {ui.literal(names[0])}: {after} against {before}. {part} difference "
            f"comes from {ui.strong(steps['step'].iloc[1])}."
        )
    figure, note = waterfall_figure(steps, target, target_class), "Equal values get no bar."
    ui.chart(figure, "comparison", steps, config=ui.STILL, below=note)


def show_uncertainty(trained: Trained, explanation: Explanation, values: pd.DataFrame) -> None:
    """Both uncertainties, each split over the features."""
    sizes = trained.glass_box.predict_uncertainty(values).iloc[0]
    regression = not trained.is_classifier
    learned = trained.glass_box.evidence_ == "learned"
    unit = (
        f"in units of {ui.literal(shorten(trained.model.target_name_, 30))}"
        if regression
        else "on a scale from 0 to 1"
    )
    assumed = f"the features' effects {'add up' if explanation.factors is None else 'multiply'}"
    assumed += ", apart from the model's pairs" * bool(explanation.pairs)
    # A classifier's noise has no chart, so beside the other card it would be mostly blank.
    noise, gaps = (
        st.columns(2, border=True) if regression else [st.container(border=True) for _ in range(2)]
    )
    for column, kind, name, meaning in (
        (
            noise,
            "aleatoric",
            style.NOISE,
            "Rows like this one differ in ways that the features do not capture. More rows would "
            "not shrink it.",
        ),
        (
            gaps,
            "epistemic",
            style.GAPS,
            "With learned evidence this is the network's own claim. The bars show which features "
            "supply its evidence, not which cause the doubt."
            if learned
            else "The model has seen only so many rows like this one. More rows would shrink it. "
            f"It assumes that {assumed}.",
        ),
    ):
        shares = getattr(explanation, kind)
        size = format_number(sizes[kind], 2)
        if not regression and sizes[kind] < 0.001:
            size = "under 0.001"
        with column:
            st.markdown(f"**{name}** :gray[({kind})]: **{size}** {unit}")
            st.caption(meaning)
            if kind == "aleatoric" and not regression:
                st.caption(
                    "It tells how mixed the classes are among such rows: at 0, one class is "
                    "certain. It follows from the chances, so see the waterfall for what moves it."
                )
                continue
            if kind == "aleatoric" and _has_zeros(trained, values):
                st.caption(
                    "It follows the size of the prediction, so no feature has its own share."
                )
                continue
            figure = shares_figure(explanation, kind, learned=learned)
            ui.chart(
                figure,
                kind,
                _share_numbers(shares),
                config=ui.STILL,
                below="A bar to the left offsets the others." * bool(min(figure.data[0].x) < 0),
            )


def _has_zeros(trained: Trained, values: pd.DataFrame) -> bool:
    """Whether the model gives a target of zero a chance of its own."""
    if trained.is_classifier:
        return False
    return "chance_above_zero" in trained.regressor.predict_distribution(values)


def _share_numbers(shares: Shares) -> pd.Series:
    ends = pd.Series({BACKGROUND: shares.background.iloc[0], "Total": shares.total.iloc[0]})
    return pd.concat([shares.terms.iloc[0], ends]).rename("amount").rename_axis("feature")


def _show_interval(
    trained: Trained,
    values: pd.DataFrame,
    unedited: pd.DataFrame | None,
    truth: Any,
    beside: DeltaGenerator,
) -> None:
    model, level = trained.regressor, trained.picks.confidence_level
    prediction = float(model.predict(values)[0])
    low, high = model.predict_interval(values, confidence_level=level)[0]
    before = None if unedited is None else float(model.predict(unedited)[0])
    change = None
    if before is not None:
        change = f"{format_number(prediction - before, signed=True)} by your edits"
    shown, shown_low, shown_high = format_together([prediction, low, high])
    if whole := low.is_integer() and high.is_integer():
        shown, shown_low, shown_high = map(format_number, (prediction, low, high))
    in_units = partial(ui.units(trained).escaped, model.target_name_)
    shown, shown_low, shown_high = map(in_units, (shown, shown_low, shown_high))
    about = "at least" if whole or low == 0 else "about"
    with st.container(horizontal=True):
        st.metric(
            ui.literal(f"Predicted {shorten(model.target_name_, 24)}"),
            shown,
            change,
            **_QUIET,
        )
        st.metric(
            f"{level:.0%} interval",
            f"{shown_low} to {shown_high}",
            help=f"Of rows like this one, {about} {level:.0%} should have a true value in this "
            "range. It allows for both kinds of uncertainty.",
        )
        if truth is not None:
            st.metric(
                "True value",
                in_units(format_value(truth, 4)),
                f"{'inside' if low <= truth <= high else 'outside'} the interval",
                **_QUIET,
            )
    notes = []
    if _has_zeros(trained, values):
        chance = format_percent(model.predictive(values).exceedance(0)[0])
        notes.append(f"The chance of a value above zero is **{ui.literal(chance)}**.")
    if not low <= prediction <= high:
        notes.append("The prediction is an average, which rarer values pull outside the interval.")
    if notes:
        st.caption(" ".join(notes))
    true_value = None if truth is None else float(truth)
    numbers = {"prediction": prediction, "low": low, "high": high, "confidence_level": level}
    figure = interval_figure(
        prediction, (low, high), level, model.target_name_, true_value=true_value, unedited=before
    )
    with beside:
        ui.chart(figure, "interval", config=ui.STILL)
        _offer_level(trained, pd.DataFrame([numbers | {"true_value": true_value}]), "interval")


def _offer_level(trained: Trained, numbers: ui.Numbers, key: str) -> None:
    """The line under the chart ``key``: the level of its interval, and its numbers."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        with st.popover("Level", icon=":material/tune:", type="tertiary"):
            pick_confidence_level(trained, "Level of the interval")
        ui.download(numbers, key)


def _show_chances(
    trained: Trained,
    values: pd.DataFrame,
    unedited: pd.DataFrame | None,
    truth: Any,
    beside: DeltaGenerator,
) -> None:
    model, level = cast(GlassBoxClassifier, trained.classifier), trained.picks.confidence_level
    chances = pd.Series(model.predict_proba(values)[0], index=model.classes_, name="probability")
    best, change = predicted_class(trained, values), None

    @cache
    def interval(label: Any) -> list[float]:
        return model.predict_interval(values, level, label)[0].tolist()

    def numbers() -> pd.DataFrame:
        ends = pd.DataFrame(map(interval, chances.index), chances.index, ["low", "high"])
        return chances.to_frame().join(ends).assign(confidence_level=level).rename_axis("class")

    if unedited is not None:
        change = f"{format_percent(model.predict_proba(unedited)[0, best])} before your edits"
    with st.container(horizontal=True):
        _class_metric(f"Predicted {shorten(model.target_name_, 24)}", chances.index[best])
        st.metric("Its chance", ui.literal(format_percent(chances.iloc[best])), change, **_QUIET)
        if truth is not None:
            verdict = "as predicted" if truth == chances.index[best] else "not as predicted"
            _class_metric("True class", truth, verdict)
    ends = ui.strong(chance_interval(*interval(chances.index[best])))
    if len(chances) == 2:
        other = chances.index[1 - best]
        name = ui.strong(shorten(format_value(other), 30))
        ends += f", which leaves {ui.literal(chance_interval(*interval(other)))} for {name}"
    st.markdown(
        f"The {level:.0%} interval of that chance is {ends}. "
        + (
            ":gray[With learned evidence, that is the network's own claim.]"
            if trained.glass_box.evidence_ == "learned"
            else ":gray[More rows like this one would narrow it.]"
        )
    )
    if decided := rule(model, ui.strong):
        st.caption(f"A threshold is set. {decided}")
    figure = probabilities_figure(
        chances,
        shorten(model.target_name_, 16),
        truth,
        predicted=chances.index[best],
        interval=interval,
    )
    with beside:
        ui.chart(figure, "chances", config=ui.STILL)
        _offer_level(trained, numbers, "chances")


def _class_metric(label: str, value: Any, remark: str | None = None) -> None:
    """A metric would cut off the end of a long name, which may be all that tells classes apart."""
    name = format_value(value)
    short = shorten(name, 22)
    whole = None if short == name else ui.literal(name)
    st.metric(ui.literal(label), ui.literal(short), remark, help=whole, **_QUIET)
