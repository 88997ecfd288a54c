"""Tables that come with types of their own: Parquet, ARFF and frames from OpenML."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api import types

from evinam_core.data.limits import check_shape
from evinam_core.data.read.layout import distinct_names
from evinam_core.data.read.unpacked import check_parquet
from evinam_core.errors import InputError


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
    # The parser knows no dates, so they go through as text.
    text = re.sub(r"(?im)^(@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+)date\b.*", r"\1string", text)
    try:
        parsed = arff.loads(text)
    except Exception as error:
        line = getattr(error, "line", -1)
        where = f" at line {line}" if line > 0 else ""
        raise DamagedFileError(f"The ARFF file is malformed{where}.") from error
    frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    for name, kind in parsed["attributes"]:
        if isinstance(kind, list):
            frame[name] = pd.Categorical(frame[name], categories=list(dict.fromkeys(kind)))
    return frame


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
