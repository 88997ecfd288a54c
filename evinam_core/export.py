"""Tables as files that are safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

# A spreadsheet may run a cell that starts like this, even after blanks.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)?%?\s*")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> [as_text(cell) for cell in ["=1+1", "-2+3", "-2.5", -2.5, "plain"]]
    ["'=1+1", "'-2+3", '-2.5', -2.5, 'plain']
    """
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def to_csv(table: pd.DataFrame | pd.Series) -> bytes:
    """The table as CSV, with formula-like cells and headers kept as text.

    The index is written if it has a name or holds labels rather than row positions. The bytes
    are UTF-8 with a byte order mark, without which Excel garbles accents.

    >>> to_csv(pd.DataFrame({"@name": ["=A1"], "change": [-1.5]})).decode("utf-8-sig").split()
    ["'@name,change", "'=A1,-1.5"]
    """
    safe = pd.DataFrame(table)
    if any(safe.index.names) or not pd.api.types.is_integer_dtype(safe.index):
        safe = safe.reset_index(allow_duplicates=True)
    safe = safe.rename(columns=as_text)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind in "OSU":
            cells = [as_text(cell) for cell in safe.iloc[:, position]]
            safe.isetitem(position, pd.Series(cells, index=safe.index, dtype=object))
    # With both characters as the line end, a cell that holds either one is quoted.
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
