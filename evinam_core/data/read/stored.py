"""Tables that come with types of their own: Parquet, ARFF, JSON, SPSS, Stata and frames."""

import io
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api import types

from evinam_core.data.limits import (
    MAX_CELLS,
    MAX_ROWS,
    MAX_UNPACKED_BYTES,
    check_bytes,
    check_shape,
)
from evinam_core.data.read.layout import distinct_names
from evinam_core.data.read.unpacked import check_parquet
from evinam_core.errors import InputError

_ARFF_ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*(@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)(date|integer)\b(.*)"""
)
# ARFF spells a date's format as Java does.
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"}
_DATE_FIELDS |= {"mm": "%M", "ss": "%S", "SSS": "%f", "EEE": "%a", "Z": "%z", "XXX": "%z"}
# A comment, or the fence around pasted code, on a line of its own.
_REMARK = r"[ \t]*(?:#|//|```).*\s*"
# A column with more values than this that have no label is a quantity with a few codes in it.
_MOST_UNLABELLED = 10


class DamagedFileError(InputError):
    """A file breaks the rules of its format, so no option of the reader can help."""


def read_parquet(content: bytes, exact: bool = False) -> pd.DataFrame:
    """The columns of a Parquet file, a named index among them. ``exact`` keeps Arrow's types."""
    try:
        check_parquet(content)
        frame = (
            pyarrow.parquet.ParquetFile(pa.BufferReader(content))
            .read()
            .to_pandas(date_as_object=False, types_mapper=pd.ArrowDtype if exact else None)
        )
    except InputError:
        raise
    except Exception as error:
        raise DamagedFileError("The Parquet file is damaged or incomplete.") from error
    counter = frame.index.name is None and types.is_integer_dtype(frame.index)
    return frame.reset_index(drop=counter, allow_duplicates=True)


def is_arff(text: str) -> bool:
    """Whether text starts as an ARFF file does."""
    return bool(re.match(r"(?i)(?:\s*+%.*+)*+\s*@relation\s", text))


def read_arff(text: str) -> pd.DataFrame:
    """The columns of an ARFF file; its nominal attributes are categories."""
    import arff

    # Sparse rows of a few bytes are filled out to every attribute.
    attributes = len(re.findall(r"(?im)^[ \t]*@attribute\s", text))
    check_shape(text.count("\n") - attributes, attributes)
    # The parser knows no dates, and cuts the fractions off an "integer", which Weka keeps.
    declared = {
        name.strip("'\""): (kind.lower(), rest.strip().strip("'\""))
        for _, name, kind, rest in _ARFF_ATTRIBUTE.findall(text)
    }
    text = _ARFF_ATTRIBUTE.sub(
        lambda line: line[1] + ("string" if line[3].lower() == "date" else "numeric"), text
    )
    try:
        parsed = arff.loads(text)
    except Exception as error:
        line = getattr(error, "line", -1)
        where = f" at line {line}" if line > 0 else ""
        raise DamagedFileError(f"The ARFF file is malformed{where}.") from error
    frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    for name, levels in parsed["attributes"]:
        kind, spelling = declared.get(name, ("", ""))
        if isinstance(levels, list):
            frame[name] = pd.Categorical(frame[name], categories=list(dict.fromkeys(levels)))
        elif kind == "integer":
            frame[name] = _whole_if_possible(frame[name])
        elif spelling:
            with suppress(KeyError, ValueError, re.error):  # Then they are typed as any text is.
                frame[name] = pd.to_datetime(frame[name], format=_strptime(spelling), utc=True)
                frame[name] = frame[name].dt.tz_convert(None)
    return frame


def _strptime(spelling: str) -> str:
    """A Java date format in Python's spelling.

    >>> _strptime("yyyy-MM-dd'T'HH:mm")
    '%Y-%m-%dT%H:%M'
    """
    fields = r"'([^']*)'?|([a-zA-Z])\2*"
    return re.sub(fields, lambda part: _DATE_FIELDS[part[0]] if part[2] else part[1], spelling)


def is_json(text: str) -> bool:
    """Whether text starts as JSON records do, one to a line or in a list."""
    return bool(re.match(rf'(?:{_REMARK})*+\s*(\[\s*)?\{{\s*"', text))


def read_json(text: str) -> pd.DataFrame:
    """A row for each record. Text stays text here, to be typed as a CSV file's is."""
    text = re.sub(f"(?m)^{_REMARK}", "", text)
    if not re.match(r"\s*\[", text):
        check_shape(text.count("\n"), 1)
        text = "[" + re.sub(r"\}[ \t]*[\r\n]\s*\{", "},{", text) + "]"
    refusal = "The file is JSON, but not one complete record for each row. Save it as CSV."
    try:
        records = json.loads(text)
        names = {name for record in records for name in dict.keys(record)}
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedFileError(refusal) from error
    # Every record is filled out to all the names that any of them has.
    check_shape(len(records), len(names))
    frame = pd.DataFrame(records)
    if len(frame) == 1 and any(isinstance(cell, list | dict) for cell in frame.iloc[0]):
        raise DamagedFileError(refusal)
    return frame


def statistics_program(content: bytes) -> str | None:
    """Which of SPSS and Stata wrote a file, if either."""
    if re.match(rb"\$FL[23]@", content):
        return "SPSS"
    return "Stata" if re.match(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", content) else None


def read_labelled(content: bytes, program: str) -> pd.DataFrame:
    """The columns of an SPSS or Stata file, with value labels in place of their codes."""
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    try:
        _, facts = read(io.BytesIO(content), metadataonly=True)
        columns = max(1, facts.number_columns)
        row_bytes = sum(max(8, width) for width in facts.variable_storage_width.values()) or 1
        check_shape(facts.number_rows or 0, columns)
        check_bytes((facts.number_rows or 0) * row_bytes, unpacked=True)
        # SPSS need not state its number of rows.
        most = min(MAX_ROWS, MAX_CELLS // columns, MAX_UNPACKED_BYTES // row_bytes)
        frame, facts = read(io.BytesIO(content), row_limit=facts.number_rows or most + 1)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise DamagedFileError(f"The {program} file is damaged or incomplete.") from error
    if len(frame) > most:
        raise InputError(f"The table has over {most:,} rows, which is the limit at its width.")
    for name, column in frame.items():
        labels = facts.variable_value_labels.get(name)
        frame[name] = _with_labels(column, labels) if labels else _whole_if_possible(column)
    return frame


def _with_labels(codes: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Categories in the order of their codes. A code without a label stands for itself."""
    used = pd.Series(sorted(set(codes.dropna()) - {""}))
    unlabelled = int((~used.isin(labels)).sum())
    if unlabelled == len(used):
        return _whole_if_possible(codes)
    written = zip(used, as_text(used).to_pylist(), strict=True)
    names = {code: labels.get(code) or text for code, text in written}
    if unlabelled > _MOST_UNLABELLED:
        return codes.map(names)
    return codes.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values()))))


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """Integers that a format stores as floats, as a CSV file would give them."""
    whole = (
        column.dtype == np.float64 and ((column == column.round()) & (column.abs() < 2**53)).all()
    )
    return column.astype(np.int64) if whole else column


def plain_columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Columns under distinct text names, in the few dtypes that the rest of EviNAM sees.

    Those are int64, float64, bool, datetime64 without a zone, and category. Anything else comes
    back as objects, to be typed as text.
    """
    if frame.empty:
        raise InputError("The table has no rows.")
    check_shape(*frame.shape)
    names = distinct_names([str(name) for name in frame.columns])
    columns = (column for _, column in frame.reset_index(drop=True).items())
    return dict(zip(names, map(_plain, columns), strict=True))


def as_text(column: pd.Series) -> pa.Array:
    """A column's cells as text, empty where missing."""
    if column.dtype == np.float64:
        # Arrow writes 3.0 as 3, which is the better label.
        return pa.array(column).cast(pa.string()).fill_null("")
    texts = column.astype(object).where(column.notna(), "")
    return pa.array(map(str, texts), pa.string())


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    if types.is_datetime64_any_dtype(column):
        return column.dt.tz_convert(None) if column.dt.tz else column
    if types.is_timedelta64_dtype(column):
        return column.dt.total_seconds()
    if types.is_bool_dtype(column):
        return column.astype(object if column.hasnans else bool)
    if types.is_integer_dtype(column) and not column.hasnans and column.max() < 2**63:
        return column.astype(np.int64)
    if types.is_numeric_dtype(column) or types.infer_dtype(column) == "decimal":
        return column.astype(np.float64).replace([np.inf, -np.inf], np.nan)
    return column.astype(object)
