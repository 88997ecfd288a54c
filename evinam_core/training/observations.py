"""From a table's rows to the observations that a fit takes as independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.data.copies import copies_among, first_of_each, has_repeats
from evinam_core.data.limits import FEWEST_TRAINING_ROWS


class Observations(NamedTuple):
    columns: tuple[Column, ...]
    values: list[np.ndarray]
    """The encoded columns."""
    rows: np.ndarray | slice
    """The position in the table of each observation's first row."""
    sizes: np.ndarray
    """How many rows each stands for: itself and its copies."""


def observations(
    frame: pd.DataFrame, target: np.ndarray, are_classes: bool, labels: Sequence[np.ndarray | None]
) -> Observations:
    """Type and encode the columns, and merge each row with its copies.

    Rows that differ in one of the ``labels``, such as their ids, are never copies.
    """
    typed = [_typed(cells) for _, cells in frame.items()]
    columns, values = [column for column, _ in typed], [part for _, part in typed]
    table = [*values, target]
    if not has_repeats(table):
        return Observations(tuple(columns), values, slice(None), np.ones(len(frame), dtype=np.intp))
    labelled = [at for at, column in enumerate(columns) if column.kind == "category"]
    only_labels = are_classes and len(labelled) == len(columns)
    if only_labels or (copies := copies_among(table, labels)).max() + 1 < FEWEST_TRAINING_ROWS:
        copies = np.arange(len(frame))
    rows, sizes = np.flatnonzero(first_of_each(copies)), np.bincount(copies)
    if len(rows) < len(frame):
        values = [part[rows] for part in values]
        # Copies would make an identifier pass for a category.
        for at in labelled:
            columns[at], values[at] = _typed(frame.iloc[rows, at])
    if np.ptp(sizes) or has_repeats([part[rows] for part in table]):
        order = _order_by_content([*values, target[rows], sizes])
        values, rows, sizes = [part[order] for part in values], rows[order], sizes[order]
    return Observations(tuple(columns), values, rows, sizes)


def _typed(cells: pd.Series) -> tuple[Column, np.ndarray]:
    column = Column.of(cells)
    return column, column.encode(cells)


def _order_by_content(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A shuffle that depends on the rows' ranks, and not on the order of rows or columns.

    Training draws rows at random by position. With this, counted rows give the same model as the
    list of their cases, in whichever order that list is.
    """
    keys = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes = pd.util.hash_array(pd.factorize(column, sort=True)[0] + 2)
        # The column's total tells it from the others, so that (1, 2) and (2, 1) get different keys.
        keys += pd.util.hash_array(hashes + hashes.sum())
    return np.argsort(keys, kind="stable")
