"""What the user may tell the reader, and what the reader tells the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from evinam_core.errors import InputError

Kind = Literal["number", "date", "category"]
KINDS: tuple[Kind, ...] = ("number", "date", "category")

Replacements = Mapping[str, str | None]
"""What each of a column's values is read as. ``None`` is missing."""
Corrections = Mapping[str, Replacements]
"""`Replacements` by a column's name."""


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader. ``None`` leaves the decision to it.

    Parameters
    ----------
    separator : str, optional
        The one character between a text file's cells.
    decimal : {".", ","}, optional
        Settles numbers that can be read both ways, such as ``1,234``.
    header_row : int, optional
        Counts from 1, as a spreadsheet does. 0 means that there is no header.
    sheet : str, optional
        The name of a workbook's sheet.
    encoding : str, optional
        A text file's encoding, such as ``"cp1252"``.
    day_first : bool, optional
        Settles dates that can be read both ways, such as ``01/02/2024``.
    types : dict
        ``"number"``, ``"date"`` or ``"category"``, by a column's name.
    ignore : tuple of str
        Columns that are not read at all.
    corrections : dict
        By a column's name, what some of its values are read as, such as
        ``{"age": {"999": None}, "town": {"Elly": "Ely"}}``. ``None`` makes a value missing, and
        ``""`` stands for the missing cells. Write numbers with a point, and dates as 2024-01-31.

    Examples
    --------
    >>> from evinam_core.data.tables import read_with_notes
    >>> read_with_notes(b"a;b\\n1,234;2\\n", ReadOptions(decimal=",")).table["a"].item()
    1.234
    """

    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
    types: Mapping[str, Kind] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    corrections: Corrections = field(default_factory=dict)

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"The separator must be one character, such as ';', not {mark!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError("The header row counts from 1; 0 means that there is no header.")
        for name, kind in self.types.items():
            if kind not in KINDS:
                raise InputError(f"The type of {name!r} must be one of {KINDS}, not {kind!r}.")
        object.__setattr__(self, "corrections", plain_corrections(self.corrections))


def plain_corrections(corrections: Any) -> dict[str, dict[str, str | None]]:
    """A copy with every value as text, which JSON can hold.

    >>> plain_corrections({"age": {999: None, 0: 1}})
    {'age': {'999': None, '0': '1'}}
    """
    if not isinstance(corrections, Mapping) or not all(
        isinstance(each, Mapping) for each in corrections.values()
    ):
        raise InputError("Write corrections by column and value, such as {'age': {'999': None}}.")
    return {
        str(name): {value_text(old): value_text(new) or None for old, new in each.items()}
        for name, each in corrections.items()
    }


def value_text(value: Any) -> str:
    """How a correction names a value of a typed column. No digit is lost.

    >>> [value_text(value) for value in (999.0, -0.5, datetime(1900, 1, 1), True, None)]
    ['999', '-0.5', '1900-01-01', 'True', '']
    """
    if value is None or value != value:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@dataclass(frozen=True)
class SetAside:
    """Rows of the file, or cells of one ``column``, that are not in the table.

    ``examples`` holds the first few as (row number, content). ``data`` tells possible
    observations from furniture such as titles and totals.
    """

    reason: str
    count: int
    examples: tuple[tuple[int, str], ...]
    column: str | None = None
    data: bool = False

    def __str__(self) -> str:
        plural = "" if self.count == 1 else "s"
        what = f"row{plural}" if self.column is None else f"cell{plural} of {self.column!r}"
        row, content = self.examples[0]
        return f"{self.count:,} {what} set aside ({self.reason}). Row {row} has {content[:60]!r}."


MAX_EXAMPLES = 20
