"""A model as an Excel workbook: a calculator of live formulas, and the tables that it reads."""

import io

import xlsxwriter

from evinam_core.export import zones
from evinam_core.export.tables import Description
from evinam_core.export.workbook import calculator, lookups, sheets
from evinam_core.export.workbook.scales import Scale
from evinam_core.export.workbook.sheets import Book, Sheet
from evinam_core.export.workbook.steps import Steps
from evinam_core.export.workbook.working import work_out


def workbook(model: Description) -> bytes:
    """The contents of an .xlsx file."""
    file, scale = io.BytesIO(), Scale.of(model)
    with xlsxwriter.Workbook(file, {"in_memory": True}) as opened:
        book = Book(opened)
        front = Sheet(book, "Calculator", calculator.WIDTHS)
        front.page.set_tab_color(sheets.MAIN)
        _about(Sheet(book, "About", [2, 55, 55]), model, scale)
        terms = [
            lookups.term_sheet(book, at + 1, term, scale, _remark(model, at, scale))
            for at, term in enumerate(model.terms)
        ]
        pairs = [
            lookups.pair_sheet(book, number, pair, model.terms, scale)
            for number, pair in enumerate(model.pairs, len(terms) + 1)
        ]
        tables = [each.sheet for each in terms] + [each.sheet for each in pairs]
        for table in tables:
            table.link(2, 1, "Back to the calculator", front, {})
        back = Sheet(book, "Working", [2, 20, 20])
        back.heading("Working", "Each step from your values to the prediction. Type nothing here.")
        cells = calculator.write_inputs(front, model, terms)
        steps = Steps(back, max(len(model.classes), 1))
        working = work_out(steps, model, scale, cells, terms, pairs)
        calculator.write_results(front, model, scale, working, tables)
    return file.getvalue()


def _remark(model: Description, at: int, scale: Scale) -> str:
    if model.exposure and model.exposure.term == at:
        return (
            "This is the exposure. The calculator multiplies the factor here by your value, "
            f"and divides it by the typical {model.exposure.typical:.4g}."
        )
    if model.terms[at].kind == "category":
        return scale.caption
    return f"{scale.caption} Values between rows are interpolated."


def _about(sheet: Sheet, model: Description, scale: Scale) -> None:
    sheet.heading("About this workbook", f"A model of {model.target}, exported from EviNAM.")
    sections = {
        "How to use it": [
            "On the Calculator sheet, type one case into the yellow cells. The prediction follows "
            "at once, with each feature's part in it. If nothing changes, choose Enable Editing. "
            "There are no macros. Its other cells are locked against slips, with no password.",
            "A note appears beside a value that is outside the training range, a label that is "
            "new, or an empty cell where training had none. The model still answers, but it has "
            "no data behind that answer.",
        ],
        "How it works": [
            "The model is the numbered sheets: a table for each feature, and a grid for any pair "
            "of features that act together. The calculator looks your values up in them, and the "
            f"Working sheet shows each step. {scale.meaning}",
            "A table shows what went with a value in the training data, given the other "
            "features. It does not show what would happen if you changed that value in real life.",
        ],
        "Edits made by hand": list(model.edits),
        "What it leaves out": [
            model.left_out,
            "Labels are matched in spite of stray spaces and, except for codes, of case. A label "
            "that is written with other characters, such as full-width letters, counts as new.",
        ],
    }
    for term in model.features:
        if term.zone:
            first, last = zones.years(term)
            sections["How to use it"].append(
                f"Type {term.name} by the clocks of {term.zone}. Any changes of those clocks are "
                f"known from {first} to {last}, and an hour that comes twice is read as the first."
            )
    row = 3
    for heading, paragraphs in sections.items():
        if paragraphs:
            sheet.put(row, 1, heading, sheets.HEADING)
            for at, paragraph in enumerate(paragraphs, row + 1):
                sheet.paragraph(at, (1, 2), paragraph, {"valign": "top"}, 115)
            row += len(paragraphs) + 2
