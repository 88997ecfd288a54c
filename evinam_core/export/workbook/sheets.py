"""A sheet that hands back a reference to whatever is written in it, and the workbook's look."""

import re
from collections.abc import Iterable
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from evinam_core.export.workbook.formulas import Formula

Style = dict[str, Any]

MAIN, RAISES, LOWERS, GREY = "#0B7A6E", "#1E88D2", "#E0562B", "#667080"
TITLE: Style = {"bold": True, "font_size": 18, "font_color": MAIN}
HEADING: Style = {"bold": True, "font_size": 12, "font_color": MAIN}
REMARK: Style = {"font_color": GREY}
HEADER: Style = {"bold": True, "font_color": "#FFFFFF", "bg_color": MAIN, "text_wrap": True}
ROW: Style = {"bottom": 1, "bottom_color": "#E1E5EA"}
LEFT: Style = {"align": "left", "indent": 1}
RIGHT: Style = {"align": "right", "indent": 1}
LINK: Style = {"font_color": "#1565A8", "underline": 1}

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")


class Book:
    def __init__(self, workbook: xlsxwriter.Workbook) -> None:
        self.workbook = workbook
        self._formats: dict[frozenset[Any], Any] = {}

    def format(self, style: Style) -> Any:
        key = frozenset(style.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format({"valign": "vcenter"} | style)
        return self._formats[key]


class Sheet:
    """Rows and columns count from 0."""

    def __init__(self, book: Book, name: str, widths: Iterable[float]) -> None:
        self.book, self.name = book, name
        self.page = book.workbook.add_worksheet(name)
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)
        self.page.set_default_row(19)
        for column, width in enumerate(widths):
            self.page.set_column(column, column, width)
        self._prefix = f"'{name}'!"
        self._values: dict[tuple[int, int], Any] = {}

    def put(self, row: int, column: int, content: Any, style: Style) -> Formula:
        """Only a `Formula` becomes one. Text stays text, whatever it looks like."""
        if isinstance(content, Formula):
            text, content = content.text.replace(self._prefix, ""), content.value()
            # The file cannot hold control characters in a stored result.
            stored = _CONTROL.sub(" ", content) if isinstance(content, str) else content
            self.page.write_formula(row, column, text, self.book.format(style), stored)
        elif isinstance(content, str):
            self._text(row, column, content, style)
        elif content is None:
            self.page.write_blank(row, column, None, self.book.format(style))
        else:
            content = float(content)
            self.page.write_number(row, column, content, self.book.format(style))
        self._values[row, column] = content
        return Formula(self._prefix + xl_rowcol_to_cell(row, column, True, True), lambda: content)

    def down(self, row: int, column: int, contents: Iterable[Any], style: Style) -> Formula:
        cells = [self.put(at, column, content, style) for at, content in enumerate(contents, row)]
        return self.range(row, column, len(cells), 1)

    def range(self, row: int, column: int, height: int, width: int) -> Formula:
        """Its value is a list of rows or, if it is one cell wide or high, of cells."""

        def value() -> list[Any]:
            rows = [
                [self._values.get((row + down, column + across)) for across in range(width)]
                for down in range(height)
            ]
            return rows if min(height, width) > 1 else [cell for cells in rows for cell in cells]

        area = xl_range_abs(row, column, row + height - 1, column + width - 1)
        return Formula(self._prefix + area, value)

    def wide(self, row: int, columns: tuple[int, int], content: Any, style: Style) -> Formula:
        """`put` across several columns."""
        self.page.merge_range(row, columns[0], row, columns[1], "", self.book.format(style))
        return self.put(row, columns[0], content, style)

    def paragraph(
        self, row: int, columns: tuple[int, int], text: str, style: Style, per_line: int
    ) -> None:
        """A merged cell does not grow by itself, so its height is set from the text's length."""
        self.wide(row, columns, text, style | {"text_wrap": True})
        lines = sum(len(line) // per_line + 1 for line in text.split("\n"))
        self.page.set_row(row, min(15 * lines + 5, 400))

    def link(self, row: int, column: int, text: str, to: "Sheet", style: Style) -> None:
        self.page.write_url(row, column, f"internal:{to._prefix}A1")
        self.put(row, column, text, style | LINK)

    def heading(self, title: str, remark: str) -> None:
        self.page.set_row(0, 34)
        self.put(0, 1, title, TITLE)
        self.put(1, 1, remark, REMARK)

    def _text(self, row: int, column: int, text: str, style: Style) -> None:
        # Without the prefix, "=1+1" would turn into a formula as soon as its cell is edited.
        if text.startswith(("=", "+", "-", "@", "'")):
            style = style | {"quote_prefix": True}
        if text.startswith("<r>"):
            # XlsxWriter would take the whole for its own markup, but escapes the pieces.
            pieces = text[0], text[1], text[2:]
            self.page.write_rich_string(row, column, *pieces, self.book.format(style))
        else:
            self.page.write_string(row, column, text, self.book.format(style))
