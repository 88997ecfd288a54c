"""Where one row's values fall among the training rows, read from a model's counts per knot."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.data.columns import Column
from evinam_core.plots import style
from evinam_core.plots.bars import label_axis
from evinam_core.plots.dials import joined_counts
from evinam_core.plots.histogram import Histogram
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.stretch import Stretch, are_whole, as_numbers
from evinam_core.plots.style import escape, translucent
from evinam_core.text.formatting import format_percent, format_value

_BINS = 36
_HOUR, _DAY = 3600, 86_400
_FEW_VALUES = 16
_FEW_LEVELS, _MOST_LEVELS = 5, 24
_MARGIN = 0.16
"""The room on either side of the training range, as a share of it."""


@dataclass(frozen=True)
class Placement:
    """One value beside its feature's training rows, which span 0 to 1.

    ``bars`` has ``x``, ``count`` and ``label``. ``at`` is None for a missing value. ``rarity`` is
    the share of training rows that are as far out, or whose label is as rare.
    """

    feature: str
    value: str
    bars: pd.DataFrame
    width: float
    ticks: dict[float, str]
    at: float | None
    words: str
    rarity: float


def place(column: Column, shape: pd.DataFrame, cell: pd.Series, curve: bool = False) -> Placement:
    """Set a ``cell`` (a series of one) against the ``value`` and ``count`` of ``model.shape``.

    The rows of a ``curve`` lie between its knots, however few those are.

    >>> shape = pd.DataFrame({"value": [1.0, 2, 3], "count": [10, 80, 10]})
    >>> [place(Column("a", "number"), shape, pd.Series([x])).words for x in (2, 4, None)]
    ['as in 80% of training rows', 'above all training rows', 'never missing in training']
    """
    known, total = shape[shape["value"].notna()], shape["count"].sum()
    code, counts = column.encode(cell)[0], known["count"].to_numpy(float)
    at: float | None
    if column.kind == "category" or known.empty:
        bars, at, share = _levels(column, known, code)
        width, rarity = min(0.8 / max(len(bars), 1), 0.12), counts[counts <= share].sum() / total
        ticks = dict(zip(bars["x"], bars["label"], strict=True)) if len(bars) <= _FEW_LEVELS else {}
        words = _as_in(share / total) if share else "not known from training"
    else:
        knots = as_numbers(known["value"])
        few = len(knots) <= _FEW_VALUES and not curve
        if column.period and not few:
            counts = joined_counts(counts)
        bars, width, at = _numbers(column, knots, counts, code, few)
        ends = known["value"].iloc[[0, -1]]
        if column.kind == "date":
            ends = [end.date() if np.ptp(knots) > _DAY else f"{end:%H:%M}" for end in ends]
        first, last = (format_value(end, 3) for end in ends)
        ticks = {0: first, 1: last} if len(knots) > 1 else {0.5: first}
        if column.period:
            words, rarity = _standing_on_clock(knots, counts, code, few)
        else:
            words, rarity = _standing(knots, counts, code, column.kind == "date", few)
    if np.isnan(code):
        at, rarity = None, shape["count"][shape["value"].isna()].sum() / total
        words = _as_in(rarity) if rarity else "never missing in training"
    value = format_value(cell.iloc[0], 5)
    return Placement(str(column.name), value, bars, width, ticks, at, words, float(rarity))


def place_row(
    columns: Sequence[Column],
    shapes: Sequence[pd.DataFrame],
    row: pd.DataFrame,
    verdict: pd.Series,
    curves: Collection[Hashable] = (),
) -> tuple[list[Placement], set[str]]:
    """A row's values, and the features that its reason names: those, then the rarest.

    ``verdict`` is the row's line of ``check_domain(..., with_partner=True)``. ``curves`` names
    the features that are one in the sense of `place`.
    """
    blamed = set(map(str, verdict["named"]))
    placements = [
        place(c, shape, row[c.name], c.name in curves)
        for c, shape in zip(columns, shapes, strict=True)
    ]
    return sorted(placements, key=lambda each: (each.feature not in blamed, each.rarity)), blamed


def _as_in(share: float) -> str:
    return f"as in {format_percent(share)} of training rows"


def _levels(column: Column, known: pd.DataFrame, code: float) -> tuple[pd.DataFrame, float, float]:
    """Bars for the commonest levels and the row's own; that one's place, and its count."""
    own = column.levels[int(code)] if code >= 0 and column.levels else None
    common = known.nlargest(_MOST_LEVELS, "count").index
    shown = known[known.index.isin(common) | (known["value"] == own)]
    if not column.ordered:
        shown = shown.sort_values("count", ascending=False, kind="stable")
    x = (np.arange(len(shown)) + 0.5) / max(len(shown), 1)
    bars = pd.DataFrame({"x": x, "count": shown["count"], "label": shown["value"]})
    match = bars[bars["label"] == own]
    return bars, float(match["x"].iloc[0]) if len(match) else np.inf, float(match["count"].sum())


def _numbers(
    column: Column, knots: np.ndarray, counts: np.ndarray, code: float, few: bool
) -> tuple[pd.DataFrame, float, float]:
    """Bars for the training rows, their width, and the value's place."""
    stretch = Stretch()
    if column.kind == "number":
        stretch = Stretch.suiting(knots, counts, knots[0], knots[-1])
    start, end = stretch.place(knots[[0, -1]])

    def scaled(values: np.ndarray) -> np.ndarray:
        if end == start:
            return 0.5 + np.sign(values - knots[0])
        with np.errstate(over="ignore"):
            return (stretch.place(values) - start) / (end - start)

    middles, named, width = knots, knots, 1 / _BINS
    if not few:
        steps = stretch.evenly(knots[[0, -1]], 2 * _BINS + 1)
        whole = stretch.knee is None and are_whole(pd.Series(knots))
        rows = Histogram(knots, counts, numbers=column.kind == "number", whole=whole)
        middles, counts = steps[1::2], rows.between(steps[::2])
        named = rows.centres(steps[::2], middles)
    elif len(knots) > 1:
        width = float(np.clip(np.diff(scaled(knots)).min(), width, 3 * width))
    labels = [format_value(value, 3) for value in column.decode(named)]
    bars = pd.DataFrame({"x": scaled(middles), "count": counts, "label": labels})
    return bars, 0.88 * width, float(scaled(np.array([code]))[0])


def _standing(
    knots: np.ndarray, counts: np.ndarray, code: float, dates: bool, few: bool
) -> tuple[str, float]:
    under, over = ("before", "after") if dates else ("below", "above")
    if not knots[0] <= code <= knots[-1]:
        # Every new row has a later date, so there is nothing rare in one.
        rarity = float(dates and code > knots[-1])
        return f"{under if code < knots[0] else over} all training rows", rarity
    same = counts[knots == code].sum() / counts.sum()
    # A trend's few knots each stand for months of rows.
    if same and (few or (same > 0.1 and len(knots) > _FEW_VALUES)):
        return _as_in(same), same
    if code in knots[[0, -1]]:
        return f"at the {'start' if code == knots[0] else 'end'} of the training range", same
    below = float(Histogram(knots, counts).below(code) / counts.sum())
    side, share = (over, below) if below >= 0.5 else (under, 1 - below)
    return f"{side} about {min(share, 0.99):.0%} of training rows", 2 * (1 - share)


def _standing_on_clock(
    knots: np.ndarray, counts: np.ndarray, code: float, few: bool
) -> tuple[str, float]:
    """A clock has no ends to be far out on, so a time is as rare as the rows around it are few."""
    windows = code + np.add.outer([-_DAY, 0, _DAY], [-_HOUR, _HOUR])
    if few:
        rows = sum(counts[(start <= knots) & (knots <= end)].sum() for start, end in windows)
    else:
        rows = np.diff(Histogram(knots, counts).below(windows)).sum()
    near = rows / counts.sum()
    if not near:
        return "far from the training rows' times", 0.0
    return f"within an hour of about {max(near, 0.01):.0%} of training rows", min(12 * near, 1.0)


def placement_figure(placements: list[Placement], blamed: Collection[str] = ()) -> go.Figure:
    """A strip of training rows for each feature, with the row's value marked on it."""
    figure, labels = go.Figure(), []
    names = shorten_apart([item.feature for item in placements], 26)
    notes: list[tuple[float, float, str]] = []
    for row, item in enumerate(placements):
        floor, counts = row + 0.3, item.bars["count"].to_numpy()
        # Any bin that holds a row stays visible beside a towering one.
        heights = np.where(counts >= 0.5, 0.04, 0) + 0.56 * counts / max(counts.max(initial=0), 1)
        figure.add_bar(
            x=item.bars["x"],
            y=-heights,
            base=floor,
            width=item.width,
            marker={"color": translucent(style.NEUTRAL, 0.5), "line_width": 0},
            hovertext=[
                f"{escape(label, 60)}: about {count:,.0f} training rows"
                for label, count in zip(item.bars["label"], counts, strict=True)
            ],
            hoverinfo="text",
        )
        colour = style.LOWERS if item.feature in blamed or not item.rarity else style.RAISES
        if item.at is not None:
            x = float(np.clip(item.at, -_MARGIN, 1 + _MARGIN))
            symbol = "circle" if x == item.at else "triangle-right" if x > 0 else "triangle-left"
            figure.add_scatter(
                x=[x, x],
                y=[floor, row - 0.25],
                mode="lines+markers",
                line={"color": colour, "width": 2},
                marker={"size": [0, 11], "symbol": symbol, "opacity": 1, "line_width": 0},
                hovertext=escape(item.value, 100),
                hoverinfo="text",
            )
        room = 10 if len(item.ticks) > 2 else 16
        notes += [(x, floor + 0.16, escape(text, room)) for x, text in item.ticks.items()]
        name = f"{escape(names[row])}: <b>{escape(item.value, 23)}</b>"
        tint = f"color:{colour};" * (colour == style.LOWERS)
        labels.append(f"{name}<br><span style='{tint}font-size:11px'>{escape(item.words)}</span>")
    figure.add_scatter(
        x=[x for x, _, _ in notes],
        y=[y for _, y, _ in notes],
        text=[text for _, _, text in notes],
        mode="text",
        textfont={"size": 10, "color": style.NEUTRAL},
        hoverinfo="skip",
    )
    return style.finish(
        figure,
        height=16 + 62 * len(placements),
        showlegend=False,
        barmode="overlay",
        margin={"t": 4, "b": 4},
        xaxis={"visible": False, "range": [-_MARGIN - 0.03, 1.03 + _MARGIN], "fixedrange": True},
        yaxis=label_axis(labels) | {"range": [len(placements) - 0.35, -0.5]},
    )
