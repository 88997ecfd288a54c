"""Columns of numbers that are no quantities, told by their name and their cells together."""

import re

import numpy as np

from evinam_core.data.read.cells import Cells
from evinam_core.data.read.numbers import Numbers
from evinam_core.data.read.options import Kind
from evinam_core.data.roles import words_of

_POSTAL = re.compile(r"(.* )?(zip( ?code)?|post(al)? ?code|plz|postleitzahl)|code postal")
_DATE = re.compile(r"(.* )?(?<!to )(date|datum|fecha)|(date|datum|fecha) .*")
# 1970 to 2064. Stata and SAS count from 1960, so their recent days fall below this.
_FIRST_DAY, _LAST_DAY = 25_569, 60_000


def kind_by_name(name: str, cells: Cells) -> Kind | None:
    """Labels for postcodes, and dates for days that Excel has lost the format of."""
    if not isinstance(cells.parsed, Numbers) or cells.parsed.signs:
        return None
    words = " ".join(words_of(name))
    postal, date = _POSTAL.fullmatch(words), _DATE.fullmatch(words)
    if not (postal or date):
        return None
    values = cells.parsed.with_point[np.isfinite(cells.parsed.with_point)]
    if not len(values):
        return None
    if postal:
        return "category" if (values % 1 == 0).all() and values.max() >= 1000 else None
    return "date" if values.min() >= _FIRST_DAY and values.max() <= _LAST_DAY else None
