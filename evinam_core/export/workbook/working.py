"""The formulas that lead from the typed cells to the prediction, as `export.tables` lays out."""

from dataclasses import dataclass, field

from evinam_core.export.tables import Description, Exposure, Fading, Grid, Term
from evinam_core.export.workbook import inputs
from evinam_core.export.workbook.formulas import Formula, call, choose, clamp, formula
from evinam_core.export.workbook.inputs import Reading, if_given
from evinam_core.export.workbook.lookups import JUST_ABOVE, PairSheet, Table, TermSheet
from evinam_core.export.workbook.scales import Scale
from evinam_core.export.workbook.steps import Steps

_LARGEST_EXPONENT = 700
"""EXP overflows a little beyond this."""


@dataclass(frozen=True)
class Outcome:
    prediction: Formula
    output: Formula | None = None
    """With many classes, the number of the predicted one, whose parts are shown."""
    held: Formula | None = None
    """What the limits add to the sum, if there are any."""
    chances: list[Formula] = field(default_factory=list)
    chance: Formula | None = None
    """Of the second of two classes, and otherwise of the predicted one."""
    kept: Formula | None = None


@dataclass(frozen=True)
class Working:
    readings: list[Reading]
    outcome: Outcome
    names: list[str]
    base: Formula
    parts: list[Formula]
    """Of the terms and then the pairs. Like ``base`` and ``total``, on the scale of the link."""
    total: Formula
    faults: Formula
    flags: Formula
    """How many there are."""


def work_out(
    steps: Steps,
    model: Description,
    scale: Scale,
    cells: list[Formula],
    terms: list[TermSheet],
    pairs: list[PairSheet],
) -> Working:
    readings: list[Reading] = []
    effects, fadings, exposure = [], [], None
    for at, (term, written) in enumerate(zip(model.terms, terms, strict=True)):
        steps.section(term.name)
        is_exposure = model.exposure is not None and model.exposure.term == at
        if term.cycle:
            reading = inputs.read_cycle(steps, term, readings[term.source])
        elif term.kind == "category":
            reading = inputs.read_label(steps, term, cells[at], written)
        else:
            reading = inputs.read_number(steps, term, cells[at], is_exposure)
        readings.append(reading)
        effects.append(_look_up(steps, term, reading.value, written.table, scale))
        if term.fading:
            fadings.append((term.name, _fading(steps, term.fading, reading.value)))
        if model.exposure and is_exposure:
            exposure = _exposure(steps, model.exposure, reading.value)
    for pair, grids in zip(model.pairs, pairs, strict=True):
        steps.section(pair.name)
        effects.append(_read_pair(steps, model, pair, readings, grids, scale))

    names = [term.name for term in model.terms] + [pair.name for pair in model.pairs]
    steps.section("The sum", ("Log of the factor",) if scale.multiplies else scale.headers)
    top, rows = steps.row, []
    for name, values in zip(
        ["Starting point", *names], [list(model.intercept), *effects], strict=True
    ):
        rows.append((steps.add_several(name, values), steps.last(len(values))))
    totals = [call("SUM", steps.since(top, at)) for at in range(len(model.intercept))]
    totals = steps.add_several("Total", totals)
    rows.append((totals, steps.last(len(totals))))

    if model.classes:
        outcome = _classify(steps, model, *rows[-1], fadings)
    else:
        outcome = _predict(steps, model, scale, totals[0], exposure)
    base, *parts, total = (
        values[0] if outcome.output is None else call("INDEX", across, outcome.output)
        for values, across in rows
    )
    if model.exposure:
        parts[model.exposure.term] += exposure
    faults = _count(steps, "Cells that cannot be read", names, [r.fault for r in readings])
    flags = _count(steps, "Values outside training", names, [r.flag for r in readings])
    return Working(readings, outcome, names, base, parts, total, faults, flags)


def _look_up(
    steps: Steps, term: Term, value: Formula, table: Table, scale: Scale | None
) -> list[Formula]:
    """The table's values for an encoded one. Without a ``scale`` they are taken as they stand."""

    def at(column: Formula, row: Formula | int) -> Formula:
        cell = call("INDEX", column, row)
        return scale.read(cell) if scale else cell

    if term.kind == "category":
        return [at(column, value) for column in table.columns]
    knots, empty = table.keys, table.size + 1
    last = choose((value < call("INDEX", knots, 1), 1), otherwise=call("MATCH", value, knots, 1))
    if table.size == 1:
        return [at(column, if_given(value, formula(1), empty)) for column in table.columns]
    row = steps.add("Row at or below the value", if_given(value, last, empty))
    if table.jumps:
        on_knot = call(
            "AND",
            value.equals(call("INDEX", knots, row)),
            call("INDEX", table.notes, row).equals(JUST_ABOVE),
        )
        stepped = choose((row.equals(empty), row), (on_knot, row - 1), otherwise=row)
        row = steps.add("The same, if exactly on a jump", stepped)
    low, high = call("INDEX", knots, row), call("INDEX", knots, row + 1)
    way = choose((row >= table.size, 0), (value <= low, 0), otherwise=(value - low) / (high - low))
    share = steps.add("Share of the way to the next row", way)
    following = call("MIN", row + 1, empty)
    return [_between(at(column, row), at(column, following), share) for column in table.columns]


def _between(low: Formula, high: Formula, share: Formula) -> Formula:
    return low * (1 - share) + high * share


def _read_pair(
    steps: Steps,
    model: Description,
    pair: Grid,
    readings: list[Reading],
    written: PairSheet,
    scale: Scale,
) -> list[Formula]:
    located = []
    for at, axis, size, line in zip(
        pair.terms, written.axes, pair.table.shape, ("row", "column"), strict=False
    ):
        term = model.terms[at]
        (place,) = _look_up(steps, term, readings[at].value, axis, None)
        place = steps.add(f"Place of {term.name}", place)
        first = steps.add(f"Grid {line}", call("MIN", call("INT", place) + 1, size - 1))
        located.append(
            (first, steps.add(f"Share of the way to the next {line}", place + 1 - first))
        )
    (row, down), (column, across) = located

    def along(grid: Formula, row: Formula) -> Formula:
        left, right = (scale.read(call("INDEX", grid, row, at)) for at in (column, column + 1))
        return _between(left, right, across)

    return [_between(along(grid, row), along(grid, row + 1), down) for grid in written.grids]


def _fading(steps: Steps, fading: Fading, value: Formula) -> Formula:
    gaps = [call("MAX", low - value, value - high, 0) for low, high in fading.occupied.tolist()]
    gap = steps.add("Distance from the training data", if_given(value, call("MIN", *gaps), 0))
    unit = choose((value < fading.pivot, fading.units[0]), otherwise=fading.units[1])
    # The cap is far beyond where all is faded, and keeps the division from overflowing.
    distance = call("ASINH", call("MIN", gap, 1e30 * max(fading.units)) / unit)
    return if_given(value, call("MAX", distance - fading.starts, 0) ** 2, 0)


def _exposure(steps: Steps, exposure: Exposure, value: Formula) -> Formula:
    typical = steps.add("Typical value", exposure.typical)
    low, high = (typical * limit for limit in exposure.limits)
    ratio = clamp(value, low, high) / typical
    return steps.add("Log of the value over the typical one", if_given(value, call("LN", ratio), 0))


def _predict(
    steps: Steps, model: Description, scale: Scale, total: Formula, exposure: Formula | None
) -> Outcome:
    steps.section("The prediction")
    held = None
    if model.has_limits:
        limited = steps.add("Total, within the model's limits", clamp(total, *model.limits))
        total, held = limited, limited - total
    if exposure is not None:
        total = steps.add("With the exposure", total + exposure)
    return Outcome(steps.add("Prediction", scale.shown(total)), held=held)


def _classify(
    steps: Steps,
    model: Description,
    totals: list[Formula],
    across: Formula,
    fadings: list[tuple[str, Formula]],
) -> Outcome:
    kept, count = None, len(model.classes)
    if fadings:
        steps.section("Fading, far from the training data")
        top = steps.row
        for name, fading in fadings:
            steps.add(name, fading)
        lost = call("MIN", call("SUM", steps.since(top)), _LARGEST_EXPONENT)
        kept = steps.add("Share of the chances that is kept", call("EXP", 0 - lost))

    steps.section("The chances", ("",) * count)
    steps.add_several("Class", [str(label) for label in model.classes])
    labels = steps.last(count)
    if model.link == "logit":
        totals = steps.add_several("Points", [0, totals[0]])
        across = steps.last(count)
    behind = [call("MAX", total - call("MAX", across), -_LARGEST_EXPONENT) for total in totals]
    odds = steps.add_several("Odds against the leader", [call("EXP", each) for each in behind])
    whole = call("SUM", steps.last(count))
    chances = steps.add_several("Chance", [each / whole for each in odds])
    if kept is not None:
        rates = steps.add_several("Share in training", list(model.rates))
        faded = [_between(*ends, kept) for ends in zip(rates, chances, strict=True)]
        chances = steps.add_several("Chance after fading", faded)
    final = steps.last(count)
    if model.threshold is None:
        best = call("MATCH", call("MAX", final), final, 0)
    else:
        best = choose((chances[1] >= steps.add("Threshold", model.threshold), 2), otherwise=1)
    best = steps.add("Number of the predicted class", best)
    prediction = steps.add("Prediction", call("INDEX", labels, best))
    if model.link == "logit":
        return Outcome(prediction, chances=chances, chance=chances[1], kept=kept)
    return Outcome(prediction, best, None, chances, call("INDEX", final, best), kept)


def _count(steps: Steps, title: str, names: list[str], notes: list[Formula | None]) -> Formula:
    steps.section(title)
    top = steps.row
    for name, note in zip(names, notes, strict=False):
        if note is not None:
            steps.add(name, choose((note.equals(""), 0), otherwise=1))
    return steps.add("In all", call("SUM", steps.since(top)))
