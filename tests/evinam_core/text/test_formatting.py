import numpy as np
import pandas as pd
import pytest

from evinam_core.text.formatting import format_number, format_value, format_values


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.0, "0"),
        (100, "100"),
        (2000, "2000"),
        (9999.7, "10,000"),
        (0.99999, "1"),
        (0.000123456, "0.000123"),
        (999_999.9, "1,000,000"),
        (2_500_000, "2.5 million"),
        (300_000_000, "300 million"),
        (-1e12, "−1 trillion"),
        (4.56e21, "4.56×10²¹"),
        (-2.5e-9, "−2.5×10⁻⁹"),
        (np.float32(0.1), "0.1"),
        (float("nan"), "missing"),
        (float("-inf"), "−∞"),
    ],
)
def test_numbers(value, text):
    assert format_number(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.int64(1952), "1952"),
        (1952.0, "1952"),
        (1_318_683_096, "1,318,683,096"),
        (-122.23, "−122.23"),
        (np.True_, "True"),
        (pd.NA, "missing"),
        (pd.NaT, "missing"),
        (np.datetime64("2020-02-29"), "2020-02-29"),
        (pd.Timestamp("2020-02-29 10:00:05", tz="Asia/Tokyo"), "2020-02-29 01:00:05 UTC"),
        ("00501", "00501"),
    ],
)
def test_cells(value, text):
    assert format_value(value) == text


@pytest.mark.parametrize("centre", [1e-9, 1.0, 1997.0, 1e12, 1e18])
def test_close_values_stay_apart(centre):
    values = centre * (1 + np.array([0, 1e-11, 2e-11]))
    assert len(set(format_values(values))) == 3
