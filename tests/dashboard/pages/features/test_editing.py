"""An edit is tried, kept, described on every page, stored, undone and offered again."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

from dashboard.pages.features.edit_fields import select
from dashboard.widgets import ui
from dashboard.workspace import editing, screening, training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.draft import Draft
from dashboard.workspace.store.parts import Parts
from dashboard.workspace.store.schema import Project
from evinam_core.data.roles import Roles
from evinam_core.errors import InputError
from evinam_core.model.edits import Edit
from evinam_core.plots.terms import shape_view
from tests.dashboard.charts import ODD, charts, fitted, houses, install, text_of, widget

HIGH_INCOMES = Edit("income", "flat", between=(20.0, None), reason="It *saturates*")


@cache
def two_classes():
    table = houses().assign(dear=lambda t: t["price"] + 15 * t[ODD] > 75)
    return training.train(
        Dataset("Houses", table, Roles("dear", ("income", "grade"), "classification"))
    )


def editor_of(open_page, workspace, feature):
    workspace.trained.picks.feature = feature
    return widget(open_page("features").toggle, "Edit this shape").set_value(True).run()


def choose(app, action):
    return widget(app.get("button_group"), "Make it").set_value(action).run()


def is_hatched(figure):
    return any(trace.get("name") == "Edited by hand" for trace in figure["data"])


def test_an_edit_is_previewed_kept_scored_and_undone(open_page, workspace):
    before = install(workspace, fitted("regression", "counted"))
    table = before.dataset.table
    app = editor_of(open_page, workspace, "income")
    assert "If you keep it" not in text_of(app)
    widget(app.number_input, "From").set_value(20.0).run()
    assert f"It changes {(table['income'] >= 20).sum()} of the 400 rows" in text_of(app)
    assert "The data contradict it" in text_of(app) and "This has a cost" in text_of(app)
    assert is_hatched(charts(app)["edit-preview"]) and workspace.trained is before

    widget(app.text_input, "Reason").set_value(HIGH_INCOMES.reason)
    widget(app.button, "Keep this edit").click().run()
    after = workspace.trained
    assert after.model.edits_ == (HIGH_INCOMES,)
    assert all(fold.model.edits_ == (HIGH_INCOMES,) for fold in after.evaluation.folds)
    assert (
        after.model.held_out_.model["mae"] == after.scores.model["mae"] > before.scores.model["mae"]
    )
    assert after.model.predict(table).mean() == pytest.approx(before.model.predict(table).mean())
    assert r"Made flat from 20 up." in text_of(app) and r"It \*saturates\*" in text_of(app)
    drawn = charts(app)
    assert {key for key in drawn if is_hatched(drawn[key])} == {"shape-income", "thumbnail-0"}
    assert "✎" in str(drawn["effects"]["layout"]["yaxis"]["ticktext"])
    for row, is_edited in ((table["income"].idxmax(), True), (table["income"].idxmin(), False)):
        workspace.selected_row = int(row)
        labels = charts(open_page("rows"))["waterfall"]["layout"]["yaxis"]["ticktext"]
        assert ["income" in each for each in labels if "✎" in each] == [True] * is_edited
    for page in ("quality", "train", "domain"):
        assert not open_page(page).error

    widget(open_page("features").button, "Undo").click().run()
    assert workspace.trained.scores.model == before.scores.model and not workspace.edits


def test_edits_are_stored_and_offered_after_retraining(open_page, workspace):
    editing.keep(workspace, install(workspace, fitted("regression", "counted")), [HIGH_INCOMES])
    parts = Parts()
    root, _ = parts.encode(Project.of(workspace))
    stored = Parts().decode(root, parts.unstored)
    assert stored.edits == workspace.edits and stored.trained.model.edits_ == (HIGH_INCOMES,)

    training.start_variant(workspace, monotone={"rooms": 1})
    assert workspace.job.ended.wait(120) and not workspace.trained.model.edits_
    workspace.trained.picks.overlaid_feature = "income"
    assert is_hatched(charts(open_page("quality"))["shapes-income"])
    app = widget(open_page("train").button, "Apply again").click().run()
    assert workspace.trained.model.edits_ == (HIGH_INCOMES,)
    assert "lacks an edit" not in text_of(app)


def test_a_model_from_a_file_is_edited_and_gets_its_scores_back(open_page, workspace):
    model = fitted("regression", "counted").model
    workspace.open_model(training.open_file("houses.evinam", io.BytesIO(model.to_bytes())))
    app = editor_of(open_page, workspace, "grade")
    widget(app.multiselect, "Levels").set_value(["low", "mid"]).run()
    assert f"about {houses()['grade'].isin(['low', 'mid']).sum()} of the 400" in text_of(app)
    widget(app.button, "Keep this edit").click().run()
    assert workspace.trained.scores is None and "Made flat for low and mid." in text_of(app)
    assert not open_page("quality").error
    widget(open_page("features").button, "Undo").click().run()
    assert workspace.trained.scores.model == model.held_out_.model


def test_a_value_is_set_for_the_class_on_show(open_page, workspace):
    install(workspace, two_classes()).picks.target_class = 0
    app = choose(editor_of(open_page, workspace, "grade"), "set")
    widget(app.multiselect, "Levels").set_value(["mid"])
    widget(app.number_input, "Factor on the odds").set_value(-1.0).run()
    assert "must be above 0" in app.warning[0].value
    widget(app.number_input, "Factor on the odds").set_value(2.0).run()
    widget(app.button, "Keep this edit").click().run()
    shape = workspace.trained.model.shape("grade", False).set_index("value")
    assert shape.loc["mid", "contribution"] == pytest.approx(np.log(2))


def test_dates_are_typed_and_a_backward_range_is_refused(open_page, workspace):
    install(workspace, fitted("regression", "counted"))
    app = editor_of(open_page, workspace, "sold")
    widget(app.date_input, "From").set_value(pd.Timestamp("2021-06-01").date())
    widget(app.date_input, "To").set_value(pd.Timestamp("2021-01-01").date()).run()
    assert "must not come after" in app.warning[0].value
    widget(app.date_input, "To").set_value(pd.Timestamp("2022-01-01").date()).run()
    widget(app.button, "Keep this edit").click().run()
    assert "Made flat from 2021-06-01 to 2022-01-01." in text_of(app)
    assert is_hatched(charts(app)["shape-sold"])


def test_a_pair_is_removed(open_page, workspace):
    dataset = fitted("regression", "counted").dataset
    trained = install(workspace, training.train(dataset, interactions=[("income", "rooms")]))
    (label,) = trained.model.pairs_
    trained.picks.feature = label
    app = widget(open_page("features").toggle, "Remove this pair").set_value(True).run()
    widget(app.button, "Keep this edit").click().run()
    assert "Removed by hand" in str(charts(app)[f"pair-{label}"])
    assert "After an edit by hand" in text_of(app)


@cache
def hourly_counts():
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 26_000, 900), "h")
    cycles = np.sin(when.hour / 3.82) + np.cos(when.day_of_year / 58.1) + (when.day_of_week > 4)
    table = pd.DataFrame({"when": when, "calls": rng.poisson(np.exp(2 + cycles / 2))})
    return training.train(Dataset("Calls", table, Roles("calls", ("when",), "regression")))


@pytest.mark.parametrize(
    ("term", "sides", "words"),
    [
        ("when (hour)", [8.02, 11.98], "from 08:00 to 12:00"),
        ("when (season)", [31.2, 59.9], "from 1 Feb to 1 Mar"),
        ("when (weekday)", [4.6, 6.3], "for Saturday and Sunday"),
    ],
)
def test_a_box_on_a_cycle_is_set_in_percent(open_page, workspace, term, sides, words):
    trained = install(workspace, hourly_counts())
    column = next(each for each in trained.model.terms_ if each.name == term)
    trained.picks.draft = Draft(term, "set", value=50.0)
    view = shape_view(trained.model, trained.model.bands(term))
    select(trained.picks.draft, column, view, {"xref": "x", "x": sides})
    app = editor_of(open_page, workspace, term)
    widget(app.button, "Keep this edit").click().run()
    assert ui.literal(f"Set to +50% {words}.") in text_of(app)
    assert is_hatched(charts(app)[f"shape-{term}"])


def test_missing_values_are_edited_alone(open_page, workspace):
    install(workspace, fitted("regression", "counted"))
    app = choose(editor_of(open_page, workspace, "income"), "set")
    widget(app.checkbox, "Missing values").check().run()
    widget(app.number_input, "Effect").set_value(3.0).run()
    assert "It changes 40 of the 400 rows" in text_of(app)
    widget(app.button, "Keep this edit").click().run()
    traces = charts(app)["shape-income"]["data"]
    assert [each["xaxis"] for each in traces if each["name"] == "Edited by hand"] == ["x2"]


def test_a_fold_that_cannot_take_an_edit_comes_back_when_it_is_undone(workspace, monkeypatch):
    before = install(workspace, fitted("regression", "counted"))
    first = before.evaluation.folds[0].model

    def refuse(*_, **__):
        raise InputError("It was held to rise.")

    monkeypatch.setattr(first, "with_edits", refuse)
    editing.keep(workspace, before, [HIGH_INCOMES])
    assert len(workspace.trained.evaluation.folds) == 4
    assert len(screening.held_out(workspace.trained).rows) == 80
    editing.undo(workspace, workspace.trained, 0)
    assert workspace.trained.scores.model == before.scores.model
    assert workspace.trained.split == before.split
