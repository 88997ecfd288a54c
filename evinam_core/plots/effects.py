"""A model's effects against reference values, as a table in words and as a forest plot."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.model.protocols import GlassBox, is_classifier
from evinam_core.model.results import RATIO_SCALES, Scale
from evinam_core.plots import style
from evinam_core.plots.bars import label_axis
from evinam_core.plots.edited import edited_tag, is_edited_at
from evinam_core.plots.labels import shorten_apart, two_lines
from evinam_core.plots.scales import effect_axis, format_rough, number_axis, outcome
from evinam_core.plots.style import escape
from evinam_core.plots.terms import OWN_ODDS, title_of
from evinam_core.text.formatting import (
    common_place,
    format_cells,
    format_percent,
    format_units,
    last_place,
)

MOST_LINES = 40
MOST_VALUES = 10
"""Of one feature, in a plot that it shares with others."""
REFERENCE = "reference"
_ENDS = ["effect", "low", "high"]
_MEASURES = {
    "target": ("Difference", "Difference in {}"),
    "log": ("Ratio", "Ratio (relativity) of {}"),
    "log_odds": ("Odds ratio", "Odds ratio of {}"),
    "probability": ("Difference in points", "Difference in the chance of {}, in points"),
}
_LINE_HEIGHT = 22
_NARROW = 0.03


@dataclass(frozen=True)
class Effects:
    """``model.effects()``, ready to show, with the most important feature first.

    ``lines`` has that frame's columns, with chances in percentage points. It adds the feature's
    ``name`` and the value's ``label`` as they are shown, ``is_reference`` and ``is_edited``.
    """

    lines: pd.DataFrame
    scale: Scale
    outcome: str
    confidence_level: float

    @property
    def features(self) -> list[Hashable]:
        return list(dict.fromkeys(self.lines["feature"]))

    @property
    def measure(self) -> str:
        return _MEASURES[self.scale][0]

    @property
    def title(self) -> str:
        """The measure, and what it is of."""
        return _MEASURES[self.scale][1].format(self.outcome)

    @property
    def has_intervals(self) -> bool:
        return bool((self.lines["low"] < self.lines["high"]).any())

    def of(self, feature: Hashable) -> pd.DataFrame:
        """One feature's lines."""
        return self.lines[[each == feature for each in self.lines["feature"]]]

    def in_words(self) -> pd.DataFrame:
        """The table to read, all of it text."""
        effects, intervals = _written(self)
        columns = {"Feature": self.lines["name"], "Value": self.lines["label"]}
        columns[self.measure] = effects
        if self.has_intervals:
            columns[f"{format_percent(self.confidence_level)} interval"] = intervals
        if self.lines["is_edited"].any():
            columns["Edited"] = np.where(self.lines["is_edited"], "by hand", "")
        return pd.DataFrame(columns).reset_index(drop=True)

    def in_numbers(self) -> pd.DataFrame:
        """The table to download. Each line names the reference that it is compared with."""
        lines, level = self.lines, format_percent(self.confidence_level)
        references = lines["label"].where(lines["is_reference"])
        references = references.groupby(lines["name"]).transform("first")
        columns = {"feature": lines["name"], "value": lines["label"], REFERENCE: references}
        columns[self.measure.lower()] = lines["effect"]
        if self.has_intervals:
            columns |= {f"{end} ({level})": lines[end] for end in _ENDS[1:]}
        if lines["is_edited"].any():
            columns["edited"] = lines["is_edited"]
        return pd.DataFrame(columns).reset_index(drop=True)


def effects_of(
    model: GlassBox,
    reference: Mapping[Hashable, Any] | None,
    target_class: Any,
    confidence_level: float,
) -> Effects:
    """The arguments are those of ``model.effects``."""
    lines = model.effects(reference, target_class, confidence_level)
    if is_classifier(model) and target_class is None:
        target_class = model.classes_[int(len(model.classes_) == 2)]
    ranks = {name: rank for rank, name in enumerate(model.importance(target_class).index)}
    kinds = {column.name: column.kind for column in model.terms_}
    lines = lines.iloc[np.argsort([ranks[name] for name in lines["feature"]], kind="stable")]
    labels = [
        label
        for name, own in lines.groupby("feature", sort=False)
        for label in format_cells(kinds[name], own["value"])
    ]
    is_edited = [
        mark
        for name, own in lines.groupby("feature", sort=False)
        for mark in is_edited_at(model, name, own["value"].infer_objects())
    ]
    # In a very wide table, a feature that the model has all but dropped has no variance either.
    no_width = lines["low"] == lines["high"]
    no_effect = no_width & (lines["effect"] == int(model.shape_scale in RATIO_SCALES))
    is_reference = no_effect & (no_effect.groupby(lines["feature"], sort=False).cumsum() == 1)
    lines = lines.assign(
        low=lines["low"].mask(no_width & ~is_reference),
        high=lines["high"].mask(no_width & ~is_reference),
        name=[str(title_of(model, name)) for name in lines["feature"]],
        label=labels,
        is_reference=is_reference,
        is_edited=np.array(is_edited, dtype=bool),
    )
    # A date that was chosen from this table can come back a fraction of a second off its line.
    is_level = lines["feature"].map(kinds) == "category"
    is_twin = lines.duplicated(["name", "label"], keep=False)
    lines = lines[lines["is_reference"] | is_level | ~is_twin]
    if model.shape_scale == "probability":
        lines = lines.assign(**{end: 100 * lines[end] for end in _ENDS})
    what = outcome(model.target_name_, target_class)
    return Effects(lines.reset_index(drop=True), model.shape_scale, what, confidence_level)


def how_to_read(model: GlassBox) -> str:
    """What the effects of this model are, and are not."""
    many_classes = is_classifier(model) and len(model.classes_) > 2
    meaning = {
        "target": "A difference of 0 is no effect.",
        "log": "A ratio of 1 is no effect, and 1.2 is 20% more.",
        "log_odds": "An odds ratio of 1 is no effect, and 2 doubles the odds.",
        "probability": "A difference of 0 is no effect. These are linear approximations, so a "
        "large one overstates the change.",
    }[model.shape_scale]
    sentences = [
        "Each value is compared with its feature's reference, with the other features held as they "
        "are. These are associations, not proven causes.",
        meaning,
        f"The odds are against each other class, averaged by those classes' sizes. {OWN_ODDS}"
        * (many_classes and model.shape_scale == "log_odds"),
        "Learned evidence gives no intervals."
        if model.evidence_ == "learned"
        else "The model smooths its effects and pulls weak ones toward none, so they can differ "
        "from a plain regression's.",
        "Pairs are left out, so a feature that is in one has its average effect."
        * bool(model.pairs_),
        "An effect is no finding if its value or its reference is marked as edited."
        * bool(model.edits_),
        "The exposure is left out, as its effect is fixed." * (model.exposure_ is not None),
    ]
    return " ".join(filter(None, sentences))


def excerpt(
    model: GlassBox,
    effects: Effects,
    features: Sequence[Hashable] = (),
    most_lines: int = MOST_LINES,
    most_values: int = MOST_VALUES,
) -> tuple[Effects, str]:
    """As much as can be read at once, and a sentence on what that leaves out.

    Unless ``features`` are given, it has the most important ones that fit in ``most_lines``. Of a
    feature with many levels it has the reference and the commonest others.
    """
    if len(features) == 1:
        most_values = most_lines
    parts: list[pd.DataFrame] = []
    cut = 0
    for feature in features or effects.features:
        own = effects.of(feature)
        if (
            not features
            and parts
            and sum(map(len, parts)) + min(len(own), most_values) > most_lines
        ):
            break
        if len(own) > most_values:
            shape = model.shape(feature)
            rows = pd.Series(shape["count"].to_numpy(), shape["value"].astype(object))
            counts = own["value"].map(rows).astype(float).fillna(0)
            own = own.loc[counts.mask(own["is_reference"], np.inf).nlargest(most_values).index]
            cut += 1
        parts.append(own.sort_index())
    total = len(effects.features)
    notes = [
        f"The {len(parts):,} most important of {total:,} features."
        * (not features and len(parts) < total),
        f"At most {most_values:,} values of each, the commonest." * bool(cut),
    ]
    lines = pd.concat(parts) if parts else effects.lines
    return replace(effects, lines=lines), " ".join(filter(None, notes))


def forest_figure(effects: Effects, width: int = 30) -> go.Figure:
    """A dot and an interval for each line, under its feature's name. Ratios get a log axis."""
    lines, is_ratio = effects.lines.reset_index(drop=True), effects.scale in RATIO_SCALES
    # Each feature's heading takes a line of its own.
    is_first = (lines["name"] != lines["name"].shift()).to_numpy()
    y = np.arange(len(lines)) + is_first.cumsum()
    left, right = np.full((2, len(lines) + is_first.sum()), "", dtype=object)
    names = shorten_apart(lines["name"][is_first], width)
    left[y[is_first] - 1] = [f"<b>{escape(name)}</b>" for name in names]
    left[y] = [
        f"{edited_tag()} " * is_edited + escape(label)
        for label, is_edited in zip(
            shorten_apart(lines["label"], width), lines["is_edited"], strict=True
        )
    ]
    right[y] = [
        REFERENCE if is_reference else f"{effect} ({interval})" if interval else effect
        for is_reference, effect, interval in zip(
            lines["is_reference"], *_written(effects), strict=True
        )
    ]
    hover = np.array(
        [
            f"{escape(name, 100)}: {escape(label, 100)}<br>{text}"
            for name, label, text in zip(lines["name"], lines["label"], right[y], strict=True)
        ]
    )
    figure = go.Figure()
    at = ~lines["is_reference"].to_numpy(bool)
    dots = {"mode": "markers", "hoverinfo": "text"}
    figure.add_scatter(
        x=lines["effect"][at],
        y=y[at],
        name=effects.measure,
        hovertext=hover[at],
        marker={"color": style.MAIN, "size": 8, "symbol": "square"},
        error_x=interval_bars(lines["effect"][at], lines["low"][at], lines["high"][at]),
        **dots,
    )
    figure.add_scatter(
        x=lines["effect"][~at],
        y=y[~at],
        yaxis="y2",
        name="Reference",
        hovertext=hover[~at],
        marker={"color": style.NEUTRAL, "size": 8, "symbol": "circle-open", "line_width": 1.5},
        **dots,
    )
    rule = {"type": "line", "layer": "below"}
    none = {"x0": int(is_ratio), "x1": int(is_ratio), "yref": "paper", "y0": 0, "y1": 1}
    shapes = [rule | none | {"line": {"color": style.NEUTRAL, "width": 1}}]
    faint = {"line": {"color": style.translucent(style.NEUTRAL, 0.25), "width": 1}}
    shapes += [
        rule | faint | {"xref": "paper", "x0": 0, "x1": 1, "y0": top, "y1": top}
        for top in y[is_first] - 1
    ]
    title = two_lines(effects.title, 60)
    if effects.has_intervals:
        title += escape(f", with {format_percent(effects.confidence_level)} interval")
    # The foot of a tall chart is out of sight.
    on_top = {
        "title": title,
        "side": "top",
        "showgrid": True,
        "zeroline": False,
        "fixedrange": True,
    }
    return style.finish(
        figure,
        height=70 + _LINE_HEIGHT * len(left),
        showlegend=False,
        shapes=shapes,
        xaxis=_axis(lines, is_ratio) | on_top,
        yaxis=label_axis(left.tolist()),
        yaxis2=label_axis(right.tolist()) | style.AXIS | {"overlaying": "y", "side": "right"},
    )


def interval_bars(middle: pd.Series, low: pd.Series, high: pd.Series) -> dict[str, Any]:
    """Plotly's error bars for intervals. A dot whose ends are NaN gets none."""
    return {
        "array": (high - middle).tolist(),
        "arrayminus": (middle - low).tolist(),
        "color": style.MAIN,
        "thickness": 1.8,
        "width": 0,
    }


def _axis(lines: pd.DataFrame, is_ratio: bool) -> dict[str, Any]:
    ends = lines[_ENDS].to_numpy(float).ravel()
    ends = np.log(ends[ends > 0]) if is_ratio else ends
    ends = np.append(ends[np.isfinite(ends)], 0)
    room = 0.05 * (np.ptp(ends) or 1)
    low, high = ends.min() - room, ends.max() + room
    if not is_ratio:
        return number_axis(low, high)
    ticks = np.exp(effect_axis("log_odds", low, high)["tickvals"])
    return {
        "type": "log",
        "range": [low / np.log(10), high / np.log(10)],
        "tickvals": ticks.tolist(),
        "ticktext": [format_rough(tick) for tick in ticks],
    }


def _written(effects: Effects) -> tuple[list[str], list[str]]:
    """Each line's effect, and its interval: "reference" for that line, or nothing if unknown."""
    numbers, is_ratio = effects.lines[_ENDS].to_numpy(float), effects.scale in RATIO_SCALES
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
    # Journals give ratios to two decimals. A feature with narrower intervals than that needs three.
    widths = (effects.lines["high"] - effects.lines["low"]).mask(effects.lines["is_reference"])
    narrow = widths.groupby(effects.lines["name"]).transform("min") < _NARROW
    middles, intervals = [], []
    for ends, is_reference, is_narrow in zip(
        numbers, effects.lines["is_reference"], narrow, strict=True
    ):
        if is_reference:
            middles.append(str(int(is_ratio)))
            intervals.append(REFERENCE)
            continue
        known = ends[~np.isnan(ends)]
        middle, *interval = (
            _ratios(known, 2 + is_narrow) if is_ratio else _differences(known, largest)
        )
        middles.append(middle)
        intervals.append(" to ".join(interval))
    return middles, intervals


def _ratios(ratios: np.ndarray, decimals: int) -> list[str]:
    """To fixed decimals near 1, and to significant digits far from it.

    >>> _ratios(np.array([1.5, 0.0312, 72.13]), 2)
    ['1.50', '0.031', '72.1']
    """
    return [
        f"{ratio:.{decimals}f}" if 0.1 <= ratio < 10 else format_rough(ratio, 2 + (ratio > 1))
        for ratio in ratios.tolist()
    ]


def _differences(amounts: np.ndarray, largest: float) -> list[str]:
    """To one decimal place for the line, with no digits that are noise beside the ``largest``.

    >>> _differences(np.array([2.04, -0.5, 4.581]), 30), _differences(np.array([1e-9]), 30)
    (['+2.04', '−0.50', '+4.58'], ['0.00'])
    """
    size = float(np.abs(amounts).max())
    place = common_place(largest, max(last_place(size or largest, 3), last_place(largest, 4)))
    units = [round(amount / 10.0**place) for amount in amounts.tolist()]
    return [format_units(each, place, like=max(map(abs, units)), signed=True) for each in units]
