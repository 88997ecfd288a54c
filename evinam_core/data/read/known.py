"""Type columns whose kinds and levels are known from training, however few their rows."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from evinam_core.data.columns import PLURALS, Column
from evinam_core.data.percentages import may_be_fractions, trained_on_fractions
from evinam_core.data.read import stored
from evinam_core.data.read.cells import Cells, examine
from evinam_core.data.read.conversion import Typed, type_columns
from evinam_core.data.read.grid import among, as_numpy, trimmed
from evinam_core.data.read.labels import na_is_a_marker
from evinam_core.data.read.markers import MISSING
from evinam_core.data.read.numbers import Numbers
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.read.verbatim import Verbatim
from evinam_core.data.roles import kind_of
from evinam_core.errors import InputError

_WITNESS_ROWS = 1000
_FEWEST_FRACTIONS = 5
_SMALL = (
    "All are at most 1, far below training's largest. If they are percentages that have lost "
    "their sign, multiply them by 100"
)
_EITHER = "Here 0.5% is read as 0.5. If training had it as 0.005, write these as fractions too"
_WHOLE = re.compile(r"(-?)0*(\d+)(?:[.,]00?)?")


def type_as(
    source: Verbatim,
    columns: Mapping[str, Column],
    options: ReadOptions,
    seen: Callable[[Column], pd.Series] | None = None,
    percentages: Collection[str] = (),
) -> Typed:
    """Read the named columns of ``source`` as those of training. The others may hold anything.

    ``seen`` gives values that span a column's training range, to check a guessed decimal mark
    and the scale of percentages. ``percentages`` are the columns known to have been written in %.
    """
    ready, text = {}, {}
    kinds: dict[str, Literal["number", "date", "clock"]] = {}
    for name, column in columns.items():
        cells = source.cells(name)
        if isinstance(cells, pd.Series):
            if column.kind in ("number", "date") and column.kind == kind_of(cells):
                ready[name] = cells
                continue
            if column.kind == "number" and cells.dtype == bool:
                ready[name] = cells.astype(np.int64)
                continue
            cells = stored.as_text(cells)
        if column.kind == "number" or column.kind == "date" or column.kind == "clock":
            text[name], kinds[name] = cells, column.kind
        else:
            ready[name] = _labels(cells, column)
    beside = [cells[:_WITNESS_ROWS] for name, cells in source.text.items() if name not in columns]
    typed = type_columns(text, source.row_numbers, options, kinds, beside if text else ())
    for entry in typed.set_aside:
        name = str(entry.column)
        if entry.count > typed.columns[name].count():
            row, content = entry.examples[0]
            raise InputError(
                f"The column {name!r} held {PLURALS[kinds[name]]} in training, "
                f"but here it holds {content[:60]!r} (row {row})."
            )
    if options.decimal is None:
        for name, cells in _unproven(source, text, kinds, options).items():
            _check_guess(name, cells, typed, seen(columns[name]) if seen else pd.Series([np.nan]))
    typed.columns |= ready
    for name, column in columns.items():
        if seen and column.kind == "number" and name not in options.types:
            match = _match_fractions if name in percentages else _match_percentages
            match(name, typed, partial(seen, column))
    return typed


def proven_marks(columns: Iterable[pa.Array]) -> set[str]:
    """The decimal marks that the first cells of some text columns prove."""
    parsed = (examine(cells[:_WITNESS_ROWS].fill_null(""), None).parsed for cells in columns)
    return {each.mark for each in parsed if isinstance(each, Numbers) and each.mark}


def _unproven(
    source: Verbatim, text: dict[str, pa.Array], kinds: Mapping[str, str], options: ReadOptions
) -> dict[str, Cells]:
    """The columns with cells such as 1,234, if nothing in the file proves its decimal mark."""
    found = {}
    for name, written in text.items():
        if kinds[name] == "number" and not proven_marks([written]):
            cells = examine(written, "number")
            assert isinstance(cells.parsed, Numbers)
            if cells.parsed.mark is None and cells.parsed.ambiguous.any():
                found[name] = cells
    # A workbook's stored values say nothing about its typed text.
    witnesses = source.text.values() if found and options.separator else ()
    return {} if len(proven_marks(witnesses)) == 1 else found


def _check_guess(name: str, cells: Cells, typed: Typed, seen: pd.Series) -> None:
    """Refuse a guessed decimal mark if the other suits training better, and else own up to it."""
    numbers = cells.parsed
    assert isinstance(numbers, Numbers)
    point, comma = numbers.with_point[numbers.ambiguous], numbers.with_comma[numbers.ambiguous]
    taken = typed.columns[name].iloc[np.argmax(cells.codes == numbers.ambiguous.argmax())]
    guess, other = (point, comma) if taken == point[0] else (comma, point)
    low, high, example = seen.min(), seen.max(), cells.example(numbers.ambiguous)

    def fitting(values: np.ndarray) -> int:
        return int(((low <= values) & (values <= high)).sum())

    if fitting(other) > fitting(guess):
        raise InputError(
            f"Column {name!r} has numbers such as {example}. The file suggests {guess[0]:g}, but "
            f"{other[0]:g} is more like training. Choose the decimal mark."
        )
    if guess is point and (fitting(other) or not fitting(guess)):
        typed.remarks[f"Read with a decimal point, so {example} is {guess[0]:g}"].append(name)


def _match_fractions(name: str, typed: Typed, seen: Callable[[], pd.Series]) -> None:
    """Read a bare 0.12 as 12 for a model that is known to have been trained on 12%."""
    values = typed.columns[name]
    if typed.units.get(name) == "%" or not may_be_fractions(values):
        return
    # One small number may be a small percentage. Several that are all far too small are not.
    if values.nunique() >= _FEWEST_FRACTIONS and seen().abs().max() >= 10:
        typed.columns[name] = (100 * values).round(12)
        typed.remarks["Read as percentages, as in training, so 0.12 is 12%"].append(name)
    elif (values % 1 > 0).any():
        typed.remarks["Training had percentages, so 0.12 is read as 0.12%, not 12%"].append(name)


def _match_percentages(name: str, typed: Typed, seen: Callable[[], pd.Series]) -> None:
    """Read 12% as 0.12 for a model that was trained on fractions, and point out the reverse."""
    values, signed = typed.columns[name], typed.units.get(name) == "%"
    if not (signed or (may_be_fractions(values) and values.nunique() >= _FEWEST_FRACTIONS)):
        return
    training = seen()
    low, high = training.min(), training.max()
    if not signed:
        if 10 <= high <= 100 and high / 2 <= 100 * values.max() <= 2 * high:
            typed.remarks[_SMALL].append(name)
    elif trained_on_fractions(values.to_numpy(float), low, high):
        typed.columns[name] = values / 100
        typed.remarks["Read as fractions to match training's range, so 12% is 0.12"].append(name)
    elif may_be_fractions(training):
        typed.remarks[_EITHER].append(name)


def _labels(cells: pa.Array, column: Column) -> pd.Series:
    """Known labels in training's spelling, and the others in their own."""
    encoded = cells.dictionary_encode()
    written, spellings = encoded.dictionary, trimmed(encoded.dictionary)
    labels = as_numpy(spellings)
    codes = column.encode(pd.Series(as_numpy(written), dtype=object))
    codes = np.where(codes >= 0, codes, column.encode(pd.Series(labels, dtype=object)))
    missing = among(spellings, MISSING)
    if na_is_a_marker(set(column.levels), na_is_missing=True):
        missing |= labels == "NA"
    if numbered := _numbered(column.levels):
        for at in np.flatnonzero(codes < 0):
            labels[at] = numbered.get(_number(labels[at]), labels[at])
    labels[missing] = None
    known = codes >= 0
    labels[known] = np.array(column.levels, dtype=object)[codes[known].astype(int)]
    positions, levels = pd.factorize(labels)
    return pd.Series(pd.Categorical.from_codes(positions[as_numpy(encoded.indices)], list(levels)))


def _numbered(levels: tuple[str, ...]) -> dict[str | None, str]:
    """Levels by their number, since other programs write the code 01 as 1, and 1 as 1.0."""
    counts = Counter(map(_number, levels))
    return {key: level for level in levels if (key := _number(level)) and counts[key] == 1}


def _number(label: str) -> str | None:
    whole = _WHOLE.fullmatch(label)
    return whole[1] + whole[2] if whole else None
