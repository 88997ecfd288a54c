"""Recognise a totals row by its arithmetic, whatever its label and language."""

import numpy as np
import pandas as pd

from evinam_core.data.roles import is_number


def ends_with_sums(table: pd.DataFrame) -> bool:
    """Whether the last row holds the sums of the rows above it.

    >>> ends_with_sums(pd.DataFrame({"shop": [*"abcd", None], "sales": [12, 30, 7, 21, 70]}))
    True
    """
    numbers = [column.to_numpy(dtype=float) for _, column in table.items() if is_number(column)]
    given = [values for values in numbers if not np.isnan(values[-1])]
    summed = sum(map(_is_sum, given))
    # One column can add up by chance, as 1, 1, 2, 4, 8 does, so it needs a blank or a label too.
    needed = 1 if len(given) < table.shape[1] else 2
    return summed >= max(needed, len(given) / 2)


def _is_sum(values: np.ndarray) -> bool:
    above = np.nan_to_num(values[:-1])
    with np.errstate(over="ignore", invalid="ignore"):
        total = above.sum()
        stands_out = np.count_nonzero(above) >= 4 and abs(total) > 1.5 * np.abs(above).max()
        return bool(stands_out and abs(values[-1] - total) <= 1e-4 * abs(total))
