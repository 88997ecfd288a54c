"""What a box that was dragged across a shape's chart takes in, and where that is drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.data.cycles import DAY
from evinam_core.plots.edited import Spans, spans_of
from evinam_core.plots.stretch import as_numbers
from evinam_core.plots.view import Curve, Separate
from evinam_core.text.formatting import last_place


def selected_points(panel: Separate, x: Sequence[Any]) -> pd.Series:
    """The values of the points between a box's two sides."""
    return panel.points.loc[panel.points["x"].between(min(x), max(x)), "value"]


def selected_range(curve: Curve, x: Sequence[Any]) -> tuple[float | None, float | None]:
    """A box's two sides as round values, in the terms of `Column.encode`.

    A side at the chart's edge is None, so that it takes in the extremes that are not on show.
    """
    drawn = as_numbers(pd.to_datetime(list(x), format="ISO8601")) if curve.dates else np.array(x)
    sides = np.sort(drawn).astype(float)
    first, last = curve.stretch.place(curve.points["number"].to_numpy()[[0, -1]])
    # A hand places a side to about a hundredth of the chart's width.
    slack = (last - first) / 100
    steps = curve.stretch.value(sides + slack) - curve.stretch.value(sides)
    if curve.dates:
        steps = np.where(steps > DAY / 4, DAY, 60)
    elif curve.dial:
        steps = np.full(2, 0.25 if curve.dial.column.kind == "clock" else 1)
    else:
        steps = np.array([max(10.0 ** last_place(step, 1), curve.whole) for step in steps])
    low, high = (
        float(f"{round(value / step) * step:.15g}") * (curve.dial.unit if curve.dial else 1)
        for value, step in zip(curve.stretch.value(sides), steps, strict=True)
    )
    return None if sides[0] < first + slack else low, None if sides[1] > last - slack else high


def range_spans(
    panel: Curve | Separate, column: Column, low: float | None, high: float | None
) -> Spans:
    """Where a range of encoded values is drawn. On a cycle it can wrap round."""
    start, end = -np.inf if low is None else low, np.inf if high is None else high
    if start > end:
        ranges = [(None, high), (low, None)] if column.period else []
        return [span for each in ranges for span in range_spans(panel, column, *each)]
    if isinstance(panel, Separate):
        codes = column.encode(panel.points["value"])
        return spans_of(panel, (codes >= start) & (codes <= end))
    first, last = panel.points["number"].iloc[[0, -1]]
    ends = np.array([start, end]) / (panel.dial.unit if panel.dial else 1)
    if ends[1] < first or ends[0] > last:
        return []
    return [tuple(panel.drawn(ends.clip(first, last)).tolist())]
