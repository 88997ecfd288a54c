"""The first sheet, where a row is typed and its prediction is read."""

from typing import Any

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from evinam_core.data.cycles import DAY
from evinam_core.export.tables import Description, Levels, Term
from evinam_core.export.workbook import sheets
from evinam_core.export.workbook.formulas import Formula, call, choose
from evinam_core.export.workbook.lookups import TermSheet
from evinam_core.export.workbook.scales import Scale, cell_format, in_cell, in_words
from evinam_core.export.workbook.sheets import HEADER, LEFT, REMARK, RIGHT, ROW, Sheet, Style
from evinam_core.export.workbook.working import Working
from evinam_core.text.formatting import format_percent, listed, shorten

WIDTHS = (2, 28, 20, 40, 14, 24, 32)
NO_ANSWER = "No prediction"
_NAME, _VALUE, _SEEN, _PART, _BAR, _NOTE = range(1, 7)
_SEEN_CHARACTERS = 38
_HEADER = 7
_FIRST = _HEADER + 2
"""The first term's row. The starting point is above it."""
_CARD: Style = LEFT | {"bg_color": "#E6F4F2"}
_BIG: Style = _CARD | {"bold": True, "font_size": 26, "font_color": sheets.MAIN, "shrink": True}
_INPUT: Style = LEFT | {
    "bg_color": "#FFF8DB",
    "border": 1,
    "border_color": "#E3CF85",
    "locked": False,
}
_TOTAL: Style = {"bold": True, "top": 1, "top_color": sheets.MAIN, "bg_color": "#E6F4F2"}
_WARNING, _FAULT = "#9A5B00", "#C0281B"


def write_inputs(sheet: Sheet, model: Description, terms: list[TermSheet]) -> list[Formula]:
    """The cells to type in, filled with an example."""
    cells = []
    for row, (term, written) in enumerate(zip(model.features, terms, strict=False), _FIRST):
        style = _INPUT | {"num_format": cell_format(term)}
        cells.append(sheet.put(row, _VALUE, _example(term), style))
        if term.kind == "category" and written.table.size:
            # A new label is allowed, and is flagged.
            choices = {"validate": "list", "source": f"={written.table.keys.text}"}
            sheet.page.data_validation(row, _VALUE, row, _VALUE, choices | {"show_error": False})
    _name(sheet, "Inputs", _FIRST, _VALUE, len(cells))
    return cells


def write_results(
    sheet: Sheet, model: Description, scale: Scale, working: Working, tables: list[Sheet]
) -> None:
    sheet.heading(
        f"Predict {model.target}",
        "Type over the example in the yellow cells. Leave a cell empty if its value is unknown.",
    )
    _card(sheet, model, scale, working)
    row = _parts(sheet, model, scale, working, tables) + 1
    remarks = [scale.meaning]
    if model.edits:
        remarks.append("This model was edited by hand. The About sheet lists the edits.")
    remarks.append("There are no intervals here. The About sheet says what else is left out.")
    for remark in remarks:
        sheet.paragraph(row, (_NAME, _NOTE), remark, REMARK, 165)
        row += 1
    if model.classes:
        _chances(sheet, row + 1, model, working)
    sheet.page.protect(options={"format_columns": True, "format_rows": True})
    sheet.page.freeze_panes(_HEADER + 1, 0)
    sheet.page.set_selection(_FIRST, _VALUE, _FIRST, _VALUE)


def _if_readable(working: Working, result: Any, otherwise: str = "") -> Formula:
    return choose((working.faults > 0, otherwise), otherwise=result)


def _card(sheet: Sheet, model: Description, scale: Scale, working: Working) -> None:
    outcome, left, right = working.outcome, (_NAME, _VALUE), (_SEEN, _NOTE)
    for row, height in ((2, 8), (3, 24), (4, 40), (5, 24), (6, 10)):
        sheet.page.set_row(row, height)
    sheet.wide(3, left, "Prediction", _CARD | REMARK)
    prediction = _if_readable(working, outcome.prediction, NO_ANSWER)
    sheet.wide(
        4, left, prediction, _BIG | ({} if model.classes else {"num_format": scale.total_format})
    )
    _name(sheet, "Prediction", 4, _NAME)
    caption = chance = None
    if outcome.chance is not None:
        caption = f"Chance of “{model.classes[1]}”" if model.link == "logit" else "Its chance"
        if model.threshold is not None:
            caption += f", which is predicted from {format_percent(model.threshold)} on"
        chance = _if_readable(working, outcome.chance)
    sheet.wide(3, right, caption, _CARD | REMARK)
    sheet.wide(4, right, chance, _BIG | {"num_format": "0.0%"})

    doubt = " outside what the model saw in training, so treat the prediction with care."
    cases = [
        (working.faults > 0, "A value cannot be read. Its note below says what to type."),
        (working.flags > 1, working.flags & f" values are{doubt}"),
        (working.flags > 0, f"One value is{doubt}"),
    ]
    if outcome.kept is not None:
        cases.append((outcome.kept < 1, "A value lies in a wide gap of the training data."))
    status = choose(*cases, otherwise="No value is outside the training range or labels.")
    sheet.wide(5, (_NAME, _NOTE), status, _CARD | REMARK)
    _name(sheet, "Status", 5, _NAME)
    for start, colour in (("A value cannot", _FAULT), ("No value", None)):
        rule = {"type": "text", "criteria": "begins with" if colour else "not containing"}
        look = sheet.book.workbook.add_format({"font_color": colour or _WARNING, "bold": True})
        sheet.page.conditional_format(5, _NAME, 5, _NAME, rule | {"value": start, "format": look})


def _parts(
    sheet: Sheet, model: Description, scale: Scale, working: Working, tables: list[Sheet]
) -> int:
    """The table of terms. Returns the first free row."""

    def line(row: int, name: str, remark: str | None, part: Formula, style: Style) -> None:
        plain = {key: value for key, value in style.items() if key != "num_format"}
        for column in (_BAR, _NOTE):
            sheet.put(row, column, None, plain)
        if not _FIRST <= row < _FIRST + len(model.features):
            sheet.put(row, _VALUE, None, plain)
        sheet.put(row, _NAME, name, plain | LEFT)
        sheet.put(row, _SEEN, remark, plain | LEFT | REMARK | {"text_wrap": True})
        sheet.page.set_row(row, 34 if len(remark or "") > _SEEN_CHARACTERS else 22)
        sheet.put(row, _PART, _if_readable(working, part), style | RIGHT)

    header = "Points" if model.classes else scale.headers[0]
    aim = "For the predicted class" if model.link == "softmax" else "Lowers  |  Raises"
    titles = ["Feature", "Your value", "Seen in training", header, aim, "Note"]
    sheet.page.set_row(_HEADER, 24)
    for column, title in enumerate(titles, _NAME):
        side = {_PART: RIGHT, _BAR: {"align": "center"}}.get(column, LEFT)
        sheet.put(_HEADER, column, title, HEADER | side)
    whole, effect = ({"num_format": each} for each in (scale.total_format, scale.effect_format))
    line(_FIRST - 1, "Starting point", None, scale.shown(working.base), ROW | whole)

    remarks = [_seen(model, term) for term in model.terms] + ["The two together"] * len(model.pairs)
    for at, name in enumerate(working.names):
        line(_FIRST + at, name, remarks[at], scale.shown(working.parts[at]), ROW | effect)
        sheet.link(_FIRST + at, _NAME, name, tables[at], ROW | LEFT | {"shrink": True})
    _bars(sheet, working)
    _notes(sheet, working)

    row, outcome = _FIRST + len(working.parts), working.outcome
    if outcome.held is not None:
        low, high = scale.stored(np.array(model.limits))
        remark = "Holds it to what training allows"
        if not scale.multiplies and (low, high) == (0, np.inf):
            remark = "Keeps the prediction at 0 or more"
        line(row, "Limit", remark, scale.shown(outcome.held), ROW | effect)
        row += 1
    _name(sheet, "Parts", _FIRST - 1, _PART, row - _FIRST + 1)
    if model.classes:
        line(row, "Total points", None, working.total, _TOTAL | whole)
    else:
        line(row, "Prediction", None, outcome.prediction, _TOTAL | whole)
    return row + 1


def _bars(sheet: Sheet, working: Working) -> None:
    for row, part in enumerate(working.parts, _FIRST):
        sheet.put(row, _BAR, _if_readable(working, part), ROW | {"num_format": ";;;"})
    last = _FIRST + len(working.parts) - 1
    cells = ":".join(xl_rowcol_to_cell(row, _BAR, True, True) for row in (_FIRST, last))
    reach = f"MAX(MAX({cells}),-MIN({cells}))"
    bars = {
        "type": "data_bar",
        "bar_only": True,
        "bar_solid": True,
        "bar_no_border": True,
        "bar_color": sheets.RAISES,
        "bar_negative_color": sheets.LOWERS,
        "bar_axis_position": "middle",
        "bar_axis_color": "#B8BEC7",
        "min_type": "formula",
        "min_value": f"=-{reach}",
        "max_type": "formula",
        "max_value": f"={reach}",
    }
    sheet.page.conditional_format(_FIRST, _BAR, last, _BAR, bars)


def _notes(sheet: Sheet, working: Working) -> None:
    notes = [each.fault & each.flag for each in working.readings if each.fault and each.flag]
    sheet.down(_FIRST, _NOTE, notes, ROW | LEFT | {"font_color": _WARNING, "bold": True})
    _name(sheet, "Notes", _FIRST, _NOTE, len(notes))
    red = sheet.book.workbook.add_format({"font_color": _FAULT})
    rule = {"type": "text", "criteria": "begins with", "value": "Type", "format": red}
    sheet.page.conditional_format(_FIRST, _NOTE, _FIRST + len(notes) - 1, _NOTE, rule)


def _chances(sheet: Sheet, top: int, model: Description, working: Working) -> None:
    outcome, count, percent = working.outcome, len(model.classes), {"num_format": "0.0%"}
    columns: dict[str, list[Any]] = {
        "Class": [str(label) for label in model.classes],
        "Chance": [_if_readable(working, chance) for chance in outcome.chances],
        "Share in training": list(model.rates),
    }
    for column, (header, cells) in enumerate(columns.items(), _NAME):
        sheet.put(top, column, header, HEADER | LEFT)
        look = {_NAME: {}, _VALUE: percent | {"bold": True}, _SEEN: percent | REMARK}[column]
        sheet.down(top + 1, column, cells, ROW | LEFT | look)
    _name(sheet, "Chances", top + 1, _VALUE, count)
    if outcome.kept is not None:
        fades = "A value is far from the training data, so the chances have moved "
        moved = fades & (
            call("ROUND", (1 - outcome.kept) * 100, 0) & "% of the way to these shares."
        )
        remark = choose((outcome.kept < 0.995, moved), otherwise="")
        sheet.wide(top + count + 1, (_NAME, _NOTE), remark, {"font_color": _WARNING})


def _name(sheet: Sheet, name: str, row: int, column: int, height: int = 1) -> None:
    """A name by which other formulas and macros can find these cells."""
    sheet.book.workbook.define_name(name, f"={sheet.range(row, column, height, 1).text}")


def _seen(model: Description, term: Term) -> str:
    shape = term.effect.shape
    if term.cycle:
        return f"Follows from {shorten(model.terms[term.source].name, 24)}"
    if isinstance(shape, Levels) and shape.labels:
        short = listed([shorten(" ".join(label.split()), 14) for label in shape.labels], 4)
        return short if len(short) <= _SEEN_CHARACTERS else f"{len(shape.labels):,} labels"
    if term.range is None:
        return "Times of day" if term.kind == "clock" else "No usable values"
    low, high = (in_words(term, end) for end in term.range)
    if term.kind == "date" and term.range[1] - term.range[0] > 10 * DAY:
        low, high = low[:10], high[:10]
    span = low if low == high else f"{low} to {high}"
    return f"{span}. Type it by the clocks of {term.zone}." if term.zone else span


def _example(term: Term) -> Any:
    """A plain value from the middle of the training data."""
    shape = term.effect.shape
    if isinstance(shape, Levels):
        return shape.labels[0] if shape.labels else None
    if term.range is None:
        return 0.5 if term.kind == "clock" else None
    low, high = term.range
    inside = shape.knots[(shape.knots >= low) & (shape.knots <= high)].tolist() or [low]
    middle = inside[len(inside) // 2]
    if term.kind == "date":
        plain = middle // DAY * DAY
    else:
        plain = middle if middle.is_integer() else float(f"{middle:.3g}")
    example = in_cell(term, plain if low <= plain <= high else middle)
    return None if isinstance(example, str) else example
