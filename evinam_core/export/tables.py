"""A model as plain numbers and text, which is all that the writers of an export read.

A row's prediction is worked out in four steps.

1. Each `Term` and each `Grid` gives the row C values. C is 1 for a number, and for two classes,
   where it is the log-odds of the second. With more classes there is one for each.
2. Those and the ``intercept`` are added up, and the sum is held between the ``limits``.
3. An `Exposure` adds its log, and the ``link`` turns the sum into the prediction or the chances.
4. Chances become ``kept * chance + (1 - kept) * rate``, where ``kept`` is exp(−the terms' fading).

A number is its own value, a date is seconds since 1970 in UTC, a time of day is seconds since
midnight, and a season is days since the start of a leap year. Infinity counts as missing.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evinam_core.data.cycles import Cycle


@dataclass(frozen=True)
class Polyline:
    """Straight from each knot to the next, and level beyond the ends. It may jump at a knot."""

    knots: np.ndarray
    """(m,): strictly ascending, and at least one."""
    values: np.ndarray
    """(m, C): at each knot itself."""
    before: np.ndarray
    """(m, C): just below each knot. It differs from ``values`` only where an edit jumps."""
    after: np.ndarray
    """(m, C): just above each knot."""

    @classmethod
    def through(cls, knots: np.ndarray, values: np.ndarray) -> "Polyline":
        """One without jumps."""
        return cls(knots, values, values, values)

    @property
    def slopes(self) -> np.ndarray:
        """(m, C): from each knot to the next. The last is 0."""
        rises = (self.before[1:] - self.after[:-1]) / np.diff(self.knots)[:, None]
        return np.vstack([rises, np.zeros_like(self.values[:1])])


@dataclass(frozen=True)
class Levels:
    labels: tuple[str, ...]
    values: np.ndarray
    """(labels, C)"""
    new: np.ndarray
    """(C,): for any other label."""


@dataclass(frozen=True)
class Lookup:
    """From a term's value to C numbers."""

    shape: Polyline | Levels
    missing: np.ndarray
    """(C,)"""


@dataclass(frozen=True)
class Fading:
    """How far a value lies from the training data: max(asinh(gap / unit) − ``starts``, 0)²."""

    occupied: np.ndarray
    """(m, 2): ascending intervals. The gap is to the nearest, and 0 if the value is missing."""
    units: tuple[float, float]
    """For a value below ``pivot``, and for any other."""
    pivot: float
    starts: float


@dataclass(frozen=True)
class Term:
    name: str
    source: int
    """The position among the terms of the column that it reads: its own, or a cycle's date."""
    kind: Literal["number", "date", "category", "clock", "season"]
    cycle: Cycle | None
    """Set if it is no column, but a part of a date. A weekday's labels start with Monday."""
    zone: str | None
    """Of a date, by whose clocks its cycles are read: a name, or an offset such as +02:00."""
    effect: Lookup
    """It includes any edits, and how the shape carries on beyond the training range."""
    range: tuple[float, float] | None
    """Of a number or a date in training, unless it was always missing."""
    missing_seen: bool
    """Whether training had missing values here."""
    spellings: dict[str, str]
    """The label that is meant by a text that is none, by the text's `label_key`."""
    keeps_case: bool
    """The second argument of `label_key`."""
    fading: Fading | None


@dataclass(frozen=True)
class Grid:
    """A pair's table, read bilinearly."""

    name: str
    terms: tuple[int, int]
    """Their positions among the terms."""
    axes: tuple[Lookup, Lookup]
    """From each term's value to its place along the table, counted from 0. Here C is 1."""
    table: np.ndarray
    """(first, second, C), with at least two places along each axis."""


@dataclass(frozen=True)
class Exposure:
    """Adds log(value / typical), with the ratio held between ``limits``; and 0 if it is missing."""

    term: int
    typical: float
    limits: tuple[float, float]


@dataclass(frozen=True)
class Description:
    target: str
    link: Literal["identity", "log", "logit", "softmax"]
    intercept: np.ndarray
    """(C,)"""
    terms: tuple[Term, ...]
    """The table's columns in their order, and then the cycles of any dates."""
    pairs: tuple[Grid, ...]
    limits: tuple[float, float]
    """Either may be infinite."""
    exposure: Exposure | None
    classes: tuple[Any, ...]
    """Empty for a number."""
    rates: np.ndarray
    """(classes,): their shares in training."""
    threshold: float | None
    """The second class is predicted from this chance on. If None, the first of the likeliest is."""
    edits: tuple[str, ...]
    """A sentence for each edit."""
    left_out: str
    """A sentence on what only EviNAM itself can give."""

    @property
    def has_limits(self) -> bool:
        return bool(np.isfinite(self.limits).any())

    @property
    def features(self) -> tuple[Term, ...]:
        """The terms that are columns of the table."""
        return tuple(term for term in self.terms if term.cycle is None)
