"""What holding a shape to one direction costs on held-out rows, in words."""

import math
from collections.abc import Callable

from evinam_core.diagnostics.comparison import Difference
from evinam_core.text.formatting import format_percent, format_values


def cost_of_constraint(found: Difference, classes: bool, strong: Callable[[str], str] = str) -> str:
    """Compare a constrained model, the first of the two, with the free one.

    >>> print(cost_of_constraint(Difference(5.5, 5.0, 0.2, 0.8), classes=False))
    ... # doctest: +NORMALIZE_WHITESPACE
    This has a cost. On the held-out rows, the average miss went from 5 to 5.5
    (10% more). That is more than chance.
    """
    gap = found.first - found.second
    if classes and not found.brier:
        before, after = (format_percent(1 - miss) for miss in (found.second, found.first))
        what, size = "share of right answers", ""
    else:
        before, after = format_values([found.second, found.first], 3)
        what, size = found.measure, ""
        if found.second:
            size = f" ({format_percent(abs(gap) / found.second)} {'more' if gap > 0 else 'less'})"
    change = f"went from {before} to {after}{size}" if gap else f"stayed at {after}"
    if math.isinf(found.high):
        lead, chance = "The cost is unknown.", "There are too few rows to tell it from chance."
    elif found.within_chance:
        lead, chance = "No clear cost.", "That is within chance." * bool(gap)
    else:
        lead = "This has a cost." if gap > 0 else "The model got better."
        chance = "That is more than chance."
    return f"{strong(lead)} On the held-out rows, the {what} {change}. {chance}".strip()
