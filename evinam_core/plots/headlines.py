"""Read a drawn shape's or pair's extremes, for the sentences of `evinam_core.text.headlines`."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from evinam_core.plots.grid import HeatMap
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.scales import format_effect, format_effects, subject
from evinam_core.plots.view import Curve, View
from evinam_core.text import headlines
from evinam_core.text.headlines import Extreme, Place
from evinam_core.text.units import NO_UNITS, Units

_EDGES = ["epistemic_low", "epistemic_high"]


def shape_headline(
    view: View,
    target: str,
    strong: Callable[[str], str] = str,
    *,
    exposure: Hashable | None = None,
    shares: bool = False,
    units: Units = NO_UNITS,
) -> str:
    """A shape's highest and lowest points, and how sure they are, unless it is the ``exposure``'s.

    How sure is said only of a confidence band that is on the chart, so not with ``shares``.
    All of the user's text goes through ``strong``, which must escape it.
    """
    if exposure is not None and view.bands.feature == exposure:
        return headlines.exposure(str(exposure), target, strong)
    points = pd.concat([panel.points.drop(columns="x") for panel in view.panels])
    points = points[points["place"] != "beyond"]
    points = points.assign(label=shorten_apart(points["label"], headlines.LONGEST_LABEL))
    if isinstance(view.main, Curve) and view.main.dial:
        # A circle is drawn whole, even through hours or months that no row has.
        used = view.main.knots.query("count > 0")["number"]
        points = points[points["number"].isin(used) | (points["place"] == "missing")]
    high, low = (points.iloc[pick(points["contribution"])] for pick in (np.argmax, np.argmin))
    bands, feature = view.bands, view.bands.title
    is_edited = "edited" in bands.frame and bands.frame["edited"].any()
    if low["contribution"] == high["contribution"]:
        return (
            headlines.edited_away(feature, strong)
            if is_edited
            else headlines.unused([feature], strong)
        )
    columns = ["contribution", *_EDGES]
    is_sure = not (shares or view.learned or points[_EDGES].isna().any(axis=None))
    amounts = [point[name] for name in columns[: 3 if is_sure else 1] for point in (high, low)]
    texts = format_effects(amounts, view.scale)
    if view.scale == "target":
        texts = [units.escaped(target, text) for text in texts]
    most, least = (
        Extreme([Place(units.plain(bands.feature, point["label"]), bands.style == "curve")], text)
        for point, text in zip((high, low), texts, strict=False)
    )
    if view.chances and most.effect == least.effect:
        return headlines.same_chance(feature, subject(view, target, strong), most.effect, strong)
    what, hidden = subject(view, target, strong), bool(view.hidden_levels)
    if bands.part in (None, "trend") or "missing" in (high["place"], low["place"]):
        extremes = headlines.shape_extremes(
            feature, what, most, least, strong, hidden_levels=hidden
        )
    else:
        top_time, bottom_time = _times(view, high, low, strong)
        extremes = headlines.cycle_extremes(
            what, (top_time, most.effect), (bottom_time, least.effect)
        )
    if not is_sure or is_edited:  # An edit widens the band, which then says nothing of the data.
        return extremes
    lowest, highest = points["epistemic_low"].max(), points["epistemic_high"].min()
    if lowest <= (highest if view.chances else 0) <= highest:
        return f"{extremes} {headlines.maybe_flat(bands.confidence_level)}"
    noun = "chances" if view.chances else "effects"
    band = headlines.band_at_extremes(texts[2::2], texts[3::2], bands.confidence_level, noun)
    return f"{extremes} {band}"


def _times(view: View, high: pd.Series, low: pd.Series, strong: Callable[[str], str]) -> list[str]:
    """Two points of a cycle, as "in July", "on Saturday" or "at 08:00"."""
    if view.bands.part == "season" and isinstance(view.main, Curve) and view.main.dial:
        months = [view.main.dial.month(point["number"]) for point in (high, low)]
        if months[0] != months[1]:
            return [f"in {strong(month)}" for month in months]
    word = "at" if view.bands.part == "hour" else "on"
    return [f"{word} {strong(point['label'])}" for point in (high, low)]


def pair_headline(
    grid: HeatMap,
    target: str,
    strong: Callable[[str], str] = str,
    *,
    with_shapes: bool = False,
    units: Units = NO_UNITS,
) -> str:
    """A pair's highest and lowest well-supported places. ``strong`` is as for a shape."""
    surface, cells = grid.surface, grid.extremes()
    features = [str(name) for name in surface.features]
    if surface.removed and not with_shapes:
        return headlines.edited_away(surface.label, strong)
    if not cells or cells[0][2] == cells[1][2]:
        return headlines.unused(features, strong)

    def extreme(first: str, second: str, effect: float) -> Extreme:
        axes = zip(features, (first, second), surface.styles, strict=True)
        places = [Place(units.plain(name, label), style == "curve") for name, label, style in axes]
        text = format_effect(effect, surface.scale)
        return Extreme(places, units.escaped(target, text) if surface.scale == "target" else text)

    *labels, effects = zip(*cells, strict=True)
    firsts, seconds = (shorten_apart(side, headlines.LONGEST_LABEL) for side in labels)
    high, low = map(extreme, firsts, seconds, effects)
    what = subject(surface, target, strong) if with_shapes else None
    return headlines.pair_extremes(features, high, low, strong, subject=what, unclear=grid.unclear)
