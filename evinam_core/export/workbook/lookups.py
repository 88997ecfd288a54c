"""A sheet for each term and each pair, with the tables that the formulas look values up in."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from evinam_core.data.columns import label_key
from evinam_core.export.tables import Grid, Levels, Lookup, Polyline, Term
from evinam_core.export.workbook import sheets
from evinam_core.export.workbook.formulas import Formula
from evinam_core.export.workbook.scales import Scale, cell_format, in_cell, in_words, knot_format
from evinam_core.export.workbook.sheets import HEADER, LEFT, REMARK, RIGHT, ROW, Book, Sheet

JUST_ABOVE, _BEYOND = "just above", "beyond training"
_EMPTY, _OTHER = "(empty)", "(any other label)"
_TOP = 4
"""The row of a table's header."""
_MOST_BARS = 60
_COLOURS = (sheets.MAIN, "#E69F00", sheets.RAISES, "#B05FC4", sheets.LOWERS, sheets.GREY)


@dataclass(frozen=True)
class Table:
    """Where a `Lookup` was written: a row for each knot or label, and then one for an empty cell.

    A table of labels ends with a row for any other label.
    """

    shown: list[Any]
    """The knots as a reader sees them, or the labels."""
    noted: list[Any]
    """The contents of ``notes``."""
    keys: Formula
    """The encoded knots, or the labels."""
    notes: Formula
    """Each label's row number. For knots, it tells which rows are the sides of a jump."""
    columns: list[Formula]
    width: int

    @property
    def size(self) -> int:
        return len(self.shown)

    @property
    def jumps(self) -> bool:
        return JUST_ABOVE in self.noted


@dataclass(frozen=True)
class Spellings:
    """Other ways to write a term's labels, and the row that each stands for."""

    lowered: bool
    """Whether a text is put in lower case before it is sought here."""
    keys: Formula
    rows: Formula


@dataclass(frozen=True)
class TermSheet:
    sheet: Sheet
    table: Table
    spellings: list[Spellings]


@dataclass(frozen=True)
class PairSheet:
    sheet: Sheet
    axes: list[Table]
    grids: list[Formula]


def term_sheet(book: Book, number: int, term: Term, scale: Scale, remark: str) -> TermSheet:
    sheet = _sheet(book, number, term.name, remark)
    table = _table(sheet, (_TOP, 1), term, term.effect, scale)
    beside = table.width + 2
    sheet.page.set_column(beside - 1, beside - 1, 3)
    sheet.page.set_column(beside, beside + 5, 16)
    below = _TOP + _chart(sheet, beside, term, table, scale)
    return TermSheet(sheet, table, _spellings(sheet, below, beside, term))


def pair_sheet(
    book: Book, number: int, pair: Grid, terms: tuple[Term, ...], scale: Scale
) -> PairSheet:
    first, second = (terms[at] for at in pair.terms)
    remark = "What the two do together, beyond their own tables. Blue raises, and orange lowers."
    sheet = _sheet(book, number, pair.name, remark)
    height, width, _ = pair.table.shape
    sheet.page.set_column(2, max(width, 8) + 1, 11)
    grids, top, plain = [], _TOP, 1.0 if scale.multiplies else 0.0
    for header, values in zip(scale.headers, np.moveaxis(pair.table, 2, 0), strict=True):
        sheet.put(top - 1, 1, f"{header}: {first.name} down, {second.name} across", sheets.HEADING)
        sheet.page.set_row(top, 32)
        sheet.down(top, 1, [None, *_places(first, pair.axes[0], height)], HEADER | LEFT)
        for at, place in enumerate(_places(second, pair.axes[1], width)):
            sheet.put(top, 2 + at, place, HEADER | RIGHT)
            style = RIGHT | {"num_format": scale.effect_format}
            sheet.down(top + 1, 2 + at, scale.stored(values[:, at]), style)
        reach = np.abs(values).max() or 1.0
        low, high = scale.stored(np.array([-reach, reach])).tolist()
        colours = {"min_color": "#F2A88F", "mid_color": "#FFFFFF", "max_color": "#8CC3EC"}
        stops = {"min_value": low, "mid_value": plain, "max_value": high}
        kinds = {"type": "3_color_scale", "min_type": "num", "mid_type": "num", "max_type": "num"}
        sheet.page.conditional_format(top + 1, 2, top + height, width + 1, kinds | colours | stops)
        grids.append(sheet.range(top + 1, 2, height, width))
        top += height + 3
    axes, places = [], Scale(False, ("Place",), "", "", "0.00", "0.00")
    for term, axis, way in zip((first, second), pair.axes, ("down", "across"), strict=True):
        sheet.put(top - 1, 1, f"Places {way} the grid, counted from 0", sheets.HEADING)
        axes.append(_table(sheet, (top, 1), term, axis, places))
        top += axes[-1].size + 5
    return PairSheet(sheet, axes, grids)


def _sheet(book: Book, number: int, name: str, remark: str) -> Sheet:
    """The number keeps apart names that are alike once cut to what Excel allows."""
    words = re.sub(r"[^\w×()]+", " ", name).split()
    title = f"{number} {' '.join(words)}".encode("utf-16-le")[:62].decode("utf-16-le", "ignore")
    sheet = Sheet(book, title.strip(), [2, 26])
    sheet.page.set_column(2, 40, 16)
    sheet.heading(name, remark)
    return sheet


def _table(
    sheet: Sheet, corner: tuple[int, int], term: Term, lookup: Lookup, scale: Scale
) -> Table:
    (top, left), shape = corner, lookup.shape
    shown: list[Any]
    notes: list[Any]
    if isinstance(shape, Levels):
        shown, notes = list(shape.labels), list(range(1, len(shape.labels) + 1))
        values, ends = np.vstack([shape.values, lookup.missing, shape.new]), [_EMPTY, _OTHER]
    else:
        knots, values, notes = _rows(term, shape)
        shown = [in_cell(term, knot) for knot in knots]
        values, ends = np.vstack([values, lookup.missing]), [_EMPTY]
    # A term with no labels still needs a range to search.
    size, searched = len(shown), max(len(shown), 1)

    def column(at: int, header: str, cells: Any, style: sheets.Style) -> Formula:
        side = {key: style[key] for key in LEFT}
        sheet.put(top, left + at, header, HEADER | side)
        sheet.down(top + 1, left + at, [*cells, *[None] * (len(values) - len(cells))], ROW | style)
        return sheet.range(top + 1, left + at, searched, 1)

    in_utc = " (UTC)" * bool(term.kind == "date" and term.zone)
    pattern = knot_format(shown) if term.kind == "number" else cell_format(term)
    keys = column(0, term.name + in_utc, shown, LEFT | {"num_format": pattern})
    sheet.down(top + 1 + size, left, ends, ROW | LEFT | REMARK | {"italic": True})
    sheet.page.set_row(top, 32)
    columns = []
    for at, header in enumerate(scale.headers, 1):
        style = RIGHT | {"num_format": scale.effect_format}
        column(at, header, scale.stored(values[:, at - 1]), style)
        columns.append(sheet.range(top + 1, left + at, len(values), 1))
    width = 1 + len(columns)
    if isinstance(shape, Levels):
        beside = column(width, "Row", notes or [0], RIGHT | REMARK)
        return Table(shown, notes, keys, beside, columns, width + 1)
    beside = keys
    if any(notes):
        beside, width = column(width, "Note", notes, LEFT | REMARK), width + 1
    if term.kind != "number":
        unit = {"date": "Seconds since 1970", "clock": "Seconds", "season": "Days"}[term.kind]
        keys = column(width, unit, knots, RIGHT | REMARK | {"num_format": "0"})
        width += 1
    return Table(shown, notes, keys, beside, columns, width)


def _rows(term: Term, line: Polyline) -> tuple[list[float], np.ndarray, list[str | None]]:
    """The knots, their values and notes. Where the line jumps, a knot has a row for each side."""
    rows: list[tuple[float, np.ndarray, str | None]] = []
    for knot, before, value, after in zip(
        line.knots.tolist(), line.before, line.values, line.after, strict=True
    ):
        outside = term.range and not term.range[0] <= knot <= term.range[1]
        if (before != value).any():
            rows.append((knot, before, _BEYOND if outside else "just below"))
        rows.append((knot, value, _BEYOND if outside else None))
        if (after != value).any():
            rows.append((knot, after, JUST_ABOVE))
    knots, values, notes = zip(*rows, strict=True)
    return list(knots), np.array(values), list(notes)


def _spellings(sheet: Sheet, top: int, left: int, term: Term) -> list[Spellings]:
    if not isinstance(term.effect.shape, Levels) or term.cycle or not term.spellings:
        return []
    rows = {label: row for row, label in enumerate(term.effect.shape.labels, 1)}
    # Codes and genotypes keep their case, so "aA" must not be lowered into "aa".
    loose = [
        key for key in term.spellings if label_key(key.upper(), term.keeps_case) == label_key(key)
    ]
    blocks = [(False, list(term.spellings)), (True, loose)]
    found = []
    for lowered, keys in blocks if term.keeps_case else [(True, list(term.spellings))]:
        if keys:
            header = "Also accepted, in any case" if lowered else "Also accepted"
            sheet.wide(top, (left, left + 1), header, ROW | REMARK | LEFT | {"bold": True})
            sheet.put(top, left + 2, "Row", ROW | REMARK | RIGHT | {"bold": True})
            meant = [rows[term.spellings[key]] for key in keys]
            written = sheet.down(top + 1, left, keys, REMARK | LEFT)
            beside = sheet.down(top + 1, left + 2, meant, REMARK | RIGHT)
            found.append(Spellings(lowered, written, beside))
            top += len(keys) + 2
    return found


def _places(term: Term, axis: Lookup, size: int) -> list[str]:
    """What each row or column of a pair's grid stands for."""
    shape, names = axis.shape, ["(not seen)"] * size
    if isinstance(shape, Levels):
        for place in np.unique(shape.values).astype(int):
            labels = np.array(shape.labels)[shape.values[:, 0] == place]
            names[place] = str(labels[0]) if len(labels) == 1 else f"({len(labels)} labels)"
    else:
        for place in range(int(shape.values.max()) + 1):
            names[place] = in_words(term, float(np.interp(place, shape.values[:, 0], shape.knots)))
    if term.missing_seen:
        names[int(axis.missing[0])] = _EMPTY
    return names


def _chart(sheet: Sheet, column: int, term: Term, table: Table, scale: Scale) -> int:
    """Draw the table beside itself if that shows anything, and say how many rows that covers."""
    shape, several = term.effect.shape, len(scale.headers) > 1
    bars = isinstance(shape, Levels)
    # A date's table goes on for centuries, which would squeeze the training range to nothing.
    drawn = [
        at
        for at, (cell, note) in enumerate(zip(table.shown, table.noted, strict=True))
        if bars or not (isinstance(cell, str) or note == _BEYOND)
    ]
    if len(drawn) < 2 or not shape.values.any() or (bars and len(drawn) > _MOST_BARS):
        return 0
    first, last = _TOP + 1 + drawn[0], _TOP + 1 + drawn[-1]
    kind = {"type": "column"} if bars else {"type": "scatter", "subtype": "straight"}
    chart = sheet.book.workbook.add_chart(kind)
    for at in range(len(scale.headers)):
        colour = {"color": _COLOURS[at % len(_COLOURS)]}
        dashes = {"dash_type": ("solid", "dash", "round_dot")[at // len(_COLOURS) % 3]}
        look = {"fill": colour, "gap": 60} if bars else {"line": colour | dashes | {"width": 2.25}}
        cells = {
            "name": [sheet.name, _TOP, 2 + at],
            "categories": [sheet.name, first, 1, last, 1],
            "values": [sheet.name, first, 2 + at, last, 2 + at],
        }
        chart.add_series(cells | look)
    font = {"color": sheets.GREY, "size": 9}
    both = {"num_font": font, "label_position": "low", "line": {"color": "#B8BEC7"}}
    across: dict[str, Any] = both | {"name": [sheet.name, _TOP, 1], "name_font": font}
    if not bars:
        across |= _axis(term, *(table.shown[at] for at in (drawn[0], drawn[-1])))
    chart.set_x_axis(across)
    grid = {"visible": True, "line": {"color": "#E9ECF0"}}
    up = {"major_gridlines": grid, "line": {"none": True}, "crossing": int(scale.multiplies)}
    chart.set_y_axis(both | up)
    chart.set_title({"none": True})
    chart.set_legend({"position": "bottom", "font": font} if several else {"none": True})
    chart.set_chartarea({"border": {"none": True}})
    chart.set_size({"width": 660, "height": 380})
    sheet.page.insert_chart(_TOP, column, chart, {"description": f"The table of {term.name}"})
    return 17


def _axis(term: Term, low: float, high: float) -> dict[str, Any]:
    """An axis that fits the knots. Left alone, it would often start at zero."""
    if term.kind == "number":
        step = 10 ** np.floor(np.log10((high - low) / 2 or 1))
        ends = {"min": np.floor(low / step) * step, "max": np.ceil(high / step) * step}
        return ends | {"num_format": "General"}
    days = term.kind == "date" and high - low > 10
    if term.kind == "date":
        # An end that rounding puts just off the axis is left out of the other axis's range too.
        low, high = (np.floor(low), np.ceil(high)) if days else (low - 1e-8, high + 1e-8)
    ticks = {"date": 5, "season": 6, "clock": 8}[term.kind]
    pattern = "yyyy-mm-dd" if days else cell_format(term)
    return {"min": low, "max": high, "major_unit": (high - low) / ticks, "num_format": pattern}
