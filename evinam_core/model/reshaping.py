"""What one edit does to one shape: the places that it covers, and their new values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from evinam_core.errors import InputError
from evinam_core.model.edits import AT, Change, Edit
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.profile import fitted_shape, masses

_IN_ORDER = ("line", "rising", "falling")
# A place with no rows follows its neighbours, and a range with none has a plain mean.
_LEAST_MASS = 1e-12
_ROUNDING = 1e-12


def reshaped(fitted: Fitted, index: int, edit: Edit) -> Change:
    """The term's change with ``edit`` in it, made to the shape as earlier edits left it."""
    term = fitted.layout.terms[index - 1]
    _check_order(term, edit)
    old = fitted.layout.change_of(index) or _no_change(index, term)
    named = _ends(term, edit.between) if edit.levels is None else _levels(term, edit.levels)
    points = np.union1d(old.points, named[np.isfinite(named)])
    old_amounts, old_marks = old.sides(points)
    amounts, marks = np.append(old_amounts, old.missing), np.append(old_marks, old.marks_missing)

    everything = edit.action == "remove" and edit.between is None and edit.levels is None
    if edit.levels is None:
        places = _in_range(term, points, *named)
        has_missing = everything and term.has_missing
    else:
        places, has_missing = 3 * np.flatnonzero(np.isin(points, named)) + AT, np.isnan(named).any()
    places = np.append(places, len(amounts) - 1) if has_missing else places
    if not len(places):
        raise InputError(f"{edit.feature!r} has no values there, so there is nothing to edit.")

    base, positions = fitted_shape(fitted, index, points), np.append(points.repeat(3), 0)[places]
    if term.column.period:
        positions[1:] += term.column.period * (np.diff(places) < 0).cumsum()
    weights = masses(fitted, index, points)[places] + _LEAST_MASS
    shape = (base + amounts)[places]
    new = _new_shape(edit, positions, shape, weights)
    moved = (np.abs(new - shape) > _ROUNDING * np.abs(base).max()) | (new == 0)
    amounts[places[moved]], marks[places] = (new - base[places])[moved], True
    _check_direction(term, (base + amounts)[:-1])
    return replace(
        old,
        points=points,
        amounts=amounts[:-1].reshape(-1, 3),
        marks=marks[:-1].reshape(-1, 3),
        missing=float(amounts[-1]),
        marks_missing=bool(marks[-1]),
        removed=everything or (old.removed and not (base + amounts).any()),
    )


def has_level(term: Term, level: Any) -> bool:
    """Whether an edit can name this level, or missing values."""
    code = _encoded(term, level)
    return term.has_missing if np.isnan(code) else not (term.is_category and code < 0)


def _new_shape(
    edit: Edit, positions: np.ndarray, shape: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    match edit.action:
        case "flat":
            return np.full_like(shape, np.average(shape, weights=weights))
        case "line":
            return np.interp(positions, positions[[0, -1]], shape[[0, -1]])
        case "rising" | "falling":
            return isotonic_regression(shape, weights=weights, increasing=edit.action == "rising").x
    return np.full_like(shape, edit.value or 0.0)


def _no_change(index: int, term: Term) -> Change:
    """With a point wherever the fitted shape bends, which a trend also does beyond its knots."""
    points = term.knots
    if term.edges is not None:
        for end, side, moves in zip(term.knots[[0, -1]], (-1, 1), term.edges.moves, strict=True):
            points = np.union1d(points, end + side * term.edges.steps * moves.any())
    return Change(index, points, np.zeros((len(points), 3)), np.zeros((len(points), 3), bool))


def _in_range(term: Term, points: np.ndarray, low: float, high: float) -> np.ndarray:
    """The places, three to a point, from ``low`` to ``high``. On a cycle they may wrap round."""
    places = np.arange(3 * len(points))
    first = 3 * np.searchsorted(points, low) + AT if np.isfinite(low) else 0
    last = 3 * np.searchsorted(points, high) + AT if np.isfinite(high) else len(places)
    start, end = places[first:], places[: last + 1]
    places = np.append(start, end) if low > high else np.intersect1d(start, end)
    return places[places % 3 == AT] if term.is_category else places


def _encoded(term: Term, value: Any) -> float:
    return float(term.column.encode(pd.Series([value]))[0])


def _levels(term: Term, levels: Sequence[Any]) -> np.ndarray:
    for level in levels:
        if not has_level(term, level):
            what = "missing values" if pd.isna(level) else f"level {level!r}"
            raise InputError(f"{term.column.name!r} had no {what} in training.")
    return np.array([_encoded(term, level) for level in levels])


def _ends(term: Term, between: tuple[Any, Any] | None) -> np.ndarray:
    ends, given = np.array([-np.inf, np.inf]), between or (None, None)
    for side, end in enumerate(given):
        if end is not None:
            code = _levels(term, [end])[0] if term.is_category else _encoded(term, end)
            if np.isnan(code):
                raise InputError(f"{end!r} cannot end a range. For an open end, give None.")
            ends[side] = code
    if period := term.column.period:
        # The end of a cycle is read as its start.
        if ends[1] == 0 == ends[0] and given[0] != given[1]:
            ends[1] = period
    elif ends[0] > ends[1] and term.part is None:
        raise InputError(f"between must run from low to high, not {given[0]!r} to {given[1]!r}.")
    return ends


def _check_order(term: Term, edit: Edit) -> None:
    needs_order = edit.action in _IN_ORDER or edit.between is not None
    if needs_order and term.is_category and not term.column.can_be_monotone:
        raise InputError(
            f"The levels of {edit.feature!r} have no order. Name some with levels=[...], and "
            "make them flat, set them or remove them."
        )
    if edit.action in _IN_ORDER and any(pd.isna(level) for level in edit.levels or ()):
        raise InputError(f"Missing values have no place in an order, as {edit.action!r} needs.")


def _check_direction(term: Term, shape: np.ndarray) -> None:
    steps = np.diff(shape[AT::3] if term.is_category else shape) * term.monotone
    if (steps < -1e-9 * np.abs(shape).max(initial=0)).any():
        held, turned = ("rise", "fall")[:: term.monotone]
        raise InputError(
            f"{term.column.name!r} was held to {held}, and this edit would make it {turned} "
            "somewhere. Edit a wider range, or train again without that direction."
        )
