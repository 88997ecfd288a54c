import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from evinam_core import InputError
from evinam_core.data.read.corrections import as_missing, correct, followed_by, tick_box
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.roles import kind_of
from evinam_core.data.tables import read_frame, read_table, read_with_notes


def cells(column):
    return column.astype(object).where(column.notna(), None).tolist()


def read(values, replacements=None, **options):
    content = "n;a\n" + "".join(f"{at};{value}\n" for at, value in enumerate(values))
    corrections = {"a": replacements or {}}
    return read_with_notes(content.encode(), ReadOptions(corrections=corrections, **options))


@pytest.mark.parametrize(
    ("values", "replacements", "expected", "kind"),
    [
        (["3", "999", "5"], {999: None}, [3, None, 5], "number"),
        (["3,5", "-99,90"], {"-99.9": None}, [3.5, None], "number"),
        (["0", "1", "2"], {"2": "1"}, [0, 1, 1], "number"),
        (["1", "2", ""], {"1": "male"}, ["male", "2", None], "category"),
        (["Ely", "ELLY", "Ayr"], {"Elly": "Ely"}, ["Ely", "Ely", "Ayr"], "category"),
        (["Ely", "Ayr"], {"Ely": "Ayr", "Ayr": "Ely"}, ["Ayr", "Ely"], "category"),
        (["Ely", "", "Ayr"], {"Ayr": None, "": "none"}, ["Ely", "none", None], "category"),
        (["true", "false"], {"True": "sick"}, ["sick", "False"], "category"),
        (
            ["1900-01-01", "2024-03-02"],
            {"1900-01-01": None},
            [None, pd.Timestamp("2024-03-02")],
            "date",
        ),
        (["3", "4"], {"Ely": "Ayr"}, [3, 4], "number"),
    ],
)
def test_values_are_replaced_once_and_the_written_cells_stay(values, replacements, expected, kind):
    reading = read(values, replacements)
    assert (cells(reading.table["a"]), kind_of(reading.table["a"])) == (expected, kind)
    assert reading.written["a"].fillna("").tolist() == values


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([0.1 + 0.2, 0.3]),
        pd.Series([999.9, 3], dtype=np.float32),
        pd.Series([999, 3], dtype="Int64"),
        pd.Series(pd.to_datetime(["1900-01-01", "2024-01-01"])).dt.tz_localize("Asia/Tokyo"),
        read(["00:00", "08:30", "09:15"]).table["a"],
    ],
)
def test_any_value_can_be_named_in_text(column):
    table, _ = correct(column.to_frame("a"), {"a": as_missing(column.iloc[:1].unique())})
    assert np.flatnonzero(table["a"].isna()).tolist() == [0]
    assert kind_of(table["a"]) == kind_of(column)


def test_a_correction_outlasts_a_change_of_its_columns_type():
    reading = read(["3", "999"], {"999": None}, types={"a": "category"})
    assert cells(reading.table["a"]) == ["3", None]
    assert "Treated as missing in 'a': '999' (1 cell)." in reading.notes


def test_an_ordered_scale_keeps_its_order():
    scale = pd.Categorical(["top", "low", "mid"], ["low", "mid", "top"], ordered=True)
    options = ReadOptions(corrections={"a": {"low": "weak"}})
    column = read_frame(pd.DataFrame({"a": scale}), options).table["a"]
    assert column.cat.ordered and column.cat.categories.tolist() == ["weak", "mid", "top"]


def test_corrections_in_turn_are_one_correction():
    rng, labels = np.random.default_rng(0), ["a", "b", "c", None]
    start = pd.DataFrame({"a": labels})
    for _ in range(30):
        table, together = start, {}
        for old, new in rng.integers(4, size=(4, 2)):
            step = {labels[old] or "": labels[new]}
            table, together = correct(table, {"a": step})[0], followed_by(together, step)
        assert cells(correct(start, {"a": together})[0]["a"]) == cells(table["a"])


def test_corrections_go_through_json():
    options = ReadOptions(corrections={"a": {999: None, "Y": "yes"}})
    stored = json.loads(json.dumps(asdict(options)))
    assert ReadOptions(**stored).corrections == {"a": {"999": None, "Y": "yes"}}


@pytest.mark.parametrize(
    ("corrections", "words"), [({"z": {"1": None}}, "no such column"), ({"a": [9]}, "by column")]
)
def test_a_mistaken_correction_is_refused(corrections, words):
    with pytest.raises(InputError, match=words):
        read_table(b"a,b\n1,2\n", corrections=corrections)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["yes", "Y", "Yes", "no", "N", ""], ["yes", "yes", "yes", "no", "no", None]),
        (["Y", "N", "1", "0"], ["Y", "N", "Y", "N"]),
        (["Ja", "J", "nein"], ["ja", "ja", "nein"]),
        (["N", "T", "F"], ["N", "T", "F"]),
        (["no", "N", "S"], ["no", "N", "S"]),
        (["Yes", "No"], ["Yes", "No"]),
    ],
)
def test_spellings_of_yes_and_no_are_merged_where_nothing_else_is_meant(values, expected):
    reading = read(values)
    assert cells(reading.table["a"]) == expected
    assert any("yes and of no" in note for note in reading.notes) == (values != expected)


@pytest.mark.parametrize(
    ("mark", "expected"),
    [("x", True), ("✓", True), ("yes", True), ("1", True), ("no", False), ("250", False)],
)
def test_a_tick_box_is_yes_and_no(mark, expected):
    table = read([mark, "", mark]).table
    table, _ = correct(table, {"a": tick_box(table["a"])})
    assert (cells(table["a"]) == ["yes", "no", "yes"]) == expected
