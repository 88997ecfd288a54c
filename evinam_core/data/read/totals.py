"""Recognise a totals row by its arithmetic, whatever its label and language."""

import re

import numpy as np
import pandas as pd

from evinam_core.data.roles import is_number

_MAX_ROWS = 4


def closing_totals(table: pd.DataFrame) -> int:
    """How many last rows sum up the others: a row of sums or means, and any partial rows below it.

    >>> closing_totals(pd.DataFrame({"shop": [*"abcd", None], "sales": [12, 30, 7, 21, 70]}))
    1
    """
    for count in range(1, min(_MAX_ROWS, len(table)) + 1):
        above = table.iloc[: len(table) - count + 1]
        if _ends_with_sums(above):
            return count
        if above.iloc[-1].notna().all():
            break
    return 0


def _ends_with_sums(table: pd.DataFrame) -> bool:
    numbers = [column.to_numpy(dtype=float) for _, column in table.items() if is_number(column)]
    given = [values for values in numbers if not np.isnan(values[-1])]
    summed = sum(_is_sum(values) or _is_mean(values) for values in given)
    # One column can add up by chance, as 1, 1, 2, 4, 8 does, so it needs a blank or a label too.
    needed = 1 if len(given) < table.shape[1] else 2
    # An ordinary value can be the rounded mean, so those only back up other evidence.
    fitting = sum(_is_sum(v) or _is_mean(v) or _is_rounded_mean(v) for v in given)
    counted = any(_ends_with_count(column) for _, column in table.items())
    return fitting >= max(1, len(given) / 2) and (summed >= needed or counted)


def _ends_with_count(column: pd.Series) -> bool:
    """Whether a column of names ends with such as "120 properties" or "n = 120"."""
    count = f"{len(column) - 1:,}".replace(",", "[,. ]?")
    if not re.fullmatch(rf"(?i){count} \D+|(n|count) ?[=:] ?{count}", str(column.iloc[-1])):
        return False
    return not column.iloc[:-1].astype(str).str.match(r"(?i)\d+ \D|n ?=").any()


def _is_rounded_mean(values: np.ndarray) -> bool:
    above, last = values[:-1][~np.isnan(values[:-1])], values[-1]
    decimals = len(np.format_float_positional(last, trim="-").partition(".")[2])
    with np.errstate(over="ignore", invalid="ignore"):
        return len(above) >= 4 and bool(abs(last - above.mean()) <= 0.5 * 10.0**-decimals)


def _is_sum(values: np.ndarray) -> bool:
    above = np.nan_to_num(values[:-1])
    with np.errstate(over="ignore", invalid="ignore"):
        total = above.sum()
        stands_out = np.count_nonzero(above) >= 4 and abs(total) > 1.5 * np.abs(above).max()
        return bool(stands_out and abs(values[-1] - total) <= 1e-4 * abs(total))


def _is_mean(values: np.ndarray) -> bool:
    above, last = values[:-1][~np.isnan(values[:-1])], values[-1]
    # A short number can equal the mean by chance, and one that recurs was filled into gaps.
    if len(above) < 4 or len(f"{last:.12g}") < 9 or last in above:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(last - above.mean()) < 1e-7 * above.std())
