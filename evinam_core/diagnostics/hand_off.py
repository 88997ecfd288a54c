"""What is gained by handing the most uncertain rows to a person (a risk-coverage curve)."""

import numpy as np
import pandas as pd

from evinam_core.diagnostics import constants
from evinam_core.diagnostics.outcomes import outcomes
from evinam_core.model.protocols import (
    Model,
    is_classifier,
)

_CURVE_POINTS = 101


def uncertainties_and_errors(
    model: Model, rows: pd.DataFrame, truth: pd.Series
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's total uncertainty, and its ``miss`` as in `outcomes`.

    A regressor's total is √(aleatoric² + epistemic²), and a classifier's is the chance that it
    gives to being wrong.
    """
    found = outcomes(model, rows, truth)
    if is_classifier(model):
        total = 1 - found["confidence"]
    else:
        parts = model.predict_uncertainty(rows)
        total = np.hypot(parts["aleatoric"], parts["epistemic"])
    return total.to_numpy(), found["miss"].to_numpy()


def hand_off_curve(uncertainties: np.ndarray, errors: np.ndarray) -> pd.DataFrame:
    """The mean error of the rows that the model keeps, as the most uncertain go to a person.

    Rows without an error are left out. Rows of equal uncertainty get their mean error, so the curve
    does not depend on the table's order.

    >>> hand_off_curve(np.array([3.0, 1, 2, 9]), np.array([6.0, 0, 3, np.nan])).round(2)
       share_handed_off  rows_handed_off  error  error_at_random
    0              0.00                0    3.0              3.0
    1              0.33                1    1.5              3.0
    2              0.67                2    0.0              3.0
    """
    known = np.isfinite(errors)
    _, ties, sizes = np.unique(uncertainties[known], return_inverse=True, return_counts=True)
    totals = np.r_[0, np.bincount(ties, errors[known]).cumsum()]
    rows = int(known.sum())
    handed = np.unique(
        (np.linspace(0, constants.MOST_HANDED_OFF, _CURVE_POINTS) * rows).astype(int)
    )
    mean_errors = np.interp(rows - handed, np.r_[0, sizes.cumsum()], totals) / (rows - handed)
    return pd.DataFrame(
        {
            "share_handed_off": handed / rows,
            "rows_handed_off": handed,
            "error": mean_errors,
            "error_at_random": mean_errors[0],
        }
    )
