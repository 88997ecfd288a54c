"""Bring the manifest of an older file up to date. Nothing else in the code knows older formats.

A migration works on plain JSON and imports none of the model's classes, so it stays right when
those change. Arrays keep the names that the old file gave them.
"""

from collections.abc import Callable
from typing import Any

from evinam_core.model_file.archive import VERSION

Record = dict[str, Any]


def upgrade(record: Record, version: int) -> Record:
    """The root record of a file of this ``version``, as the current version would write it."""
    for step in range(version, VERSION):
        record = _TO_NEXT[step](record)
    return record


# Format 1 tagged each record with a class name. For each: its tag in format 2, and renamed fields.
_RECORDS_OF_1: dict[str, tuple[str, dict[str, str]]] = {
    "Model": ("model", {}),
    "Scores": ("scores", {}),
    "Fitted": ("fitted", {"noise": "family"}),
    "Noise": ("student", {"stretch": "band_scales"}),
    "Calibration": ("calibration", {}),
    "CountedNIG": (
        "counted-nig",
        {"level": "noise_trend", "reach": "extrapolation_variance", "lift": "mean_shift"},
    ),
    "LearnedNIG": ("learned-nig", {"reach": "extrapolation_variance", "lift": "mean_shift"}),
    "CountedDirichlet": ("counted-dirichlet", {"sway": "variance_shares"}),
    "LearnedDirichlet": ("learned-dirichlet", {}),
    "Layout": ("layout", {"farthest": "distance_cap"}),
    "Term": ("term", {"surprise": "unseen_distance"}),
    "Column": ("column", {}),
    "Level": ("noise-trend", {}),
    "Covariance": ("covariance", {}),
    "Pair": ("pair", {}),
    "Grid": ("grid", {}),
    "Axis": ("axis", {}),
    "Rule": ("rule", {}),
    "Combinations": ("combinations", {"clusters": "mixture", "ranking": "null"}),
    "Gaussian": ("copula", {}),
    "Embedding": ("embedding", {}),
    "Tree": ("tree", {"surprise": "log_ratios"}),
    "Clusters": ("mixture", {}),
    "Ranking": ("null-distribution", {"median": "origin"}),
}


def _from_1(old: Record) -> Record:
    """Stable tags; a family that says what kind of target it is; and the domain check apart."""
    # The settings are the user's own values, and no record.
    model = _retagged(old | {"settings": None}) | {"settings": old["settings"]}
    fitted = model["fitted"]
    if model.pop("task") == "classification":
        fitted["family"] = {"type": "classes"}
    elif fitted["tables"]["mean_shift"] is not None:
        fitted["family"]["type"] = "log-student"
    parts = {name: fitted.pop(name) for name in ("rules", "combinations")}
    return model | {"domain": {"type": "domain", **parts}}


def _retagged(node: Any) -> Any:
    if isinstance(node, list):
        return [_retagged(item) for item in node]
    if not isinstance(node, dict) or "type" not in node:
        return node
    tag, renamed = _RECORDS_OF_1[node["type"]]
    return {renamed.get(name, name): _retagged(item) for name, item in node.items()} | {"type": tag}


_TO_NEXT: dict[int, Callable[[Record], Record]] = {1: _from_1}
