"""What the pages, ``evinam fit`` and the report say of copies and of the weights' reading."""

from dataclasses import replace

import pandas as pd
import pytest

import evinam_core
from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from evinam_core.plots.report import report
from evinam_core.text.rows import READINGS
from tests import made_up
from tests.dashboard.cli.test_commands import run
from tests.dashboard.pages.data.test_setting_up import ROLES, said, sales
from tests.dashboard.pages.train.test_page import click, finish

PEOPLE = Roles("saved", ("sex", "deck"), "classification", weights="people")


def orders():
    table = pd.concat([sales(100)] * 2, ignore_index=True)
    return table.assign(order=[f"A{number}" for number in range(200)])


def trained_on(workspace, table, roles):
    workspace.set_dataset(Dataset("Table", table, roles))
    training.start(workspace)
    assert workspace.job.ended.wait(120)


def test_one_click_changes_the_reading_and_trains_again(open_page, workspace):
    trained_on(workspace, made_up.frequency_table(), PEOPLE)
    for page in ("features", "rows", "domain", "quality", "data"):
        assert not open_page(page).exception
    app = open_page("train")
    assert READINGS["counts"] in said(app) and "On 1,316 rows" in said(app)
    click(app, "Read them as relative")
    finish(app, workspace)
    assert READINGS["relative"] in said(app) and workspace.trained.model.weighting_ == "relative"
    click(open_page("data"), "Read them as counts")
    assert workspace.dataset.roles.weighting == "counts"


@pytest.mark.parametrize("names", [None, "order"])
def test_train_says_how_many_rows_were_copies(open_page, workspace, names):
    trained_on(workspace, orders(), replace(ROLES, row_names=names))
    assert workspace.trained.model.n_copies_ == (0 if names else 100)
    assert ("make up 100 of the rows" in workspace.trained.scores.how) == (names is None)
    assert ("100 training rows equal others" in said(open_page("train"))) == (names is None)


def test_fit_and_the_report_name_copies_unless_ids_tell_them_apart(tmp_path):
    orders().to_csv(path := tmp_path / "orders.csv", index=False)
    command = ("fit", path, "--target", "price", "-o", tmp_path / "m")
    assert "copies" not in run(*command).stdout + run(*command, "--ids", "order").stdout
    assert "100 training rows equal others" in run(*command, "--ignore", "order").stdout
    page = report(evinam_core.load(tmp_path / "m"))
    assert "trained on 200 rows" in page and "100 training rows equal others" in page


def test_fit_says_and_changes_the_reading(tmp_path):
    made_up.frequency_table().to_csv(path := tmp_path / "people.csv", index=False)
    command = ("fit", path, "--target", "saved", "-o", tmp_path / "m")
    words = run(*command, "--weights", "people").stdout
    assert READINGS["counts"] in words and "On 1,316 rows" in words and "left out" not in words
    options = ("--weighting", "relative")
    assert READINGS["relative"] in run(*command, "--weights", "people", *options).stdout
    assert "Add --weights" in run(*command, *options).stderr
