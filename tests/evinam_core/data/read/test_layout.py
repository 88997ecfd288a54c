"""Subtotals, summaries and other tables on the same sheet."""

import numpy as np
import pytest

from evinam_core.data.tables import SetAsideWarning, read_table, read_with_notes
from evinam_core.errors import InputError

HEADER = "area,shop,staff,sales\n"
EAST = "East,a,3,120.5\nEast,b,5,300\nEast,c,2,79.5\n"
WEST = "West,a,7,410\nWest,d,4,190\n"
NORTH = "North,b,6,250\n"
CLEAN = HEADER + EAST + WEST + NORTH


def grouped(east, west, north, end=""):
    return f"{HEADER}{EAST}{east}\n{WEST}{west}\n{NORTH}{north}\n{end}"


def table(text, **options):
    return read_table(text.encode(), **options).to_dict("list")


TOTALS = {
    "excel": grouped(
        "East Total,,,500", "West Total,,,600", "North Total,,,250", "Grand Total,,,1350"
    ),
    "averages": grouped("East Average,,,166.7", "West Average,,,300", "North Average,,,250"),
    "one word": grouped("Subtotal,,10,500", "Subtotal,,11,600", "Subtotal,,6,250"),
    "second column": grouped("East,Total,10,500", "West,Total,11,600", "North,Total,6,250"),
    "nested": grouped("Total,,10,500", "Total,,11,600", "Total,,6,250", "Total,,27,1350"),
    "no label": grouped(",,10,500\n", ",,11,600\n", ",,6,250\n", ",,27,1350"),
    "finnish": grouped("Yhteensä,,10,500", "Yhteensä,,11,600", "Yhteensä,,6,250"),
    "bare formulas": CLEAN + ",,27,1350\n,,4.5,225\n",
    "on top": HEADER + "Total,,27,1350\n" + EAST + WEST + NORTH,
    "statistics": CLEAN + "Mean,,4.5,225\nStd dev,,1.9,121\nMin,,2,79.5\nMax,,7,410\n",
}


@pytest.mark.parametrize("text", TOTALS.values(), ids=TOTALS)
def test_totals_are_set_aside_and_listed(text):
    assert table(text) == table(CLEAN)
    reading = read_with_notes(text.encode())
    listed = [row for entry in reading.set_aside for row, _ in entry.examples]
    written = [number for number, line in enumerate(text.splitlines(), 1) if line][1:]
    assert sorted([*listed, *reading.row_numbers]) == written


@pytest.mark.filterwarnings("ignore::evinam_core.data.tables.SetAsideWarning")
@pytest.mark.parametrize(
    "row", ["Total,,4,88", "Subtotal,a,1,5", "Total Recall,b,2,9", ",,3,70", "\nEast,z,few,low"]
)
def test_data_that_resembles_furniture_stays(row):
    assert len(table(HEADER + EAST + row + "\n" + WEST + "Max,e,1,7\n")["area"]) == 7


def test_a_bare_row_of_means_is_set_aside():
    assert table("k,n\na,1\nb,2\nc,4\nd,9\ne,3\nf,1\n,3.333333333\n")["n"] == [1, 2, 4, 9, 3, 1]


def test_small_counts_with_missing_labels_do_not_pass_for_sums():
    rng = np.random.default_rng(0)
    for _ in range(60):
        labels = rng.choice(["a", "b", "c", "", "Total"], 40, p=[0.3, 0.3, 0.2, 0.1, 0.1])
        rows = [f"{label},{rng.integers(2)},{rng.integers(6)}\n" for label in labels]
        assert len(table("k,x,y\n" + "".join(rows) + "a,1,1\n")["k"]) == 41


@pytest.mark.parametrize(
    ("other", "header_row"),
    [
        ("\nyear,budget\n2023,900\n2024,950\n", 9),
        (",,,\nTargets,,,\narea,goal,,\nEast,900,,\nWest,950,,\n", 10),
        ("shop,area,sales,staff\nb,East,90,2\nc,West,95,3\n", 8),
    ],
)
def test_a_table_below_is_set_aside_and_can_be_chosen(other, header_row):
    with pytest.warns(SetAsideWarning, match=f"another table.*row {header_row}"):
        assert table(CLEAN + other) == table(CLEAN)
    assert {len(cells) for cells in table(CLEAN + other, header_row=header_row).values()} == {2}


def test_a_much_longer_table_below_is_asked_about():
    text = CLEAN + "\ntown,road,doors,rent\n" + "Ayr,High,2,500\n" * 30
    with pytest.raises(InputError, match=r"rows 1 and 9\. Choose the header row"):
        table(text)
    assert table(text, header_row=9)["rent"] == [500] * 30


def test_a_short_table_beside_is_left_out_but_a_spacer_column_splits_nothing():
    def beside(cells):
        return "".join(f"{a},,{b}\n" for a, b in zip(CLEAN.splitlines(), cells, strict=True))

    text = beside(["code,rate", "x,0.1", "y,0.2", *[","] * 4])
    assert table(text) == table(CLEAN)
    assert "'code', 'rate'" in read_with_notes(text.encode()).notes[0]
    assert len(table(beside(["code,rate", *["x,0.1"] * 6]))) == 6
