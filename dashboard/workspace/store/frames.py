"""Frames and arrays to Parquet and back, with exactly the types that they had.

Parquet alone loses categories that are not text, columns of mixed values and names that are not
text. So it gets plain columns, and a JSON description says how to restore each.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api.types import infer_dtype

from dashboard.workspace.store import cells
from evinam_core.data.read.stored import read_parquet

Put = Callable[[bytes, str], str]
"""Stores a file's content under a suffix, and gives its name."""
Get = Callable[[str], bytes]


def write_frame(frame: pd.DataFrame, put: Put) -> dict[str, Any]:
    plain = [_plain(column.reset_index(drop=True), put) for _, column in frame.items()]
    columns = pd.DataFrame({str(at): each for at, (each, _) in enumerate(plain)}, copy=False)
    columns.attrs = {}
    file = pa.BufferOutputStream()
    # One thread, to leave the other cores to the pages and to training.
    table = pa.Table.from_pandas(columns, preserve_index=False, nthreads=1)
    pyarrow.parquet.write_table(table, file, compression="zstd")
    return {
        "file": put(file.getvalue().to_pybytes(), "parquet"),
        "names": [*map(cells.write, frame.columns)],
        "types": [how for _, how in plain],
        "index": _write_index(frame.index, put),
        "attrs": cells.write(frame.attrs),
    }


def read_frame(written: dict[str, Any], get: Get) -> pd.DataFrame:
    stored = read_parquet(get(written["file"]))
    columns = [_restored(stored[str(at)], how, get) for at, how in enumerate(written["types"])]
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index([*map(cells.read, written["names"])], tupleize_cols=False)
    if written["index"] is not None:
        frame.index = _read_index(written["index"], get)
    frame.attrs = cells.read(written["attrs"])
    return frame


def write_series(series: pd.Series, put: Put) -> dict[str, Any]:
    return write_frame(series.to_frame(series.name), put)


def read_series(written: dict[str, Any], get: Get) -> pd.Series:
    return read_frame(written, get).iloc[:, 0]


def write_array(array: np.ndarray, put: Put) -> dict[str, Any]:
    """An array of one or two dimensions."""
    frame = pd.DataFrame(array, dtype=object if array.dtype.kind in "OU" else None, copy=False)
    return write_frame(frame, put) | {"shape": array.shape, "dtype": array.dtype.kind}


def read_array(written: dict[str, Any], get: Get) -> np.ndarray:
    array = read_frame(written, get).to_numpy().reshape(written["shape"])
    return array.astype(str if written["dtype"] == "U" else array.dtype, order="C")


def _write_index(index: pd.Index, put: Put) -> dict[str, Any] | None:
    if isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index))):
        return None
    return write_series(pd.Series(index), put)


def _read_index(written: dict[str, Any], get: Get) -> pd.Index:
    values = read_series(written, get)
    return pd.Index(values, dtype=values.dtype)


def _plain(column: pd.Series, put: Put) -> tuple[pd.Series, Any]:
    """A column that Parquet can hold, and how to get the original back."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = write_series(pd.Series(column.cat.categories), put)
        return column.cat.codes, {"levels": levels, "ordered": bool(column.cat.ordered)}
    if column.dtype == object and infer_dtype(column, skipna=False) != "string":
        return pd.Series([json.dumps(cells.write(each)) for each in column], dtype=object), "json"
    return column, str(column.dtype)


def _restored(column: pd.Series, how: Any, get: Get) -> pd.Series:
    if isinstance(how, dict):
        levels = _read_index(how["levels"], get)
        return pd.Series(pd.Categorical.from_codes(column, levels, ordered=how["ordered"]))
    if how == "json":
        return pd.Series([cells.read(json.loads(each)) for each in column], dtype=object)
    return column if str(column.dtype) == how else column.astype(how)
