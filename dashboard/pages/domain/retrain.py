"""Retraining on the screened batches, and how the new model compares with the old."""

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace import enlarging, retraining
from dashboard.workspace.review import Retrained
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import format_percent, format_together, listed, shorten


def offer(trained: Trained) -> None:
    """The button, if some batch has true values to learn from."""
    workspace = session.workspace()
    if not (batches := enlarging.waiting(trained, workspace.review)):
        return
    names = listed([ui.strong(shorten(batch.name, 40)) for batch in batches])
    with st.container(gap="small"):
        st.button(
            "Retrain on old and new rows",
            icon=":material/model_training:",
            disabled=workspace.training,
            on_click=retraining.start,
            args=[workspace],
        )
        st.caption(
            f"Adds the new rows of {names} that have a true value. Rows that you have "
            "confirmed as faulty are left out, old or new. The present model is kept.",
            width="stretch",
        )


def show_result(trained: Trained) -> None:
    """The progress of a retraining, and then the comparison, with the way back."""
    workspace = session.workspace()
    job, result = workspace.job, workspace.review.retrained
    if job is not None and job.title == retraining.TITLE:
        if job.active:
            ui.watch(job)
            return
        ui.show_ending(job)
    if result is None or trained.picks.token not in (result.old, result.new):
        return
    is_new = trained.picks.token == result.new
    token = result.old if is_new else result.new
    other = next((each for each in workspace.ways_back() if each.picks.token == token), None)
    with st.container(border=True):
        st.markdown(verdict(result))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Rows added: {result.added:,}. Left out as faulty: {result.faulty:,}. "
                f"You are using the {'new' if is_new else 'old'} model.",
                width="stretch",
            )
            if other is not None:
                st.button(
                    "Go back to the old model" if is_new else "Use the new model",
                    icon=":material/undo:" if is_new else ":material/redo:",
                    on_click=workspace.go_back,
                    args=[other],
                )
            st.button(
                "Close",
                type="tertiary",
                key="close-retrained",
                on_click=setattr,
                args=[workspace.review, "retrained", None],
            )


def verdict(result: Retrained) -> str:
    """Which model is the better, and whether that is beyond chance."""
    if not result.errors:
        return (
            f"**The two models cannot be compared.** Only {result.tested:,} of the added rows "
            "were held out, which is too few rows or groups to tell."
        )
    new, old, low, high = result.errors
    if low <= 0 <= high:
        opening, chance = "Neither model is clearly better", "within"
    else:
        opening = f"The retrained model is {'better' if high < 0 else 'worse'}"
        chance = "beyond"
    if result.measure == "wrong answers":
        what, (now, then) = "share of wrong answers", map(format_percent, (new, old))
    else:
        what, (now, then) = result.measure, format_together([new, old])
    return (
        f"**{opening}.** On {result.tested:,} of the added rows, each predicted by fits that had "
        f"not seen it, the {what} is {ui.strong(now)} after retraining and {ui.strong(then)} "
        f"before. That difference is {chance} chance."
    )
