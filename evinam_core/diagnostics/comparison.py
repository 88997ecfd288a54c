"""Whether one model does better than another on the same rows, and what that says in words."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from evinam_core.diagnostics import constants
from evinam_core.metrics import effective_rows
from evinam_core.text.formatting import format_number, format_percent


class Difference(NamedTuple):
    """Two models' mean misses, and the 95% interval of the ``first`` less the ``second``."""

    first: float
    second: float
    low: float
    high: float
    root_mean_square: bool = False
    brier: bool = False

    @property
    def measure(self) -> str:
        """What ``first`` and ``second`` are, in words, unless they are shares of wrong answers."""
        if self.brier:
            return "error of the chances (Brier)"
        return "error (RMSE)" if self.root_mean_square else "average miss"

    @property
    def within_chance(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def too_few(self) -> bool:
        """Whether there were too few rows or groups for any gap to be beyond chance."""
        return math.isinf(self.high)


def cluster_error(
    influence: np.ndarray, shares: np.ndarray, groups: np.ndarray | None
) -> tuple[float, float]:
    """The cluster-robust standard error of a mean, and Kish's (1965) effective number of clusters.

    ``influence`` is each row's deviation from the mean, and the ``shares`` add up to 1.
    """
    sums = shares * influence
    if groups is not None:
        sums, shares = np.bincount(groups, sums), np.bincount(groups, shares)
    count = round(effective_rows(shares), 6)
    return math.sqrt(np.sum(sums**2) * count / (count - 1)) if count > 1 else math.inf, count


def critical_value(count: float) -> float:
    """How many standard errors a 95% interval reaches each way, given ``count`` clusters."""
    return float(stats.t.ppf(1 - constants.SIGNIFICANCE_LEVEL / 2, max(count - 1, 1)))


def difference(
    first: np.ndarray,
    second: np.ndarray,
    groups: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Difference:
    """Compare two models' misses row by row, with a paired t interval.

    The standard error is cluster-robust: rows that share a number in ``groups``, such as copies,
    are one cluster. With too few rows or groups (see `constants`), the interval is infinite.

    >>> misses = np.arange(1.0, 21.0)
    >>> difference(misses, misses[::-1]).within_chance, difference(misses, misses / 2).within_chance
    (True, False)
    """
    shares = np.full(len(first), 1 / len(first)) if weights is None else weights / weights.sum()
    mean = float(shares @ (first - second))
    standard_error, count = cluster_error(first - second - mean, shares, groups)
    half_width, few_rows = math.inf, effective_rows(shares) < constants.ROWS_FOR_FEW_GROUPS
    if count >= (
        constants.FEWEST_ROWS_TO_COMPARE if few_rows else constants.FEWEST_GROUPS_TO_COMPARE
    ):
        half_width = critical_value(count) * standard_error
    return Difference(
        float(shares @ first), float(shares @ second), mean - half_width, mean + half_width
    )


def difference_in_rmse(
    first: np.ndarray,
    second: np.ndarray,
    groups: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Difference:
    """As `difference`, for the root of the mean squared miss. The test is that of the squares."""
    squares = difference(first**2, second**2, groups, weights)
    a, b = math.sqrt(squares.first), math.sqrt(squares.second)
    # a − b = (a² − b²) / (a + b)
    return Difference(a, b, squares.low / (a + b or 1), squares.high / (a + b or 1), True)


def cost_of_intelligibility(
    found: Difference,
    readable: str,
    black_box: str,
    classes: bool,
    strong: Callable[[str], str] = str,
) -> str:
    """Say what a ``readable`` model, the first of the two, loses to a ``black_box``.

    >>> print(cost_of_intelligibility(Difference(0.12, 0.1, 0.01, 0.03), "A", "B", True))
    ... # doctest: +NORMALIZE_WHITESPACE
    Intelligibility costs 2 points of accuracy here. A is right 88% of the time, and B 90%.
    That gap is more than chance: with 95% confidence it is between 1 and 3 points.
    """
    classes = classes and not found.brier
    gap, unit = found.first - found.second, " points" * classes
    if classes:
        ours, theirs = (format_percent(1 - miss) for miss in (found.first, found.second))
        facts = f"{readable} is right {ours} of the time, and {black_box} {theirs}."
    else:
        ours, theirs = format_number(found.first), format_number(found.second)
        facts = f"{readable} misses by {ours} on average, and {black_box} by {theirs}."
        if found.root_mean_square or found.brier:
            facts = f"{readable} has an {found.measure} of {ours}, and {black_box} of {theirs}."

    def size(amount: float) -> str:
        return format_number(abs(amount) * (100 if classes else 1), 2 if classes else 3)

    if found.within_chance:
        lead = "These rows show no clear cost of intelligibility."
        chance = "That gap is within chance" if gap else "There is no gap"
        if gap and found.too_few:
            chance = "With so few held-out rows or groups, any gap is within chance"
        if 0 < found.high < math.inf:
            chance += f", though a cost of up to {size(found.high)}{unit} cannot be ruled out"
    else:
        if gap < 0:
            lead = "Intelligibility costs nothing here: the readable model does better."
        elif classes:
            lead = f"Intelligibility costs {size(gap)} points of accuracy here."
        else:
            lead = (
                f"Intelligibility has a cost here: the black box's misses are "
                f"{format_percent(gap / found.first)} smaller."
            )
        least, most = (size(end) for end in sorted([found.low, found.high], key=abs))
        chance = (
            "That gap is more than chance: with 95% confidence it is between "
            f"{least} and {most}{unit}"
        )
    return f"{strong(lead)} {facts} {chance}."
