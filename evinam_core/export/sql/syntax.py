"""How each engine spells names, constants and a few functions, and how much it can take."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evinam_core.errors import InputError

# SQLite takes about 100 arguments to a function, and it and DuckDB 1,000 levels in an expression.
_LONGEST_CHAIN = 50
_LINE = 88


@dataclass(frozen=True)
class Dialect:
    name: str
    needs: str
    """The oldest release that runs the query."""
    real: str
    char: str
    least: str
    greatest: str
    most_columns: int
    most_name_bytes: int
    fence: str
    """Keeps the engine from working a step's columns out again wherever a later step uses them."""

    def clash(self, columns: Iterable[str]) -> str | None:
        """Why one table cannot have all these columns, if it cannot."""
        seen: dict[bytes, str] = {}
        for column in columns:
            name = column.encode(errors="replace")[: self.most_name_bytes]
            if (key := name if self.name == "postgresql" else name.lower()) in seen:
                return (
                    f"{self.name} cannot tell the columns {seen[key]!r} and {column!r} apart. "
                    "Rename one, and train again."
                )
            seen[key] = column
        return None

    def number(self, value: float) -> str:
        """Always with a point or an exponent, so that no division is one of integers."""
        text = repr(float(value) + 0.0)
        # DuckDB reads plain digits as a decimal, and may round a long one to the wrong double.
        return text + "e0" if self.name == "duckdb" and len(text) > 15 and "e" not in text else text

    def typed(self, value: float) -> str:
        """One such branch makes a whole CASE floating-point, where it would be decimal."""
        return self.number(value) if self.name == "sqlite" else self.as_real(self.number(value))

    def as_real(self, expression: str) -> str:
        return f"CAST({expression} AS {self.real})"

    def plus(self, value: float, factor: str = "") -> str:
        """What adds ``value`` times ``factor`` to an expression. Nothing, if it is zero."""
        if not value:
            return ""
        return f" {'+' if value > 0 else '-'} {self.number(abs(value))}" + (
            factor and f" * {factor}"
        )

    def text(self, text: str) -> str:
        """Backslashes and control characters go by number, since clients may alter them."""
        _check_text(text)
        parts = [
            f"{self.char}({ord(part)})" if at % 2 else "'" + part.replace("'", "''") + "'"
            for at, part in enumerate(re.split(r"([\x01-\x1f\\])", text))
            if part or not text
        ]
        return parts[0] if len(parts) == 1 else f"({chain(parts, ' || ')})"

    def constant(self, value: Any) -> str:
        """A class, in the type that it had in training."""
        if isinstance(value, bool | int):
            return str(value).upper()
        return self.number(value) if isinstance(value, float) else self.text(str(value))

    def is_among(self, value: str, labels: Iterable[str]) -> str:
        listed = wrapped(map(self.text, labels), 4)
        return f"{value} IN ({listed})" if listed else "FALSE"

    def largest(self, values: Sequence[str]) -> str:
        if len(values) > _LONGEST_CHAIN:
            values = [self.largest(group) for group in _groups(values)]
        return values[0] if len(values) == 1 else f"{self.greatest}({wrapped(values, 3)})"

    def held(self, value: str, low: float, high: float) -> str:
        """``value``, which is not NULL, between two limits that may be infinite."""
        for function, limit in ((self.greatest, low), (self.least, high)):
            if abs(limit) < float("inf"):
                value = f"{function}({value}, {self.number(limit)})"
        return value


DIALECTS = {
    "sqlite": Dialect(
        name="sqlite",
        needs="SQLite 3.35 or later, with its math functions",
        real="REAL",
        char="char",
        least="min",
        greatest="max",
        most_columns=2000,
        most_name_bytes=1000,
        fence="MATERIALIZED ",
    ),
    "postgresql": Dialect(
        name="postgresql",
        needs="PostgreSQL 12 or later",
        real="DOUBLE PRECISION",
        char="chr",
        least="least",
        greatest="greatest",
        most_columns=1600,
        most_name_bytes=63,
        fence="MATERIALIZED ",
    ),
    "duckdb": Dialect(
        name="duckdb",
        needs="DuckDB",
        real="DOUBLE",
        char="chr",
        least="least",
        greatest="greatest",
        most_columns=10_000,
        most_name_bytes=1000,
        fence="",
    ),
}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower()
    if found := DIALECTS.get("postgresql" if key == "postgres" else key):
        return found
    raise InputError(f"dialect must be 'sqlite', 'postgresql' or 'duckdb', not {name!r}.")


def quoted(name: str) -> str:
    _check_text(name)
    if not name:
        raise InputError("SQL has no empty names. Give the table and each column a name.")
    return '"' + name.replace('"', '""') + '"'


def comment(text: str) -> str:
    """On one line, whatever the text holds."""
    return "-- " + "".join(letter if letter.isprintable() else " " for letter in text)


def line(depth: int) -> str:
    """A new line. Finished SQL is never indented again, since a name may hold a line break."""
    return "\n" + "  " * depth


def case(
    branches: Iterable[tuple[str, str]], otherwise: str, subject: str = "", depth: int = 2
) -> str:
    inner = line(depth + 1)
    body = "".join(f"{inner}WHEN {when} THEN {then}" for when, then in branches)
    if not body:
        return otherwise
    return f"CASE{subject and ' '}{subject}{body}{inner}ELSE {otherwise}{line(depth)}END"


def chain(parts: Sequence[str], operator: str) -> str:
    """Parts joined by an operator, in brackets where the chain would otherwise be too deep."""
    if len(parts) > _LONGEST_CHAIN:
        return chain([f"({operator.join(group)})" for group in _groups(parts)], operator)
    return operator.join(parts)


def wrapped(items: Iterable[str], depth: int) -> str:
    """A list with commas, on as many lines as it needs."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _LINE:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return f",{line(depth)}".join(lines)


def _groups(parts: Sequence[str]) -> list[Sequence[str]]:
    return [parts[at : at + _LONGEST_CHAIN] for at in range(0, len(parts), _LONGEST_CHAIN)]


def _check_text(text: str) -> None:
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"SQL cannot hold a character in {text!r}. Remove it, and train again.")
