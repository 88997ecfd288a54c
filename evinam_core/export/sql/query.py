"""One SELECT that gives each row's prediction, its parts, and whether training saw such values."""

import math
import re
from collections.abc import Sequence

from evinam_core.errors import InputError
from evinam_core.export.sql import labels, lookups, values
from evinam_core.export.sql.header import header
from evinam_core.export.sql.steps import Step, render
from evinam_core.export.sql.syntax import Dialect, case, chain, dialect_named, line, quoted
from evinam_core.export.tables import Description, Levels

# PostgreSQL fails where a result underflows. The product of two such exponentials does not.
_LEAST_EXPONENT = -300.0
# The prediction, the two flags and the like.
_OTHER_COLUMNS = 8

Results = list[tuple[str, str]]


def to_sql(
    model: Description,
    table: str = "rows",
    dialect: str = "sqlite",
    schema: str | None = None,
    keep: Sequence[str] | None = None,
) -> str:
    """``keep`` names the columns to repeat in the result: by default the features, if they fit."""
    sql = dialect_named(dialect)
    if clash := sql.clash(term.name for term in model.features):
        raise InputError(clash)
    n_parts = len(model.intercept) * (1 + len(model.terms) + len(model.pairs))
    room = sql.most_columns - _OTHER_COLUMNS - len(model.classes) - len(keep or ())
    has_contributions = n_parts <= room
    if keep is None:
        room -= n_parts if has_contributions else len(model.terms) + 2 * len(model.pairs)
        keep = [term.name for term in model.features] if len(model.features) <= room else []
    query = _Query(model, sql)
    kept = [(name, query.keep(at, name)) for at, name in enumerate(keep)]
    totals, contributions = query.add_up(has_contributions)
    answers = query.chances(totals) if model.classes else query.mean(totals[0])
    results = [*answers, *query.flags(), *contributions, *kept]
    source = ".".join(quoted(name) for name in (schema, table) if name is not None) + " AS t"
    return header(model, sql, has_contributions) + render(source, query.steps, results, sql)


def _identifier(role: str, at: int, name: str) -> str:
    """The number makes it unique and no keyword. The name is for the reader."""
    return "_".join([f"{role}{at + 1}", *re.findall("[a-z0-9]+", name.lower())])[:40]


class _Query:
    """Gathers the steps. The public methods return expressions over the last of them."""

    def __init__(self, model: Description, sql: Dialect) -> None:
        self.model, self.sql = model, sql
        self.steps: list[Step] = []
        self.inputs = self._step(
            "inputs", "The values. Dates are seconds since 1970, and times seconds since midnight."
        )
        self.values = self._values()
        self.places = self._places()
        self.terms = self._step("terms", "Each term's contribution.")

    def keep(self, at: int, column: str) -> str:
        return self.inputs.add(_identifier("kept", at, column), f"t.{quoted(column)}")

    def add_up(self, has_contributions: bool) -> tuple[list[str], Results]:
        """The columns with the C sums, and the parts of those if they are wanted."""
        model, sql = self.model, self.sql
        step = self._step("sums", "The base plus the contributions.")
        totals, results = [], []
        for output, intercept in enumerate(model.intercept):
            of = f"_{model.classes[output]}" if model.link == "softmax" else ""
            parts = self._parts(output)
            if has_contributions:
                parts = [
                    (name, self.terms.add(_identifier("c", len(self.terms.columns), name), part))
                    for name, part in parts
                ]
            addends = [sql.number(intercept), *(part for _, part in parts)]
            totals.append(step.add(f"total{output + 1}", chain(addends, f"{line(3)}+ ")))
            results.append((f"base{of}", sql.typed(intercept)))
            results += [(f"contribution{of}_{name}", part) for name, part in parts]
        if (exposure := model.exposure) is not None:
            log = lookups.log_exposure(self.values[exposure.term], exposure, sql)
            name, part = results[1 + exposure.term]
            results[1 + exposure.term] = name, f"{part} + {self.terms.add('log_exposure', log)}"
        if model.has_limits:
            held = sql.held(totals[0], *model.limits)
            results.append(("limit_adjustment", f"{held} - {totals[0]}"))
        return totals, results if has_contributions else []

    def mean(self, total: str) -> Results:
        total = self.sql.held(total, *self.model.limits)
        if self.model.exposure is not None:
            total += " + log_exposure"
        return [("prediction", f"exp({total})" if self.model.link == "log" else total)]

    def chances(self, totals: list[str]) -> Results:
        model, sql = self.model, self.sql
        kept, unfaded = self._kept(), self._unfaded(totals)
        step = self._step("chances", "The probabilities, faded toward the shares in training.")
        chances = [
            step.add(f"p{at + 1}", f"{kept} * {chance} + (1.0 - {kept}) * {sql.number(rate)}")
            for at, (chance, rate) in enumerate(zip(unfaded, model.rates, strict=True))
        ]
        classes = [sql.constant(each) for each in model.classes]
        if model.threshold is None:
            branches = zip(chances[:-1], classes[:-1], strict=True)
            chosen = case(branches, classes[-1], sql.largest(chances), depth=1)
        else:
            reached = f"{chances[1]} >= {sql.number(model.threshold)}"
            chosen = case([(reached, classes[1])], classes[0], depth=1)
        names = [f"probability_{each}" for each in model.classes]
        return [("prediction", chosen), *zip(names, chances, strict=True)]

    def flags(self) -> Results:
        listed = [
            f"CASE WHEN {lookups.is_outside(x, term, self.sql)} "
            f"THEN {self.sql.text(', ' + term.name)} ELSE '' END"
            for x, term in zip(self.values, self.model.features, strict=False)
        ]
        outside = self.terms.add("outside", chain(listed, f"{line(3)}|| "))
        return [
            ("outside_training", f"CASE WHEN {outside} = '' THEN 0 ELSE 1 END"),
            ("outside_columns", f"substr({outside}, 3)"),
        ]

    def _step(self, name: str, purpose: str) -> Step:
        self.steps.append(Step(name, purpose))
        return self.steps[-1]

    def _values(self) -> list[str]:
        """The column that has each term's value."""
        spelt = self._step("labels", "The labels, as training spelt them.")
        clocks = self._step("clocks", "The dates by the clocks of their own zones.")
        cycles = self._step("cycles", "Each date's day of a leap year, weekday and time of day.")
        names: list[str] = []
        for at, term in enumerate(self.model.terms):
            name = _identifier("x", at, term.name)
            if term.cycle is None:
                # Without the table's name, SQLite takes a column that it cannot find for text.
                value = values.value(f"t.{quoted(term.name)}", term, self.sql)
                if isinstance(levels := term.effect.shape, Levels):
                    text = self.inputs.add(_identifier("text", at, term.name), value)
                    names.append(spelt.add(name, labels.label(text, term, levels, self.sql)))
                else:
                    names.append(self.inputs.add(name, value))
                continue
            date, time = self.model.terms[term.source], names[term.source]
            if date.zone is not None:
                local = values.local_time(time, date, self.sql)
                time = clocks.add(_identifier("local", term.source, date.name), local)
            names.append(cycles.add(name, values.cycle(time, term.cycle, self.sql)))
        return names

    def _places(self) -> list[tuple[str, ...]]:
        step = self._step("places", "Where the row lies along both sides of each pair's table.")
        return [
            tuple(
                step.add(f"{role}{at + 1}", lookups.look_up(self.values[term], axis, 0, self.sql))
                for role, term, axis in zip("uv", pair.terms, pair.axes, strict=True)
            )
            for at, pair in enumerate(self.model.pairs)
        ]

    def _parts(self, output: int) -> Results:
        """Each term's and each pair's name, and what it adds to one of the sums."""
        singles = [
            (term.name, lookups.look_up(x, term.effect, output, self.sql))
            for x, term in zip(self.values, self.model.terms, strict=True)
        ]
        return singles + [
            (pair.name, lookups.bilinear(u, v, pair.table[..., output], self.sql))
            for (u, v), pair in zip(self.places, self.model.pairs, strict=True)
        ]

    def _kept(self) -> str:
        """The share of the evidence that is left, which is 1 near the training data."""
        fadings = [
            lookups.fading(x, term.fading, self.sql)
            for x, term in zip(self.values, self.model.terms, strict=True)
            if term.fading
        ]
        if not fadings:
            return "1.0"
        return self.terms.add("evidence", self._exp(f"-({chain(fadings, line(3) + '+ ')})"))

    def _unfaded(self, totals: list[str]) -> list[str]:
        if self.model.link == "logit":
            held = self.sql.held(totals[0], _LEAST_EXPONENT, -_LEAST_EXPONENT)
            return [f"1.0 / (1.0 + exp({sign}{held}))" for sign in ("", "-")]
        top = self._step("top", "The highest score. Taking it from each avoids an overflow.")
        highest = top.add("highest", self.sql.largest(totals))
        odds = self._step("odds", "Each class's odds against the likeliest.")
        each = [
            odds.add(f"odds{at + 1}", self._exp(f"{total} - {highest}"))
            for at, total in enumerate(totals)
        ]
        whole = self._step("whole", "The sum of the odds.").add("all_odds", chain(each, " + "))
        return [f"{name} / {whole}" for name in each]

    def _exp(self, exponent: str) -> str:
        return f"exp({self.sql.held(exponent, _LEAST_EXPONENT, math.inf)})"
