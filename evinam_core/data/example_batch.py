"""A batch to try screening on: real rows from one end of a table, with a few planted faults."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.data.roles import kind_of
from evinam_core.text.formatting import format_value

_MOST_ROWS = 200
_ROWS_PER_FAULT = 5
_SHARE = 1 / 3
_CENTURY = "a wrong century"
_SLIPS = {
    "a slipped decimal point": lambda value: value * 10,
    "the code −99": lambda value: -99,
    "a wrong unit": lambda value: value * 1000,
}


class ExampleBatch(NamedTuple):
    """``shift`` completes "rows in which …". ``faults`` says what was done, by position."""

    rows: pd.DataFrame
    shift: str
    faults: dict[int, str]


def example_batch(table: pd.DataFrame, features: Sequence[str], seed: int = 0) -> ExampleBatch:
    """Rows chosen by the first of ``features`` that divides them. Faults go in the others first.

    >>> batch = example_batch(pd.DataFrame({"dose": range(1, 31)}), ["dose"])
    >>> len(batch.rows), batch.shift, len(batch.faults)
    (10, 'dose is 21 or more', 2)
    >>> days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=30)})
    >>> example_batch(days, ["day"]).rows["day"].min().year
    1924
    """
    rng = np.random.default_rng(seed)
    ends = ((name, _one_end(table[name])) for name in features)
    shifted, (chosen, shift) = next(
        ((name, end) for name, end in ends if end), ("", (np.ones(len(table), bool), ""))
    )
    positions = np.sort(rng.permutation(np.flatnonzero(chosen))[:_MOST_ROWS])
    rows = table.iloc[positions].reset_index(drop=True)
    faults: dict[int, str] = {}
    for name, kind in _plan(rows, sorted(features, key=lambda name: name == shifted)):
        cells = rows[name].astype(float) if kind in _SLIPS else rows[name].copy()
        usable = cells.notna() & (cells != 0) & (cells != -99) & ~rows.index.isin(faults)
        if not usable.any() or len(faults) >= len(rows) // _ROWS_PER_FAULT:
            continue
        row = int(rng.choice(np.flatnonzero(usable)))
        was = cells[row]
        if kind in _SLIPS:
            cells[row] = _SLIPS[kind](was)
        elif kind == _CENTURY:
            cells[row] = was + pd.DateOffset(years=-100 if was.year > 1900 else 100)
        else:
            cells = cells.astype(object).map(format_value, na_action="ignore")
            cells[row] += cells[row][-1:] + "x"
        rows[name] = cells
        faults[row] = f"{kind}: {name} was {format_value(was)}"
    return ExampleBatch(rows, shift, faults)


def _one_end(cells: pd.Series) -> tuple[np.ndarray, str] | None:
    """About the top third of a column, or the label nearest to a third, if that is a real cut."""
    known = cells.dropna()
    if known.nunique() < 2:
        return None
    if kind_of(cells) == "category":
        label = (known.value_counts(normalize=True) - _SHARE).abs().idxmin()
        chosen, words = cells == label, f"is {format_value(label)}"
    else:
        above = known[known > known.min()].min()
        least = max(known.sort_values().iloc[-max(1, round(len(known) * _SHARE))], above)
        chosen = cells >= least
        later = "more" if kind_of(cells) == "number" else "later"
        words = f"is {format_value(least)} or {later}"
    enough = chosen.sum() >= min(20, len(cells) // 4)
    return (chosen.to_numpy(bool, na_value=False), f"{cells.name} {words}") if enough else None


def _plan(rows: pd.DataFrame, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each kind of fault once, with the column to put it in."""
    numbers = [n for n in names if kind_of(rows[n]) == "number" and rows[n].nunique() > 2]
    # A measurement has a unit and a decimal point, which a year or a grade has not.
    numbers = [n for n in numbers if rows[n].nunique() > len(rows) / 4] or numbers
    for turn, kind in enumerate(_SLIPS if numbers else ()):
        yield numbers[turn % len(numbers)], kind
    labels = [n for n in names if kind_of(rows[n]) == "category"]
    for name in labels[: 1 if numbers else 3]:
        yield name, "a mistyped label"
    dates = [n for n in names if kind_of(rows[n]) == "date"]
    if dates and not numbers:
        yield dates[0], _CENTURY
