"""An expert's edits, and the layer that they put over the fitted tables. Free of torch.

Amounts are on the scale of the shapes. For two classes, that is the second's log-odds.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

Action = Literal["flat", "line", "rising", "falling", "set", "remove"]
ACTIONS: tuple[Action, ...] = get_args(Action)
BELOW, AT, ABOVE = range(3)
"""The three sides of a breakpoint. A shape that jumps there differs between them."""


@dataclass(frozen=True)
class Edit:
    """What was asked of one shape, in the user's values, so that another model can take it too.

    Attributes
    ----------
    feature : str
        A feature, a cycle of a date, or the label of a pair.
    action : {"flat", "line", "rising", "falling", "set", "remove"}
    between : tuple or None
        The ends of the range, which belong to it. None is an open end.
    levels : tuple or None
        The levels, with None for missing values. With no range either, all the shape is meant.
    value : float or None
        What ``"set"`` sets the shape to.
    reason : str

    Examples
    --------
    >>> Edit("age", "flat", between=(80, None), reason="Few patients").between
    (80, None)
    """

    feature: Hashable
    action: Action
    between: tuple[Any, Any] | None = None
    levels: tuple[Any, ...] | None = None
    value: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class Change:
    """What all edits of one term add to its shape.

    It runs straight from above each breakpoint to below the next, and holds beyond the outermost.
    A category has a breakpoint at each level's position. What training never saw has no change.
    """

    term: int
    """Its position in ``layout.spans``."""
    points: np.ndarray
    """(m,): ascending encoded values. The term's knots are among them."""
    amounts: np.ndarray
    """(m, 3): just below each point, at it, and just above it."""
    marks: np.ndarray
    """(m, 3): whether an edit covers that place."""
    missing: float = 0.0
    """The amount for a missing value."""
    marks_missing: bool = False
    removed: bool = False
    """Whether all the term is gone. A classifier's chances then do not fade beyond its range."""
    mean: float = 0.0
    """Over the training rows."""

    @property
    def everywhere(self) -> np.ndarray:
        """(3m + 1,): the amounts in order, and that for a missing value last."""
        return np.append(self.amounts, self.missing)

    def at(self, values: np.ndarray) -> np.ndarray:
        """The amount for each encoded value."""
        return np.where(np.isnan(values), self.missing, self.sides(values)[0][:, AT])

    def covers(self, values: np.ndarray) -> np.ndarray:
        """Whether each encoded value was edited."""
        return np.where(np.isnan(values), self.marks_missing, self.sides(values)[1][:, AT])

    def sides(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ``amounts`` and ``marks``, each (n, 3), that these values would have as points."""
        if not len(self.points):
            return np.zeros((len(values), 3)), np.zeros((len(values), 3), bool)
        after = np.searchsorted(self.points, values)
        upper, lower = after.clip(max=len(self.points) - 1), (after - 1).clip(min=0)
        start = np.append(self.amounts[0, BELOW], self.amounts[:, ABOVE])[after]
        stop = np.append(self.amounts[:, BELOW], self.amounts[-1, ABOVE])[after]
        width, inside = self.points[upper] - self.points[lower], upper > lower
        fraction = np.divide(values - self.points[lower], width, np.zeros(len(after)), where=inside)
        marked = np.append(self.marks[0, BELOW], self.marks[:, ABOVE])[after]
        exact = (self.points[upper] == values)[:, None]
        return (
            np.where(exact, self.amounts[upper], (start + fraction * (stop - start))[:, None]),
            np.where(exact, self.marks[upper], marked[:, None]),
        )


@dataclass(frozen=True)
class Layer:
    """All edits of a model. The tables stay as they were fitted, and a pair is marked removed."""

    edits: tuple[Edit, ...]
    changes: tuple[Change, ...]
    """One for each edited term."""
    shifts: tuple[float, ...]
    """The ``shift`` as it was after each edit, so that undoing one needs no training rows."""
    multiplies: bool = False
    """Whether the model has the log link."""
    rests: np.ndarray | None = None
    """For two classes: the ``rests`` of the `Profile`, with the edits in them."""

    @property
    def shift(self) -> float:
        """What is added to the intercept, to keep the average prediction."""
        return self.shifts[-1]


@dataclass(frozen=True)
class Profile:
    """Where the training rows lie and what was predicted for them: all that an edit needs of them.

    Its rows are the K knots, and then the points of each pair.
    """

    shares: np.ndarray
    """(K, 2): the share of the rows' weight exactly at each knot, and between it and the next."""
    predictions: np.ndarray
    """(K + points,): the mean prediction of the rows around each."""
    slopes: np.ndarray
    """(K + points,): the mean of how fast their predictions follow the sum of the terms."""
    rests: np.ndarray | None = None
    """(Q, 1 + J), for two classes: each term's rest, which is the sum of the other terms, as the
    means of Q equal slices of the rows."""
