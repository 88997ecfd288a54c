import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from evinam_core import InputError
from evinam_core.data.columns import UNSEEN, Column, match_columns


@pytest.mark.parametrize(
    ("values", "kind", "encoded"),
    [
        (pd.array([200, None], "UInt8"), "number", [200, np.nan]),
        ([Decimal("1.5"), None], "number", [1.5, np.nan]),
        ([1.0, np.inf], "number", [1, np.nan]),
        (pd.to_timedelta(["1min", None]), "number", [60, np.nan]),
        ([True, None, False, True], "category", [1, np.nan, 0, 1]),
        (["b", "a", None, "a"], "category", [1, 0, np.nan, 0]),
        (["1", 1, 1.0, "x"], "category", [0, 0, 0, 1]),
        (
            pd.Categorical(["high", "low", "low"], ["low", "mid", "high"], True),
            "category",
            [1, 0, 0],
        ),
        ([datetime.date(1970, 1, 2), None], "date", [86400, np.nan]),
        (pd.to_datetime(["1970-01-01T02:00+01:00"]), "date", [3600]),
    ],
)
def test_columns_are_typed_and_encoded(values, kind, encoded):
    column = Column.of(values := pd.Series(values))
    assert column.kind == kind
    np.testing.assert_array_equal(column.encode(values), encoded)


def test_new_labels_match_exactly_first_and_then_loosely():
    column = Column("gene", "category", ("AA", "New York", "aa"))
    assert column.encode(pd.Series(["aa", "AA", " new  YORK", "Rome"])).tolist() == [
        2,
        0,
        1,
        UNSEEN,
    ]
    assert Column("lift", "category", ("False", "True")).encode(pd.Series([1, 0])).tolist() == [
        1,
        0,
    ]


def test_an_identifiers_labels_are_not_remembered():
    assert Column.of(pd.Series([f"patient {i}" for i in range(100)])).levels == ()


@pytest.mark.parametrize(("kind", "cell"), [("number", "tall"), ("date", "01/02/2024")])
def test_a_cell_of_another_kind_is_named(kind, cell):
    with pytest.raises(InputError, match=f"'height' held {kind}s.*{cell}"):
        Column("height", kind).encode(pd.Series([None, cell]))


def test_missing_and_ambiguous_columns_are_named():
    with pytest.raises(InputError, match="lacks 'age', 'sex'"):
        match_columns(["age", "sex", "bmi"], ["bmi"])
    with pytest.raises(InputError, match="'Age' and 'AGE' could each be 'age'"):
        match_columns(["age"], ["Age", "AGE"])
    with pytest.raises(InputError, match="lacks 'a'"):
        match_columns(["a", "A"], ["A"])
