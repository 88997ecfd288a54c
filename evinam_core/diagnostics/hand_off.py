"""What is gained by handing the most uncertain rows to a person (a risk-coverage curve)."""

from typing import Any

import numpy as np
import pandas as pd

_BATCH = 100_000
_CURVE_POINTS = 101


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
