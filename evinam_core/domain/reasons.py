"""Why a row is flagged, in the user's names and numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evinam_core.domain.rules import Rule
from evinam_core.model.knots import Term
from evinam_core.model.layout import Layout
from evinam_core.text.formatting import format_value, format_values, listed

_MOST_SENTENCES = 12


def joined(sentences: list[str]) -> str:
    """A row's faults as one text. Beyond a dozen, they are counted."""
    if (more := len(sentences) - _MOST_SENTENCES) > 1:
        sentences = [*sentences[:_MOST_SENTENCES], f"It has {more:,} more faults."]
    return " ".join(sentences)


def alone(term: Term, rule: Rule, values: np.ndarray, cells: pd.Series) -> list[str]:
    """A sentence for each of these values, which are odd whatever else is in their rows."""
    missing = f"and it {'rarely' if term.has_missing else 'never'} was in training"
    if rule.labels is not None:
        valid = listed([f"“{label}”" for label in rule.labels])
        whys = [f"which is not among its valid labels, {valid}"] * len(values)
    elif term.is_category:
        seen = "never saw" if term.column.levels and not rule.open_ended else "hardly saw"
        whys = [f"a category that training {seen}"] * len(values)
    elif not len(rule.seen):
        whys = ["but it was always missing in training"] * len(values)
    else:
        whys = _places(term, rule, values)
    if rule.valid_range is not None:
        invalid = f"outside its valid range of {_range(term, np.array(rule.valid_range))}"
        whys = np.where(rule.beyond_declared(values) > 0, invalid, whys).tolist()
    return [
        f"{term.column.name} is {shown}, {missing if np.isnan(value) else why}."
        for value, shown, why in zip(values, _shown(term, values, cells), whys, strict=True)
    ]


def _range(term: Term, limits: np.ndarray) -> str:
    known = np.isfinite(limits)
    ends = format_values(term.column.decode(limits[known]))
    if known.all():
        return f"{ends[0]} to {ends[1]}"
    return f"{ends[0]} {'and up' if known[0] else 'and below'}" if known.any() else "any value"


def together(
    layout: Layout,
    values: Sequence[np.ndarray],
    cells: pd.DataFrame,
    blamed: np.ndarray,
    partners: np.ndarray,
) -> list[str]:
    """A sentence for each row, on two features that clash or, with a partner of −1, on one."""
    phrases = np.full((2, len(cells)), "", dtype=object)
    for side, features in enumerate((blamed, partners)):
        for index in np.unique(features[features >= 0]):
            rows, term = np.flatnonzero(features == index), layout.features[index]
            shown = _shown(term, values[index][rows], cells.iloc[rows, index])
            phrases[side, rows] = [f"{term.column.name} is {text}" for text in shown]
    return [
        f"{one} while {other}, a combination unlike the training rows."
        if other
        else f"Few training rows are like this one. What sets it apart most is that {one}."
        for one, other in phrases.T
    ]


def _places(term: Term, rule: Rule, values: np.ndarray) -> list[str]:
    """Where each number lies, beside the training values."""
    ends = format_values(term.column.decode(rule.seen.ravel()))
    usual = ends if rule.tails is None else format_values(term.column.decode(rule.usual.ravel()))
    sides = ("earlier than", "later than") if term.column.kind == "date" else ("below", "above")
    isolated = rule.seen[0, 0] > term.occupied[0, 0] or rule.seen[-1, 1] < term.occupied[-1, 1]
    aside = ", isolated values aside" if isolated else ""

    def why(place: int) -> str:
        if place % 2:
            return f"far from the usual {usual[place - 1]} to {usual[place]} of training"
        if 0 < place < len(ends):
            gap = f"between {ends[place - 1]} and {ends[place]}"
            return f"in a gap: training had no ordinary value {gap}"
        if ends[0] == ends[-1]:
            return f"but it was always {ends[0]} in training{aside}"
        return f"{sides[place > 0]} the training range of {ends[0]} to {ends[-1]}{aside}"

    # Odd within an interval, its ends included, and even between two.
    places = np.searchsorted(rule.seen[:, 0], values, "right") + np.searchsorted(
        rule.seen[:, 1], values
    )
    texts = {place: why(place) for place in np.unique(places).tolist()}
    return [texts[place] for place in places.tolist()]


def _shown(term: Term, values: np.ndarray, cells: pd.Series) -> np.ndarray:
    """Each row's cell as a sentence shows it. Equal cells are written once."""
    held = cells if term.is_category else term.column.decode(values)
    codes, distinct = pd.factorize(held)
    write = "“{}”".format if term.is_category else str
    return np.array([*(write(format_value(cell)) for cell in distinct), "missing"], dtype=object)[
        codes
    ]
