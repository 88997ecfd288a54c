"""A file's cells as text, before anything is known about headers or types."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of text of one length; position i is row i + 1 as a spreadsheet would show it.

    ``widths`` is the number of fields that each row of a delimited file was written with.
    ``values`` holds a workbook's columns as it stores them: numbers, dates and text.
    ``notes`` say what was decided in splitting the file.
    """

    columns: list[pa.Array]
    widths: np.ndarray
    values: list[tuple[Any, ...]] | None = None
    notes: tuple[str, ...] = ()

    def rows(self, positions: np.ndarray | list[int]) -> list[list[str]]:
        """The trimmed cells of a few rows."""
        at = pa.array(positions, pa.int64())
        cells = [trimmed(column.take(at)).to_pylist() for column in self.columns]
        return [list(row) for row in zip(*cells, strict=True)]


def trimmed(cells: pa.Array) -> pa.Array:
    """Cells without the spaces and invisible padding around them."""
    return pc.utf8_trim(cells, " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff")


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match a regular expression from start to end, in any letter case."""
    return as_numpy(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$"))


def among(cells: pa.Array, words: frozenset[str]) -> np.ndarray:
    """Which cells are one of some lower-case words, in any letter case."""
    return as_numpy(pc.is_in(pc.utf8_lower(cells), pa.array(sorted(words))))


def as_numpy(values: pa.Array) -> np.ndarray:
    """A writable copy of an Arrow array."""
    return values.to_numpy(zero_copy_only=False, writable=True)
