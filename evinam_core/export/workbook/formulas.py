"""Spreadsheet formulas that know their own value.

A workbook stores each formula's last result, and previews and protected views show only that.
Building the text and the value together spares a second copy of the arithmetic.
"""

import datetime
import math
import operator
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

DAY_ZERO = datetime.datetime(1899, 12, 30)
"""A sheet's dates are days since this one."""

_OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "=": (0, operator.eq),
    "<": (0, operator.lt),
    ">": (0, operator.gt),
    "<=": (0, operator.le),
    ">=": (0, operator.ge),
    "&": (1, lambda left, right: _text(left) + _text(right)),
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (3, operator.mul),
    "/": (3, operator.truediv),
    "^": (4, operator.pow),
}
_TIGHTEST = 5


@dataclass(frozen=True)
class Formula:
    """A formula's text, without the equals sign. A range's value is a list.

    >>> half = (formula(3) - call("MAX", 1, 2)) / 2
    >>> half.text, half.value()
    ('(3-MAX(1,2))/2', 0.5)
    """

    text: str
    value: Callable[[], Any]
    """A function, so that a branch that is not taken is never worked out."""
    precedence: int = _TIGHTEST

    def __add__(self, other: Any) -> "Formula":
        return infix(self, "+", other)

    def __sub__(self, other: Any) -> "Formula":
        return infix(self, "-", other)

    def __rsub__(self, other: Any) -> "Formula":
        return infix(other, "-", self)

    def __mul__(self, other: Any) -> "Formula":
        return infix(self, "*", other)

    def __truediv__(self, other: Any) -> "Formula":
        return infix(self, "/", other)

    def __pow__(self, other: Any) -> "Formula":
        return infix(self, "^", other)

    def __and__(self, other: Any) -> "Formula":
        return infix(self, "&", other)

    def __rand__(self, other: Any) -> "Formula":
        return infix(other, "&", self)

    def __lt__(self, other: Any) -> "Formula":
        return infix(self, "<", other)

    def __gt__(self, other: Any) -> "Formula":
        return infix(self, ">", other)

    def __le__(self, other: Any) -> "Formula":
        return infix(self, "<=", other)

    def __ge__(self, other: Any) -> "Formula":
        return infix(self, ">=", other)

    def equals(self, other: Any) -> "Formula":
        return infix(self, "=", other)


def formula(given: Any) -> Formula:
    """A constant as a formula. Users' text belongs in a cell, which the formula then refers to."""
    if isinstance(given, Formula):
        return given
    if isinstance(given, str):
        return Formula('"{}"'.format(given.replace('"', '""')), lambda: given)
    text = repr(float(given)).removesuffix(".0").upper()
    return Formula(text, lambda: given, 1 if given < 0 else _TIGHTEST)


def infix(left: Any, sign: str, right: Any) -> Formula:
    one, other = formula(left), formula(right)
    precedence, apply = _OPERATORS[sign]
    first = one.text if one.precedence >= precedence else f"({one.text})"
    second = other.text if other.precedence > precedence else f"({other.text})"
    return Formula(first + sign + second, lambda: apply(one.value(), other.value()), precedence)


def call(name: str, *given: Any) -> Formula:
    """One of the `FUNCTIONS`, applied to formulas or constants."""
    arguments, apply = [formula(each) for each in given], FUNCTIONS[name]
    text = f"{name}({','.join(each.text for each in arguments)})"
    return Formula(text, lambda: apply(*(each.value() for each in arguments)))


def choose(*cases: tuple[Formula, Any], otherwise: Any) -> Formula:
    """The result of the first (condition, result) that holds, as nested IFs."""
    if not cases:
        return formula(otherwise)
    condition, then = cases[0][0], formula(cases[0][1])
    rest = choose(*cases[1:], otherwise=otherwise)
    return Formula(
        f"IF({condition.text},{then.text},{rest.text})",
        lambda: (then if condition.value() else rest).value(),
    )


def clamp(value: Formula, low: Any, high: Any) -> Formula:
    """Hold a value between two limits, of which either may be infinite."""
    for name, limit in (("MAX", low), ("MIN", high)):
        if isinstance(limit, Formula) or math.isfinite(limit):
            value = call(name, value, limit)
    return value


def find(text: Formula, labels: Formula, numbers: Formula) -> Formula:
    """The number beside the last label that is exactly ``text``, or 0.

    MATCH and VLOOKUP would ignore case, and take * ? and ~ for wildcards.
    """

    def value() -> float:
        beside = dict(zip(labels.value(), numbers.value(), strict=True))
        return beside.get(text.value(), 0)

    return Formula(f"SUMPRODUCT(MAX(EXACT({labels.text},{text.text})*{numbers.text}))", value)


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:.15g}"


def _numbers(values: tuple[Any, ...]) -> list[float]:
    cells = [cell for value in values for cell in (value if isinstance(value, list) else [value])]
    return [cell for cell in cells if isinstance(cell, int | float)]


def _date(days: float) -> datetime.datetime:
    return DAY_ZERO + datetime.timedelta(days)


def _index(cells: list[Any], row: float, column: float | None = None) -> Any:
    return cells[int(row) - 1] if column is None else cells[int(row) - 1][int(column) - 1]


def _match(value: float, cells: list[float], ascending: int) -> int:
    return bisect_right(cells, value) if ascending else cells.index(value) + 1


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ABS": abs,
    "ASINH": math.asinh,
    "AND": lambda *values: all(values),
    "CHAR": chr,
    "DATE": lambda *parts: (datetime.datetime(*parts) - DAY_ZERO).days,
    "DAY": lambda days: _date(days).day,
    "EXP": math.exp,
    "INDEX": _index,
    "INT": math.floor,
    "ISERROR": lambda value: False,
    "ISNUMBER": lambda value: isinstance(value, int | float),
    "LEN": lambda value: len(_text(value)),
    "LN": math.log,
    "LOWER": str.lower,
    "MATCH": _match,
    "MAX": lambda *values: max(_numbers(values)),
    "MIN": lambda *values: min(_numbers(values)),
    "MOD": operator.mod,
    "MONTH": lambda days: _date(days).month,
    "NOT": operator.not_,
    "OR": lambda *values: any(values),
    "ROUND": round,
    "SUBSTITUTE": str.replace,
    "SUM": lambda *values: sum(_numbers(values)),
    "TRIM": lambda value: " ".join(filter(None, _text(value).split(" "))),
}
"""Excel has had all of these since 2007, and LibreOffice has them too."""
