"""Average ranks of methods over tables, with the Friedman and Nemenyi tests."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.05


@dataclass(frozen=True)
class MethodRanks:
    average: pd.Series
    friedman_p: float
    """NaN with fewer than three methods or two tables, or if every table is a tie."""
    nemenyi_p: dict[tuple[str, str], float]
    """For each pair of methods, the better one first."""
    critical_difference: float

    def differences(self) -> list[tuple[str, str]]:
        """The pairs that differ. Nemenyi's test applies only once Friedman's has rejected."""
        return [pair for pair, p in self.nemenyi_p.items() if self.friedman_p < LEVEL and p < LEVEL]


def rank(losses: pd.DataFrame) -> MethodRanks:
    """From a row per table and a column per method, lower being better. A missing loss is last."""
    ranks = losses.rank(axis=1, na_option="bottom")
    average, (n, k) = ranks.mean(), ranks.shape
    testable = k > 2 and n > 1 and np.ptp(ranks.to_numpy()) > 0
    friedman = stats.friedmanchisquare(*ranks.to_numpy().T).pvalue if testable else math.nan
    # Nemenyi's test (Demšar, 2006): if the methods are equally good, the range of their average
    # ranks follows the studentised range distribution with this scale.
    spread = stats.studentized_range(k, np.inf, scale=math.sqrt(k * (k + 1) / (12 * n)))
    pairs = combinations(average.sort_values(kind="stable").index, 2)
    nemenyi = {(a, b): float(spread.sf(average[b] - average[a])) for a, b in pairs}
    return MethodRanks(average, float(friedman), nemenyi, float(spread.isf(LEVEL)))
