"""Numbers, dates and table cells, written for people."""

import datetime
import math
import numbers
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

MISSING = "missing"
MONTHS: tuple[str, ...] = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
)
MONTHS += ("October", "November", "December")
_DAY = datetime.timedelta(days=1)
_FLOAT_DIGITS = 17
_LARGE = {6: " million", 9: " billion", 12: " trillion"}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def last_place(value: float, digits: int) -> int:
    """The power of ten of the last of ``digits`` significant digits.

    >>> last_place(72.46, 3), last_place(1.5e9, 3)
    (-1, 7)
    """
    return Decimal(f"{value:.{digits - 1}e}").adjusted() - digits + 1 if value else 1 - digits


def format_units(units: int, place: int, *, like: int | None = None, signed: bool = False) -> str:
    """Write ``units * 10**place`` exactly, in the notation that suits ``like`` such units.

    Numbers that share ``place`` and ``like`` can be added up by eye.

    >>> format_units(7250, -2), format_units(-3, 9, like=1234), format_units(0, -1, signed=True)
    ('72.50', '−0.003 trillion', '0.0')
    """
    size = Decimal(abs(units if like is None else like) or 1).scaleb(place).adjusted()
    power, suffix = 0, ""
    if size >= 15 or size < -4:
        power, suffix = size, "×10" + str(size).translate(_SUPERSCRIPT)
    elif size >= 6 and place > 0:
        power = size - size % 3
        suffix = _LARGE[power]
    # Four digits go without a separator, so that a year looks like one.
    separator = "," if size >= 4 else ""
    text = format(Decimal(abs(units)).scaleb(place - power), f"{separator}f")
    sign = "−" if units < 0 else "+" if signed and units else ""
    return sign + text + suffix


def format_number(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Round to ``digits`` significant digits, but keep whole numbers under a million whole.

    >>> [format_number(x) for x in (72.456, 1997, 206855.8, -0.5, 1.234e12, 1e-9)]
    ['72.5', '1997', '206,856', '−0.5', '1.23 trillion', '1×10⁻⁹']
    >>> format_number(3.14159, signed=True)
    '+3.14'
    """
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    exact = Decimal(repr(float(value)))
    place = last_place(value, digits)
    if abs(value) < 1e6:
        place = min(place, 0)
    units = round(exact.scaleb(-place))
    # Zeros are dropped only where they would trail a decimal point.
    while units % 10 == 0 and (place != 0 or abs(value) >= 1e9):
        units, place = units // 10, place + 1
    return format_units(units, place, signed=signed)


def format_percent(share: float) -> str:
    """A share of one as a percentage, never rounded to none or all unless it is.

    >>> [format_percent(x) for x in (0.9, 0.1234, 0.0001, 0.99999, 1)]
    ['90%', '12.3%', '<0.1%', '>99.9%', '100%']
    """
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return format_number(round(100 * share, 1), 4) + "%"


def format_clock(seconds: float) -> str:
    """Seconds since midnight as a time of day.

    >>> format_clock(30_600), format_clock(61), format_clock(86_400)
    ('08:30', '00:01:01', '24:00')
    """
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + f":{rest:02}" * bool(rest)


def format_value(value: Any, digits: int = 6) -> str:
    """One cell of the user's table. Whole numbers keep every digit.

    A time with a zone is given in UTC, as the model holds it and as its axes show it.

    >>> [format_value(x) for x in (2007, 974.5803384, None, True, "Asia")]
    ['2007', '974.58', 'missing', 'True', 'Asia']
    >>> format_value(pd.Timestamp("2024-03-01")), format_value(pd.Timestamp("2024-03-01 08:30"))
    ('2024-03-01', '2024-03-01 08:30')
    """
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, datetime.datetime | np.datetime64):
        moment = pd.Timestamp(value)
        if moment.tz is not None:
            return f"{format_value(moment.tz_convert(None))} UTC"
        if moment == moment.normalize():
            return moment.date().isoformat()
        return moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")
    if isinstance(value, datetime.timedelta) and datetime.timedelta() <= value <= _DAY:
        # Hours and minutes are four digits.
        seconds = value.total_seconds()
        return format_clock(seconds if digits > 4 else 60 * round(seconds / 60))
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return str(value)
    number = float(value)
    if number.is_integer() and abs(number) < 1e12:
        return format_units(int(number), 0)
    return format_number(number, digits)


def format_values(values: Iterable[Any], digits: int = 6) -> list[str]:
    """Cells that are shown together, with as many more digits as it takes to tell them apart.

    >>> format_values([1.00000001, 1.00000002, None])
    ['1.00000001', '1.00000002', 'missing']
    """
    values = list(values)
    distinct = len({format_value(value, _FLOAT_DIGITS) for value in values})
    for enough in range(digits, _FLOAT_DIGITS + 1):
        texts = [format_value(value, enough) for value in values]
        if len(set(texts)) >= distinct:
            break
    return texts


def format_cells(kind: str, values: Iterable[Any], digits: int = 6) -> list[str]:
    """`format_values` for a kind of column. A season's values are days of no year in particular.

    >>> format_cells("season", [pd.Timestamp("2000-03-03"), pd.NaT])
    ['3 Mar', 'missing']
    """
    if kind == "season":
        return [MISSING if pd.isna(d) else f"{d.day} {MONTHS[d.month - 1][:3]}" for d in values]
    if kind == "clock":
        return [format_value(value, digits) for value in values]
    return format_values(values, digits)


def trend_name(date: object) -> str:
    """What a date's own shape is called, if the date has cycles too."""
    return f"{date} (trend)"


def format_together(values: Sequence[float]) -> list[str]:
    """Numbers in one unit, to one decimal place that suits both their size and their spread.

    >>> format_together([48.72, 37.2, 59.0]), format_together([1e6 + 0.11, 1e6 + 0.5])
    (['48.7', '37.2', '59.0'], ['1,000,000.11', '1,000,000.50'])
    """
    size, spread = max(map(abs, values)), max(values) - min(values)
    place = common_place(size, min(last_place(size, 3), last_place(spread or size, 2)))
    units = [round(value / 10.0**place) for value in values]
    return [format_units(count, place, like=max(map(abs, units))) for count in units]


def common_place(size: float, wanted: int) -> int:
    """The ``wanted`` last place for numbers up to ``size``, within what a float holds.

    As in ``format_number``, whole numbers under a million stay whole.
    """
    place = max(wanted, last_place(size, 13))
    return min(place, 0) if size < 1e6 else place


def shorten(text: str, width: int) -> str:
    """Cut the middle out of a long text, since names often differ only at one end.

    >>> shorten("average number of rooms per household", 20)
    'average numb…usehold'
    """
    if len(text) <= width:
        return text
    tail = (width - 1) * 2 // 5
    return text[: width - 1 - tail] + "…" + text[len(text) - tail :]


def listed(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """The first ``most`` items as a phrase. ``total`` counts those that were not passed too.

    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    shown = list(items[:most])
    if more := (total or len(items)) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
