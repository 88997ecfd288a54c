"""Percentages, limits, short forms, periods, lists and codes: in training, and in screening."""

import datetime
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from evinam_core import EviNAMRegressor, read_table
from evinam_core.data.columns import UNSEEN, Column
from evinam_core.data.read.named import possible_dates
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.tables import read_with_notes
from evinam_core.domain.screening import read_for
from evinam_core.errors import PercentageWarning

PERCENTS = np.random.default_rng(0).integers(0, 50, 60)
SCORES = PERCENTS + np.random.default_rng(1).integers(1, 9, 60)


def as_csv(cells, name="v", beside=2.5):
    return pd.DataFrame({name: cells, "y": beside}).to_csv(index=False).encode()


def as_workbook(cells, shown, beside=SCORES, beside_shown="General"):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("Cover").write(0, 0, 1, book.add_format({"num_format": "0%"}))
        sheet = book.add_worksheet("Data")
        sheet.write_row(2, 1, ["v", "y"])
        sheet.write_column(3, 1, cells, book.add_format({"num_format": shown}))
        sheet.write_column(
            3, 2, beside[: len(cells)], book.add_format({"num_format": beside_shown})
        )
    return file.getvalue()


def read(cells, name="v", beside=2.5, **options):
    reading = read_with_notes(as_csv(cells, name, beside), ReadOptions(**options))
    return reading.table[name].tolist(), " ".join(reading.notes)


def fitted(table):
    return EviNAMRegressor().fit(table.drop(columns="y"), table["y"])


@pytest.mark.parametrize(
    ("shown", "factor"),
    [(9, 1), ("0.0%;[Red]-0.0%", 1), ('0.00"%"', 100), ("0.00\\%", 100), ("0.00_%", 100)],
)
def test_a_workbooks_percentages_are_those_that_it_shows(shown, factor):
    table = read_table(as_workbook(PERCENTS / 100, shown))
    assert table["v"].tolist() == (PERCENTS / factor).tolist()
    assert table["y"].tolist() == SCORES.tolist()


def test_percentages_in_an_open_document():
    def cell(kind, value, repeats=1):
        held = "string-value" if kind == "string" else "value"
        return (
            f'<table:table-cell table:number-columns-repeated="{repeats}" '
            f'office:value-type="{kind}" office:{held}="{value}"/>'
        )

    names = "".join(cell("string", name) for name in "abc")
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {" ".join(spaces)}><table:table table:name="Data">'
            f"<table:table-row>{names}</table:table-row>"
            '<table:table-row table:number-rows-repeated="2">'
            f"{cell('float', 0.5, 2)}{cell('percentage', 0.07)}</table:table-row>"
            "</table:table></office:document-content>",
        )
    assert read_table(file.getvalue()).to_numpy().tolist() == [[0.5, 0.5, 7]] * 2


@pytest.mark.parametrize("divisor", [1, 100])
def test_percentages_are_screened_on_the_scale_of_training(divisor):
    table = pd.DataFrame({"v": PERCENTS, "y": SCORES}) / divisor
    model = fitted(table)
    text = as_csv([f"{n}%" for n in PERCENTS], beside=[f"{n}%" for n in SCORES])
    for source in (text, as_workbook(PERCENTS / 100, "0%", SCORES / 100, "0%")):
        new = read_for(model, source)
        pd.testing.assert_frame_equal(new.typed, table)
        assert any("12% is 0.12" in note for note in new.notes) == (divisor == 100)
    for percent in (1, 30, 400):
        assert read_for(model, f"v\n{percent}%".encode()).typed["v"].item() == percent / divisor
    assert read_for(model, text, types={"v": "number"}).typed["v"].tolist() == PERCENTS.tolist()
    doubtful = b"v\n0.3%" if divisor == 100 else as_csv(PERCENTS / 100)
    assert any(". If t" in note for note in read_for(model, doubtful).notes)


def test_a_model_that_knows_of_its_percentages_needs_no_guess():
    model = fitted(pd.DataFrame({"v": PERCENTS, "y": SCORES}))
    model.units_ = {"v": "%"}
    assert read_for(model, as_csv(PERCENTS / 100)).typed["v"].tolist() == PERCENTS.tolist()
    one = read_for(model, b"v\n0.3")
    assert one.typed["v"].item() == 0.3
    assert "0.12%, not 12%" in one.notes[0]
    small = fitted(pd.DataFrame({"v": PERCENTS / 100, "y": SCORES}))
    small.units_ = {"v": "%"}
    assert read_for(small, b"v\n30%").typed["v"].item() == 30


def test_predicting_from_percentages_warns_a_model_of_fractions():
    table = read_table(as_workbook(PERCENTS / 100, "0%"))
    fractions = table.assign(v=table["v"] / 100)
    model = fitted(fractions)
    with pytest.warns(PercentageWarning, match="'v' has 12% as 12"):
        model.predict(table)
    assert model.predict(fractions) == pytest.approx(fitted(table).predict(table), rel=0.01)


NUMBERS = [
    (["<0,5", "< 0,5", "1,17", ">89", "≥90"], [0.5, 0.5, 1.17, 89, 90], "at that limit"),
    (["<5 mg", "7.5 mg", "<=5 mg"], [5, 7.5, 5], "at that limit"),
    (["£753k", "£1.17m", "£950", "(£2bn)"], [753e3, 117e4, 950, -2e9], "in full"),
    (["1,5 Mio. €", "20 k€"], [1.5e6, 2e4], "in full"),
    ([f"{n}K" for n in range(1, 12)] + ["1.2M"], [*range(1000, 12000, 1000), 1.2e6], "in full"),
]
PERIODS = [
    (["2018 Q2", "2019-Q4", "2020q1", "Q3 2021"], ["2018-04", "2019-10", "2020-01", "2021-07"]),
    (["2018M03", "2018 H2", "2021-W01"], ["2018-03", "2018-07", "2021-01-04"]),
    (["20211017", "20200229"], ["2021-10-17", "2020-02-29"]),
    (["20,211,017", "20,200,229"], ["2021-10-17", "2020-02-29"]),
    (["45,335", "45,292"], ["2024-02-13", "2024-01-01"]),
    (["202110", "202002"], ["2021-10", "2020-02"]),
]
LABELS = [
    ["1", "4", "1,4", "2,3"],
    ["10E1", "11E2", "10E0"],
    ["1.1", "1.10", "2.3"],
    ["3.8", "3.9", "3.10", "3.11"],
    ["1234567890123456001", "1234567890123456002"],
    ["AA", "Aa", "aa"],
    ["AaBb", "AABb", "aabb"],
    ["x7aQ", "X7Aq", "b2Tz"],
    ["<=50K", ">50K"],
    ["1", "2", "3", ">3"],
    ["5K", "10K"],
    ["<18", "18-65", ">65"],
]


@pytest.mark.parametrize(("cells", "expected", "note"), NUMBERS)
def test_limits_and_short_forms_are_numbers(cells, expected, note):
    values, notes = read(cells * 5)
    assert values == expected * 5
    assert note in notes


@pytest.mark.parametrize(("cells", "expected"), PERIODS)
def test_periods_and_compact_dates(cells, expected):
    assert read(cells, "date")[0] == list(map(pd.Timestamp, expected))


@pytest.mark.parametrize("cells", LABELS)
def test_codes_and_levels_stay_as_written(cells):
    assert read(cells * 3)[0] == cells * 3


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2.5", "2.50", "1.10", "1.25"], [2.5, 2.5, 1.1, 1.25]),
        (["1.10", "1.11", "1.12"], [1.1, 1.11, 1.12]),
        (["1E5", "2E3", "500"], [1e5, 2e3, 500]),
        (["2 m", "3.5 m"], [2, 3.5]),
        (["300 K", "280 K"], [300, 280]),
        (["22,88", "6,56"], [22.88, 6.56]),
        (["20211017", "20200229"], [20211017, 20200229]),
    ],
)
def test_numbers_like_them_stay_numbers(cells, expected):
    assert read(cells * 3)[0] == expected * 3


def test_a_list_of_answers_needs_evidence():
    assert read(["1", "4", "1,4"], beside=2)[0] == [1, 4, 1.4]
    assert read(["1", "4", "1,4"], types={"v": "number"})[0] == [1, 4, 1.4]
    for cells in (["1", "4", "1,4", "1,2,4"], ["1,2", "1,3", "1,4", "2,3", "2,4", "3,4"]):
        assert read(cells, beside=2)[0] == cells


def test_long_ids_stay_distinct_beside_a_missing_one():
    ids = ["9007199254740992", "9007199254740993"]
    assert read([*ids, ""])[0][:2] == ids


def test_a_new_genotype_is_not_taken_for_a_known_one():
    column = Column("v", "category", ("AA", "Aa"))
    assert column.encode(pd.Series(["Aa ", "aa"])).tolist() == [1, UNSEEN]


def test_a_type_stops_durations_being_times_of_day():
    laps = ["4:53", "12:01"] * 2
    assert read(laps, types={"v": "number"})[0] == [293, 721] * 2
    assert Column.of(read_table(as_csv(laps), types={"v": "category"})["v"]).kind == "category"
    assert read(["9am", "12 PM", "4:30 pm"])[0] == ["09:00", "12:00", "16:30"]
    book = as_workbook([datetime.timedelta(hours=hours) for hours in (2, 26.5)], "[h]:mm:ss")
    assert read_table(book, types={"v": "number"})["v"].tolist() == [7200, 95400]


def test_single_rows_are_screened_as_training_read_them():
    kinds = [*(case[0] for case in (*NUMBERS, *PERIODS)), *LABELS, ["4:53", "61:10"]]
    columns = {f"date {at}": np.resize(cells, 60) for at, cells in enumerate(kinds)}
    written = pd.DataFrame(columns | {"y": SCORES + 0.5})
    types = {f"date {len(kinds) - 1}": "number"}
    table = read_table(written.to_csv(index=False).encode(), types=types)
    model = fitted(table)
    for row in range(12):
        typed = read_for(model, written[row : row + 1].to_csv(index=False).encode()).typed
        assert typed.iloc[0].tolist() == table.iloc[row].tolist()


def test_dates_are_offered_where_only_the_values_suggest_them():
    today = (datetime.date.today() - datetime.date(1899, 12, 30)).days
    table = pd.DataFrame(
        {
            "sold": [30001, 45335, 44871],
            "x": [today - 3, today - 100, today - 2001],
            "stamp": [20211017, 20200229, np.nan],
            "wage": [30001, 45335, 44871],
            "price": [45000, 44500, 43900],
            "ticket": [20211317, 20200230, 20219999],
        }
    )
    table.loc[3] = table.loc[0] + [1, 1, 1, 1, 100, 1]
    assert list(possible_dates(table)) == ["sold", "x", "stamp"]
