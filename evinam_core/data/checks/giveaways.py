"""Features that give the target away."""

import numpy as np

from evinam_core.data.checks.dependence import determines, is_binning, ranks, sorts_into

COPY = "it is a copy"
IN_STEP = "it is the same quantity on another scale"
RELABELLED = "each of its values goes with just one value of the target"
BINNED = "it only sorts the target's values into groups"
SEPARATES = "its value alone settles the target"
MISSING = "whether it is missing tells the target"

# Spearman's correlation from which a feature counts as a transform of the target. The target plus
# noise of a fortieth of its standard deviation already falls short of it.
_IN_STEP = 0.9997
_FEWEST_ROWS = 10
# With fewer rows than this, a legitimate feature may well separate the classes perfectly.
_MANY_ROWS = 200


def how_given_away(values: np.ndarray, kind: str, target: np.ndarray, classes: bool) -> str | None:
    """Why an encoded feature gives the encoded target away, if it does. Rows come shuffled.

    >>> price = np.random.default_rng(0).lognormal(size=50)
    >>> how_given_away(np.log(price), "number", price, classes=False)
    'it is the same quantity on another scale'
    """
    present = ~np.isnan(values)
    x, y = values[present], target[present]
    if len(x) >= _FEWEST_ROWS and np.ptp(x) and np.ptp(y):
        reason = _of_classes(x, kind, y) if classes else _of_numbers(x, kind, y)
        if reason:
            return COPY if kind == "number" and np.array_equal(x, y) else reason
    if present.any() and not present.all():
        told = _marks_a_class(present, target) if classes else is_binning(target, present)
        if told:
            return MISSING
    return None


def _of_numbers(x: np.ndarray, kind: str, y: np.ndarray) -> str | None:
    if kind == "date":
        return None  # A steady trend is no leak.
    if kind == "number" and min(len(np.unique(x)), len(np.unique(y))) >= _FEWEST_ROWS:
        if abs(np.corrcoef(ranks(x), ranks(y))[0, 1]) >= _IN_STEP:
            return IN_STEP
    elif determines(x, y) and (kind == "category" or determines(y, x)):
        return RELABELLED
    if is_binning(y, x):
        return BINNED
    return SEPARATES if kind == "number" and is_binning(x, y) else None


def _of_classes(x: np.ndarray, kind: str, y: np.ndarray) -> str | None:
    grouped = determines(y, x)
    if (grouped or kind == "category") and determines(x, y):
        return RELABELLED
    if grouped:
        return BINNED
    if kind == "category":
        return None
    apart = len(x) >= _MANY_ROWS and sorts_into(x, y, exactly=True) is not None
    return SEPARATES if apart or is_binning(x, y) else None


def _marks_a_class(present: np.ndarray, target: np.ndarray) -> bool:
    """Also true of a leaving date that most leavers have, and nobody else."""
    if determines(target, present):
        return True
    for side in (target[present], target[~present]):
        size = np.count_nonzero(target == side[0])
        if len(side) >= max(20, size / 2) and size <= len(target) / 2 and not np.ptp(side):
            return True
    return False
