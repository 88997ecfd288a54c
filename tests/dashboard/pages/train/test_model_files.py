"""Opening a saved model on the Train page, and what the pages make of it."""

import copy

import pytest

from dashboard.widgets import ui
from dashboard.workspace.memory import held_bytes
from tests.dashboard.charts import FEATURES, charts, fitted, install, text_of, widget

NAME = "*my* $model$.evinam"


def upload(app, data):
    app.file_uploader[0].upload(NAME, data, "application/octet-stream").run()
    assert not app.exception
    return app


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_model_opens_on_a_first_visit_and_draws_as_before(task, desk, open_page):
    trained = install(desk.workspace, fitted(task, "counted"))
    scores = [metric.value for metric in open_page("train").metric]
    drawn = repr(charts(open_page("features")))
    desk.close()

    app = upload(open_page("train"), trained.model.to_bytes())
    assert desk.workspace.dataset is None
    assert [metric.value for metric in app.metric] == scores != []
    assert ui.literal(NAME) in text_of(app)
    app = open_page("features")
    assert repr(charts(app)) == drawn
    assert widget(app.toggle, "Show rows").disabled
    for feature in FEATURES:
        assert f"shape-{feature}" in charts(
            widget(app.selectbox, "Feature").set_value(feature).run()
        )


def test_a_model_without_scores_says_so(workspace, open_page):
    model = copy.copy(fitted("regression", "counted").model)
    model.held_out_ = None
    app = upload(open_page("train"), model.to_bytes())
    assert "without held-out scores" in text_of(app)
    assert not app.metric


def test_a_failed_opening_loses_nothing(workspace, open_page):
    trained = install(workspace, fitted("regression", "counted"))
    app = upload(open_page("train"), trained.model.to_bytes()[:-50])
    assert "damaged" in app.error[0].value
    assert (workspace.dataset, workspace.trained) == (trained.dataset, trained)


def test_a_model_opens_as_another_project(desk, workspace, open_page):
    trained = install(workspace, fitted("regression", "counted"))
    app = upload(open_page("train"), fitted("classification", "counted").model.to_bytes())
    opened = desk.workspace
    assert (opened.name, opened.dataset, opened.trained.model.target_name_) == (NAME, None, "band")
    assert "Houses" not in text_of(open_page("features"))
    app.button("train-back").click().run()
    assert desk.workspace is workspace
    assert (workspace.dataset, workspace.trained) == (trained.dataset, trained)


def test_the_caches_of_every_project_count_as_memory(desk, workspace, open_page):
    trained = install(workspace, fitted("regression", "counted"))
    upload(open_page("train"), trained.model.to_bytes())
    before = held_bytes(desk)
    trained.cache.put("old", None, bytes(10**6))
    desk.workspace.trained.cache.put("new", None, [bytes(10**6)])
    assert held_bytes(desk) - before >= 2 * 10**6
