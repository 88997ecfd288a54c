"""From a table's rows to the observations that a fit takes as independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column, encode
from evinam_core.data.copies import copy_groups, first_of_each, has_repeats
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
    columns, values = _typed(frame)
    kinds = [*(column.kind == "category" for column in columns), are_classes]
    parts = [
        pd.Categorical(part) if is_label else part
        for part, is_label in zip([*values, target], kinds, strict=True)
    ]
    table = pd.DataFrame(dict(enumerate(parts)), copy=False)
    if not has_repeats(table):
        return Observations(columns, values, slice(None), np.ones(len(frame), dtype=np.intp))
    copies = copy_groups(table, labels)
    if copies.max() + 1 < FEWEST_TRAINING_ROWS:
        copies = np.arange(len(frame))
    rows, sizes = np.flatnonzero(first_of_each(copies)), np.bincount(copies)
    if len(rows) < len(frame):
        # Copies would make an identifier pass for a category.
        columns, values = _typed(frame.iloc[rows])
    if np.ptp(sizes) or has_repeats(table.iloc[rows]):
        order = _order_by_content([*values, target[rows], sizes])
        values, rows, sizes = [part[order] for part in values], rows[order], sizes[order]
    return Observations(columns, values, rows, sizes)


def _typed(frame: pd.DataFrame) -> tuple[tuple[Column, ...], list[np.ndarray]]:
    columns = tuple(Column.of(cells) for _, cells in frame.items())
    return columns, encode(columns, frame)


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
