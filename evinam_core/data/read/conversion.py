"""Type a table's text columns together: one column can settle what another leaves open."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.answers import merge_answers
from evinam_core.data.read.cells import Cells, examine
from evinam_core.data.read.clocks import holds_clocks, parse_clocks
from evinam_core.data.read.codes import are_several_answers
from evinam_core.data.read.dates import DAY_NUMBER, PERIOD, Dates
from evinam_core.data.read.grid import matches, trimmed
from evinam_core.data.read.labels import parse_labels
from evinam_core.data.read.named import kind_by_name
from evinam_core.data.read.numbers import Numbers
from evinam_core.data.read.options import MAX_EXAMPLES, Kind, ReadOptions, SetAside
from evinam_core.errors import InputError

Remarks = defaultdict[str, list[str]]


@dataclass
class Typed:
    """Typed columns, with remarks on how they were read and the cells that could not be."""

    columns: dict[str, pd.Series] = field(default_factory=dict)
    remarks: Remarks = field(default_factory=lambda: defaultdict(list))
    set_aside: list[SetAside] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """A sentence for each remark, naming its columns."""
        notes = []
        for remark, names in self.remarks.items():
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            notes.append(f"{remark}: {', '.join(map(repr, names[:5]))}{more}.")
        return notes


def type_columns(
    written: dict[str, pa.Array],
    row_numbers: np.ndarray,
    options: ReadOptions,
    expected: Mapping[str, Kind | Literal["clock"]] | None = None,
    beside: Iterable[pa.Array] = (),
) -> Typed:
    """Turn text into numbers, dates and labels. Raises `InputError` where that takes a guess.

    ``expected`` holds kinds that are known already. Columns ``beside`` are not typed, but can
    show how the file writes numbers and dates.
    """
    given = {**options.types, **(expected or {})}
    kinds: dict[str, Kind] = {n: "category" if k == "clock" else k for n, k in given.items()}
    examined = {name: examine(cells, kinds.get(name)) for name, cells in written.items()}
    typed = Typed()
    for name, cells in examined.items():
        if name not in kinds and (kind := kind_by_name(name, cells)):
            examined[name] = examine(written[name], kind)
            if kind == "category":
                typed.remarks["Postcodes are read as labels, not as quantities"].append(name)
        elif cells.coded:
            typed.remarks["Codes that would change as numbers are read as labels"].append(name)
    for name in _several_answers(examined, options):
        if name not in kinds:
            examined[name] = examine(written[name], "category")
            typed.remarks["Cells such as 1,4 are read as lists of answers, not decimals"].append(
                name
            )
    parsed = [cells.parsed for cells in examined.values()]
    parsed += [examine(cells, None).parsed for cells in beside]
    marks = {p.mark for p in parsed if isinstance(p, Numbers) and p.mark}
    orders = {order for p in parsed if isinstance(p, Dates) for order in _proven_orders(p)}
    if options.separator is None:  # A workbook's stored values say nothing about its typed text.
        marks = set()
    writes_na = any(
        cells.parsed and "NA" in cells.spellings.filter(cells.absent).unique().to_pylist()
        for cells in examined.values()
    )

    for name, cells in examined.items():
        values: np.ndarray | pd.Categorical
        may_be_clock = cells.parsed is None and name not in given
        if given.get(name) == "clock" or (may_be_clock and holds_clocks(cells)):
            values, reason = parse_clocks(cells.spellings), "not a time of day"
            if may_be_clock:
                typed.remarks["Read as times of day"].append(name)
        elif cells.parsed is None:
            column, merged = parse_labels(cells.spellings, cells.codes, writes_na)
            typed.columns[name] = column
            if merged:
                typed.remarks["Labels that differ only in case or spacing are merged"].append(name)
            if (answers := merge_answers(column)) is not None:
                typed.columns[name] = answers
                typed.remarks["Different spellings of yes and of no are merged"].append(name)
            continue
        elif isinstance(cells.parsed, Numbers):
            values = _numbers(name, cells, cells.parsed, marks, options, typed.remarks)
            reason = "not a finite number"
            if len(cells.parsed.signs) == 1:
                typed.units[name] = cells.parsed.signs[0]
        else:
            values = _dates(name, cells, cells.parsed, orders, options, typed.remarks)
            reason = "not a date"
        typed.columns[name] = pd.Series(values[cells.codes], copy=False)
        strays = np.flatnonzero((pd.isna(values) & ~cells.absent)[cells.codes])
        if len(strays):
            first = strays[:MAX_EXAMPLES]
            texts = written[name].take(first).to_pylist()
            examples = tuple(zip(row_numbers[first].tolist(), texts, strict=True))
            typed.set_aside.append(SetAside(reason, len(strays), examples, name, data=True))
    return typed


def _several_answers(examined: dict[str, Cells], options: ReadOptions) -> list[str]:
    """The columns whose commas part answers, though they could be read as decimal commas."""
    numeric = {n: c.parsed for n, c in examined.items() if isinstance(c.parsed, Numbers)}
    # A workbook's stored values say nothing about its typed text.
    marks = {numbers.mark for numbers in numeric.values()} if options.separator else set()
    points = options.decimal == "." or (options.decimal is None and "." in marks)
    return [
        name
        for name, numbers in numeric.items()
        if numbers.mark == ","
        and are_several_answers(
            trimmed(examined[name].spellings.filter(~examined[name].absent)).unique(), points
        )
    ]


def _numbers(
    name: str,
    cells: Cells,
    numbers: Numbers,
    marks: set[str],
    options: ReadOptions,
    remarks: Remarks,
) -> np.ndarray:
    if len(numbers.signs) > 1 and name not in options.types:
        raise InputError(
            f"Column {name!r} mixes {' and '.join(numbers.signs)}. Convert it to one unit, or set "
            "its type: number to ignore the signs, category to keep them."
        )
    mark = options.decimal or numbers.mark
    if mark is None and numbers.ambiguous.any():
        mark = _implied_mark(cells, numbers, marks, options.separator)
        if mark is None:
            example = cells.example(numbers.ambiguous)
            raise InputError(
                f"Column {name!r} has numbers such as {example}, where the mark may separate "
                "either decimals or thousands. Choose the decimal mark."
            )
    if mark == "," and (numbers.mark == "," or numbers.ambiguous.any()):
        remarks["Read with a decimal comma"].append(name)
    if numbers.signs:
        remarks[f"Read as numbers in {' and '.join(numbers.signs)}"].append(name)
    for remark in numbers.remarks:
        remarks[remark].append(name)
    values = numbers.with_comma if mark == "," else numbers.with_point
    if numbers.mark is None and matches(cells.spellings, r"-?\d{1,18}").all():
        return cells.spellings.cast(pa.int64()).to_numpy()
    return np.where(np.isinf(values), np.nan, values)


def _implied_mark(
    cells: Cells, numbers: Numbers, marks: set[str], separator: str | None
) -> str | None:
    """The decimal mark of a column such as 1,234 / 5,678, if the rest of the file implies it."""
    unclear = cells.spellings.filter(numbers.ambiguous)
    dotted = pc.any(pc.match_substring(unclear, ".")).as_py()
    if len(marks) == 1 and not (dotted and separator == "," and marks == {","}):
        return next(iter(marks))
    if numbers.signs in (("$",), ("£",)):
        return "."
    if not dotted:
        return "." if separator == "," else None
    # A program that writes 1.250 would write 950.000, so a bare 950 suggests thousands.
    grouped = matches(unclear, ".*0").any() and matches(cells.spellings, r"-?\d{3}").any()
    return None if separator == ";" or grouped or "," in marks or "€" in numbers.signs else "."


def _proven_orders(dates: Dates) -> set[bool]:
    return {day_first for day_first in (True, False) if dates.proof(day_first).any()}


def _dates(
    name: str, cells: Cells, dates: Dates, orders: set[bool], options: ReadOptions, remarks: Remarks
) -> np.ndarray:
    day_first, proven = options.day_first, _proven_orders(dates)
    if dates.year_may_be_first and day_first is None:
        example = cells.example(matches(cells.spellings, r"\d\d?\D\d\d?\D\d.*"))
        raise InputError(
            f"Column {name!r} has dates such as {example}, which seem to start with the year. "
            "Write the years with four digits or, if the year does come last, choose the order "
            "of dates."
        )
    if (matches(cells.spellings, DAY_NUMBER) & ~np.isnat(dates.day_first)).any():
        remarks["Numbers are read as Excel's dates, such as 45292 for 2024-01-01"].append(name)
    if matches(cells.spellings, PERIOD).any():
        remarks["Periods are read as their first day, such as 2018 Q2 as 2018-04-01"].append(name)
    if dates.ambiguous.any():
        example = cells.example(dates.ambiguous)
        if day_first is None:
            # Only day-first countries write dates with dots.
            likely = proven or ({True} if "." in example[:3] else orders)
            if len(likely) != 1:
                raise InputError(
                    f"Column {name!r} has dates such as {example}, and the file does not settle "
                    "whether the day or the month comes first. Choose the order of dates."
                )
            (day_first,) = likely
        remarks[f"Read with the {'day' if day_first else 'month'} first"].append(name)
    chosen, other = dates.day_first, dates.month_first
    if not day_first:
        chosen, other = other, chosen
    return np.where(np.isnat(chosen), other, chosen)
