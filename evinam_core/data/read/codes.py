"""Codes that look like numbers, and would not survive as numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import as_numpy, matches

_MOST_CHOICES = 30


def are_codes(spellings: pa.Array, rows: np.ndarray, complete: bool) -> bool:
    """Whether distinct cells, each in so many ``rows``, are lots, long ids or numbered sections.

    A ``complete`` column has no missing cell, so it can hold whole numbers of up to 18 digits.

    >>> [are_codes(pa.array(cells), np.array([2, 2]), True) for cells in
    ...  (["10E1", "11E2"], ["1E5", "2E5"], ["3.9", "3.10"], ["3.5", "3.50"])]
    [True, False, True, False]
    """
    if pc.any(pc.match_substring(spellings, ".")).as_py():
        return _are_sections(spellings, rows)
    digits = 19 if complete else 16
    if matches(spellings, rf"\d{{{digits},}}").any():
        # A float keeps 15 digits, which is enough for a round number however large.
        return bool(matches(spellings, r"\d{15,}[1-9]0*").any())
    # Scientific notation has one digit before its E.
    if not matches(spellings, r"\d\d+e\d+").any():
        return False
    one_width = len(pc.unique(pc.utf8_length(spellings))) == 1
    return one_width or bool(matches(spellings, r"\d+e\d+").mean() > 0.5)


def _are_sections(spellings: pa.Array, rows: np.ndarray) -> bool:
    """Whether the part after the point counts on from 9 to 10, as in clauses and versions."""
    if rows[as_numpy(pc.ends_with(spellings, ".10"))].sum() < 2:
        return False
    if not matches(spellings, r"\d+(\.(0|[1-9]\d?))?").all():
        return False
    minor = {int(text.split(".")[1]) for text in spellings.to_pylist() if "." in text}
    beyond_nine = [number for number in minor if number > 9]
    return min(minor) <= 9 and max(minor) - 9 <= 2 * len(beyond_nine)


def are_several_answers(spellings: pa.Array, file_has_points: bool) -> bool:
    """Whether distinct cells such as ``1,4`` list the answers chosen, and are no decimals.

    >>> cells = pa.array(["1", "4", "1,4"])
    >>> are_several_answers(cells, file_has_points=True), are_several_answers(cells, False)
    (True, False)
    """
    if not matches(spellings, r"(0|[1-9]\d?)(, ?[1-9]\d?)*").all():
        return False
    cells = [[int(part) for part in text.split(",")] for text in spellings.to_pylist()]
    lists = [cell for cell in cells if len(cell) > 1]
    if not lists or any(len(set(cell)) < len(cell) for cell in lists):
        return False
    if any(re.search(", |,.*,", text) for text in spellings.to_pylist()):
        return True
    firsts, lasts = {cell[0] for cell in cells}, {cell[-1] for cell in lists}
    if max(lasts) > _MOST_CHOICES or max(firsts) > _MOST_CHOICES:
        return False
    # The last part of a decimal is as often below the first as above it, and is no answer itself.
    ascending = len(lists) >= 6 and all(first < last for first, last in lists)
    return file_has_points or (ascending and len(lasts) >= 3 and len(lasts - firsts) <= 1)
