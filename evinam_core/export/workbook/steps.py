"""The Working sheet's list of named steps."""

from typing import Any

from evinam_core.export.workbook.formulas import Formula
from evinam_core.export.workbook.sheets import HEADER, LEFT, REMARK, RIGHT, ROW, Sheet

_TOP = 3


class Steps:
    """Each step is a row, so that a formula stays short and a reader can follow it."""

    def __init__(self, sheet: Sheet, width: int) -> None:
        """A step has at most ``width`` results."""
        self.sheet, self.row = sheet, _TOP
        self._free_column = width + 4
        sheet.page.set_column(3, width + 40, 22)

    def section(self, title: str, headers: tuple[str, ...] = ()) -> None:
        self.row += self.row > _TOP
        self.sheet.wide(self.row, (1, 2), title, HEADER | LEFT)
        for at, header in enumerate(headers or [None]):
            self.sheet.put(self.row, 3 + at, header, HEADER | RIGHT)
        self.row += 1

    def add(self, name: str, content: Any) -> Formula:
        return self.add_several(name, [content])[0]

    def add_several(self, name: str, contents: list[Any]) -> list[Formula]:
        row, self.row = self.row, self.row + 1
        self.sheet.wide(row, (1, 2), name, ROW | LEFT)
        return [self.sheet.put(row, 3 + at, each, ROW | RIGHT) for at, each in enumerate(contents)]

    def last(self, width: int) -> Formula:
        """The results of the latest step, as a range."""
        return self.sheet.range(self.row - 1, 3, 1, width)

    def since(self, row: int, output: int = 0) -> Formula:
        """One result of each step from ``row`` on, as a range."""
        return self.sheet.range(row, 3 + output, self.row - row, 1)

    def table(self, columns: dict[str, list[Any]]) -> list[Formula]:
        """Constants that the steps need, to the right of them."""
        ranges = []
        for at, (header, cells) in enumerate(columns.items(), self._free_column):
            self.sheet.put(_TOP, at, header, HEADER | RIGHT)
            ranges.append(self.sheet.down(_TOP + 1, at, cells, ROW | RIGHT | REMARK))
        self._free_column += len(columns) + 1
        return ranges
