"""Which column is predicted, which ones explain it, and which one names the rows."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from evinam_core.data.copies import equal_rows, first_of_each
from evinam_core.data.cycles import is_clock
from evinam_core.errors import InputError

Task = Literal["regression", "classification"]
Weighting = Literal["counts", "relative"]

EMPTY = "It is empty."
CONSTANT = "It has the same value in every row."
IDENTIFIER = "It is an identifier: it names rows and measures nothing."
FREE_TEXT = "It is free text: few rows share a value."

_TARGET_NAMES = {"target", "class", "label", "outcome", "response", "y"}
_CLASS_WORDS = {"class", "label", "category", "species", "type", "digit", "cluster"}
_OUTCOME_WORDS = _TARGET_NAMES | _CLASS_WORDS - {"type", "category"} | {"result", "status", "churn"}
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false"}
_ID_WORDS = {"id", "uid", "uuid", "key", "no", "nr", "number", "#", "row", "rownames", "phone"}
# A count from 1 to n under one of these names is a time axis or a planned experiment.
AXIS_WORDS = {"x", "t", "time", "year", "quarter", "month", "week", "day", "hour", "minute"}
AXIS_WORDS |= {"second", "period", "step", "age", "dose", "depth", "distance", "rank", "size"}


@dataclass(frozen=True)
class Roles:
    """What each column of a table is used for. Columns not named here are ignored.

    Parameters
    ----------
    target : str
        The column to predict.
    features : tuple of str
        The columns to predict from.
    task : {"regression", "classification"}
    row_names : str, optional
        The column that names the rows for people. Rows with different names are never copies.
    groups : str, optional
        Rows that share a value of it are not independent, and are held out together.
    time : str, optional
        If given, the latest rows are held out instead.
    weights : str, optional
        How much each row counts.
    weighting : {"auto", "counts", "relative"}
        Whether the weights are counts of cases, or only their ratios matter. ``"auto"`` takes
        small whole numbers for counts.

    Examples
    --------
    >>> Roles("pressure", ("age", "dose"), "regression", groups="patient").features
    ('age', 'dose')
    """

    target: str
    features: tuple[str, ...]
    task: Task
    row_names: str | None = None
    groups: str | None = None
    time: str | None = None
    weights: str | None = None
    weighting: Weighting | Literal["auto"] = "auto"


def suggest_roles(
    table: pd.DataFrame, target: str | None = None, *, left_out: dict[str, str] | None = None
) -> Roles:
    """Propose roles for a table's columns.

    Without ``target``, it is a column with a name such as "target" or "class", else the last one
    that can be predicted. If the table has just one price, it is the price, unless that last column
    looks like an outcome, as a yes or no does.

    Parameters
    ----------
    table : DataFrame
    target : str, optional
        The column to predict, if it is already chosen.
    left_out : dict, optional
        The result of `columns_to_leave_out`, to save computing it again.

    Returns
    -------
    Roles

    Examples
    --------
    >>> table = pd.DataFrame({"name": list("abcdef"), "age": [3, 9, 4, 7, 9, 2], "ill": [0, 1] * 3})
    >>> roles = suggest_roles(table)
    >>> roles.target, roles.features, roles.task, roles.row_names
    ('ill', ('age',), 'classification', 'name')
    """
    if table.shape[1] < 2:
        raise InputError(
            "The table needs two columns or more: one to predict, one to predict from."
        )
    if left_out is None:
        left_out = columns_to_leave_out(table)
    if target is None:
        target = _likely_target(table, left_out)
    elif target not in table.columns:
        raise InputError(f"The table has no column called {target!r}.")
    others = [name for name in table.columns if name != target]
    identifiers = [name for name in others if left_out.get(name) == IDENTIFIER]
    identifiers.sort(key=lambda name: is_number(table[name]))
    return Roles(
        target=target,
        features=tuple(name for name in others if name not in left_out),
        task=infer_task(table[target]),
        row_names=identifiers[0] if identifiers else None,
    )


def infer_task(target: pd.Series) -> Task:
    """Classification for labels, two-valued numbers and codes named like a class.

    >>> infer_task(pd.Series([3, 5, 6], name="quality")), infer_task(pd.Series([0, 1, 1]))
    ('regression', 'classification')
    """
    if not is_number(target):
        return "classification"
    distinct = target.nunique()
    coded = distinct <= 100 and not _CLASS_WORDS.isdisjoint(words_of(target.name)[-1:])
    return "classification" if distinct == 2 or (coded and is_whole(target)) else "regression"


def columns_to_leave_out(table: pd.DataFrame) -> dict[str, str]:
    """The columns that a model cannot learn from, each with the reason.

    >>> columns_to_leave_out(pd.DataFrame({"site": ["A", "A"], "depth": [1.5, 2.5]}))
    {'site': 'It has the same value in every row.'}
    """
    table = without_copies(table)
    reasons = {name: _reason(table[name]) for name in table.columns}
    if _has_unnamed_index(table):
        reasons[table.columns[0]] = IDENTIFIER
    return {name: reason for name, reason in reasons.items() if reason}


def allows_log_link(table: pd.DataFrame, roles: Roles, evidence: str = "counted") -> bool:
    """Whether the target is a number that is never negative, nor zero for learned evidence."""
    target = table[roles.target]
    if roles.task != "regression" or not is_number(target):
        return False
    return not (target <= 0 if evidence == "learned" else target < 0).any()


def is_number(column: pd.Series) -> bool:
    """Whether a column holds quantities. Booleans are labels."""
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def kind_of(column: pd.Series) -> Literal["number", "date", "clock", "category"]:
    """How a model treats a column."""
    if is_datetime64_any_dtype(column):
        return "date"
    if is_number(column):
        return "number"
    return "clock" if is_clock(column) else "category"


def without_copies(table: pd.DataFrame) -> pd.DataFrame:
    """Each row once, if many were entered again: their identifiers would pass for categories."""
    groups, distinct = np.zeros(len(table), dtype=np.int64), 0
    for groups in equal_rows(table):
        if (distinct := groups.max(initial=-1) + 1) > 0.98 * len(table):
            return table
    # A few rows that come again and again are repeated observations, not copies.
    if table.shape[1] < 2 or distinct < max(20, len(table) / 10):
        return table
    return table[first_of_each(groups)]


def _reason(column: pd.Series) -> str | None:
    values = column.dropna()
    if values.empty:
        return EMPTY
    if (values == values.iloc[0]).all():
        # One value and blanks is a tick box: the blanks carry the information.
        return CONSTANT if len(values) == len(column) else None
    if kind_of(values) in ("date", "clock"):
        return None
    if is_number(values):
        return IDENTIFIER if _numbers_the_rows(values) else None
    distinct_share = values.nunique() / len(values)
    if len(values) < 5 or distinct_share <= 0.5:
        return None
    spread = values.iloc[:: max(1, len(values) // 500)]
    if np.mean([len(str(value).split()) for value in spread]) > 4:
        return FREE_TEXT
    return IDENTIFIER if distinct_share > 0.9 else None


def _has_unnamed_index(table: pd.DataFrame) -> bool:
    """pandas and R write row numbers first, with no name, also after sorting or filtering."""
    names = list(table.columns[:2])
    if names[:1] != ["Column 1"] or "Column 2" in names or len(table) < 5:
        return False
    first = table.iloc[:, 0]
    if not is_number(first) or first.hasnans or not is_whole(first):
        return False
    years = first.between(1800, 2100).all()
    return bool(first.min() >= 0 and first.nunique() > max(1, len(first) / 4) and not years)


def _numbers_the_rows(values: pd.Series) -> bool:
    """Distinct whole numbers are common in measurements, so it takes a name or a full run too."""
    if len(values) < 5 or not is_whole(values):
        return False
    name, words = str(values.name).lower(), words_of(values.name)
    if not AXIS_WORDS.isdisjoint(word.removesuffix("s") for word in words):
        return False
    low, high = float(values.min()), float(values.max())
    named = (
        not _ID_WORDS.isdisjoint(words[-1:])
        or words[:1] in (["id"], ["unnamed"])
        or words == ["index"]
        or (name.endswith(("id", "no")) and low >= 1e8)
    )
    if not named and high - low + 1 > 1.05 * len(values):
        return False
    distinct = values.nunique()
    if named:
        return distinct > 0.9 * len(values) or (words == ["id"] and distinct > 0.1 * len(values))
    counts_rows = low in (0, 1) and len(values) >= 20 and values.is_monotonic_increasing
    return distinct == len(values) and (counts_rows or len(values) >= 500)


def _likely_target(table: pd.DataFrame, left_out: dict[str, str]) -> str:
    usable = [name for name in table.columns if name not in left_out]
    coordinates = {"x", "y"} <= {str(name).lower() for name in usable}
    telling = _TARGET_NAMES - {"y"} if coordinates else _TARGET_NAMES
    usable.sort(key=lambda name: str(name).lower() in telling)
    prices = [name for name in usable if "price" in words_of(name) and is_number(table[name])]
    prices = [name for name in prices if not _is_rate(name)] or prices
    for name in reversed(usable):
        column = table[name]
        if str(name).lower() in telling and column.nunique() == 1:
            return name  # A tick box, whose blanks mean no.
        if is_datetime64_any_dtype(column) or column.count() < len(column) / 2:
            continue
        if is_number(column) or 2 <= column.nunique() <= 100:
            vague = str(name).lower() not in telling and not _is_outcome(column)
            return prices[0] if vague and len(prices) == 1 else name
    return (usable or list(table.columns))[-1]


def _is_rate(name: object) -> bool:
    return "/" in str(name) or "per" in words_of(name)


def _is_outcome(column: pd.Series) -> bool:
    """Whether classes look like something that happened, and not like a trait such as a colour."""
    if infer_task(column) == "regression":
        return False
    labels = {str(label).lower() for label in column.dropna().unique()}
    named = not _OUTCOME_WORDS.isdisjoint(words_of(column.name))
    return named or is_number(column) or labels <= _YES_OR_NO


def is_whole(values: pd.Series) -> bool:
    """Whether a column of numbers has only whole ones."""
    numbers = values.dropna().to_numpy(dtype=float)
    return bool(np.isfinite(numbers).all() and (numbers == np.floor(numbers)).all())


def words_of(name: object) -> list[str]:
    """The words of a column's name, in lower case.

    >>> words_of("SalePrice ($)")
    ['sale', 'price']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|#", spaced.lower())
