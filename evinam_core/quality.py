"""A model's scores in plain words, for the Train page, the command line and the report."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from evinam_core.wording import format_number, format_percent

if TYPE_CHECKING:
    from evinam_core.metrics import Scores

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


class Leading(NamedTuple):
    """One of the main scores, written out, with what to compare it to."""

    label: str
    value: str
    beside: str
    meaning: str


class Caveats(NamedTuple):
    """What to bear in mind, gravest first. Those that do not apply are empty."""

    useless: str
    unseen_classes: str
    few_rows: str


def summary(
    scores: "Scores",
    target: str,
    strong: Callable[[str], str] = str,
    rows: str = "that it had not seen",
) -> str:
    """The result in a few sentences. ``strong`` marks up the target and the main figures."""
    ours, trivial = scores.model, scores.trivial
    opening = f"On {scores.rows:,} row{'s' * (scores.rows != 1)} {rows}, the model"
    if "mae" in ours:
        return (
            f"{opening} missed {strong(target)} by {strong(format_number(ours['mae']))} on "
            f"average. Always guessing the average would have missed by "
            f"{format_number(trivial['mae'])}. Its {format_percent(scores.confidence_level)} "
            f"intervals held the true value {strong(format_percent(ours['coverage']))} of the time."
        )
    return (
        f"{opening} got {strong(target)} right {strong(format_percent(ours['accuracy']))} of the "
        f"time. Always guessing the most common class would have been right "
        f"{format_percent(trivial['accuracy'])} of the time."
    )


def leading(scores: "Scores") -> list[Leading]:
    """The three main scores."""
    names = ("mae", "r2", "coverage") if "mae" in scores.model else ("accuracy", "brier", "auroc")
    return [
        Leading(
            _SCORES[name][0],
            _written(name, scores.model[name]),
            f"Promised: {format_percent(scores.confidence_level)}"
            if name == "coverage"
            else f"Ignoring the features: {_written(name, scores.trivial[name])}",
            _SCORES[name][1],
        )
        for name in names
    ]


def caveats(scores: "Scores") -> Caveats:
    """Reasons to doubt the model or its held-out scores."""
    loss = "rmse" if "rmse" in scores.model else "brier"
    unseen = scores.unseen_class_rows
    return Caveats(
        "This model does no better than ignoring the features, so read little into its shapes."
        * (scores.model[loss] >= scores.trivial[loss]),
        f"Held-out rows of a class that training lacked count as wrong ({unseen:,} of them)."
        * bool(unseen),
        "With so few held-out rows, these figures are rough." * (scores.rows < _FEW_ROWS),
    )


def all_scores(scores: "Scores") -> pd.DataFrame:
    """Every score, written out, with its meaning."""
    return pd.DataFrame(
        {
            "Score": _SCORES[name][0],
            "This model": _written(name, value),
            "Ignoring the features": _written(name, scores.trivial[name]),
            "Meaning": _SCORES[name][1],
        }
        for name, value in scores.model.items()
    )


def _written(name: str, value: float) -> str:
    if math.isnan(value):
        return "not defined"
    return format_percent(value) if _SCORES[name][2] else format_number(value)
