"""Type columns whose kinds and levels are known from training, however few their rows."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from evinam_core.data.columns import Column
from evinam_core.data.reader import stored
from evinam_core.data.reader.conversion import Typed, type_columns
from evinam_core.data.reader.grid import among, as_numpy, trimmed
from evinam_core.data.reader.labels import na_is_a_marker
from evinam_core.data.reader.markers import MISSING
from evinam_core.data.reader.options import ReadOptions
from evinam_core.data.reader.verbatim import Verbatim
from evinam_core.data.roles import kind_of
from evinam_core.errors import InputError

_WITNESS_ROWS = 1000
_WHOLE = re.compile(r"(-?)0*(\d+)(?:[.,]00?)?")


def type_as(source: Verbatim, columns: Mapping[str, Column], options: ReadOptions) -> Typed:
    """Read the named columns of ``source`` as those of training. The others may hold anything."""
    ready, text = {}, {}
    for name, column in columns.items():
        cells = source.cells(name)
        if isinstance(cells, pd.Series):
            if column.kind == kind_of(cells) != "category":
                ready[name] = cells
                continue
            if column.kind == "number" and cells.dtype == bool:
                ready[name] = cells.astype(np.int64)
                continue
            cells = stored.as_text(cells)
        if column.kind == "category":
            ready[name] = _labels(cells, column)
        else:
            text[name] = cells
    kinds = {name: columns[name].kind for name in text}
    beside = [cells[:_WITNESS_ROWS] for name, cells in source.text.items() if name not in columns]
    typed = type_columns(text, source.row_numbers, options, kinds, beside if text else ())
    for entry in typed.set_aside:
        name = str(entry.column)
        if entry.count > typed.columns[name].count():
            row, content = entry.examples[0]
            raise InputError(
                f"The column {name!r} held {kinds[name]}s in training, "
                f"but here it holds {content[:60]!r} (row {row})."
            )
    typed.columns |= ready
    return typed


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
