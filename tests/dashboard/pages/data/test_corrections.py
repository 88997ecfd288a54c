"""Corrections on the Data page and in ``evinam fit``, through the model file to screening."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evinam_core
from dashboard.cli import main
from dashboard.widgets import ui
from dashboard.workspace import loading, screening, training
from dashboard.workspace.facts import Upload
from dashboard.workspace.review import NewTable
from evinam_core.data.read.options import ReadOptions
from tests.dashboard.charts import text_of, widget
from tests.dashboard.pages.data.test_page import run, upload


def patients(yes="1", no="0", unknown=0):
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, 80)
    outcome = np.where(age + rng.normal(0, 15, 80) > 65, yes, no)
    outcome[:unknown] = "9"
    age[6] = 999
    fee = [f"${fee}" for fee in rng.integers(10, 50, 80)]
    town = rng.choice(["Ely", "Elly", "Ayr"], 80)
    table = pd.DataFrame({"age": age, "town": town, "fee": fee, "outcome": outcome})
    return table.to_csv(index=False)


def load(text):
    return loading.load(Upload("t.csv", text.encode()), ReadOptions())


def choose(app, column, values):
    run(widget(app.selectbox, "Column").set_value(column))
    return run(widget(app.multiselect, "Values").set_value(values))


def test_corrections_outlast_reading_again_and_can_be_undone(open_page, workspace):
    app = upload(open_page("data"), patients(unknown=3))
    assert workspace.dataset.roles.task == "regression"
    run(app.button(key="data-Treat as missing-age").click())
    run(widget(choose(app, "outcome", ["9"]).button, "Mark as missing").click())
    run(widget(choose(app, "town", ["Elly"]).selectbox, "Call them").set_value("Ely"))
    run(widget(app.button, "Merge").click())
    widget(app.multiselect, "Change the type of these columns").set_value(["fee"])
    widget(app.selectbox, "To").set_value("category")
    run(widget(app.button, "Read again").click())

    table = workspace.dataset.table
    assert table["fee"].dtype == "category" and workspace.dataset.roles.task == "classification"
    assert table[["age", "outcome"]].isna().sum().tolist() == [1, 3]
    assert set(table["town"]) == {"Ely", "Ayr"}
    assert "is read as" in text_of(app)
    run(app.button(key="data-Undo-outcome").click())
    assert workspace.dataset.roles.task == "regression"
    assert list(workspace.dataset.facts.asked.corrections) == ["age", "town"]


def test_a_saved_model_screens_with_its_corrections_and_keeps_its_units():
    text = patients(unknown=3)
    dataset = load(text)
    made = {"age": {"999": None}, "town": {"Elly": "Ely"}, "outcome": {"9": None}}
    for name, replacements in made.items():
        dataset = loading.with_replacements(dataset, name, replacements)
    opened = training.open_file("m", io.BytesIO(training.train(dataset).model.to_bytes()))
    assert opened.model.corrections_ == made
    assert ui.units(opened).plain("fee", "3") == "$3"
    screened = screening.uploaded(opened, NewTable("t.csv", text.encode()))
    assert screened.targets == 77
    for name in made:
        found, expected = (each.table[name].astype(object) for each in (screened.dataset, dataset))
        assert found.equals(expected)


@pytest.mark.parametrize("name", ["outcome", "readmitted"])
def test_a_ticked_target_is_yes_and_no(name):
    dataset = load(patients("x", "").replace("outcome", name))
    if name != "outcome":
        roles = replace(dataset.roles, target=name, features=("age",), task="classification")
        dataset = loading.with_roles(dataset, roles)
    assert (dataset.roles.target, dataset.facts.problem) == (name, None)
    assert set(dataset.table[name]) == {"yes", "no"}
    assert "a blank is read as 'no'" in dataset.facts.corrected[name]


def test_the_commands_save_and_make_corrections(tmp_path, monkeypatch):
    def evinam(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(patients("x", ""))
    assert "'x' is read as 'yes'" in evinam("fit t.csv --target Outcome --blank-isolated age -o m")
    assert evinam_core.load("m").classes_.tolist() == ["no", "yes"]
    assert "Treated as missing in 'age': 999" in evinam("score m t.csv -o s.csv")
    scored = pd.read_csv("s.csv", keep_default_na=False).iloc[6]
    assert scored["age"] == 999 and "999" not in scored["reason"]
    assert "Treated as missing in 'age': 999" in evinam("report m t.csv -o r.html")

    (tmp_path / "t.csv").write_text(patients(unknown=3))
    assert "classification" in evinam("fit t.csv --target outcome --blank-isolated outcome -o m")
