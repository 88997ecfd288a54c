"""Recognise a pivot table in compact form, whose groups and their items share one column."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import trimmed
from evinam_core.data.read.numbers import parse_numbers

_ROW_LABELS = re.compile(
    "row labels|zeilenbeschriftungen|étiquettes de lignes|etiquetas de fila|etichette di riga"
    "|rijlabels|rótulos de linha",
    re.IGNORECASE,
)


def has_group_rows(cells: dict[str, pa.Array]) -> bool:
    """Whether items recur under Excel's "Row Labels", or the first row adds up the next ones."""
    (name, labels), *others = cells.items()
    if not _ROW_LABELS.fullmatch(name):
        return False
    if len(pc.unique(labels)) < len(labels):
        return True
    for _, column in others[-1:]:
        first, *rest = np.nan_to_num(parse_numbers(trimmed(column)).with_point)
        return bool(first and np.isclose(np.cumsum(rest)[1:], first, rtol=1e-6, atol=0).any())
    return False
