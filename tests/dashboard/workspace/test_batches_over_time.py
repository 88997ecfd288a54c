"""The example batch, declarations, the history of verdicts, and retraining."""

import io

import numpy as np
import pandas as pd
import pytest

import evinam_core
from dashboard.workspace import (
    batches,
    enlarging,
    example,
    history,
    loading,
    retraining,
    screening,
    training,
)
from dashboard.workspace.declared import Valid
from dashboard.workspace.facts import Upload
from dashboard.workspace.review import CONFIRMED, Marks, NewTable
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import Store
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.roles import Roles
from evinam_core.errors import InputError
from tests.dashboard.charts import FEATURES, charts, fitted, houses, install, text_of, widget


def sales(seed, rows=150, lift=0):
    rng = np.random.default_rng(seed)
    size, town = rng.uniform(20, 90, rows).round(2), rng.choice(["Ely", "Ayr", "Rye"], rows)
    age = rng.uniform(0, 50, rows).round(2)
    price = 2 * size + 10 * (town == "Ely") + lift + rng.normal(0, 3, rows)
    return pd.DataFrame({"size": size, "age": age, "town": town, "price": price.round(2)})


SWAP = {"town": {"Ely": "Ayr", "Ayr": "Ely"}}


@pytest.fixture(scope="module")
def first():
    origin = Upload("sales.csv", sales(0).to_csv(index=False).encode())
    return training.train(loading.load(origin, ReadOptions(corrections=SWAP)))


@pytest.fixture
def project(first):
    project = Workspace()
    project.set_dataset(first.dataset)
    project.trained = first.afresh()
    return project


def take(project, table, name):
    upload = NewTable(name, table.to_csv(index=False).encode())
    return batches.take(project.trained, project.review, upload).marks_in(project.review)


def finish(project):
    assert project.job.ended.wait(120) and project.job.status != "failed", project.job.error
    return project.trained


def retrain(project):
    retraining.start(project)
    return finish(project)


def chart_of(project):
    return {
        batch.name: judged for batch, judged in history.charted(project.trained, project.review)
    }


def restarted(project, folder):
    store = Store(folder)
    store.keep(project)
    store.flush()
    assert store.problem(project.id) is None
    return Store(folder).open(project.id)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_example_is_what_it_says(task):
    project = Workspace()
    trained, review = install(project, fitted(task, "counted")), project.review
    example.load(trained, review, list(FEATURES))
    screened = screening.uploaded(trained, review.upload)
    rows, notes = screened.dataset.table, review.marks[review.current].notes
    least = float(review.upload.made_up.split("income is ")[1].split()[0])
    assert f"planted in {len(notes)} of" in review.upload.made_up and len(notes) == 4
    assert rows["income"].drop(list(notes)).min() == pytest.approx(least, rel=1e-5)
    assert screened.screening.shifts.loc["income", "shifted"]
    real = rows.merge(houses(), on=["income", "rooms", FEATURES[-1]], how="left", indicator=True)
    changed = (real["_merge"] == "left_only") | real["grade_x"].str.endswith("x")
    assert set(np.flatnonzero(changed)) == set(notes)
    assert not review.judged and not enlarging.waiting(trained, review)


def test_a_declaration_applies_at_once_and_lasts(project, tmp_path):
    take(project, sales(1).assign(age=[40] + [5] * 149), "jan.csv")
    project.declare("age", Valid("number", low=0, high=30))
    project.declare("town", Valid("category", ("Ayr", "Ely", "Rye", "York")))
    with pytest.raises(InputError, match="lowest"):
        project.declare("age", Valid("number", low=9, high=1))
    results = screening.uploaded(project.trained, project.review.upload).results
    assert np.flatnonzero(results["p_value"] == 0).tolist() == [0]
    held = screening.held_out(project.trained)
    assert ((held.results["p_value"] == 0) == (held.screening.values["age"] > 30)).all()

    project = restarted(project, tmp_path)
    training.start_variant(project, random_state=1)
    saved = evinam_core.load(io.BytesIO(finish(project).model.to_bytes()))
    assert saved.declared_ == {"age": (0, 30), "town": ["Ayr", "Ely", "Rye", "York"]}
    project.declare("age", Valid("number"))
    assert list(retrain(project).model.declared_) == ["town"]


def test_a_corrected_file_takes_its_predecessors_place(project, tmp_path):
    january = sales(1)
    take(project, january.assign(price=january["price"] + 900 * (january.index < 9)), "jan.csv")
    take(project, sales(2, lift=20), "feb.csv")
    assert chart_of(project)["jan.csv"].scores["error"].value > 50
    take(project, january, "jan-2.csv")
    take(project, january.head(20), "extract.csv")
    project.review.remove(project.review.current)
    chart = chart_of(restarted(project, tmp_path))
    assert [(name, each.status) for name, each in chart.items()] == [
        ("jan-2.csv", "fine"),
        ("feb.csv", "worse"),
    ]
    assert chart["feb.csv"].scores["bias"].value == pytest.approx(-20, abs=1.5)


def test_retraining_adds_the_sound_rows_once_and_compares_fairly(project, tmp_path):
    old, review, january = project.trained, project.review, sales(1, lift=20)
    january.loc[1, "price"] = None
    take(project, january, "jan.csv").decide(0, CONFIRMED)
    review.marks[screening.own_key(old)] = Marks("sales.csv", {4: CONFIRMED})
    before, new = chart_of(project), retrain(project)

    as_written = pd.concat([sales(0).drop(4), january[2:]], ignore_index=True)
    expected = as_written.assign(town=as_written["town"].replace(SWAP["town"]))
    pd.testing.assert_frame_equal(new.dataset.table.astype({"town": str}), expected)
    result, added = review.retrained, expected[149:]
    assert (result.added, result.faulty, result.tested) == (148, 2, 148)
    unseen = new.evaluation.predictions["prediction"][149:], old.model.predict(added)
    assert result.errors[:2] == pytest.approx([(added["price"] - p).abs().mean() for p in unseen])
    assert result.errors[3] < 0

    project = restarted(project, tmp_path)
    take(project, january, "jan.csv")
    take(project, january.assign(age=january["age"].mask(january.index == 7, 1)), "jan-2.csv")
    assert chart_of(project) == before
    assert not enlarging.waiting(project.trained, project.review)

    undone = loading.without_corrections(project.dataset, "town")
    assert undone.table["town"].tolist() == as_written["town"].tolist()
    project.go_back(project.ways_back()[0])
    assert project.trained.picks.token == result.old and len(project.dataset.table) == 150


def test_a_file_that_grows_adds_only_its_new_rows(project):
    take(project, sales(1), "to-jan.csv")
    retrain(project)
    take(project, pd.concat([sales(1), sales(2)]), "to-feb.csv")
    assert retrain(project).dataset.title == "sales.csv and 2 batches"
    assert project.dataset.table["size"][150:].tolist() == [*sales(1)["size"], *sales(2)["size"]]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_page_from_the_example_to_the_way_back(task, workspace, open_page):
    old, app = install(workspace, fitted(task, "counted")), open_page("domain")
    widget(app.button, "Try an example batch").click().run()
    assert "An example batch" in app.info[0].value
    widget(app.number_input, "Highest").set_value(500)
    widget(app.button, "Declare").click().run()
    assert workspace.trained.model.declared_ == {"income": (None, 500)}

    for seed in (1, 2):
        take(workspace, houses(80, seed), f"{seed}.csv")
    app.session_state["over-time"] = True
    assert {"history-error", "history-flags", "history-parts"} <= set(charts(app.run()))
    assert any("verdict" in fold.label for fold in app.expander)
    widget(app.button, "Retrain on old and new rows").click().run()
    table = finish(workspace).dataset.table
    assert len(table) == 560 and table["grade"].cat.ordered
    assert table["sold"][480:].tolist() == houses(80, 2)["sold"].tolist()
    assert "On 160 of the added rows" in text_of(app.run())
    assert "has learned from this batch" in app.warning[0].value
    assert not any("verdict" in fold.label for fold in app.expander)
    widget(app.button, "Go back to the old model").click().run()
    assert not app.exception and workspace.trained.picks is old.picks


def visits(seed, rows):
    rng = np.random.default_rng(seed)
    dose = rng.uniform(0, 60, rows).round(1)
    minutes = pd.to_timedelta(rng.integers(0, 60 * 24 * 30, rows) + seed * 60 * 24 * 30, "min")
    seen = pd.Series(pd.Timestamp("2024-01-01", tz="+02:00") + minutes)
    return pd.DataFrame(
        {
            "id": [f"{seed}-{row}" for row in range(rows)],
            "dose": [f"{each}%" for each in dose],
            "seen": seen,
            "at": seen.dt.strftime("%H:%M"),
            "sex": rng.integers(1, 3, rows),
            "cases": rng.integers(1, 4, rows),
            "ill": np.where(dose + rng.normal(0, 8, rows) > 50, "x", None),
        }
    )


@pytest.mark.parametrize("role", [{"weights": "cases"}, {"time": "seen"}])
def test_added_rows_are_read_as_the_first_ones_were(role):
    def read(table):
        options = ReadOptions(corrections={"sex": {"1": "f", "2": "m"}})
        dataset = loading.load(Upload("v.csv", table.to_csv(index=False).encode()), options)
        roles = Roles("ill", ("dose", "seen", "at", "sex"), "classification", "id", **role)
        return loading.with_roles(dataset, roles)

    project, old, new = Workspace(), visits(0, 150), visits(1, 100)
    project.set_dataset(read(old))
    project.trained = training.train(project.dataset)
    take(project, new, "new.csv")
    found, whole = retrain(project).dataset, read(pd.concat([old, new]))
    for name in whole.table:
        assert found.table[name].tolist() == whole.table[name].tolist()
    assert found.facts.units == whole.facts.units == {"dose": "%"}
    assert project.review.retrained.errors


def test_the_page_declares_dates_and_labels(workspace, open_page):
    install(workspace, fitted("regression", "counted"))
    app = open_page("domain")
    widget(app.selectbox, "Column").set_value("sold").run()
    widget(app.date_input, "Highest").set_value(pd.Timestamp("2030-05-01").date())
    widget(app.button, "Declare").click().run()
    widget(app.selectbox, "Column").set_value("grade").run()
    widget(app.multiselect, "Valid labels").unselect("low")
    widget(app.button, "Declare").click().run()
    declared = workspace.trained.model.declared_
    assert declared["sold"] == (None, pd.Timestamp("2030-05-01 23:59:59"))
    assert set(declared["grade"]) == {"mid", "high"}
    app.button(key="undeclare-sold").click().run()
    assert not app.exception and list(workspace.trained.model.declared_) == ["grade"]
