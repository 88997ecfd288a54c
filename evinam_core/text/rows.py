"""How a model read its training rows and their weights, in plain words."""

from typing import Protocol

READINGS = {
    "counts": "The weights are read as counts of cases: a weight of 3 is the same as three rows.",
    "relative": "The weights are read as relative: only their ratios matter, and large ones add no "
    "evidence.",
}


class ReadRows(Protocol):
    """What these sentences need of a model. The full protocols are in a higher layer."""

    @property
    def weighting_(self) -> str | None: ...
    @property
    def n_copies_(self) -> int: ...


def on_weights(model: ReadRows) -> str:
    """How the weights were read. Empty if there were none."""
    return "" if model.weighting_ is None else READINGS[model.weighting_]


def on_copies(model: ReadRows) -> str:
    """How many training rows were treated as copies. Empty if none was."""
    if not (count := model.n_copies_):
        return ""
    unit = "case" if model.weighting_ == "counts" else "row"
    if count == 1:
        return (
            f"1 training {unit} equals another, and was treated as a copy: it counts in every "
            "average, but adds no evidence."
        )
    return (
        f"{count:,} training {unit}s equal others, and were treated as copies: they count in "
        "every average, but add no evidence."
    )
