"""Cells: how text becomes numbers, dates and labels."""

import csv
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest

from evinam_core.data.read.options import ReadOptions
from evinam_core.data.tables import read_with_notes
from evinam_core.errors import InputError


def read(cells, separator=",", beside="x", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([["v", "w"], *([c, beside] for c in cells)])
    return read_with_notes(out.getvalue().encode(), ReadOptions(**options))


def values(*args, **kwargs):
    return [None if pd.isna(value) else value for value in read(*args, **kwargs).table["v"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.50", "7"], [1234.5, 7]),
        (["1.234,5", "6.218"], [1234.5, 6218]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["$1,200", "-$5", "($30.50)", "7-"], [1200, -5, -30.5, -7]),
        ([" $1,200.00 ", " $-   ", " $(30.00)"], [1200, 0, -30]),
        ([" 1.200,00 € ", " -   € ", "-     5,00 € "], [1200, 0, -5]),
        ([" 1,200.00 ", " -   ", " 5.00 "], [1200, 0, 5]),
        (["12%", "7.5 %", "0.15"], [12, 7.5, 15]),
        (["12 kg", "7.5 kg"], [12, 7.5]),
        (["1e-9", "+2E3", ".5", "１２"], [1e-9, 2000, 0.5, 12]),
        (["1", "n/a", "?", "#DIV/0!", "NA", "-", "", "2"], [1, *[None] * 6, 2]),
        (["1.5", "inf", "-Infinity", "1e999"], [1.5, None, None, None]),
        (["unknown?", "1", "2", "3"], [None, 1, 2, 3]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["6.218", "1.250"], [6.218, 1.25]),
    ],
)
def test_numbers(cells, expected):
    assert values(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["00501", "10115"],
        ["NA", "DE", "FR"],
        ["None", "Mild"],
        ["2", "3", "4", "5 or more"] * 10,
        ["1.2.10", "1.3.11"],
        ["1 year", "2 years"],
        ["1,2,3", "4,5,6"],
        ["10-20", "20-30"],
        ["May", "June"],
    ],
)
def test_labels_stay_as_written(cells):
    assert values(cells) == cells


def test_identifiers_keep_their_case():
    cells = [f"{letter}{n}" for letter in "aA" for n in range(60)]
    assert values([*cells, "n/a"]) == [*cells, None]


def test_spellings_of_one_label_become_the_commonest():
    cells = [
        "são  paulo",
        "São Paulo",
        "São Paulo ",
        unicodedata.normalize("NFD", "SÃO PAULO"),
        "?",
    ]
    assert values(cells) == ["São Paulo"] * 4 + [None]
    assert read(["TRUE", "false"]).table["v"].dtype == bool
    assert values(["TRUE", "false", ""]) == ["True", "False", None]


@pytest.mark.parametrize(("other", "na"), [("Red", None), ("DE", "NA")])
def test_na_among_labels_in_a_file_that_uses_it_for_numbers(other, na):
    label = read_with_notes(f"a,b\n{other},1\nNA,NA\n".encode()).table["a"][1]
    assert (None if pd.isna(label) else label) == na


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["6.218", "1.305"], ";"), (["6,218", "1,305"], "\t"), (["6.210", "950"], ",")],
)
def test_thousands_or_decimals_is_asked_not_guessed(cells, separator):
    with pytest.raises(InputError, match=r"'v' has numbers such as 6.21.*decimal mark"):
        read(cells, separator)
    both = {values(cells, separator, decimal=mark)[0] for mark in ".,"}
    assert max(both) == pytest.approx(1000 * min(both))


def test_another_column_settles_the_decimal_mark():
    assert values(["6.218"], ";", beside="1,5") == [6218]
    assert values(["6.218"], ";", beside="1.5") == [6.218]


def test_evidence_far_down_a_column_counts():
    assert values(["1.234"] * 3000 + ["1.234.567"])[0] == 1234
    assert values(["1.5"] * 3000 + ["2,5"])[-1] == 2.5
    assert values(["501"] * 3000 + ["00501"])[-1] == "00501"


def test_mixed_currencies_are_refused_until_a_type_is_set():
    with pytest.raises(InputError, match=r"mixes \$ and €"):
        read(["$5", "€6"])
    assert values(["$5", "€6"], types={"v": "number"}) == [5, 6]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13"],
        ["2024/2/1", "2024/2/13"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["1 Feb 2024", "February 13th, 2024"],
        ["01-Feb-24", "13-Feb-24"],
        ["2/1/2024 12:00 AM", "2/13/2024 12:00:00 AM"],
        ["2024-02-01T02:00:00+02:00", "2024-02-13T00:00:00Z"],
    ],
)
def test_dates(cells):
    assert values(cells) == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 2, 13)]


@pytest.mark.parametrize("cells", [["01/02/2024"], ["01/02/2024", "13/02/2024", "02/13/2024"]])
def test_day_and_month_are_never_guessed(cells):
    with pytest.raises(InputError, match=r"01/02/2024.*order of dates"):
        read(cells)
    assert values(cells, day_first=True)[0].month == 2
    assert values(cells, day_first=False)[0].month == 1


@pytest.mark.parametrize("cells", [["Feb-24", "Dec-99"], ["02/2024", "12/1999"]])
def test_months(cells):
    assert values(cells) == [pd.Timestamp(2024, 2, 1), pd.Timestamp(1999, 12, 1)]


def test_another_column_settles_the_order_of_dates():
    assert values(["01/02/2024"], beside="12/31/2024")[0].month == 1


def test_an_impossible_date_is_set_aside():
    reading = read(["2024-01-05", "2024-02-30", "2024-03-01", "2024-04-01"])
    assert np.flatnonzero(reading.table["v"].isna()).tolist() == [1]
    assert reading.set_aside[0].examples == ((3, "2024-02-30"),)


def test_types_can_be_set():
    assert values(["007", "8"], types={"v": "number"}) == [7, 8]
    assert values(["1", "2"], types={"v": "category"}) == ["1", "2"]
    assert values(["NA"], types={"v": "category"}) == ["NA"]
    assert values(["soon"], types={"v": "date"}) == [None]
