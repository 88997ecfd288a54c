"""A model's held-out result, on the page."""

import pandas as pd
import streamlit as st

from dashboard import ui
from dashboard.state import Trained
from evinam_core import quality


def show(trained: Trained) -> None:
    """The result in a few sentences, and the main scores beside a trivial predictor's."""
    scores = trained.scores
    assert scores is not None
    target = trained.model.target_name_
    st.markdown(quality.summary(scores, target, lambda text: f"**{ui.literal(text)}**"))
    for column, score in zip(st.columns(3, border=True), quality.leading(scores), strict=True):
        column.metric(score.label, score.value, help=score.meaning)
        column.caption(score.beside)

    caveats = quality.caveats(scores)
    if caveats.useless:
        st.warning(caveats.useless, icon=":material/warning:")
    if caveats.unseen_classes:
        st.info(caveats.unseen_classes)
    if caveats.few_rows:
        st.caption(caveats.few_rows)


def all_scores(trained: Trained) -> pd.DataFrame:
    """Every held-out score, written out, with its meaning."""
    assert trained.scores is not None
    return quality.all_scores(trained.scores)
