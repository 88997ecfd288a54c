"""What a shape or a pair shows, in a sentence or two. Effects arrive already written out.

All of the user's text goes through ``strong``, which must escape it. A ``subject``, such as
"price is", has been through it already.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evinam_core.text.formatting import MISSING, format_percent, shorten

LONGEST_LABEL = 60


class Place(NamedTuple):
    """One value of a feature. On a ``continuous`` axis, its ``label`` is only approximate."""

    label: str
    continuous: bool

    @property
    def approximate(self) -> bool:
        return self.continuous and self.label != MISSING


class Extreme(NamedTuple):
    """A term's highest or lowest ``effect``, and where each of its features then is."""

    places: Sequence[Place]
    effect: str


def edited_away(term: str, strong: Callable[[str], str] = str) -> str:
    """For a shape or a pair that an edit has left flat."""
    return f"After an edit by hand, {strong(term)} makes no difference over the values on show."


def unused(features: Sequence[str], strong: Callable[[str], str] = str) -> str:
    """That a feature, or a pair, has no effect.

    >>> unused(["age", "dose"])
    'The model makes no use of age and dose together.'
    """
    names = " and ".join(map(strong, features))
    return f"The model makes no use of {names}{' together' * (len(features) > 1)}."


def exposure(feature: str, target: str, strong: Callable[[str], str] = str) -> str:
    """That a shape is the exposure's."""
    return (
        f"Twice the {strong(feature)} gives twice the predicted {strong(target)}. "
        "An exposure's shape is fixed, not learned from the data."
    )


def shape_extremes(
    feature: str,
    subject: str,
    high: Extreme,
    low: Extreme,
    strong: Callable[[str], str] = str,
    *,
    hidden_levels: bool = False,
) -> str:
    """Where a shape is highest and lowest.

    >>> old, young = Extreme([Place("80", True)], "+3"), Extreme([Place("20", True)], "−1")
    >>> print(shape_extremes("age", "cost is", old, young))  # doctest: +NORMALIZE_WHITESPACE
    Other things equal, the cost is highest where age is about 80 (+3), and lowest where it is
    about 20 (−1).
    """
    most, least = (
        f"{'about ' * place.approximate}{_label(place, strong)} ({effect})"
        for (place,), effect in (high, low)
    )
    among = "Of the levels shown, and other" if hidden_levels else "Other"
    return (
        f"{among} things equal, the {subject} highest where {strong(feature)} is {most}, "
        f"and lowest where it is {least}."
    )


def cycle_extremes(subject: str, high: tuple[str, str], low: tuple[str, str]) -> str:
    """When a date's cycle is highest and lowest. Each is a time and its effect.

    >>> cycle_extremes("cost is", ("in July", "+3"), ("in May", "−1"))
    'Other things equal, the cost is highest in July (+3), and lowest in May (−1).'
    """
    most, least = (f"{time} ({effect})" for time, effect in (high, low))
    return f"Other things equal, the {subject} highest {most}, and lowest {least}."


def same_chance(feature: str, subject: str, chance: str, strong: Callable[[str], str] = str) -> str:
    """That a shape of chances moves too little to show in their digits."""
    return f"The {subject} {chance} at every value of {strong(feature)} that is shown."


def maybe_flat(confidence_level: float) -> str:
    """That a shape's band holds a flat line throughout."""
    level = format_percent(confidence_level)
    return f"But a flat line fits within the {level} band, so it may have no effect at all."


def band_at_extremes(
    high: Sequence[str], low: Sequence[str], confidence_level: float, noun: str
) -> str:
    """The two ends of a shape's band, at its highest point and at its lowest."""
    top, bottom, level = " to ".join(high), " to ".join(low), format_percent(confidence_level)
    return f"The true {noun} there could be {top}, and {bottom} ({level} band)."


def pair_extremes(
    features: Sequence[str],
    high: Extreme,
    low: Extreme,
    strong: Callable[[str], str] = str,
    *,
    subject: str | None = None,
    unclear: bool = False,
) -> str:
    """Where a pair is highest and lowest.

    Give a ``subject`` if the effects include the features' own shapes. Otherwise, ``unclear`` adds
    that the pair is mostly within its uncertainty.
    """

    def written(extreme: Extreme) -> str:
        where = " with ".join(
            f"{strong(name)} {'near' if place.approximate else '='} {_label(place, strong)}"
            for name, place in zip(features, extreme.places, strict=True)
        )
        return f"{where} ({extreme.effect})"

    ends = f"highest for {written(high)}, and lowest for {written(low)}."
    if subject is not None:
        return f"Where rows are plentiful, the {subject} {ends}"
    return (
        "What the two do together, beyond their own shapes. "
        f"Where rows are plentiful, that is {ends}"
        + " For most rows it is within its uncertainty, so read little into it."
        * unclear
    )


def _label(place: Place, strong: Callable[[str], str]) -> str:
    return strong(shorten(place.label, LONGEST_LABEL))
