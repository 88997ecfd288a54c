import numpy as np
import pandas as pd
import pytest

from evinam_core.data.checks.isolated import find_isolated
from evinam_core.data.read.corrections import as_missing, correct
from tests.evinam_core.data.checks.concern_cases import (
    N,
    left,
    price,
)


@pytest.mark.parametrize(("odd", "count"), [(9999, 1), (-99, 3), (999, 200), (4000, 2), (200, 1)])
def test_isolated_values_can_be_made_missing(odd, count):
    table = pd.DataFrame({"age": np.r_[np.arange(N) % 72 + 18, [odd] * count]})
    found = find_isolated(table["age"])
    assert found.rows.tolist() == list(range(N, N + count))
    corrected, _ = correct(table, {"age": as_missing(table["age"].iloc[found.rows])})
    assert corrected["age"].isna().tolist() == [False] * N + [True] * count
    assert table["age"].notna().all()


def test_an_isolated_date():
    days = pd.Series([*pd.date_range("2020", periods=50), pd.Timestamp("1900")], name="day")
    assert "1900-01-01 in row 51" in find_isolated(days).describe()


@pytest.mark.parametrize("values", [price**4, price * left, left * 99, pd.Series(range(100))])
def test_tails_zeros_and_an_honest_99_are_not_isolated(values):
    assert find_isolated(values) is None
