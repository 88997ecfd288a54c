"""A two-class threshold, and what it does, in plain words."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from evinam_core.text.formatting import format_percent, format_values


def for_class(threshold: float, case: int) -> float:
    """A threshold on the second class's chance as one on that of class ``case``, or the reverse.

    >>> for_class(0.94, 0), for_class(0.94, 1)
    (0.06, 0.94)
    """
    return float(threshold if case else 1 - Decimal(repr(float(threshold))))


def _class_of_interest(model: Any) -> int:
    """A rare class, or else the one that the threshold lets win although it is the less likely."""
    scores = getattr(model, "held_out_", None)
    if scores is not None and scores.confusion is not None and scores.has_rare_class:
        return int(sum(scores.confusion[2:]) < sum(scores.confusion[:2]))
    return int(model.threshold <= 0.5)


def rule(model: Any, strong: Callable[[str], str] = str, case: int | None = None) -> str:
    """How a model's threshold decides, or nothing if it has none.

    It speaks of the class at position ``case``, by default the one of interest. ``strong`` marks
    up the classes and the threshold.

    >>> from types import SimpleNamespace
    >>> rule(SimpleNamespace(classes_=["died", "survived"], threshold=0.94))
    'The model predicts died where its chance is above 6%, and otherwise survived.'
    """
    threshold = getattr(model, "threshold", None)  # A baseline for a number has none.
    if threshold is None:
        return ""
    case = _class_of_interest(model) if case is None else case
    names = [strong(name) for name in format_values(model.classes_)]
    percent, _ = format_values([100 * for_class(threshold, case), 100])
    return (
        f"The model predicts {names[case]} where its chance is "
        f"{'at least' if case else 'above'} {strong(percent + '%')}, and otherwise "
        f"{names[1 - case]}."
    )


def summary(model: Any, strong: Callable[[str], str] = str) -> str:
    """The `rule`, and what it did on the held-out rows if they were scored at this threshold."""
    words, scores = rule(model, strong), model.held_out_
    if not words or scores is None or scores.threshold != model.threshold or not scores.confusion:
        return words
    case = _class_of_interest(model)
    _, alarms, missed, caught = scores.confusion if case else scores.confusion[::-1]
    counts = tally(scores.rows, caught + missed, caught + alarms, caught, strong, "held-out rows")
    return f"{words} {counts}"


def tally(
    rows: float,
    cases: float,
    called: float,
    caught: float,
    strong: Callable[[str], str] = str,
    unit: str = "rows",
) -> str:
    """What a threshold does, in counts. Sums of weights are rounded, and still add up.

    >>> print(tally(1000, 50, 80, 31).replace(". ", ".\\n"))
    Of 1,000 rows, 80 are called, and 31 of the 50 cases are caught.
    That leaves 19 missed, and 49 false alarms.
    """
    hits, missed, alarms = (_whole(each) for each in (caught, cases - caught, called - caught))
    calls, total = hits + alarms, hits + missed
    rows = max(round(rows), calls + missed)
    calls_made = f"{calls:,} {'is' if calls == 1 else 'are'} called"
    found = f"{hits:,} of the {total:,} cases {'is' if hits == 1 else 'are'} caught"
    if total == 1:
        found = f"the one case is {'caught' if hits else 'not caught'}"
    return (
        f"Of {rows:,} {unit}, {strong(calls_made)}, and {strong(found)}. "
        f"That leaves {missed:,} missed, and {alarms:,} false alarm{'s' * (alarms != 1)}."
    )


def chance_interval(low: float, high: float) -> str:
    """The two ends of a chance's interval.

    >>> chance_interval(0.031, 0.2), chance_interval(1e-6, 1e-5), chance_interval(1e-6, 0.1)
    ('3.1% to 20%', '<0.1%', '<0.1% to 10%')
    """
    return " to ".join(dict.fromkeys(map(format_percent, (low, high))))


def _whole(count: float) -> int:
    """Rounded as in the confusion matrix: never down to none."""
    return max(round(count), int(count > 1e-9))
