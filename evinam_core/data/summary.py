"""A line about each column of a table."""

import pandas as pd

from evinam_core.data.cycles import clock_seconds
from evinam_core.data.roles import kind_of
from evinam_core.text.formatting import format_clock

_SHOWN_LEVELS = 4


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """Each column's type, number of missing cells, and range or commonest labels.

    >>> summarise(pd.DataFrame({"age": [31, None, 58], "town": ["Ely", "Ayr", "Ayr"]}))
              type  missing    values
    age     number        1  31 to 58
    town  category        0  Ayr, Ely
    """
    lines = [(kind_of(c), int(c.isna().sum()), _values(c)) for _, c in table.items()]
    return pd.DataFrame(lines, index=table.columns, columns=["type", "missing", "values"])


def _values(column: pd.Series) -> str:
    if not column.count():
        return ""
    kind = kind_of(column)
    if kind == "date":
        return f"{column.min().date()} to {column.max().date()}"
    if kind == "clock":
        seconds = clock_seconds(column)
        return f"{format_clock(seconds.min())} to {format_clock(seconds.max())}"
    if kind == "number":
        return f"{_number(column.min())} to {_number(column.max())}"
    counts = column.value_counts()
    shown = ", ".join(str(label)[:30] for label in counts.index[:_SHOWN_LEVELS])
    more = len(counts) - _SHOWN_LEVELS
    return f"{shown} and {more:,} more" if more > 0 else shown


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
