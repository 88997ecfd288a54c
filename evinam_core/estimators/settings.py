"""Checks on the estimators' settings, which mean the same wherever they appear."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from evinam_core.errors import InputError
from evinam_core.model.activations import ACTIVATIONS
from evinam_core.training import devices

_CHOICES = {
    "evidence": ("counted", "learned"),
    "link": ("auto", "identity", "log"),
    "weighting": ("auto", "counts", "relative"),
    "regulariser": ("meinert", "amini"),
    "link_at": ("feature", "sum"),
    "activation": tuple(ACTIVATIONS),
}
_OF_LEARNED_EVIDENCE = ("regularisation", "regulariser", "learning_rate", "link_at", "activation")
_NEVER_NEGATIVE = {"regularisation", "weight_decay"}
_POSITIVE = {"learning_rate", "prior_weight"}
_LEAST_COUNTS = dict.fromkeys(
    ["hidden_units", "max_steps", "n_trials", "most", "min_samples_leaf"], 1
)
_LEAST_COUNTS |= dict.fromkeys(["n_members", "n_draws", "max_leaf_nodes"], 2)


def check(settings: Mapping[str, Any]) -> None:
    devices.check(settings.get("device", "cpu"))
    for name, value in settings.items():
        number = isinstance(value, Real) and float(value)
        if name in _CHOICES and not (isinstance(value, str) and value in _CHOICES[name]):
            wanted = " or ".join(map(repr, _CHOICES[name]))
        elif name in _NEVER_NEGATIVE and not (number is not False and number >= 0):
            wanted = "at least 0"
        elif name in _POSITIVE and not number > 0:
            wanted = "above 0"
        elif name in _LEAST_COUNTS and not (
            isinstance(value, Integral) and number >= _LEAST_COUNTS[name]
        ):
            wanted = f"a whole number of at least {_LEAST_COUNTS[name]}"
        else:
            continue
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def check_threshold(threshold: Any, n_classes: int) -> None:
    if threshold is None:
        return
    if isinstance(threshold, bool) or not (
        isinstance(threshold, Real) and 0 <= float(threshold) <= 1
    ):
        raise InputError(f"threshold must be a chance from 0 to 1, not {threshold!r}.")
    if n_classes != 2:
        target = f"has {n_classes}" if n_classes else "is a number"
        raise InputError(f"A threshold decides between two classes, but the target {target}.")


def unused(settings: Mapping[str, Any], task: str) -> dict[str, str]:
    """Those of an EviNAM's settings that can have no effect, each with the reason."""
    found: dict[str, str] = {}
    if task == "classification":
        found |= dict.fromkeys(["link", "regulariser"], "for a classifier")
    elif settings["regularisation"] == 0:
        found["regulariser"] = "with a regularisation of 0"
    if settings["evidence"] == "counted":
        found |= dict.fromkeys(_OF_LEARNED_EVIDENCE, 'without evidence="learned"')
    return found
