"""The model's tables as CASE expressions."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from evinam_core.export.sql.syntax import Dialect, case
from evinam_core.export.tables import Exposure, Fading, Levels, Lookup, Polyline, Term

# Chances have wholly faded long before this, and dividing it by a unit cannot overflow.
_WIDEST_GAP = 1e100


def look_up(x: str, lookup: Lookup, output: int, sql: Dialect) -> str:
    """One of the C numbers that ``lookup`` gives for the value ``x``."""
    missing, shape = (f"{x} IS NULL", sql.typed(lookup.missing[output])), lookup.shape
    if isinstance(shape, Levels):
        levels = zip(shape.labels, shape.values[:, output], strict=True)
        branches = [(f"{x} = {sql.text(label)}", sql.number(value)) for label, value in levels]
        return case([missing, *branches], sql.number(shape.new[output]))
    return case([missing, *_segments(x, shape, output, sql)], sql.number(shape.after[-1, output]))


def _segments(x: str, line: Polyline, output: int, sql: Dialect) -> list[tuple[str, str]]:
    """Each branch ends at a knot, and takes the knot in unless the line jumps there."""
    at, before, after = (part[:, output] for part in (line.values, line.before, line.after))
    slopes, formula, branches = line.slopes[:, output], sql.number(before[0]), []
    for k, knot in enumerate(line.knots):
        branches.append((f"{x} {'<=' if at[k] == before[k] else '<'} {sql.number(knot)}", formula))
        if before[k] != at[k] != after[k]:
            branches.append((f"{x} = {sql.number(knot)}", sql.number(at[k])))
        formula = sql.number(after[k]) + sql.plus(slopes[k], f"({x}{sql.plus(-knot)})")
    # A level stretch needs only its last branch.
    following = [*(then for _, then in branches[1:]), formula]
    return [branch for branch, then in zip(branches, following, strict=True) if branch[1] != then]


def bilinear(u: str, v: str, table: np.ndarray, sql: Dialect) -> str:
    """A table (first, second) at the places ``u`` and ``v``, which lie within it."""

    def cell(i: int, j: int) -> str:
        (a, b), (c, d) = table[i : i + 2, j : j + 2]
        f, g = (f"({place} - {start})" if start else place for place, start in ((u, i), (v, j)))
        slopes = sql.plus(c - a, f) + sql.plus(b - a, g) + sql.plus(a - b - c + d, f"{f} * {g}")
        return (sql.number(a) if slopes else sql.typed(a)) + slopes

    def along(place: str, cells: list[str], depth: int) -> str:
        branches = [(f"{place} < {at + 1}", each) for at, each in enumerate(cells[:-1])]
        return case(branches, cells[-1], depth=depth)

    rows, columns = (range(size - 1) for size in table.shape)
    return along(u, [along(v, [cell(i, j) for j in columns], 3) for i in rows], 2)


def log_exposure(x: str, exposure: Exposure, sql: Dialect) -> str:
    low, high = (limit * exposure.typical for limit in exposure.limits)
    ratio = f"{sql.held(x, low, high)} / {sql.number(exposure.typical)}"
    return case([(f"{x} IS NULL", "0.0")], f"ln({ratio})")


def fading(x: str, rule: Fading, sql: Dialect) -> str:
    stops = rule.occupied[:, 1]
    branches = []
    for k, (start, stop) in enumerate(rule.occupied):
        gap = f"{sql.number(start)} - {x}"
        gap = f"{sql.least}({x}{sql.plus(-stops[k - 1])}, {gap})" if k else gap
        branches += [(f"{x} < {sql.number(start)}", gap), (f"{x} <= {sql.number(stop)}", "0.0")]
    gap = case(branches, f"coalesce({x}{sql.plus(-stops[-1])}, 0.0)", depth=3)
    below, unit = map(sql.number, rule.units)
    if below != unit:
        unit = f"CASE WHEN {x} < {sql.number(rule.pivot)} THEN {below} ELSE {unit} END"
    distance = f"asinh({sql.held(gap, -np.inf, _WIDEST_GAP)} / {unit})"
    return f"power({sql.greatest}({distance}{sql.plus(-rule.starts)}, 0.0), 2)"


def is_outside(x: str, term: Term, sql: Dialect) -> str:
    """Whether training saw no such value. It may be NULL, which means no."""
    tests = [] if term.missing_seen else [f"{x} IS NULL"]
    if isinstance(term.effect.shape, Levels) and term.effect.shape.labels:
        tests.append(f"NOT {sql.is_among(x, term.effect.shape.labels)}")
    elif term.range is not None:
        # An engine may misread a constant's last digit, and must not flag training's own extremes.
        low, high = (
            sql.number(float(Context(14, rounding).create_decimal(repr(end))))
            for end, rounding in zip(term.range, (ROUND_FLOOR, ROUND_CEILING), strict=True)
        )
        tests.append(f"{x} NOT BETWEEN {low} AND {high}")
    elif term.kind != "clock":
        tests.append(f"{x} IS NOT NULL")
    return " OR ".join(tests) or "FALSE"
