"""Screened rows, ranked once so that any threshold is a look-up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from evinam_core.data import intraclass


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows from the oddest down. Those flagged at any rate are the first so many.

    ``order`` holds row positions by rank, ``ranks`` the reverse, and ``p_values`` goes by rank.

    >>> ranking = Ranking.of(pd.DataFrame({"p_value": [0.5, 0, 0.02, 0], "score": [1, 7, 3, 9]}))
    >>> ranking.order.tolist(), ranking.flagged(0.01), ranking.flagged(0.02)
    ([3, 1, 2, 0], 2, 3)
    """

    order: np.ndarray
    ranks: np.ndarray
    p_values: np.ndarray
    sample: np.ndarray
    """A fixed random sample of the ranks, so that dots stay put when the threshold moves."""
    groups: np.ndarray | None = None
    """By rank, if rows come in groups."""

    @classmethod
    def of(
        cls, verdicts: pd.DataFrame, sample_size: int = 2000, groups: np.ndarray | None = None
    ) -> "Ranking":
        """Rank what ``check_domain`` returns: by p-value, and equal p-values by score."""
        p_values = verdicts["p_value"].to_numpy(float)
        order = np.lexsort((-verdicts["score"].to_numpy(float), p_values))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        rng = np.random.default_rng(0)
        sample = rng.choice(len(order), min(sample_size, len(order)), replace=False)
        return cls(
            order,
            ranks,
            p_values[order],
            np.sort(sample),
            None if groups is None else groups[order],
        )

    def flagged(self, false_alarm_rate: float) -> int:
        """How many rows are flagged."""
        return int(np.searchsorted(self.p_values, false_alarm_rate, side="right"))

    def beyond_chance(self, false_alarm_rate: float) -> int:
        """How many flagged rows are so odd that under 1 ordinary table in 100 would have one."""
        return self.flagged(min(false_alarm_rate, 0.01 / len(self.order)))

    def by_chance(self, false_alarm_rate: float) -> tuple[float, bool]:
        """The flags to expect if all rows were ordinary, and whether clearly more were found.

        The training rows fix the true rate only roughly, so "clearly" means that even twice the
        nominal rate would give so many flags less than one time in a hundred. As far as flags
        come group by group, both counts are divided by the design effect.
        """
        rows, found = len(self.order), self.flagged(false_alarm_rate)
        rate, share = min(2 * false_alarm_rate, 1), 1.0
        if self.groups is not None:
            # Deviations from the rate under test, so that a lone group, all flagged, counts once.
            terms = intraclass.correlation_terms((np.arange(rows) < found) - rate, self.groups)
            icc = intraclass.correlation(*terms)
            share = intraclass.effective_sample_size(np.ones(rows), self.groups, icc) / rows
        # The binomial's upper tail, for counts that need not be whole.
        chance = special.betainc(found * share, (rows - found) * share + 1, rate) if found else 1
        return rows * false_alarm_rate, bool(chance < 0.01)

    def to_draw(self, false_alarm_rate: float, most: int) -> tuple[np.ndarray, np.ndarray]:
        """At most ``most`` flagged rows, evenly by rank, and the sampled unflagged rows."""
        count = self.flagged(false_alarm_rate)
        ranks = np.linspace(0, count - 1, min(count, most)).round().astype(int)
        return self.order[ranks], self.order[self.sample[self.sample >= count]]
