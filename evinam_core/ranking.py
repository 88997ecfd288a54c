"""Screened rows, ranked once so that any threshold is a look-up; and the hand-off curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

_BATCH = 100_000
_CURVE_POINTS = 101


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

    @classmethod
    def of(cls, verdicts: pd.DataFrame, sample_size: int = 2000) -> "Ranking":
        """Rank what ``check_domain`` returns: by p-value, and equal p-values by score."""
        p_values = verdicts["p_value"].to_numpy(float)
        order = np.lexsort((-verdicts["score"].to_numpy(float), p_values))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        rng = np.random.default_rng(0)
        sample = rng.choice(len(order), min(sample_size, len(order)), replace=False)
        return cls(order, ranks, p_values[order], np.sort(sample))

    def flagged(self, false_alarm_rate: float) -> int:
        """How many rows are flagged."""
        return int(np.searchsorted(self.p_values, false_alarm_rate, side="right"))

    def by_chance(self, false_alarm_rate: float) -> tuple[float, bool]:
        """The flags to expect if all rows were ordinary, and whether clearly more were found.

        The training rows fix the true rate only roughly, so "clearly" means that even twice the
        nominal rate would give so many flags less than one time in a hundred.
        """
        rows, found = len(self.order), self.flagged(false_alarm_rate)
        chance = special.bdtrc(found - 1, rows, min(2 * false_alarm_rate, 1)) if found else 1
        return rows * false_alarm_rate, bool(chance < 0.01)

    def to_draw(self, false_alarm_rate: float, most: int) -> tuple[np.ndarray, np.ndarray]:
        """At most ``most`` flagged rows, evenly by rank, and the sampled unflagged rows."""
        count = self.flagged(false_alarm_rate)
        ranks = np.linspace(0, count - 1, min(count, most)).round().astype(int)
        return self.order[ranks], self.order[self.sample[self.sample >= count]]


def doubts_and_errors(
    model: Any, rows: pd.DataFrame, truth: pd.Series
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's total doubt, and its error, which is NaN where ``truth`` is missing.

    A regressor's doubt is the root of both squared uncertainties, and its error the absolute
    one. A classifier's doubt is the chance it gives to being wrong, and its error 0 or 1.
    """
    if not hasattr(model, "classes_"):
        answers = model.predict_uncertainty(rows)
        doubts = np.hypot(answers["aleatoric"], answers["epistemic"]).to_numpy()
        values = truth.to_numpy(float, na_value=np.nan)
        return doubts, np.abs(answers["prediction"].to_numpy() - values)
    doubts, best = np.empty(len(rows)), np.empty(len(rows), int)
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        chances = model.predict_proba(rows.iloc[batch])
        doubts[batch], best[batch] = 1 - chances.max(1), chances.argmax(1)
    true = pd.Index(model.classes_, dtype=object).get_indexer(truth.astype(object))
    return doubts, np.where(truth.isna(), np.nan, best != true)


def hand_off_curve(doubts: np.ndarray, errors: np.ndarray) -> pd.DataFrame:
    """The mean error of the rows that the model keeps, as the most doubtful go to a person.

    Rows without an error are left out, and rows of equal doubt share their errors, so the table's
    order has no say. The curve stops at 90%, past which too few rows are left to judge by.

    >>> hand_off_curve(np.array([3.0, 1, 2, 9]), np.array([6.0, 0, 3, np.nan])).round(2)
       share_handed_off  rows_handed_off  error  error_at_random
    0              0.00                0    3.0              3.0
    1              0.33                1    1.5              3.0
    2              0.67                2    0.0              3.0
    """
    known = np.isfinite(errors)
    _, ties, sizes = np.unique(doubts[known], return_inverse=True, return_counts=True)
    totals = np.r_[0, np.bincount(ties, errors[known]).cumsum()]
    rows = int(known.sum())
    handed = np.unique((np.linspace(0, 0.9, _CURVE_POINTS) * rows).astype(int))
    kept = np.interp(rows - handed, np.r_[0, sizes.cumsum()], totals) / (rows - handed)
    return pd.DataFrame(
        {
            "share_handed_off": handed / rows,
            "rows_handed_off": handed,
            "error": kept,
            "error_at_random": kept[0],
        }
    )
