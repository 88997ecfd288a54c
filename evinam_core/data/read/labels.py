"""Read a column of labels."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.columns import case_matters, label_key
from evinam_core.data.read.grid import among
from evinam_core.data.read.markers import MISSING

_BOOLEANS = {"true": "True", "false": "False"}


def parse_labels(cells: pa.Array, codes: np.ndarray, na_is_missing: bool) -> tuple[pd.Series, int]:
    """The column whose rows are ``cells[codes]``, and how many spellings were merged away.

    Spellings that differ only in case, spaces or Unicode form become the commonest of them,
    but genotypes and ids keep their case.
    ``na_is_missing`` says that the file writes NA for a missing number.

    >>> cells = pa.array(["North", "north", "NA", "?"])
    >>> parse_labels(cells, np.array([0, 0, 1, 2, 3]), False)[0].tolist()
    ['North', 'North', 'North', 'NA', nan]
    """
    missing = among(cells, MISSING)
    # Identifiers may differ in case alone, and would be slow to fold.
    if len(cells) > max(100, 0.9 * len(codes)):
        return pc.if_else(missing, None, cells).take(codes).to_pandas(), 0

    spellings = cells.to_pylist()
    absent = set(cells.filter(missing).to_pylist())
    keep_case = case_matters(set(spellings) - absent)
    keys = [label_key(text, keep_case) for text in spellings]
    if "NA" in spellings and na_is_a_marker(set(spellings) - absent - {"NA"}, na_is_missing):
        absent.add("NA")

    commonest: dict[str, str] = {}
    for at in np.argsort(-np.bincount(codes, minlength=len(spellings)), kind="stable").tolist():
        if spellings[at] not in absent:
            commonest.setdefault(keys[at], spellings[at])
    boolean = bool(commonest) and commonest.keys() <= _BOOLEANS.keys()
    if boolean:
        commonest = {key: _BOOLEANS[key] for key in commonest}

    labels = [None if s in absent else commonest[k] for s, k in zip(spellings, keys, strict=True)]
    positions, levels = pd.factorize(np.array(labels, dtype=object), sort=True)
    column = pd.Series(pd.Categorical.from_codes(positions[codes], levels.tolist()))
    merged = len(spellings) - len(absent) - len(commonest)
    return (column == "True" if boolean and not absent else column), merged


def na_is_a_marker(others: set[str], na_is_missing: bool) -> bool:
    """Whether NA, beside a column's other labels, stands for no value and not for Namibia."""
    if others and {text.lower() for text in others} <= {"yes", "no", "true", "false"}:
        return True
    codes = sum(bool(re.fullmatch("[A-Z]{2,5}", text)) for text in others)
    return na_is_missing and codes < len(others) / 2
