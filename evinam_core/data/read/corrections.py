"""Merge or rename a column's labels, and mark its values as missing.

Corrections are plain text, so that they can be stored and applied to other tables: by a column's
name, each value with its replacement. ``None`` makes a value missing, and `BLANK` stands for the
cells that were missing. A cell is replaced once at most, so two labels can be swapped.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column, label_key
from evinam_core.data.read.answers import answer_of
from evinam_core.data.read.options import Corrections, Replacements, value_text
from evinam_core.data.roles import kind_of
from evinam_core.errors import InputError
from evinam_core.text.formatting import listed

BLANK = ""
_SHOWN = 3


def correct(table: pd.DataFrame, corrections: Corrections) -> tuple[pd.DataFrame, dict[str, str]]:
    """The corrected table, and by column a description of the cells that changed.

    Columns and values that the table lacks are passed over. The given table is left as it is.

    >>> table = pd.DataFrame({"age": [31, 999], "town": ["Ely", "Elly"]})
    >>> table, told = correct(table, {"age": {"999": None}, "town": {"Elly": "Ely"}})
    >>> table
        age town
    0  31.0  Ely
    1   NaN  Ely
    >>> print(*told.values())
    Treated as missing in 'age': 999 (1 cell). In 'town', 'Elly' is read as 'Ely' (1 cell).
    """
    result, told = table.copy(deep=False), {}
    for name, replacements in corrections.items():
        if name in table.columns and replacements:
            column, keys = table[name], list(replacements)
            matches = _matches(column, keys)
            if (matches >= 0).any():
                result[name] = _replaced(column, matches, list(replacements.values()))
                counts = np.bincount(matches[matches >= 0], minlength=len(keys)).tolist()
                told[name] = _describe(column, replacements, dict(zip(keys, counts, strict=True)))
    return result, told


def followed_by(first: Replacements, then: Replacements) -> dict[str, str | None]:
    """One column's replacements that do what ``first`` and ``then`` do in turn.

    >>> followed_by({"Elly": "Ely"}, {"Ely": "Ayr"})
    {'Elly': 'Ayr', 'Ely': 'Ayr'}
    """
    both = {old: then.get(BLANK if new is None else new, new) for old, new in first.items()}
    both |= {old: new for old, new in then.items() if old not in first}
    return {old: new for old, new in both.items() if old != (new or BLANK)}


def as_missing(values: Iterable[Any]) -> dict[str, str | None]:
    """The replacements that make these values of a typed column missing."""
    return {value_text(value): None for value in values}


def tick_box(target: pd.Series) -> dict[str, str | None]:
    """For a target with one mark and blanks, the replacements that make it yes and no.

    >>> tick_box(pd.Series(["x", None, "x"])), tick_box(pd.Series([2.5, None]))
    ({'x': 'yes', '': 'no'}, {})
    """
    marks = target.dropna()
    if not 0 < len(marks) < len(target) or (marks != marks.iloc[0]).any():
        return {}
    mark = value_text(marks.iloc[0])
    is_tick = answer_of(mark) != 0 if kind_of(target) == "category" else mark == "1"
    return followed_by({}, {mark: "yes", BLANK: "no"}) if is_tick else {}


def _matches(column: pd.Series, keys: list[str]) -> np.ndarray:
    """For each cell the position of the key that names its value, or -1."""
    kind = kind_of(column)
    if kind == "category":
        codes, labels = pd.factorize(column)
        exact = {key: at for at, key in enumerate(keys)}
        folded = {label_key(key): at for key, at in exact.items()}
        texts = [value_text(label) for label in labels]
        found = [exact.get(text, folded.get(label_key(text), -1)) for text in texts]
        return np.array([*found, exact.get(BLANK, -1)])[codes]
    encoder = Column(column.name, kind)
    positions = {}
    for at, key in enumerate(keys):
        # A key that does not suit the column was made while it had another type.
        with suppress(ValueError, InputError):
            if key != BLANK:
                value = float(key) if kind == "number" else encoder.encode(pd.Series([key]))[0]
                # In single precision, 999.9 is held as 999.90002.
                positions[float(np.float32(value)) if column.dtype == np.float32 else value] = at
    encoded = encoder.encode(column)
    matches = np.array([*positions.values(), -1])[
        pd.Index(list(positions), float).get_indexer(encoded)
    ]
    return np.where(np.isnan(encoded), keys.index(BLANK) if BLANK in keys else -1, matches)


def _replaced(column: pd.Series, matches: np.ndarray, news: list[str | None]) -> pd.Series:
    """Numbers and dates stay so, unless one of them is given a label."""
    kind, hit = kind_of(column), matches >= 0
    used = {at: news[at] for at in np.unique(matches[hit])}
    if kind in ("number", "date") and not any(used.values()):
        return column.mask(hit)
    if kind == "number":
        with suppress(ValueError):
            numbers = np.full(len(news), np.nan)
            numbers[list(used)] = [float(new or "nan") for new in used.values()]
            return column.astype(float).mask(hit, numbers[matches])
    codes, labels = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    texts = np.array([*map(value_text, labels), None], dtype=object)
    cells = np.where(hit, np.array(news, dtype=object)[matches], texts[codes])
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        in_order = pd.Series(cells[np.argsort(codes, kind="stable")]).dropna().unique()
        return pd.Series(pd.Categorical(cells, in_order, ordered=True), column.index)
    return pd.Series(pd.Categorical(cells), column.index)


def _describe(column: pd.Series, replacements: Replacements, counts: Mapping[str, int]) -> str:
    quote = repr if kind_of(column) == "category" else str
    olds: dict[str | None, list[str]] = {}
    for old, new in replacements.items():
        if counts[old]:
            olds.setdefault(new, []).append(old)

    def values(keys: list[str]) -> str:
        return listed([quote(key) if key else "a blank" for key in keys], _SHOWN)

    def cells(keys: list[str]) -> str:
        count = sum(counts[key] for key in keys)
        return f"({count:,} cell{'s' * (count != 1)})"

    sentences = []
    if gone := olds.pop(None, None):
        sentences.append(f"Treated as missing in {column.name!r}: {values(gone)} {cells(gone)}.")
    if renamed := [
        f"{values(keys)} {'is' if len(keys) == 1 else 'are'} read as {new!r} {cells(keys)}"
        for new, keys in olds.items()
    ]:
        sentences.append(f"In {column.name!r}, {listed(renamed)}.")
    return " ".join(sentences)
