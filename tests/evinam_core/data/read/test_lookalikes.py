"""What looks like one thing and is another: codes, day numbers, years first, pivot tables."""

import pandas as pd
import pytest

from evinam_core.data.read.options import ReadOptions
from evinam_core.data.roles import kind_of, suggest_roles
from evinam_core.data.tables import read_table, read_with_notes
from evinam_core.errors import InputError


def read(name, cells, **options):
    text = "\n".join([f"{name},other", *(f"{cell},x" for cell in cells)])
    return read_with_notes(text.encode(), ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("Zip code", [98004, 98005, ""], "category"),
        ("HomePostcode", [2000, 3141], "category"),
        ("zip length", [1000, 1200], "number"),
        ("zip", [0, 1], "number"),
        ("Sale date", [45292, 45335.5, ""], "date"),
        ("Date of birth", [30000, 36000], "date"),
        ("Sales to date", [45292, 45335], "number"),
        ("date", [21000, 22000], "number"),
        ("date", [2023, 2024], "number"),
        ("update", [45292, 45335], "number"),
    ],
)
def test_a_name_changes_the_type_only_with_a_note_and_can_be_overruled(name, cells, kind):
    reading = read(name, cells)
    assert kind_of(reading.table[name]) == kind
    assert any(repr(name) in note for note in reading.notes) == (kind != "number")
    assert kind_of(read(name, cells, types={name: "number"}).table[name]) == "number"


def test_day_numbers_are_excels_dates():
    days = read("when", [45292, 36526.75, "2024-02-13"], types={"when": "date"}).table["when"]
    assert days.tolist() == list(
        map(pd.Timestamp, ["2024-01-01", "2000-01-01 18:00", "2024-02-13"])
    )


def test_dates_that_seem_to_start_with_the_year_are_not_guessed():
    cells = pd.date_range("2023-11-01", periods=30, freq="9D").strftime("%y/%m/%d")
    with pytest.raises(InputError, match="23/11/01, which seem to start with the year"):
        read("sold", cells)
    assert read("sold", cells, day_first=True).table["sold"][0] == pd.Timestamp("2001-11-23")


@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%m/%d/%y"])
def test_dates_that_end_with_the_year_are_still_read(spelling):
    days = pd.date_range("2023-11-01", periods=80, freq="29D")
    assert read("due", days.strftime(spelling)).table["due"].tolist() == list(days)


@pytest.mark.parametrize(
    "rows",
    ["East,30\ntea,10\nrye,20\nWest,9\noil,4\nham,5", "East,2\ntea,1\nrye,3\nWest,7\ntea,7"],
)
def test_a_compact_pivot_is_refused_unless_its_header_row_is_given(rows):
    content = f"Row Labels,Sales\n{rows}".encode()
    with pytest.raises(InputError, match=r"pivot table.*choose row 1"):
        read_table(content)
    assert len(read_table(content, header_row=1)) == len(rows.splitlines())


def test_a_pivot_without_groups_is_a_table():
    assert len(read_table(b"Row Labels,Sales\nEast,30\nNorth,10\nWest,25\nGrand Total,65")) == 3


@pytest.mark.parametrize(
    ("names", "last", "target"),
    [
        (["SalePrice", "area", "grade"], [3, 7, 9], "SalePrice"),
        (["price", "area", "sold"], [0, 1, 1], "sold"),
        (["price", "area", "target"], [3, 7, 9], "target"),
        (["price", "rival price", "demand"], [3, 7, 9], "demand"),
    ],
)
def test_a_lone_price_is_the_likeliest_quantity_to_predict(names, last, target):
    table = pd.DataFrame(dict(zip(names, [[1.5, 2, 4], [8, 5, 6], last], strict=True)))
    assert suggest_roles(table).target == target
