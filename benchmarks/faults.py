"""Faults as they happen in tables, planted in rows whose true cells are known."""

from collections.abc import Callable

import numpy as np
import pandas as pd

# Inches and centimetres, pounds and kilograms, feet and metres, months, minutes, thousands.
_UNITS = (2.54, 2.205, 3.281, 12, 60, 1000)
_CODES = (-99, 999)

Fault = Callable[[np.ndarray, np.ndarray, np.random.Generator], None]
"""Changes numbers (rows, columns) in place, in the given column of each row."""


def _scaled(factors: tuple[float, ...]) -> Fault:
    def scale(numbers: np.ndarray, at: np.ndarray, rng: np.random.Generator) -> None:
        n = len(numbers)
        numbers[np.arange(n), at] *= rng.choice(factors, n) ** rng.choice([-1.0, 1.0], n)

    return scale


def _swap(numbers: np.ndarray, at: np.ndarray, rng: np.random.Generator) -> None:
    rows, beside = np.arange(len(numbers)), (at + 1) % numbers.shape[1]
    numbers[rows, at], numbers[rows, beside] = numbers[rows, beside], numbers[rows, at]


def _code(numbers: np.ndarray, at: np.ndarray, rng: np.random.Generator) -> None:
    numbers[np.arange(len(numbers)), at] = rng.choice(_CODES, len(numbers))


def _borrow(numbers: np.ndarray, at: np.ndarray, rng: np.random.Generator) -> None:
    numbers[np.arange(len(numbers)), at] = numbers[rng.permutation(len(numbers)), at]


FAULTS: dict[str, Fault] = {
    "wrong unit": _scaled(_UNITS),
    "slipped decimal": _scaled((10,)),
    "swapped columns": _swap,
    "code": _code,
    "another row's cell": _borrow,
}


def measures(rows: pd.DataFrame) -> pd.Index:
    """The columns that can have these faults: numbers with more than two values."""
    numbers = rows.select_dtypes("number")
    return numbers.columns[numbers.nunique() > 2]


def plant(
    rows: pd.DataFrame, columns: pd.Index, fault: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with a fault in one of ``columns`` each, and which of those cells changed."""
    before = rows[columns].to_numpy(float)
    after = before.copy()
    FAULTS[fault](after, rng.integers(len(columns), size=len(rows)), rng)
    faulty = rows.copy()
    faulty[columns] = after
    changed = ~np.isclose(before, after, rtol=1e-9, atol=0, equal_nan=True)
    return faulty, pd.DataFrame(changed, rows.index, columns)


def dirtied(rows: pd.DataFrame, share: float, rng: np.random.Generator) -> pd.DataFrame:
    """The rows with a fault in about this share of them, each kind as often."""
    columns = measures(rows)
    dirty = rows.astype(dict.fromkeys(columns, float))
    kinds = rng.integers(round(len(FAULTS) / share), size=len(rows))
    for kind, fault in enumerate(FAULTS if len(columns) else ()):
        dirty.loc[kinds == kind, columns] = plant(rows, columns, fault, rng)[0][columns][
            kinds == kind
        ]
    return dirty
