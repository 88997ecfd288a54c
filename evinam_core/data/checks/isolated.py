"""Values far from all others in their column, such as an age of 9999."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.data.roles import kind_of
from evinam_core.text.formatting import format_value, listed

# Outliers lie this many times as far from the median as the farthest of the other values.
_OUTLIER_JUMP = 5.0
# The largest share of a column's values that can count as outliers.
_MOST_OUTLIERS = 0.1
# The ratio that is enough where the other values have a short tail.
_SHORT_TAIL_JUMP = 3.0
_ROWS_TO_SEE_A_TAIL = 200
_NINES = [10.0**digits - 1 for digits in range(2, 10)]


@dataclass(frozen=True, eq=False)
class Isolated:
    """A column's isolated cells: their positions, their distinct values and the others' range."""

    column: str
    rows: np.ndarray
    values: tuple[str, ...]
    others: tuple[str, str]

    def describe(self, row_numbers: np.ndarray | None = None) -> str:
        """A sentence. Rows count from 1, unless ``row_numbers`` gives each its own number."""
        first = self.rows[:5]
        numbers = first + 1 if row_numbers is None else row_numbers[first]
        rows = listed([str(number) for number in numbers], total=len(self.rows))
        return (
            f"{self.column!r} has {listed(self.values, most=3)} in "
            f"row{'s' * (len(self.rows) > 1)} {rows}. "
            f"Its other values run from {self.others[0]} to {self.others[1]}."
        )


def find_isolated(column: pd.Series) -> Isolated | None:
    """The isolated numbers or dates of a column. A sample would miss them, so all rows are read.

    >>> find_isolated(pd.Series([*range(18, 90), 9999], name="age")).describe()
    "'age' has 9999 in row 73. Its other values run from 18 to 89."
    """
    kind = kind_of(column)
    if kind in ("category", "clock"):
        return None
    values = Column(column.name, kind).encode(column)
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return None
    least, most = _usual_range(_without_codes(ordered))
    rows = np.flatnonzero((values < least) | (values > most))
    if not len(rows) or least == most:
        return None
    ends = column.iloc[[np.argmax(values == least), np.argmax(values == most)]]
    odd = column.iloc[rows].value_counts().index
    low, high = map(format_value, ends)
    return Isolated(str(column.name), rows, tuple(map(format_value, odd)), (low, high))


def inlier_range(ordered: np.ndarray, jump: float = _OUTLIER_JUMP) -> tuple[float, float]:
    """The range of ascending values, less any few that lie many times farther out than the rest.

    A long tail is continuous and stays in. A typing error or a code for "unknown" does not:

    >>> inlier_range(np.append(np.arange(18.0, 90.0), 9999))
    (18.0, 89.0)
    """
    median = ordered[len(ordered) // 2]
    n_tied = np.searchsorted(ordered, median, "right") - np.searchsorted(ordered, median, "left")
    count = 1 + int(_MOST_OUTLIERS * (len(ordered) - n_tied))
    farthest = np.sort(np.abs(np.append(ordered[:count], ordered[-count:]) - median))[-count:]
    jumps = np.flatnonzero(farthest[1:] > jump * farthest[:-1])
    inliers = ordered[np.abs(ordered - median) <= farthest[jumps[0]]] if len(jumps) else ordered
    return float(inliers[0]), float(inliers[-1])


def _usual_range(ordered: np.ndarray) -> tuple[float, float]:
    """Like `inlier_range`, but after a tail that is seen to be short, a smaller jump is enough."""
    least, most = inlier_range(ordered, _SHORT_TAIL_JUMP)
    usual = (ordered >= least) & (ordered <= most)
    if usual.all():
        return least, most
    if len(ordered) >= _ROWS_TO_SEE_A_TAIL:
        distance = np.abs(ordered - ordered[len(ordered) // 2])
        start, end = np.quantile(distance[usual], [1 - _MOST_OUTLIERS, 1])
        if distance[~usual].min() - start > _OUTLIER_JUMP * (end - start):
            return least, most
    return inlier_range(ordered)


def _without_codes(ordered: np.ndarray) -> np.ndarray:
    """Drop a -99 or 999 at either end, however common, if it is far from varied other values."""
    start = np.searchsorted(ordered, ordered[0], "right") if -ordered[0] in _NINES else 0
    stop = np.searchsorted(ordered, ordered[-1]) if ordered[-1] in _NINES else len(ordered)
    rest = ordered[start:stop]
    if len(rest) == len(ordered) or len(rest) < 8 or np.count_nonzero(np.diff(rest)) < 2:
        return ordered
    width = rest[-1] - rest[0]
    return ordered[(ordered >= rest[0] - width) & (ordered <= rest[-1] + width)]
