"""SQL that reads a cell, or a date's cycle, as the value that the model's tables take."""

import re

from evinam_core.data.cycles import WEEKDAYS, Cycle
from evinam_core.export.sql.labels import as_text
from evinam_core.export.sql.syntax import Dialect, case
from evinam_core.export.tables import Levels, Term
from evinam_core.export.zones import offsets


def value(cell: str, term: Term, sql: Dialect) -> str:
    """NULL where it is missing. A label is still as the table spells it."""
    if isinstance(term.effect.shape, Levels):
        return as_text(cell, term.spellings, sql)
    return {"number": _number, "date": _date, "clock": _clock}[term.kind](cell, sql)


def _number(cell: str, sql: Dialect) -> str:
    real = sql.as_real(cell)
    if sql.name == "sqlite":
        # SQLite would cast an empty cell, or any other text that is no number, to 0.
        return f"CASE WHEN {cell} = CAST({cell} AS NUMERIC) AND abs({real}) < 9e999 THEN {real} END"
    # These engines put NaN above infinity.
    return f"CASE WHEN abs({real}) < 'Infinity' THEN {real} END"


def _date(cell: str, sql: Dialect) -> str:
    if sql.name == "sqlite":
        return f"round((julianday({cell}) - 2440587.5) * 86400000.0) / 1000.0"
    return f"CASE WHEN isfinite({cell}) THEN {_epoch(cell, sql)} END"


def _clock(cell: str, sql: Dialect) -> str:
    if sql.name != "sqlite":
        return _epoch(f"CAST({cell} AS TIME)", sql)
    padded = f"CASE WHEN instr(trim({cell}), ':') = 2 THEN '0' ELSE '' END || trim({cell})"
    return f"round((julianday('2000-01-01 ' || {padded}) - 2451544.5) * 86400000.0) / 1000.0"


def _epoch(moment: str, sql: Dialect) -> str:
    return sql.as_real(f"extract(epoch FROM {moment})")


def has_offset_table(date: Term, sql: Dialect) -> bool:
    """Whether the query lists the zone's changes of clock, as SQLite knows no zones."""
    return sql.name == "sqlite" and date.zone is not None and not _is_offset(date.zone)


def _is_offset(zone: str) -> bool:
    return bool(re.fullmatch(r"[+-]\d\d:\d\d", zone))


def local_time(seconds: str, date: Term, sql: Dialect) -> str:
    """Seconds since 1970 by the clocks of the date's zone."""
    assert date.zone is not None
    if sql.name != "sqlite" and not _is_offset(date.zone):
        return _epoch(f"to_timestamp({seconds}) AT TIME ZONE {sql.text(date.zone)}", sql)
    changes, shifts = offsets(date)
    earlier = zip(changes, shifts, strict=False)
    branches = [(f"{seconds} < {sql.number(at)}", sql.number(shift)) for at, shift in earlier]
    return f"{seconds} + {case(branches, sql.number(shifts[-1]))}"


def cycle(local: str, which: Cycle, sql: Dialect) -> str:
    day = f"floor({local} / 86400.0)"
    if which == "hour":
        return f"{local} - 86400.0 * {day}"
    if which == "weekday":
        # The first day of 1970 was a Thursday. The remainder of an earlier day is negative.
        names = [(str(at), sql.text(name)) for at, name in enumerate(WEEKDAYS)]
        return case(names, "NULL", f"(CAST({day} AS INTEGER) % 7 + 10) % 7")
    if sql.name == "sqlite":
        month_and_day = f"strftime('%m-%d', 86400.0 * {day}, 'unixepoch')"
        return f"strftime('%j', '2000-' || {month_and_day}) - 1.0"
    date = f"DATE '1970-01-01' + CAST({day} AS INTEGER)"
    parts = ", ".join(f"CAST(extract({part} FROM {date}) AS INTEGER)" for part in ("month", "day"))
    return sql.as_real(f"make_date(2000, {parts}) - DATE '2000-01-01'")
