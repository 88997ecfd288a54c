"""Which part of a shape is on show, and where each of its points lies along the axis."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.model.results import Bands
from evinam_core.plots.dials import Dial, joined_counts
from evinam_core.plots.histogram import Histogram
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.scales import CHANCE, format_rough, number_axis
from evinam_core.plots.stretch import (
    Stretch,
    are_dates,
    are_whole,
    as_dates,
    as_numbers,
    weighted_quantiles,
)
from evinam_core.plots.style import escape
from evinam_core.text.formatting import MISSING, format_cells, format_values

MOST_LEVELS = 60
_CHANCES = {
    "contribution": "chance",
    "epistemic_low": "chance_low",
    "epistemic_high": "chance_high",
}
_CURVE_POINTS = 120
_BINS = 48
_BEYOND = 0.12
"""How far past the data the view with tails reaches, as a share of the data's width."""


@dataclass(frozen=True)
class Separate:
    """Points that stand apart: levels, a few numbers, or the one for missing values.

    ``points`` has the columns of ``Bands.frame``, then ``x`` and a ``label`` in plain text.
    """

    points: pd.DataFrame
    numeric: bool = False

    @property
    def spacing(self) -> float:
        """The room that each point has."""
        return float(np.diff(self.points["x"]).min()) if len(self.points) > 1 else 1.0

    def axis(self, most: int, width: int) -> dict[str, Any]:
        """Plotly's axis settings, for at most ``most`` labels of ``width`` characters."""
        x = self.points["x"].to_numpy()
        every = -(-len(x) // most)
        return {
            "range": [x[0] - 0.6 * self.spacing, x[-1] + 0.6 * self.spacing],
            "autotickangles": [0, -35, -90],
            "tickfont_size": 12 if len(x) <= 30 else 10,
            "tickvals": x[::every].tolist(),
            "ticktext": list(map(escape, shorten_apart(self.points["label"], width)[::every])),
        }

    def locate(self, values: pd.Series) -> np.ndarray:
        """Where rows with these values go, spread sideways; NaN for those not on show."""
        points = self.points
        if points["place"].iloc[0] == "missing":
            x = np.where(values.isna(), 0.0, np.nan)
        elif self.numeric:
            known = as_numbers(points["value"])
            x = np.interp(as_numbers(values), known, points["x"], left=np.nan, right=np.nan)
        else:
            x = Column("", "category", tuple(points["label"])).encode(values)
            x = np.where(x >= 0, x, np.nan)
        return x + np.random.default_rng(0).uniform(-0.3, 0.3, len(x)) * self.spacing

    def density(self) -> pd.DataFrame:
        """The training rows at each point: ``x``, ``count`` and ``label``."""
        return self.points[["x", "count", "label"]]


@dataclass(frozen=True)
class Curve:
    """A stretch of a curve, with ``points`` as in ``Separate``.

    ``knots`` holds the training range's own points: their ``number`` and ``count``. A ``whole``
    feature takes whole numbers only, so no label names a value between them. On a ``dial``, the
    numbers are its days or hours.
    """

    points: pd.DataFrame
    knots: pd.DataFrame
    stretch: Stretch
    dates: bool
    whole: bool
    dial: Dial | None = None

    def numbers(self, values: pd.Series) -> np.ndarray:
        """Values of the feature, in the terms of the column ``number``."""
        return self.dial.numbers(values) if self.dial else as_numbers(values)

    def drawn(self, numbers: np.ndarray) -> np.ndarray:
        """The ``x`` of these numbers."""
        return as_dates(numbers) if self.dates else self.stretch.place(numbers)

    @property
    def _ends(self) -> np.ndarray:
        return self.points["number"].to_numpy()[[0, -1]]

    @property
    def _stepped(self) -> bool:
        """Whether each whole number gets a bin of its own."""
        return self.whole and self.stretch.knee is None and 4 <= np.ptp(self._ends) <= _BINS

    def axis(self, most: int, width: int) -> dict[str, Any]:
        """Plotly's axis settings, for about ``most`` labels."""
        # A little room at both ends, so that a pile of rows on the first value is not cut in half.
        places = self.stretch.place(self._ends)
        room = 0.5 if self._stepped else 0.01 * np.ptp(places)
        start, end = self.drawn(self.stretch.value(places + room * np.array([-1, 1])))
        if self.dial:
            return {"range": [start, end]} | self.dial.ticks(most)
        if self.dates:
            return {"type": "date", "range": [str(start), str(end)], "nticks": most - 1}
        if self.stretch.knee is None:
            return number_axis(start, end) | {"nticks": most}
        return {"range": [start, end]} | self.stretch.ticks(start, end, most)

    def locate(self, values: pd.Series) -> np.ndarray:
        """Where rows with these values go; NaN or NaT for those not on show."""
        numbers = self.numbers(values)
        low, high = self._ends
        shown = (numbers >= low) & (numbers <= high)
        x = self.drawn(np.where(shown, numbers, low))
        return np.where(shown, x, np.datetime64("NaT") if self.dates else np.nan)

    def beyond(self) -> list[tuple[Any, Any]]:
        """The stretches on show that lie past the training data, as pairs of ``x``."""
        low, high = self._ends
        first, last = self.knots["number"].iloc[[0, -1]]
        pairs = [(start, end) for start, end in ((low, first), (last, high)) if start < end]
        return [tuple(self.drawn(np.array(pair)).tolist()) for pair in pairs]

    def density(self, bins: int = _BINS) -> pd.DataFrame:
        """The training rows in bins of one drawn width: ``x``, ``count``, ``label`` and ``number``.

        A bin stands for the value in its middle, unless most of its rows share another.
        """
        rows = Histogram(
            *self.knots[["number", "count"]].to_numpy(float).T,
            numbers=not (self.dates or self.dial),
            whole=self.whole and self.stretch.knee is None,
        )
        steps = self.stretch.evenly(self._ends, 2 * bins + 1)
        if self._stepped:
            steps = np.arange(2 * np.ceil(steps[0]) - 1, 2 * np.floor(steps[-1]) + 2) / 2
        edges, middles = steps[::2], steps[1::2]
        counts, x = rows.between(edges), self.drawn(middles)
        middles = rows.centres(edges, middles)
        if self.dial and self._stepped:
            # 24:00 is 00:00 again. Each whole hour's bin is drawn from that hour to the next.
            counts[0] += counts[-1]
            counts, middles, x = counts[:-1], middles[:-1], x[:-1] + 0.5
        labels = _labels(np.round(middles) if self.whole else middles, self.dates, self.dial)
        columns = {"x": x, "count": counts, "label": labels}
        return pd.DataFrame(columns | {"number": middles})


@dataclass(frozen=True)
class View:
    """What one drawing of a shape shows.

    Make one with ``view_of``. ``hidden_levels`` counts the categories that did not fit. With
    ``chances``, the points' ``contribution`` and epistemic band are those of the average what-if.
    A ``learned`` model's epistemic band is no confidence band.
    """

    bands: Bands
    main: Curve | Separate
    missing: Separate | None
    hidden_levels: int = 0
    chances: bool = False
    learned: bool = False

    @property
    def scale(self) -> str:
        """What the vertical axis measures."""
        return CHANCE if self.chances else self.bands.scale

    @property
    def target_class(self) -> Any:
        return self.bands.target_class

    @property
    def logarithmic(self) -> bool:
        """Whether the feature's axis is on a log scale."""
        return isinstance(self.main, Curve) and self.main.stretch.knee is not None

    @property
    def trimmed(self) -> bool:
        """Whether there are tails to leave out or to show, which a circle does not have."""
        return isinstance(self.main, Curve) and self.main.dial is None

    @property
    def share_at_zero(self) -> float:
        """The share of the rows whose noise band reaches a target of zero, −∞ on a log scale."""
        rows = self.column("rows")
        return float(rows @ np.isneginf(self.column("noise_low")) / (rows.sum() or 1))

    @property
    def panels(self) -> list[Curve | Separate]:
        """The parts of the drawing, from left to right."""
        return [self.main] if self.missing is None else [self.main, self.missing]

    def limits(self, edges: list[np.ndarray]) -> tuple[float, float]:
        """A vertical range for the shape and for bands whose ``edges`` follow ``column``.

        It holds the whole shape, and the bands where most rows are. Where rows are few the bands
        get some more room, to show that they widen, and then leave the picture.
        """
        shape, rows = self.column("contribution"), self.column("rows")
        edges = [np.where(np.isfinite(edge), edge, shape) for edge in edges]
        usual = [weighted_quantiles(edge, rows, [0.05, 0.95]) for edge in edges]
        core, everything = np.concatenate([[0], shape, *usual]), np.concatenate([shape, *edges])
        width = np.ptp(core) or 1.0
        low = np.clip(everything.min(), core.min() - 0.3 * width, core.min())
        high = np.clip(everything.max(), core.max(), core.max() + 0.3 * width)
        return float(low - 0.05 * width), float(high + 0.05 * width)

    def column(self, name: str) -> np.ndarray:
        """One column of numbers, through all panels."""
        return np.concatenate([panel.points[name].to_numpy(float) for panel in self.panels])


def view_of(
    bands: Bands,
    *,
    tails: bool = False,
    ordered: bool = False,
    most_levels: int = MOST_LEVELS,
    fill: int = _CURVE_POINTS,
    chances: bool = False,
    learned: bool = False,
) -> View:
    """Choose what to show of a shape.

    A curve shows the central 99% of the training values, or with ``tails`` all of them and a
    stretch beyond. Categories are sorted by effect unless they are ``ordered``. Of more than
    ``most_levels``, the commonest are shown, or with ``tails`` the strongest. A curve gets
    ``fill`` evenly spaced points beside its own.
    """
    frame = bands.frame.assign(rows=bands.frame["count"])
    if chances and not frame.empty:
        frame = frame.dropna(subset="chance")  # Far beyond the data, learned evidence has none.
        frame = frame.assign(**{drawn: frame[name] for drawn, name in _CHANCES.items()})
    view = partial(View, bands, chances=chances, learned=learned)
    if frame.empty:  # A column of identifiers has no level with an effect.
        nothing = dict.fromkeys(frame, 0.0) | {"place": "data", "x": 0.0, "label": "any value"}
        return view(Separate(pd.DataFrame([nothing])), None)
    absent = frame["place"] == "missing"
    missing = Separate(frame[absent].assign(x=0.0, label=MISSING)) if absent.any() else None
    frame = frame[~absent]
    if missing is not None and frame.empty:
        return view(missing, None)
    if bands.style == "curve":
        return view(_curve(frame, bands, tails, fill), missing)
    if bands.style == "points":
        return view(_few_numbers(frame[frame["place"] == "data"], bands.kind), missing)
    weight = frame["contribution"].abs() if tails else frame["count"]
    shown = frame.loc[weight.nlargest(most_levels).index].sort_index()
    if not ordered:
        shown = shown.sort_values("contribution", kind="stable")
    points = shown.assign(x=np.arange(len(shown), dtype=float), label=shown["value"].astype(str))
    return view(Separate(points), missing, len(frame) - len(shown))


def takes_whole_values(shape: pd.DataFrame, kind: str) -> bool:
    """Whether a shape's knots are those of whole numbers or, on a dial, whole days or hours."""
    if dial := Dial.of(kind):
        used = shape.loc[shape["count"] > 0, "value"].dropna()
        return bool((dial.numbers(used) % 1 == 0).all())
    return are_whole(shape["value"])


def _labels(numbers: np.ndarray, dates: bool, dial: Dial | None) -> list[str]:
    """Points along an axis, as finely as the eye can place them."""
    if dial:
        return dial.labels(numbers)
    if not dates:
        digits = 3 + max(0, int(np.log10(np.abs(numbers).max() / np.ptp(numbers))))
        # Whole numbers may be years, and 2015 must not read as 2020.
        digits = max(digits, 4) if (numbers % 1 == 0).all() else digits
        return [format_rough(number, digits) for number in numbers]
    unit = "D" if np.ptp(numbers) > 30 * 86_400 else "s"
    return format_values(as_dates(numbers).astype(f"datetime64[{unit}]"))


def _few_numbers(frame: pd.DataFrame, kind: str) -> Separate:
    numbers = as_numbers(frame["value"])
    x = np.arange(len(frame), dtype=float)
    # True distances are kept, unless a far value would press the others together.
    if len(frame) > 1 and np.ptp(numbers) <= 30 * np.diff(numbers).min():
        x = (numbers - numbers[0]) / np.diff(numbers).min()
    return Separate(frame.assign(x=x, label=format_cells(kind, frame["value"], 4)), numeric=True)


def _curve(frame: pd.DataFrame, bands: Bands, tails: bool, fill: int) -> Curve:
    dial = Dial.of(bands.kind)
    dates = not dial and are_dates(frame["value"])
    frame = frame.assign(number=(dial.numbers if dial else as_numbers)(frame["value"]))
    if dial:
        frame["count"] = joined_counts(frame["count"].to_numpy())
    numbers = frame["number"].to_numpy()
    knots = frame.loc[frame["place"] == "data", ["number", "count"]]
    inner, counts = knots["number"].to_numpy(), knots["count"].to_numpy(float)
    ends = as_numbers(list(bands.central or ()))
    if tails or dial or len(set(ends)) < 2:
        ends = inner[[0, -1]]
    stretch = Stretch() if dates or dial else Stretch.suiting(inner, counts, *ends)
    if tails:
        places = stretch.place(ends)
        widened = stretch.value(places + np.ptp(places) * np.array([-_BEYOND, _BEYOND]))
        ends = np.clip(widened, numbers[0], numbers[-1])

    # The model is straight between knots, which is a bend on a log axis: fill in between them.
    between = stretch.evenly(ends, fill)[1:-1]
    if whole := takes_whole_values(frame.loc[knots.index], bands.kind):
        between = np.round(between).clip(*ends)
    own = numbers[(numbers > ends[0]) & (numbers < ends[1])]
    grid = np.unique(np.r_[ends, between, own])
    measures = frame.drop(columns=["value", "place", "number", "count", "rows"])
    points = dict(
        {name: np.interp(grid, numbers, measures[name].to_numpy(float)) for name in measures},
        number=grid,
        place=np.where((grid < inner[0]) | (grid > inner[-1]), "beyond", "data"),
        x=as_dates(grid) if dates else stretch.place(grid),
        label=_labels(np.round(grid) if whole else grid, dates, dial),
        rows=np.diff(np.interp(grid, inner, counts.cumsum(), left=0), prepend=0),
    )
    return Curve(pd.DataFrame(points), knots, stretch, dates, whole, dial)
