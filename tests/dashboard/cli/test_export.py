import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from dashboard.cli import main
from tests.evinam_core.export.models import case


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case("number").model.save("m.evinam")
    return lambda line: CliRunner().invoke(main, ["export", "m.evinam", *line.split()])


def test_the_query_reads_the_named_table_and_keeps_the_named_columns(run):
    model, rows = case("number")
    assert "reads the table 'people'" in run("-o m.sql --table people --keep id").output
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("people", database, index_label="id")
        result = pd.read_sql(Path("m.sql").read_text("utf-8"), database)
    np.testing.assert_allclose(result["prediction"], model.predict(rows), atol=1e-9)
    assert result["id"].tolist() == rows.index.tolist()
    run("-o m.sql --dialect PostgreSQL --schema care")
    assert Path("m.sql").read_text("utf-8") == model.to_sql(dialect="postgresql", schema="care")


def test_the_workbook_has_a_sheet_for_each_term(run):
    assert run("-o m.xlsx").exit_code == 0
    sheets = " ".join(openpyxl.load_workbook("m.xlsx").sheetnames)
    assert all(column.name in sheets for column in case("number").model.columns_)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-o m.csv", "must end in .sql or .xlsx"),
        ("-o m.xlsx --table people", "--table is only for a query"),
        ("-o m.sql --dialect oracle", "'oracle' is not one of"),
        ("-o m.sql --table=", "no empty names"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(run, line, words):
    result = run(line)
    assert result.exit_code and words in result.output
    assert [path.name for path in Path().iterdir()] == ["m.evinam"]
