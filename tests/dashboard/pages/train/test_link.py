"""The automatic link and the exposure, through the pages, the commands and the report."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dashboard.workspace import comparison, training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from tests.dashboard.charts import charts, install, text_of, widget
from tests.dashboard.cli.test_commands import run
from tests.dashboard.pages.train.test_page import click, finish

FIXTURES = Path(__file__).parents[3] / "evinam_core/model_file/fixtures"


def policies(rows=2500):
    rng = np.random.default_rng(0)
    age, years = rng.uniform(-1, 1, rows), rng.uniform(0.1, 2, rows)
    table = pd.DataFrame({"age": age, "years": years})
    table["claims"] = rng.poisson(0.15 * years * np.exp(age))
    return Dataset("Policies", table, Roles("claims", ("age", "years"), "regression"))


@cache
def exposed():
    return training.train(policies(), exposure="years")


def test_train_gives_the_reason_and_one_click_switches_there_and_back(open_page, workspace):
    workspace.set_dataset(policies())
    workspace.trained = first = training.train(workspace.dataset)
    app = open_page("train")
    assert "**percentages** that multiply (the log link), because **claims** holds" in text_of(app)
    click(app, "Use amounts")
    finish(app, workspace)
    assert (workspace.trained.model.link_, app.radio("train-link").value) == ("identity",) * 2
    assert "With them, the error (RMSE) on the held-out rows went from" in text_of(app)
    found = comparison.compare(first, first, workspace.trained)
    assert found[:2] == pytest.approx([t.scores.model["rmse"] for t in (first, workspace.trained)])
    click(app, "Use percentages")
    finish(app, workspace)
    assert workspace.trained.recipe == first.recipe


def test_an_exposure_is_chosen_on_train_and_kept(open_page, workspace):
    workspace.set_dataset(policies())
    app = open_page("train")
    app.radio("train-link").set_value("identity")
    app.selectbox("train-exposure").set_value("years").run()
    click(app, "Train the model")
    finish(app, workspace)
    assert workspace.trained.recipe.settings == {"exposure": "years"}
    assert "Guessing from **years** alone" in text_of(app)
    assert "Use amounts" not in [button.label for button in app.button]
    assert open_page("train").selectbox("train-exposure").value == "years"


def test_the_exposure_is_fixed_and_zeros_are_drawn(open_page, workspace):
    install(workspace, exposed())
    app = open_page("features")
    assert widget(app.selectbox, "Feature").value == "age"
    widget(app.toggle, "Show rows").set_value(True).run()
    figure = charts(app)["shape-age"]
    dots = next(trace for trace in figure["data"] if "Rows (" in trace["name"])
    claims, axis = workspace.dataset.table["claims"][dots["customdata"]], figure["layout"]["yaxis"]
    assert axis["ticktext"][0] == "−100%" and axis["range"][0] < axis["tickvals"][0]
    np.testing.assert_array_equal(dots["y"] == axis["tickvals"][0], claims == 0)
    widget(app.selectbox, "Feature").set_value("years").run()
    assert "fixed, not learned" in text_of(app)
    assert "Direction" not in [group.label for group in app.button_group]


def test_twice_the_exposure_doubles_the_answer(open_page, workspace):
    install(workspace, exposed())
    app, answers = open_page("rows"), []
    for years in (0.01, 0.02):
        widget(app.number_input, "years").set_value(years).run()
        answers.append(charts(app)["interval"]["data"][1]["x"][0])
    assert answers[1] == pytest.approx(2 * answers[0])
    assert app.metric[1].value == "0 to 0"
    assert "outside the interval" in text_of(app) and "aleatoric" not in charts(app)


def test_intervals_of_rare_claims_keep_their_promise(open_page, workspace):
    install(workspace, exposed())
    assert "**Yes**" in text_of(open_page("quality"))
    assert workspace.trained.evaluation.calibration["observed"].min() > 0.7


@pytest.mark.parametrize(("name", "old"), [("v1", True), ("v2", False)])
def test_an_old_file_says_that_it_predicts_typical_values(open_page, workspace, name, old):
    with (FIXTURES / f"{name}-regressor-counted.evinam").open("rb") as file:
        workspace.open_model(training.open_file(name, file))
    assert any("typical values" in note.value for note in open_page("train").info) == old


def test_the_commands_take_an_exposure(tmp_path):
    table, model, out = (tmp_path / name for name in ("t.csv", "m.evinam", "out.csv"))
    policies().table.to_csv(table, index=False)
    said = run("fit", table, "--target", "claims", "--exposure", "years", "-o", model).stdout
    assert "every prediction is proportional to years" in said
    assert not run("report", model, table, "-o", tmp_path / "r.html").exit_code
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "every prediction is proportional" in page and "fixed, not learned" in page

    table.write_text("age,years\n0,1\n0,2\n0,\n")
    assert "is missing in 1 of the rows" in run("score", model, table, "-o", out).output
    one, two, _ = pd.read_csv(out)["prediction"]
    assert two == pytest.approx(2 * one, rel=1e-4)
    table.write_text("age,years\n0,1\n0,-2\n")
    assert "first in row 2" in run("score", model, table, "-o", out).stderr
