"""How a model's values and effects are shown in cells, and what they are called."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evinam_core.data.cycles import DAY, LEAP_YEAR
from evinam_core.export.tables import Description, Term
from evinam_core.export.workbook.formulas import DAY_ZERO, Formula, call
from evinam_core.text.formatting import format_cells, format_clock, format_number, format_value

UNIX_DAY = 25_569
"""1 January 1970 as a sheet's date."""
DATES = (61, 2_958_466)
"""From March 1900, before which Excel's calendar is wrong, to the end of 9999."""
_SEASON_START = (LEAP_YEAR - DAY_ZERO).days


@dataclass(frozen=True)
class Scale:
    """The unit of a model's effects. Under the log link they are shown as factors."""

    multiplies: bool
    headers: tuple[str, ...]
    """One for each of a term's values."""
    caption: str
    """What a term's table holds."""
    meaning: str
    effect_format: str
    total_format: str

    @classmethod
    def of(cls, model: Description) -> "Scale":
        if model.link == "log":
            meaning = "The starting point times all the factors is the prediction."
            total = _decimals(math.exp(model.intercept[0]), 4)
            caption = "What the prediction is multiplied by, for each value."
            return cls(True, ("Factor",), caption, meaning, '"× "0.000', total)
        if model.link == "identity":
            size = max(np.abs(term.effect.shape.values).max(initial=0) for term in model.terms)
            total = _decimals(size or abs(model.intercept[0]), 3)
            meaning = "The starting point plus all the effects is the prediction."
            caption = "What is added to the prediction, for each value."
            return cls(False, ("Effect",), caption, meaning, _signed(total), total)
        if model.link == "logit":
            headers: tuple[str, ...] = ("Points",)
            meaning = (
                f"Points are log-odds of “{model.classes[1]}”. "
                "A total of 0 is an even chance, and each 0.7 more doubles the odds."
            )
        else:
            headers = tuple(f"Points for “{label}”" for label in model.classes)
            meaning = (
                "Each class collects points. A lead of 0.7 makes it twice as likely as another."
            )
        caption = f"The points for each value. {meaning}"
        return cls(False, headers, caption, meaning, _signed("0.00"), "0.00")

    def stored(self, effects: np.ndarray) -> np.ndarray:
        return np.exp(effects) if self.multiplies else effects

    def read(self, cell: Formula) -> Formula:
        """The reverse of `stored`."""
        return call("LN", cell) if self.multiplies else cell

    def shown(self, effect: Formula) -> Formula:
        return call("EXP", effect) if self.multiplies else effect


def _decimals(size: float, digits: int) -> str:
    """The number format that gives a number of this size so many significant digits."""
    if size and not 1e-6 < size < 1e12:
        return "0.000E+00"
    decimals = digits - 1 - math.floor(math.log10(size or 1))
    return "#,##0" + ("." + "0" * decimals if decimals > 0 else "")


def _signed(pattern: str) -> str:
    return f"+{pattern};-{pattern};{pattern}"


def in_cell(term: Term, value: float) -> Any:
    """An encoded value as a sheet holds it."""
    if term.kind == "date":
        days = value / DAY + UNIX_DAY
        return days if DATES[0] <= days < DATES[1] else in_words(term, value)
    return {"clock": value / DAY, "season": value + _SEASON_START}.get(term.kind, value)


def in_words(term: Term, value: float) -> str:
    if term.kind == "date":
        return format_value(np.datetime64(round(value), "s")) + " UTC" * bool(term.zone)
    if term.kind == "season":
        return format_cells("season", [LEAP_YEAR + np.timedelta64(round(value), "D")])[0]
    return format_clock(value) if term.kind == "clock" else format_number(value, 4)


def knot_format(knots: list[float]) -> str:
    """Short numbers as they are, and long ones to a ten-thousandth of their range."""
    if all(knot.is_integer() or float(f"{knot:.6g}") == knot for knot in knots):
        return "General"
    return _decimals(max(knots) - min(knots) or abs(knots[0]), 5)


def cell_format(term: Term) -> str:
    if term.kind == "date":
        timed = term.zone or any(end % DAY for end in term.range or ())
        return "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd"
    return {"clock": "[hh]:mm", "season": "d mmm", "category": "@"}.get(term.kind, "General")
