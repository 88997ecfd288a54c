"""A feature's horizontal axis: even, or logarithmic when an even one would squash the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.plots.scales import spread_ticks
from evinam_core.text.formatting import format_number


def as_numbers(values: Any) -> np.ndarray:
    """Numbers as floats and dates as seconds, as a model reads them."""
    series = pd.Series(values)
    return Column("", "date" if are_dates(series) else "number").encode(series)


def are_dates(values: pd.Series) -> bool:
    """Whether ``values`` are dates, in whatever dtype."""
    return pd.api.types.infer_dtype(values).startswith("date")


def are_whole(values: pd.Series) -> bool:
    """Whether a feature's knots are those of whole numbers. A few only fill gaps between them."""
    return not are_dates(values) and bool(np.mean(as_numbers(values.dropna()) % 1 == 0) > 2 / 3)


def as_dates(seconds: Any) -> np.ndarray:
    """The inverse of ``as_numbers`` for dates."""
    return np.round(np.asarray(seconds) * 1e3).astype("int64").astype("datetime64[ms]")


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, shares: list[float]) -> np.ndarray:
    """Quantiles of ``values`` that stand for ``weights`` rows each."""
    return np.quantile(
        values, shares, weights=weights if weights.sum() > 0 else None, method="inverted_cdf"
    )


@dataclass(frozen=True)
class Stretch:
    """Maps values to places on the axis.

    With a ``knee`` the map is ``asinh(value / knee)``: a logarithm that also passes through zero,
    which counts and amounts often hold.
    """

    knee: float | None = None

    @classmethod
    def suiting(cls, values: np.ndarray, counts: np.ndarray, low: float, high: float) -> "Stretch":
        """The map for showing ``low`` to ``high``, given the rows at each of ``values``."""
        # Zeros fall on one point on any axis, so they are left out of the choice of scale.
        shown = (values >= low) & (values <= high) & (values != 0)
        if not shown.any() or high <= low:
            return cls()
        values, counts = values[shown], counts[shown]
        first, median, third = weighted_quantiles(values, counts, [0.25, 0.5, 0.75])
        even = (third - first) / (high - low)
        if median - low > 0.15 * (high - low) and even > 0.05:
            return cls()
        log = cls(float(weighted_quantiles(np.abs(values), counts, [0.25])[0]) / 5)
        start, left, right, end = log.place(np.array([low, first, third, high]))
        return log if (right - left) / (end - start) > 1.5 * even else cls()

    def place(self, values: np.ndarray) -> np.ndarray:
        """Where ``values`` lie on the axis."""
        return values if self.knee is None else np.arcsinh(values / self.knee)

    def value(self, places: np.ndarray) -> np.ndarray:
        """The values that lie at ``places``."""
        return places if self.knee is None else np.sinh(places) * self.knee

    def evenly(self, ends: np.ndarray, count: int) -> np.ndarray:
        """``count`` values that lie evenly on the axis, from one of two ``ends`` to the other."""
        start, end = self.place(ends)
        return self.value(np.linspace(start, end, count))

    def ticks(self, start: float, end: float, most: int) -> dict[str, Any]:
        """Plotly's settings for round values between two places of a logarithmic axis."""
        assert self.knee is not None
        top = int(np.log10(np.abs(self.value(np.array([start, end]))).max()))
        powers = range(top, int(np.log10(self.knee)) - 2, -1)
        digits = (1, 2, 5) if (end - start) / most < 0.6 else (1, 3)
        values = [0.0] + [
            float(f"{sign}{digit}e{power}") for digit in digits for power in powers for sign in "+-"
        ]
        at = dict(zip(self.place(np.array(values)), values, strict=True))
        ticks = spread_ticks(at, start, end, most)
        return {"tickvals": ticks, "ticktext": [format_number(at[tick]) for tick in ticks]}
