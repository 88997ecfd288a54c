"""Which of a CSV file's cells become numbers and dates in a workbook, and which stay text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.cells import examine
from evinam_core.data.read.dates import Dates
from evinam_core.data.read.grid import as_numpy, matches
from evinam_core.data.read.numbers import Numbers
from evinam_core.data.write.chunks import as_arrow

_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?"
_BARE = r"[-−]?[\d.,]+(e[-+]?\d+)?"
# More digits than Excel keeps, a leading zero, or an E where no program puts one, as in 10E1.
_CODE = r"-?(\d{16,}|0\d[\d.,]*|\d+e\d+|\d\d+e[-+]\d+)"
# Not with three decimals, since a point before three digits may be a group mark.
_PERCENTAGE = re.compile(r"-?(?:0|[1-9]\d{0,4})(?:\.(\d\d?|\d{4,10}))?%", re.ASCII)


@dataclass(frozen=True, slots=True)
class Formatted:
    """A number, and the Excel format that shows it as it was written."""

    value: float
    pattern: str


def cell_reader(column: pd.Series) -> Callable[[slice], list[Any]]:
    """A function that gives some rows' values.

    The cells of a CSV file arrive as Arrow's plain strings. Those that can only be a number or a
    date become one, and codes such as 00501 stay text.

    >>> def cells(*written):
    ...     return cell_reader(pd.Series(written, dtype=pd.ArrowDtype(pa.string())))(slice(None))
    >>> cells("2.50", "3"), cells("1.10", "1.1")
    ([Formatted(value=2.5, pattern='0.00'), 3.0], ['1.10', '1.1'])
    """
    if column.dtype != pd.ArrowDtype(pa.string()):
        return lambda rows: column.iloc[rows].tolist()
    text = as_arrow(column).fill_null("")
    cells = examine(text, None)
    parsed, spellings = cells.parsed, cells.spellings
    if isinstance(parsed, Numbers) and (parsed.mark or not parsed.ambiguous.any()):
        values = parsed.with_comma if parsed.mark == "," else parsed.with_point
        clear = np.isfinite(values) & matches(spellings, _BARE)
        if not _are_codes(spellings.filter(clear), values[clear]):
            values = _formatted(values, spellings, parsed.mark or ".")
        else:
            clear[:] = False
    elif isinstance(parsed, Dates):
        values = parsed.day_first
        clear = matches(spellings, _ISO) & (values >= np.datetime64("1901"))
    else:
        return lambda rows: text[rows].to_pylist()

    def read(rows: slice) -> list[Any]:
        picks = cells.codes[rows]
        choices = zip(clear[picks], values[picks].tolist(), text[rows].to_pylist(), strict=True)
        return [value if typed else written for typed, value, written in choices]

    return read


def percentage(text: str) -> Formatted | None:
    """A text such as 12.5% as a sheet stores it. The reader spells a workbook's cells that way."""
    if not (match := _PERCENTAGE.fullmatch(text)):
        return None
    decimals = "." + "0" * len(match[1]) if match[1] else ""
    return Formatted(float(Decimal(text[:-1]) / 100), f"0{decimals}%")


def _are_codes(spellings: pa.Array, values: np.ndarray) -> bool:
    """Whether numbers would lose something, such as the difference of clause 1.1 from 1.10."""
    fractions = (values % 1 != 0) & ~matches(spellings, ".*e.*")
    merged = len(pc.unique(spellings.filter(fractions))) > len(np.unique(values[fractions]))
    return merged or bool(matches(spellings, _CODE).any())


def _formatted(values: np.ndarray, spellings: pa.Array, mark: str) -> np.ndarray:
    """The values, with a format where Excel's own would drop closing zeros or group marks."""
    group = "," if mark == "." else "."
    grouped = as_numpy(pc.match_substring(spellings, group))
    special = matches(spellings, rf"[^e]*[{mark}]\d{{0,14}}0") | grouped
    if not special.any():
        return values
    cells = values.astype(object)
    for at, text in zip(
        np.flatnonzero(special), spellings.filter(special).to_pylist(), strict=True
    ):
        decimals = "0" * len(text.partition(mark)[2])
        pattern = ("#,##0" if grouped[at] else "0") + f".{decimals}".rstrip(".")
        cells[at] = Formatted(cells[at], pattern)
    return cells
