"""Axes that come round again: the days of a year, and the hours of a day."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.plots.stretch import as_numbers
from evinam_core.text.formatting import MONTHS, format_cells


@dataclass(frozen=True)
class Dial:
    """The axis of a season, in days since New Year, or of a clock, in hours since midnight.

    >>> dial = Dial.of("clock")
    >>> dial.numbers(pd.to_timedelta(["08:30:00"])).item(), dial.labels(np.array([8.5, 24]))
    (8.5, ['08:30', '24:00'])
    >>> Dial.of("season").ticks(5)["ticktext"]
    ['Jan', 'Apr', 'Jul', 'Oct']
    """

    column: Column
    unit: float
    """One step of the axis, in the column's encoded values."""

    @classmethod
    def of(cls, kind: str) -> "Dial | None":
        """The dial for a kind of column, if that is a circle."""
        if kind == "season":
            return cls(Column("", "season"), 1)
        return cls(Column("", "clock"), 3600) if kind == "clock" else None

    def numbers(self, values: Any) -> np.ndarray:
        """Where a shape's values lie. Unlike in ``Column.encode``, the end is not the start."""
        start, step = as_numbers(self._values(np.array([0.0, 1.0])))
        return (as_numbers(values) - start) / (step - start)

    def labels(self, numbers: np.ndarray) -> list[str]:
        """Places on the axis, to the day or the minute."""
        return format_cells(self.column.kind, self._values(numbers), 3)

    def ticks(self, most: int) -> dict[str, Any]:
        """Plotly's settings for about ``most`` labels."""
        if self.column.kind == "clock":
            hours = np.arange(0.0, 25, 3 if most >= 9 else 6)
            return {"tickvals": hours.tolist(), "ticktext": self.labels(hours)}
        every = 1 if most >= 9 else 3
        starts = self.numbers(pd.date_range(self._values(np.zeros(1))[0], periods=12, freq="MS"))
        names = [month[:3] for month in MONTHS]
        return {"tickvals": starts[::every].tolist(), "ticktext": names[::every]}

    def month(self, number: float) -> str:
        """The name of the month at a place on a season's axis."""
        return MONTHS[self._values(np.array([number]))[0].month - 1]

    def _values(self, numbers: np.ndarray) -> pd.Series:
        return self.column.decode(numbers * self.unit)


def joined_counts(counts: np.ndarray) -> np.ndarray:
    """Rows at a circle's knots, with the first and the last sharing theirs, as they are one place.

    >>> joined_counts(np.array([4.0, 5, 0])).tolist()
    [2.0, 5.0, 2.0]
    """
    joined = counts.astype(float)
    joined[[0, -1]] = joined[[0, -1]].mean(0)
    return joined
