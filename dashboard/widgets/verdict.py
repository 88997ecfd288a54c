"""A model's held-out result, on the page."""

import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace.trained import Trained
from evinam_core.text import quality


def show(trained: Trained) -> None:
    """The result in a few sentences, and the main scores beside a trivial predictor's."""
    assert trained.scores is not None
    show_summary(trained)
    leading = quality.leading(trained.scores)
    for column, score in zip(st.columns(3, border=True), leading, strict=True):
        column.metric(score.label, score.value, help=score.meaning)
        column.caption(f"95% interval: {score.interval}  \n" * bool(score.interval) + score.beside)
    show_caveats(trained)


def show_no_scores(trained: Trained) -> None:
    """Why a model from a file has none."""
    st.markdown(
        "This model has been edited by hand, and its file has no rows to test that on."
        if trained.glass_box.edits_
        else "This model was saved without held-out scores."
    )


def show_summary(trained: Trained) -> None:
    assert trained.scores is not None
    target = trained.model.target_name_
    exposure = getattr(trained.model, "exposure_", None)  # Baselines have none.
    text = quality.summary(
        trained.scores, target, ui.strong, exposure=exposure, units=ui.units(trained)
    )
    st.markdown(text + f" :gray[{ui.literal(trained.scores.how)}]" * bool(trained.scores.how))


def show_caveats(trained: Trained) -> None:
    assert trained.scores is not None
    caveats = quality.caveats(trained.scores)
    if caveats.useless:
        st.warning(caveats.useless, icon=":material/warning:")
    if caveats.unseen_classes:
        st.info(caveats.unseen_classes)
    if getattr(trained.model, "edits_", ()):  # Baselines have none.
        st.caption(quality.EDITED)
    if caveats.few_rows:
        st.caption(caveats.few_rows)
