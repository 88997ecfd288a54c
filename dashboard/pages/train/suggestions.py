"""The link of the model on show, and what pairs could do for it or have done."""

from typing import Any

import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace import comparison, training
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import allows_log_link
from evinam_core.text import link
from evinam_core.text.formatting import format_percent, format_values

_IDEA = ":blue[:material/lightbulb:]"
_DONE = ":green[:material/check:]"


def show(workspace: Workspace, trained: Trained) -> None:
    """Advice is worked out in the background, and appears once it is there."""
    job, _ = training.advise(workspace, trained)
    # Only the advice is redrawn. Redrawing the page would lose a click or a download under way.
    st.fragment(_advice, run_every=None if job is None else 0.5)(workspace, trained)


def _advice(workspace: Workspace, trained: Trained) -> None:
    from evinam_core.diagnostics.advice import PAIRS

    job, advice = training.advise(workspace, trained)
    settings = trained.recipe.settings
    if not trained.is_classifier:
        _show_link(workspace, trained, advice.on_log_link(ui.strong) if advice else "")
    if settings.get("interactions"):
        pairs = [ui.literal(label) for label in trained.glass_box.pairs_]
        text = "It was allowed pairs, but the data support none."
        if pairs:
            gain = _gain(workspace, trained, "interactions", "With pairs")
            text = f"It has **{len(pairs)} pair{'s' * (len(pairs) > 1)}**. {gain}\n\n"
            text += " ".join(f":green-badge[{label}]" for label in pairs)
        _line(workspace, _DONE, text, "Remove pairs", interactions=0)
    elif advice is not None and advice.pairs_help:
        _line(workspace, _IDEA, advice.on_pairs(ui.strong), "Add pairs", interactions=PAIRS)
    if advice is not None and advice.pairs is not None and not advice.pairs_help:
        st.caption(advice.on_pairs())
    if job is not None:
        st.caption("Looking for ways to improve it…")


def _show_link(workspace: Workspace, trained: Trained, advice: str) -> None:
    """The link with its reason, and a button for the other one if the model could have it."""
    model, dataset = trained.glass_box, trained.dataset
    assert dataset is not None
    text, icon = link.choice(model, ui.strong), _DONE
    other, label = (
        ("identity", "Use amounts") if model.link_ == "log" else ("log", "Use percentages")
    )
    automatic = comparison.without(workspace, trained, "link")
    if automatic is not None and automatic.glass_box.link_ == other:
        text += " " + _gain(workspace, trained, "link", "With them")
        other = "auto"
    elif advice:
        text, icon = f"{text} {advice}", _IDEA
    free = model.exposure_ is None and allows_log_link(
        dataset.table, dataset.roles, model.evidence_
    )
    _line(workspace, icon, text, label if free else None, link=other)


def _line(workspace: Workspace, icon: str, text: str, label: str | None, **changed: Any) -> None:
    with st.container(border=True):
        if label is None:
            st.markdown(f"{icon} {text}")
            return
        symbol = "swap_horiz" if "link" in changed else "add" if icon == _IDEA else "undo"
        words, action = st.columns([3, 1], vertical_alignment="center")
        words.markdown(f"{icon} {text}")
        if action.container(horizontal_alignment="right").button(
            label,
            icon=f":material/{symbol}:",
            type="secondary" if icon == _IDEA else "tertiary",
            help="Trains again on the same rows. This model is kept for the Quality page.",
            on_click=training.start_variant,
            args=[workspace],
            kwargs=changed,
        ):
            st.rerun()  # The whole page, to show the training.


def _gain(workspace: Workspace, trained: Trained, setting: str, opening: str) -> str:
    """How the held-out result differs from that of a kept model which lacks just this setting."""
    if (before := comparison.without(workspace, trained, setting)) is None:
        return ""
    found = trained.cache.get(
        "gain", setting, lambda: comparison.compare(trained, before, trained), most=2
    )
    if trained.is_classifier and not found.brier:
        old, new = (format_percent(1 - miss) for miss in found[:2])
        change = f"the right answers on the held-out rows went from {old} to **{new}**"
    else:
        old, new = format_values(found[:2], 3)
        change = f"the {found.measure} on the held-out rows went from {old} to **{new}**"
    verdict = "a gain beyond chance" if found.low > 0 else "a loss beyond chance"
    if found.within_chance:
        verdict = "too little was held out to rule out chance" if found.too_few else "within chance"
    return f"{opening}, {change}: {verdict}."
