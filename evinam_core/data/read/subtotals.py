"""Recognise subtotals between a table's rows, by their labels and their arithmetic."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import as_numpy, matches, trimmed
from evinam_core.data.roles import is_number

_WORD = (
    "(?:(?:sub-?|sous-)?total[esi]?|totaal|sum|(?:zwischen)?summe|somme|suma|(?:ins)?gesamt"
    "|(?:gesamt)?ergebnis|average|mittelwert|count|anzahl|итого?|[合小][计計])"
)
_LABEL = rf"\s*(?:(?:.* )?{_WORD}:?|{_WORD}[ :].*)\s*"
_COLUMNS_TRIED = 3


def subtotal_rows(table: pd.DataFrame, written: dict[str, pa.Array]) -> np.ndarray:
    """Which rows of a typed table sum up a group of the others.

    A label alone is not enough: Total is also a brand of fuel, and subtotal a kind of surgery.
    """
    found = np.zeros(len(table), dtype=bool)
    numbers = [column.to_numpy() for _, column in table.items() if is_number(column)]
    for name, rows in islice(_labelled(table, written), _COLUMNS_TRIED):
        found[rows] |= _named_after_group(written[name], rows) | _add_up(numbers, rows, True)
    labels = (column for _, column in table.items() if not is_number(column))
    for column in islice(labels, _COLUMNS_TRIED):
        rows = np.flatnonzero(column.isna())
        found[rows] |= _add_up(numbers, rows, False)
    return found


def _labelled(
    table: pd.DataFrame, written: dict[str, pa.Array]
) -> Iterator[tuple[str, np.ndarray]]:
    """The columns with a word for a total in some rows, each with those rows."""
    for name, cells in written.items():
        column = table[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = matches(pa.array(list(column.cat.categories), pa.string()), _LABEL)
            rows = np.flatnonzero(np.append(levels, False)[column.cat.codes])
        elif column.dtype.kind in "bifM":
            rows = np.flatnonzero(column.isna())
            rows = rows[matches(cells.take(rows), _LABEL)]
        else:
            rows = np.flatnonzero(matches(cells, _LABEL))
        if len(rows):
            yield name, rows


def _named_after_group(cells: pa.Array, rows: np.ndarray) -> np.ndarray:
    """Excel writes "East Total" below the last "East", whichever function it applies."""
    labels, above = (trimmed(cells.take(at)) for at in (rows, np.maximum(rows - 1, 0)))
    groups = pc.replace_substring_regex(labels, f"(?i) {_WORD}$", "")
    named = as_numpy(pc.and_(pc.equal(groups, above), pc.not_equal(labels, above)))
    # "Cholesterol total" can follow "Cholesterol" too, but then it comes again and again.
    once = len(pc.unique(labels.filter(named))) == named.sum() > 1
    return named & once


def _add_up(numbers: list[np.ndarray], rows: np.ndarray, labelled: bool) -> np.ndarray:
    """Which ``rows`` hold the sums of the group above them, or else of the group below."""
    if not numbers or not 0 < len(rows) <= len(numbers[0]) * 2 / 3:
        return np.zeros(len(rows), dtype=bool)
    given, (summed, telling) = np.zeros(len(rows)), np.zeros((2, 2, len(rows)))
    for column in numbers:
        values = np.append(0.0, np.nan_to_num(column))
        stated, values[rows + 1] = values[rows + 1], 0
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.add.reduceat(values, np.append(0, rows + 1))
            largest = np.maximum.reduceat(np.abs(values), np.append(0, rows + 1))
            for side, part in enumerate((slice(-1), slice(1, None))):
                equal = (stated != 0) & np.isclose(stated, sums[part], rtol=1e-3, atol=0)
                summed[side] += equal
                telling[side] += equal & (np.abs(stated) > 1.01 * largest[part])
        given += stated != 0

    # A total of subtotals has no rows of its own beside it.
    adjacent = np.diff(rows) == 1
    for side, outer in enumerate((np.append(False, adjacent), np.append(adjacent, False))):
        fits = summed[side] >= (1 if labelled else np.maximum(1, given / 2))
        proofs = (fits & (telling[side] > 0)).sum()
        if proofs >= (1 if labelled else 2) and fits[~outer].mean() >= 0.75:
            return fits | outer
    return np.zeros(len(rows), dtype=bool)
