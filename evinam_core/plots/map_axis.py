"""An axis of the map: a scale of numbers, and lanes for whatever has no place on a scale.

Labels, missing values and values far outside the range each get a lane, across which their rows
are scattered so that they do not hide one another.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from evinam_core.domain.bins import MISSING, Bins
from evinam_core.plots.histogram import Histogram
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.scales import spread_ticks
from evinam_core.plots.stretch import Stretch, are_whole
from evinam_core.plots.style import escape
from evinam_core.text.formatting import format_cells, format_value

_PIXELS = 180
_TICKS = 6
# The scale runs from 0 to 1. These are in its units.
_LANE, _FIRST_LANE = 0.11, 0.04
_FILL = 0.36
"""How far a lane is filled on either side of its middle, as a share of its width."""
_ROOM, _MOST_ROOM = 0.4, 3.0
"""How far the scale goes beyond the usual values, as multiples of their range: for single rows,
and for a batch that has moved as a whole."""
_BLUR, _LEAST_BLUR = 0.3, 1.5
"""As a share of a box's width, and in pixels."""
_BELOW, _ABOVE, _NEW = -1, -2, -3


@dataclass(frozen=True, eq=False)
class MapAxis:
    """One feature's axis, made to suit a batch's encoded ``values``."""

    bins: Bins
    values: np.ndarray
    seed: int

    @property
    def has_scale(self) -> bool:
        return bool(len(self.bins.edges))

    @cached_property
    def _stretch(self) -> Stretch:
        term = self.bins.term
        if term.column.kind != "number" or self.bins.discrete:
            return Stretch()
        return Stretch.suiting(term.knots, self.bins.counts[:-1], *term.central)

    @cached_property
    def _ends(self) -> np.ndarray:
        """The ends of the scale, stretched. A few far values must not squash all the others."""
        term, place = self.bins.term, self._stretch.place
        trained = place(term.knots[[0, -1]])
        low, high = place(np.array(term.central)) if term.central[0] < term.central[1] else trained
        span = (high - low) or max(abs(low), 1.0)
        known = place(self.values[~np.isnan(self.values)])
        shown = np.r_[low, high, trained.clip(low - _ROOM * span, high + _ROOM * span)]
        shown = np.r_[shown, known[(known >= low - _ROOM * span) & (known <= high + _ROOM * span)]]
        near = known[(known >= low - _MOST_ROOM * span) & (known <= high + _MOST_ROOM * span)]
        for side in (near[near < shown.min()], near[near > shown.max()]):
            if len(side) > 0.2 * len(known):
                shown = np.r_[shown, side]
        margin = (0.12 if self.bins.discrete else 0.02) * (np.ptp(shown) or span)
        return np.array([shown.min() - margin, shown.max() + margin])

    def _on_scale(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return (self._stretch.place(values) - self._ends[0]) / np.ptp(self._ends)

    @cached_property
    def _row_lanes(self) -> np.ndarray:
        """Each row's lane, or NaN if it is on the scale."""
        if not self.has_scale:
            is_new = (self.values < 0) | (not len(self.bins.labels))
            return np.where(is_new & ~np.isnan(self.values), _NEW, self.bins.holding(self.values))
        at = self._on_scale(self.values)
        return np.select([np.isnan(at), at < 0, at > 1], [MISSING, _BELOW, _ABOVE], np.nan)

    @cached_property
    def lanes(self) -> dict[int, float]:
        """The middle of each lane, by its bin or its code."""
        bins, used = self.bins, set(np.unique(self._row_lanes).tolist())
        missing = [MISSING] * (bins.term.has_missing or MISSING in used)
        if not self.has_scale:
            count = len(bins.labels) + (len(bins.term.knots) > len(bins.labels))
            keys = [*range(count), *[_NEW] * (_NEW in used), *missing]
            return {key: (place + 0.5) * _LANE for place, key in enumerate(keys)}
        before = [_BELOW] * (_BELOW in used) + missing
        lanes = {key: -_FIRST_LANE - (place + 0.5) * _LANE for place, key in enumerate(before)}
        return lanes | ({_ABOVE: 1 + _FIRST_LANE + _LANE / 2} if _ABOVE in used else {})

    @cached_property
    def range(self) -> list[float]:
        ends = [at + side * _LANE / 2 for at in self.lanes.values() for side in (-1, 1)]
        ends += [-0.015, 1.015] * self.has_scale
        return [min(ends, default=0), max(ends, default=1)]

    @cached_property
    def pixels(self) -> np.ndarray:
        """The places at which the density is drawn."""
        return np.linspace(self.range[0], self.range[1], _PIXELS)

    @cached_property
    def _half_step(self) -> float:
        """For a feature of few values, how far each one's rows are scattered."""
        steps = np.diff(self._on_scale(self.bins.term.knots))
        return float(np.clip(_FILL * steps.min(initial=1), 0.006, 0.08))

    @cached_property
    def places(self) -> np.ndarray:
        """Where each of the batch's rows is drawn."""
        jitter = np.random.default_rng(self.seed).uniform(-0.85, 0.85, len(self.values))
        places = np.zeros(len(jitter))
        if self.has_scale:
            # A value that training never had stays at its exact place, apart from the others.
            is_known = self.bins.discrete & np.isin(self.values, self.bins.term.knots)
            places = self._on_scale(self.values) + jitter * self._half_step * is_known
        for key, middle in self.lanes.items():
            places = np.where(self._row_lanes == key, middle + jitter * _FILL * _LANE, places)
        return places

    def spread(self, bins: np.ndarray, levels: np.ndarray, other: "MapAxis") -> np.ndarray:
        """(boxes, pixels): how the rows of boxes that start at ``bins`` are shared out."""
        shares = np.zeros((len(bins), _PIXELS))
        in_lane = (bins == MISSING) | (not self.has_scale)
        # In a column of identifiers, the training rows' labels count as new too.
        keys = np.where(np.isin(bins, list(self.lanes)), bins, _NEW)
        for key, middle in self.lanes.items():
            shares[in_lane & (keys == key)] = self._band(middle, _FILL * _LANE)
        if in_lane.all():
            return shares
        start, last = bins[~in_lane], len(self.bins.edges) - 1
        if self.bins.discrete:
            at = self._on_scale(self.bins.term.knots)
            own = np.array([self._band(each, self._half_step) * (0 <= each <= 1) for each in at])
            beyond = np.array([at < 0, at > 1])[:, start.clip(max=last - 1)]
            own = own[start.clip(max=last - 1)]
        else:
            edges = self._on_scale(self.bins.edges)
            stop = (start + 2 ** levels[~in_lane]).clip(max=last)
            # Lanes are not smoothed across, so they need more smoothing along their length.
            softness = 2.2 if other.bins.discrete else 1.0
            own, beyond = self._blurred(edges[start], edges[stop], softness)
        for key, share in zip((_BELOW, _ABOVE), beyond, strict=True):
            if key in self.lanes:
                own += share[:, None] * self._band(self.lanes[key], _FILL * _LANE)
        shares[~in_lane] = own
        return shares

    def _band(self, middle: float, half: float) -> np.ndarray:
        """A lane's shares of the pixels. They sink toward its sides, to round its contours."""
        away = np.abs(self.pixels - middle)
        inside = ((half - away) / (self.pixels[1] - self.pixels[0]) + 1).clip(0, 1)
        inside *= 1 - 0.45 * (away / half).clip(max=1) ** 2
        return inside / max(inside.sum(), 1e-9)

    def _blurred(
        self, low: np.ndarray, high: np.ndarray, softness: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each stretch's shares of the pixels, and (2, m) its shares below and above the scale."""
        step = self.pixels[1] - self.pixels[0]
        low, high = low - step / 4, high + step / 4
        beyond = np.array([-low, high - 1]).clip(0, high - low) / (high - low)
        low, high = low.clip(0, 1)[:, None], high.clip(0, 1)[:, None]
        blur = np.hypot(_BLUR * (high - low), _LEAST_BLUR * softness * step)
        if self.bins.term.column.kind == "number" and are_whole(pd.Series(self.bins.term.knots)):
            # Whole numbers leave bins between them empty, which would be drawn as stripes.
            values = self._stretch.value(self._ends[0] + low * np.ptp(self._ends))
            blur = np.maximum(blur, 0.6 * (self._on_scale(values + 1) - low))
        shares = special.ndtr((high - self.pixels) / blur) - special.ndtr(
            (low - self.pixels) / blur
        )
        # The blur must not suggest values beyond those that training had.
        first, last = self._on_scale(self.bins.term.knots[[0, -1]]).clip(0, 1)
        shares *= (self.pixels >= first - step) & (self.pixels <= last + step)
        return shares / shares.sum(1, keepdims=True).clip(1e-12) * (1 - beyond.sum(0))[
            :, None
        ], beyond

    def rows_in_bins(self) -> np.ndarray:
        """The training rows in each bin, from the counts at the knots."""
        bins, counts = self.bins, self.bins.counts
        knots = np.append(bins.term.knots, np.nan)
        if bins.discrete:
            return np.bincount(bins.holding(knots), counts, MISSING + 1)
        return np.append(Histogram(knots[:-1], counts[:-1]).between(bins.edges), counts[-1])

    def layout(self) -> dict[str, Any]:
        """Plotly's settings for the axis."""
        ticks = {at: escape(self._lane_names[key]) for key, at in self.lanes.items()}
        if self.has_scale:
            ticks |= {at: text for at, text in self._ticks().items() if self._is_clear(at, text)}
        column, is_log = self.bins.term.column, self.has_scale and self._stretch.knee is not None
        return {
            "title": escape(column.name, 40)
            + " (log scale)" * is_log
            + " (UTC)" * bool(column.zone),
            "range": self.range,
            "tickvals": list(ticks),
            "ticktext": list(ticks.values()),
            "showgrid": self.has_scale and not self.bins.discrete,
            "zeroline": False,
        }

    def _is_clear(self, at: float, text: str) -> bool:
        """Whether a tick's text keeps clear of the lanes' names."""
        room = _LANE * (0.8 + 0.1 * len(text))
        return all(abs(at - middle) > room for middle in self.lanes.values())

    @cached_property
    def _lane_names(self) -> dict[int, str]:
        column, names = self.bins.term.column, {MISSING: "(missing)", _NEW: "(new)"}
        if self.has_scale:
            words = ("earlier", "later") if column.kind == "date" else ("lower", "higher")
            return names | {_BELOW: f"({words[0]})", _ABOVE: f"({words[1]})"}
        labels = shorten_apart([column.levels[at] for at in self.bins.labels], 14)
        return names | dict(enumerate([*labels, "(others)"]))

    def _ticks(self) -> dict[float, str]:
        """Round values on the scale, by their places."""
        column, (start, end) = self.bins.term.column, self._ends
        if self._stretch.knee is not None:
            ticks = self._stretch.ticks(start, end, _TICKS)
            places = (np.array(ticks["tickvals"]) - start) / (end - start)
            return dict(zip(places.tolist(), ticks["ticktext"], strict=True))
        if self.bins.discrete:
            values = self.bins.term.knots
        elif column.kind == "date":
            return {
                float(self._on_scale(column.encode(pd.Series([date])))[0]): text
                for date, text in _round_dates(*column.decode(self._ends)).items()
            }
        else:
            steps = 10.0 ** np.floor(np.log10(end - start)) * np.array([0.2, 0.5, 1, 2])
            if column.kind == "clock":
                steps = 3600.0 * np.array([4, 6])
            step = steps[steps >= min((end - start) / (_TICKS + 1), steps.max())].min()
            values = np.arange(np.ceil(start / step), end / step) * step + 0.0
        places = self._on_scale(values)
        kept = np.isin(places, spread_ticks(places, 0, 1, 2 * _TICKS))
        cells = column.decode(values[kept])
        texts = format_cells(column.kind, cells)
        if len(set(texts)) < len(texts):
            texts = format_cells(column.kind, cells, 16)
        return dict(zip(places[kept].tolist(), texts, strict=True))


def _round_dates(start: pd.Timestamp, end: pd.Timestamp) -> dict[pd.Timestamp, str]:
    """A few dates between two, in the largest unit that gives three of them."""
    units = {"YS": "%Y", "MS": "%b %Y", "D": "%d %b %Y", "h": "%d %b %H:%M", "min": "%H:%M"}
    for unit, form in units.items():
        dates = pd.date_range(start.normalize(), end, freq=unit, unit="ms")
        if len(dates := dates[dates >= start]) >= 3:
            return {date: date.strftime(form) for date in dates[:: -(-len(dates) // (_TICKS - 1))]}
    return {start: format_value(start)}
