"""A model's held-out result, in plain words."""

import math

import pandas as pd
import streamlit as st

from dashboard import ui
from dashboard.state import Trained
from evinam_core.wording import format_number, format_percent

# Each score's name, its meaning, and whether it is a share of one.
_SCORES = {
    "mae": ("Average miss (MAE)", "In the target's units. Lower is better.", False),
    "rmse": ("RMSE", "Like the average miss, but large misses count for more.", False),
    "r2": ("Variation explained (R²)", "100% would be perfect.", True),
    "coverage": ("Inside the interval", "Should be close to what the interval promises.", True),
    "width": ("Width of the interval", "Narrower is better, if it keeps its promise.", False),
    "crps": ("CRPS", "The miss of the whole predicted distribution. Lower is better.", False),
    "nll": ("Negative log-likelihood", "Surprise at the true values. Lower is better.", False),
    "accuracy": ("Right answers", "How often the likeliest class was the true one.", True),
    "brier": ("Error of the chances (Brier)", "From 0, which is perfect, to 2.", False),
    "auroc": ("Ranking (AUROC)", "1 separates the classes perfectly; 0.5 is chance.", False),
    "calibration_error": ("Calibration error", "How far its confidence is from the truth.", True),
}
_FEW_ROWS = 50


def show(trained: Trained) -> None:
    """The result in a few sentences, and the main scores beside a trivial predictor's."""
    scores = trained.scores
    regression = trained.dataset.roles.task == "regression"
    st.markdown(_regression_words(trained) if regression else _classification_words(trained))
    leading = ("mae", "r2", "coverage") if regression else ("accuracy", "brier", "auroc")
    for column, name in zip(st.columns(3, border=True), leading, strict=True):
        label, meaning, _ = _SCORES[name]
        column.metric(label, _written(name, scores.model[name]), help=meaning)
        if name == "coverage":
            column.caption(f"Promised: {format_percent(scores.confidence_level)}")
        else:
            column.caption(f"Ignoring the features: {_written(name, scores.trivial[name])}")

    loss = "rmse" if regression else "brier"
    if scores.model[loss] >= scores.trivial[loss]:
        st.warning(
            "This model does no better than ignoring the features, so read little into its shapes.",
            icon=":material/warning:",
        )
    if scores.unseen_class_rows:
        st.info(
            f"Held-out rows of a class that training lacked count as wrong "
            f"({scores.unseen_class_rows:,} of them)."
        )
    if scores.rows < _FEW_ROWS:
        st.caption("With so few held-out rows, these figures are rough.")


def all_scores(trained: Trained) -> pd.DataFrame:
    """Every held-out score, written out, with its meaning."""
    scores = trained.scores
    return pd.DataFrame(
        {
            "Score": _SCORES[name][0],
            "This model": _written(name, value),
            "Ignoring the features": _written(name, scores.trivial[name]),
            "Meaning": _SCORES[name][1],
        }
        for name, value in scores.model.items()
    )


def _regression_words(trained: Trained) -> str:
    scores = trained.scores
    return (
        f"On {scores.rows:,} rows that it had not seen, the model missed "
        f"**{ui.literal(trained.dataset.roles.target)}** by "
        f"**{format_number(scores.model['mae'])}** on average. Always guessing the average would "
        f"have missed by {format_number(scores.trivial['mae'])}. "
        f"Its {format_percent(scores.confidence_level)} intervals held the true value "
        f"**{_percent(scores.model['coverage'])}** of the time."
    )


def _classification_words(trained: Trained) -> str:
    scores = trained.scores
    return (
        f"On {scores.rows:,} rows that it had not seen, the model got "
        f"**{ui.literal(trained.dataset.roles.target)}** right "
        f"**{_percent(scores.model['accuracy'])}** of the time. Always guessing the most common "
        f"class would have been right {_percent(scores.trivial['accuracy'])} of the time."
    )


def _percent(share: float) -> str:
    return ui.literal(format_percent(share))


def _written(name: str, value: float) -> str:
    if math.isnan(value):
        return "not defined"
    return format_percent(value) if _SCORES[name][2] else format_number(value)
