"""Checks on what callers hand to the estimators: rows, targets and levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils import check_array, column_or_1d

from evinam_core.data.columns import Column
from evinam_core.data.examples import group_numbers, id_numbers, with_target_last
from evinam_core.data.limits import FEWEST_TRAINING_ROWS, MAX_CLASSES, MAX_FEATURES
from evinam_core.data.roles import Weighting
from evinam_core.data.weights import as_weights, read_weighting
from evinam_core.errors import InputError


def has_names(X: Any) -> bool:
    """Whether it is a frame with named columns: of pandas, polars or Arrow."""
    return hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")


def as_frame(X: Any) -> pd.DataFrame:
    """A frame with its own names, and anything else with columns named x0, x1 and so on."""
    if has_names(X):
        X = X if isinstance(X, pd.DataFrame) else pa.table(X).to_pandas(date_as_object=False)
    else:
        if isinstance(X, list | tuple):
            # numpy would turn the numbers into text as soon as one cell is text.
            X = np.array(X, dtype=object)
        array = check_array(X, dtype=None, ensure_all_finite=False)
        X = pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)
    if 0 in X.shape:
        raise InputError(f"The table has {len(X)} rows and {X.shape[1]} columns. It needs both.")
    return X


def as_row(row: Any) -> Any:
    """One row as a table: from a Series, a dict, a list of cells, or a table of one row."""
    if isinstance(row, pd.Series | Mapping):
        cells = dict(row.items())
        return pd.DataFrame(
            [list(cells.values())], columns=pd.Index(list(cells), tupleize_cols=False)
        )
    table = [list(row)] if np.ndim(np.array(row, dtype=object)) == 1 else row
    if (count := len(as_frame(table))) != 1:
        raise InputError(f"relative_to must be one row, not {count:,}.")
    return table


def check_names(frame: pd.DataFrame) -> None:
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"Two columns are named {twice[0]!r}. Rename or drop one.")


def as_target(y: Any, n_rows: int) -> pd.Series:
    """One value per row, by position, keeping its name if it has one."""
    if y is None:
        raise InputError("EviNAM requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if not isinstance(y, pd.Series):
        held = np.array(y, dtype=object) if isinstance(y, list | tuple) else y
        y = pd.Series(column_or_1d(held, warn=True)).infer_objects()
    if len(y) != n_rows:
        raise InputError(f"The table has {n_rows:,} rows, but the target has {len(y):,} values.")
    return y


def numeric_target(y: pd.Series) -> np.ndarray:
    """The target as float64, NaN where there is none."""
    try:
        return Column(y.name, "number").encode(y)
    except InputError:
        text = y[pd.to_numeric(y.astype(str), errors="coerce").isna() & y.notna()].iloc[0]
        raise InputError(
            f"The target holds {str(text)!r}, which is not a number. "
            "To predict labels, use classification."
        ) from None


def class_codes(y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them: NaN where it has no class."""
    codes, found = pd.factorize(y)
    classes = pd.Series(np.asarray(found, dtype=object)).infer_objects().to_numpy()
    if classes.dtype.kind == "f" and not (np.isfinite(classes).all() and (classes % 1 == 0).all()):
        raise InputError(
            "Unknown label type: the target holds continuous numbers, not classes. "
            "To predict a number, use regression."
        )
    mixed = classes.dtype == object and len(set(map(type, classes))) > 1
    classes, positions = np.unique(classes.astype(str) if mixed else classes, return_inverse=True)
    return classes, np.append(positions, np.nan)[codes]


def rows_to_train_on(target: np.ndarray, unit: str) -> np.ndarray:
    """Mark the rows that have a target. ``unit`` names what it holds: a value or a class."""
    known = ~np.isnan(target)
    if (count := int(known.sum())) < FEWEST_TRAINING_ROWS:
        raise InputError(
            f"Too few rows have a target: {count} sample(s), "
            f"and training needs {FEWEST_TRAINING_ROWS}."
        )
    if np.ptp(target[known]) == 0:
        raise InputError(f"The target has only one {unit}, so there is nothing to predict.")
    return known


def as_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    """Each row's group as a number. A row with no label is a group of its own."""
    if groups is None:
        return None
    check_one_each("groups", groups, n_rows)
    return group_numbers(pd.Series(groups))


def check_labels(y: pd.Series, classes: np.ndarray) -> None:
    if y.notna().any() and not y.isin(classes).any():
        raise InputError(
            f"The target holds {str(y.dropna().iloc[0])!r}, and none of the model's classes, "
            f"such as {str(classes[0])!r}."
        )


def as_ids(ids: Any, frame: pd.DataFrame) -> np.ndarray | None:
    """Each row's id as a number. By default the ids are the index, if that has a name."""
    if ids is None:
        named = any(name is not None for name in frame.index.names)
        return id_numbers(frame.index) if named else None
    check_one_each("ids", ids, len(frame))
    return id_numbers(pd.Series(ids))


def check_one_each(name: str, labels: Any, n_rows: int) -> None:
    if np.shape(labels) != (n_rows,):
        raise InputError(
            f"{name} has the shape {np.shape(labels)}, for {n_rows:,} rows. "
            "Pass the column itself, with one label for each row."
        )


def weighted_rows(
    frame: pd.DataFrame, y: pd.Series, sample_weight: Any, asked: str
) -> tuple[np.ndarray, np.ndarray | None, Weighting | None]:
    """The positions of the rows that have any weight, their relative weights, and the reading.

    Where weights count cases, a position comes once for each case, and no weights are left.
    """
    if (weights := as_weights(sample_weight, len(frame))) is None:
        return np.arange(len(frame)), None, None
    rows, given = np.flatnonzero(weights), np.asarray(sample_weight, dtype=np.float64)
    known = y.iloc[rows].notna().to_numpy()
    table = with_target_last(frame, y).iloc[rows[known]]
    if read_weighting(given[rows[known]], table, asked) == "relative":
        return rows, weights[rows], "relative"
    return np.repeat(rows, np.where(known, given[rows], 1).astype(np.intp)), None, "counts"


def check_size(n_features: int, n_classes: int) -> None:
    if n_features > MAX_FEATURES:
        raise InputError(f"The table has {n_features:,} features; the limit is {MAX_FEATURES:,}.")
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"The target has {n_classes:,} classes; the limit is {MAX_CLASSES:,}. "
            "To predict a number, use regression."
        )


def check_share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")
