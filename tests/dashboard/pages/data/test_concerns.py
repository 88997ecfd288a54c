"""Awkward columns and targets, on the pages and in ``evinam fit``."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evinam_core
from dashboard.cli import main
from dashboard.workspace import training
from tests.dashboard.charts import install, text_of, widget
from tests.dashboard.pages.data.test_page import run, upload


def awkward():
    rng = np.random.default_rng(0)
    size = rng.uniform(30, 90, 80).round(1)
    table = pd.DataFrame({"m2": size, "ft2": size * 10.76, "age": rng.integers(18, 90, 80)})
    table["risk"] = rng.choice(["low", "medium", "high"], 80)
    price = (size + rng.normal(0, 9, 80)).round(1)
    table.loc[6, "age"] = 9999
    return table.assign(tax=price * 0.2, price=price)


def fit(folder, table, *options):
    table.to_csv(folder / "t.csv", index=False)
    arguments = ["fit", str(folder / "t.csv"), "--target", "price", "-o", str(folder / "m")]
    return CliRunner().invoke(main, [*arguments, *options], catch_exceptions=False)


def click(app, key):
    return run(app.button(key=key).click())


def test_each_concern_is_mended_by_one_click(open_page, workspace):
    app = upload(open_page("data"), awkward().to_csv(index=False))
    assert "9999 in row 7" in text_of(app)
    assert "tax" in open_page("train").warning[0].value
    click(app, "data-Leave it out-tax")
    click(app, "data-Treat as missing-age")
    click(app, "data-keep-ft2")
    assert workspace.dataset.roles.features == ("ft2", "age", "risk")
    assert np.flatnonzero(workspace.dataset.table["age"].isna()).tolist() == [6]
    assert not open_page("train").warning
    click(app, "data-Undo-age")
    assert workspace.dataset.table["age"].equals(awkward()["age"])
    assert "9999 in row 7" in text_of(app)


def test_numbers_that_could_be_dates_are_offered_as_dates(open_page, workspace):
    table = awkward()
    table.insert(0, "sold", 45335 - 7 * np.arange(80) ** 2 % 1000)
    app = upload(open_page("data"), table.to_csv(index=False))
    assert "45335 would be 2024" in text_of(app)
    click(app, "data-dates-sold")
    assert workspace.dataset.table["sold"][0] == pd.Timestamp("2024-02-13")
    assert workspace.dataset.facts.asked.types == {"sold": "date"}
    assert "sold" in workspace.dataset.roles.features
    assert "could be dates" not in text_of(app)


def test_the_features_page_warns_beside_an_alike_shape(open_page, workspace):
    upload(open_page("data"), awkward().to_csv(index=False))
    install(workspace, training.train(workspace.dataset))
    app = open_page("features")
    assert "so like **ft2**" in text_of(run(widget(app.selectbox, "Feature").set_value("m2")))
    assert "so like" not in text_of(run(widget(app.selectbox, "Feature").set_value("age")))


def test_fit_points_them_out(tmp_path):
    notes = fit(tmp_path, awkward()).stderr
    for words in ("'tax' seems to give 'price' away", "9999 in row 8", "'m2' and 'ft2' are so"):
        assert words in notes
    mended = fit(tmp_path, awkward(), "--ignore", "tax,ft2", "--blank-isolated", "Age")
    assert (mended.exit_code, mended.stderr) == (0, "")
    assert "'age' treated as missing: 1" in mended.stdout


def test_a_scale_from_a_csv_file_keeps_its_order(tmp_path):
    fit(tmp_path, awkward()[["risk", "m2", "price"]])
    risk = evinam_core.load(tmp_path / "m").columns_[0]
    assert (risk.levels, risk.ordered) == (("low", "medium", "high"), True)


@pytest.mark.parametrize(
    ("price", "words"),
    [
        (5, "the same value in every row"),
        ("dear", "the same value in every row"),
        ([1.5, 2.5, 4] + [None] * 77, "at least 10 rows"),
    ],
)
def test_a_target_that_cannot_be_learned_says_why(price, words, open_page, tmp_path):
    table = awkward().assign(price=price)
    result = fit(tmp_path, table)
    assert result.exit_code == 1 and words in result.stderr
    app = upload(open_page("data"), table.to_csv(index=False))
    assert words in run(app.selectbox(key="data-target").select("price")).warning[0].value
    assert words in open_page("train").warning[0].value


def test_a_class_of_two_rows_and_rows_without_a_target(open_page, workspace, tmp_path):
    table = awkward().assign(price=["rare"] * 2 + [None] * 4 + ["a", "b"] * 37)
    result = fit(tmp_path, table)
    assert result.exit_code == 0 and "no target: 4" in result.stdout
    upload(open_page("data"), table.to_csv(index=False))
    trained = install(workspace, training.train(workspace.dataset))
    assert list(trained.model.classes_) == ["a", "b", "rare"]
    assert "76 rows, leaving out 4 with no target" in text_of(open_page("train"))


def test_a_sum_of_features_is_pointed_out_everywhere(open_page, workspace, tmp_path):
    above, cellar, price = np.random.default_rng(0).integers(20, 90, (3, 80))
    table = pd.DataFrame({"all": above + cellar, "above": above, "cellar": cellar, "price": price})
    assert "'all' is the sum of 'above' and 'cellar'" in fit(tmp_path, table).stderr
    upload(open_page("data"), table.to_csv(index=False))
    install(workspace, training.train(workspace.dataset))
    assert "**all** is the sum of" in text_of(open_page("features"))
    app = click(open_page("data"), "data-drop-0-all")
    assert workspace.dataset.roles.features == ("above", "cellar")
    assert "is the sum" not in text_of(app)
