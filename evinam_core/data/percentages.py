"""12% is 12 in a file and often 0.12 in a program. Tell which of the two training had."""

import numpy as np
import pandas as pd

PERCENTAGES = "percentages"
"""The key of a table's ``attrs`` that lists the columns which `read_table` found written in %."""

# Fractions seldom pass 500%.
_MOST_FRACTION = 5
# Cells a little past training's range are no evidence of another scale.
_SLACK = np.log(1.5)


def trained_on_fractions(percentages: np.ndarray, low: float, high: float) -> bool:
    """Whether training, which ran from ``low`` to ``high``, seems to have had 0.12 for 12%.

    >>> [trained_on_fractions(np.array([12, 70]), 0, high) for high in (0.5, 50)]
    [True, False]
    """
    sizes = np.abs(percentages)
    sizes = sizes[sizes > 0]
    # A range across zero holds sizes however small.
    least, most = max(low, -high, 0), max(high, -low)
    if not (len(sizes) and 0 < most <= _MOST_FRACTION):
        return False
    scaled, written = (
        np.abs(np.log(each / np.clip(each, least, most))).mean() for each in (sizes / 100, sizes)
    )
    return bool(scaled + _SLACK < written)


def may_be_fractions(values: pd.Series) -> bool:
    """Whether numbers are as small as the fractions that percentages are stored as."""
    return bool(0 < values.abs().max() <= 1)
