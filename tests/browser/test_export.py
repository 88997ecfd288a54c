"""The downloads under Export, on Train."""

import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd

from tests.browser.steps import go_to, press, sees, settle, take
from tests.evinam_core.export.models import case


def test_an_opened_model_is_exported(serve, visit, tmp_path):
    model, rows = case("number")
    model.save(tmp_path / "m.evinam")
    page = visit(serve().url)
    go_to(page, "Train")
    sees(page, "Open a saved model")
    page.locator("input[type=file]").set_input_files(tmp_path / "m.evinam")
    sees(page, "Save the model")
    settle(page)
    press(page, "Export")
    query = take(page, "SQLite", tmp_path).read_text("utf-8")
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("rows", database)
        predicted = pd.read_sql(query, database)["prediction"]
    np.testing.assert_allclose(predicted, model.predict(rows), atol=1e-9)
    workbook = openpyxl.load_workbook(take(page, "Excel workbook", tmp_path))
    assert len(workbook.sheetnames) > len(model.terms_)
