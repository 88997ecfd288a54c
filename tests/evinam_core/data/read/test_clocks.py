import datetime
import io

import pandas as pd
import pytest
import xlsxwriter

from evinam_core import EviNAMRegressor, read_table
from evinam_core.data.roles import suggest_roles
from evinam_core.data.summary import summarise
from evinam_core.data.tables import read_with_notes
from evinam_core.domain.screening import read_for
from evinam_core.errors import InputError

TIMES = [datetime.time(*divmod(minute, 60)) for minute in range(5, 1440, 35)]
WRITTEN = [f"{time:%H:%M}" for time in TIMES]
TABLE = pd.DataFrame({"start": TIMES, "score": [time.hour / 7 for time in TIMES]})


def as_workbook(table):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, clock = book.add_worksheet(), book.add_format({"num_format": "hh:mm"})
        sheet.write_row(0, 0, table.columns)
        sheet.write_column(1, 0, table["start"], clock)
        sheet.write_column(1, 1, table["score"])
    return file.getvalue()


def as_csv(table, spelling="%H:%M"):
    starts = [time.strftime(spelling).removeprefix("0") for time in table["start"]]
    return table.assign(start=starts).to_csv(index=False).encode()


@pytest.mark.parametrize(
    "write",
    [as_csv, lambda table: as_csv(table, "%I:%M:%S %p"), as_workbook, pd.DataFrame.to_parquet],
)
def test_times_of_day_are_a_feature_and_are_read_back(write, tmp_path):
    table = read_table(write(TABLE))
    assert table["start"].tolist() == WRITTEN
    assert suggest_roles(table).features == ("start",)
    assert summarise(table).loc["start", "values"] == f"00:05 to {WRITTEN[-1]}"
    model = EviNAMRegressor().fit(table[["start"]], table["score"])
    assert model.columns_[0].kind == "clock"
    (path := tmp_path / "new").write_bytes(write(TABLE[30:31]))
    assert read_for(model, path).typed["start"].tolist() == WRITTEN[30:31]


def test_a_stray_is_set_aside_and_other_text_is_refused(tmp_path):
    reading = read_with_notes(as_csv(TABLE) + b"late,1\n")
    assert [(each.reason, each.count) for each in reading.set_aside] == [("not a time of day", 1)]
    model = EviNAMRegressor().fit(reading.table[["start"]], reading.table["score"])
    (path := tmp_path / "new.csv").write_text("start,score\nnoon,1\ndusk,2\n")
    with pytest.raises(InputError, match="held times of day in training"):
        read_for(model, path)


def test_durations_past_a_day_stay_labels():
    assert read_table(b"lap,n\n61:10,1\n45:03,2\n9:30,3\n")["lap"].tolist()[2] == "9:30"
