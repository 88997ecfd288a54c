"""From a typed cell to the value that a term's table is read at, and what is wrong with it."""

from dataclasses import dataclass

from evinam_core.data.cycles import DAY, LEAP_YEAR
from evinam_core.export import zones
from evinam_core.export.tables import Term
from evinam_core.export.workbook.formulas import Formula, call, choose, find, formula
from evinam_core.export.workbook.lookups import TermSheet
from evinam_core.export.workbook.scales import DATES, UNIX_DAY
from evinam_core.export.workbook.steps import Steps

_WANTED = {
    "number": "Type a number, or leave it empty",
    "date": "Type a date, such as 2024-03-31",
    "clock": "Type a time, such as 14:30",
    "category": "Type a label, or leave it empty",
}


@dataclass(frozen=True)
class Reading:
    value: Formula
    """The encoded value, or empty text if there is none. For a label, its row in the table."""
    fault: Formula | None = None
    """Why the cell cannot be read, or empty text."""
    flag: Formula | None = None
    """How the value lies outside training, or empty text."""
    local: Formula | None = None
    """A date as seconds since 1970 by its own clocks."""


def read_label(steps: Steps, term: Term, cell: Formula, written: TermSheet) -> Reading:
    table = written.table
    fault = steps.add("Fault", choose((call("ISERROR", cell), _WANTED["category"]), otherwise=""))
    text = steps.add("As text", choose((fault.equals(""), cell & ""), otherwise=""))
    matches = [steps.add("Row with exactly this label", find(text, table.keys, table.notes))]
    spaced = text
    for space in (call("CHAR", 9), call("CHAR", 10), "\N{NO-BREAK SPACE}"):
        spaced = call("SUBSTITUTE", spaced, space, " ")
    for spellings in written.spellings:
        key = call("TRIM", spaced)
        if spellings.lowered:
            # The two common letters that case folding changes and LOWER does not.
            key = call("SUBSTITUTE", call("SUBSTITUTE", call("LOWER", key), "ß", "ss"), "ς", "σ")
        key = steps.add("Tidied", key)
        matches.append(
            steps.add("Row with this spelling", find(key, spellings.keys, spellings.rows))
        )
    empty, other = table.size + 1, table.size + 2
    cases = [(call("LEN", text).equals(0), empty), *((row > 0, row) for row in matches)]
    row = steps.add("Row of its table", choose(*cases, otherwise=other))
    flag = _flag(steps, term, fault, row.equals(empty), [(row.equals(other), "New label")])
    return Reading(row, fault, flag)


def read_number(steps: Steps, term: Term, cell: Formula, is_exposure: bool) -> Reading:
    """A number, a date or a time of day, all of which a sheet holds as numbers."""
    wanted = _WANTED[term.kind]
    faults = [
        (call("ISERROR", cell), wanted),
        (call("LEN", call("TRIM", cell)).equals(0), ""),
        (call("NOT", call("ISNUMBER", cell)), wanted),
    ]
    if term.kind == "date":
        faults.append((call("OR", cell < DATES[0], cell >= DATES[1]), wanted))
    elif term.kind == "clock":
        faults.append((call("OR", cell < 0, cell >= 1), wanted))
    elif is_exposure:
        faults.append((cell < 0, "Type a number that is 0 or more"))
    fault = steps.add("Fault", choose(*faults, otherwise=""))
    name, encoded = {
        "number": ("Value", cell),
        "date": ("Seconds since 1970", call("ROUND", (cell - UNIX_DAY) * DAY, 3)),
        "clock": ("Seconds since midnight", call("ROUND", cell * DAY, 3)),
    }[term.kind]
    usable = call("AND", call("ISNUMBER", cell), fault.equals(""))
    value = local = steps.add(name, choose((usable, encoded), otherwise=""))
    if term.zone:
        value = steps.add("The same in UTC", if_given(local, local - _offset(steps, term, local)))
    outside = []
    if term.range:
        low, high = term.range
        outside = [
            (value < low, "Below the training range"),
            (value > high, "Above the training range"),
        ]
    elif term.kind != "clock":
        outside = [(call("ISNUMBER", value), "Always empty in training")]
    empty = call("NOT", call("ISNUMBER", value))
    return Reading(value, fault, _flag(steps, term, fault, empty, outside), local)


def read_cycle(steps: Steps, term: Term, date: Reading) -> Reading:
    assert date.local is not None
    days = call("INT", date.local / DAY)
    if term.cycle == "weekday":
        # 1 January 1970 was a Thursday, which is row 4. Row 8 is for an empty cell.
        return Reading(
            steps.add("Row of its table", if_given(date.local, call("MOD", days + 3, 7) + 1, 8))
        )
    if term.cycle == "hour":
        seconds = date.local - days * DAY
        return Reading(steps.add("Seconds since midnight", if_given(date.local, seconds)))
    month, day = (call(part, days + UNIX_DAY) for part in ("MONTH", "DAY"))
    passed = call("DATE", LEAP_YEAR.year, month, day) - call("DATE", LEAP_YEAR.year, 1, 1)
    return Reading(steps.add("Days into a leap year", if_given(date.local, passed)))


def if_given(value: Formula, then: Formula, otherwise: Formula | float | str = "") -> Formula:
    return choose((call("ISNUMBER", value), then), otherwise=otherwise)


def _flag(
    steps: Steps, term: Term, fault: Formula, empty: Formula, outside: list[tuple[Formula, str]]
) -> Formula:
    if_empty = "" if term.missing_seen else "Never empty in training"
    cases = [(call("LEN", fault) > 0, ""), (empty, if_empty), *outside]
    return steps.add("Flag", choose(*cases, otherwise=""))


def _offset(steps: Steps, date: Term, local: Formula) -> Formula:
    """The seconds by which the zone's clocks are ahead. An hour that comes twice is the first."""
    moments, offsets = zones.offsets(date)
    if not len(moments):
        return formula(float(offsets[0]))
    changes = moments + offsets[:-1]
    earliest = min((DATES[0] - UNIX_DAY) * DAY, changes[0] - 1)
    starts, ahead = steps.table(
        {f"Clocks in {date.zone} from": [earliest, *changes], "Seconds ahead of UTC": list(offsets)}
    )
    return call("INDEX", ahead, call("MATCH", local, starts, 1))
