"""Which link a regressor has and why, and what its predictions stand for, in plain words."""

from collections.abc import Callable, Hashable
from typing import Protocol, runtime_checkable

_LINKS = {
    "identity": ("amounts", "that add up"),
    "log": ("percentages", "that multiply (the log link)"),
}
# Each must be true of every target for which training/link_choice.py gives that reason.
_REASONS = {
    "given": "as was asked for",
    "learned": "as in the paper's model",
    "exposure": "because every prediction is proportional to {exposure}",
    "counts": "because {target} holds whole numbers that behave like counts",
    "zeros": "because {target} is never negative, and is zero in many rows",
    "skewed": "because {target} is never negative, and has a long tail of large values",
    "signed": "because {target} has negative values",
    "even": "because {target} is not much skewed towards large values",
    "adds": "because a trial of both found that they fit {target} better than percentages",
}


@runtime_checkable
class _Regressor(Protocol):
    """What these sentences need of a model. A classifier lacks it, and gets none of them."""

    target_name_: str
    evidence_: str
    link: str
    link_: str
    link_reason_: str
    exposure_: Hashable | None
    predicts_mean_: bool
    n_outliers_: int


def choice(model: object, strong: Callable[[str], str] = str) -> str:
    """The link and its reason. ``strong`` marks up the link, and must escape the columns' names."""
    if not isinstance(model, _Regressor):
        return ""
    reason = model.link_reason_
    if model.evidence_ == "learned" and model.link == "auto":
        reason = "learned"
    why = _REASONS[reason].format(
        target=strong(model.target_name_), exposure=strong(str(model.exposure_))
    )
    noun, rest = _LINKS[model.link_]
    return f"Its effects are {strong(noun)} {rest}, {why}."


def caveats(model: object) -> list[str]:
    """Where a prediction is not simply the mean of the training targets."""
    if not isinstance(model, _Regressor):
        return []
    found = []
    if count := model.n_outliers_:
        which = "value of the target lies" if count == 1 else "values of the target lie"
        found.append(
            f"{count:,} training {which} so far from the rest that the model took "
            f"{'it for a mistake' if count == 1 else 'them for mistakes'}. Its predictions are "
            "averages of the others, so they leave out such extremes even if those are real."
        )
    if model.evidence_ == "counted" and not model.predicts_mean_:
        found.append(
            "This model was saved by an earlier version. Its predictions are typical values, which "
            "need not add up to the right total. Train it again to predict the mean."
        )
    return found
