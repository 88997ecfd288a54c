"""Pairs, percentages and directions on the pages that explain a model."""

from functools import cache

import numpy as np
import pytest

from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from tests.dashboard.charts import FEATURES, ODD, charts, fitted, houses, install, text_of, widget

PAIRS = [("income", "grade"), ("sold", ODD)]


@cache
def with_pairs():
    table = houses().assign(price=lambda table: table["price"] + 50)
    dataset = Dataset("Houses", table, Roles("price", FEATURES, "regression", "street"))
    return training.train(dataset, interactions=PAIRS, link="log")


def use(workspace, trained):
    workspace.set_dataset(trained.dataset)
    workspace.trained = trained.afresh()


def hold(app, workspace, way):
    widget(app.button_group, "Direction").set_value(way).run()
    assert workspace.job.ended.wait(120)
    assert workspace.job.status == "done", workspace.job.error
    return app.run()


def directions(app):
    return [group for group in app.button_group if group.label == "Direction"]


def test_a_pair_has_a_bar_a_thumbnail_and_three_views(workspace, open_page):
    use(workspace, with_pairs())
    app = open_page("features")
    kinds = [each["data"][0]["type"] for key, each in charts(app).items() if "thumbnail" in key]
    assert (len(kinds), kinds.count("heatmap")) == (len(FEATURES) + 2, 2)
    assert "income × grade" in charts(app)["importance"]["layout"]["yaxis"]["ticktext"]
    assert "%)" in text_of(app)
    widget(app.selectbox, "Feature").set_value("income × grade").run()
    seen = set()
    for view in ("Pair alone", "With both shapes", "Uncertainty"):
        widget(app.button_group, "What the colours").set_value(view).run()
        colours = charts(app)["pair-income × grade"]["layout"]["coloraxis"]
        assert all(tick.endswith("%") for tick in colours["colorbar"]["ticktext"])
        seen.add(colours["cmax"])
    assert len(seen) == 3


def test_the_rows_page_edits_features_and_explains_pairs(workspace, open_page):
    use(workspace, with_pairs())
    workspace.selected_row = 0
    app = open_page("rows")
    widget(app.toggle, "Browse").set_value(True).run()
    widget(app.number_input, "income").set_value(55.0).run()
    figure = charts(app)["waterfall"]
    assert any(
        "income × grade:<br>55 and " in tick for tick in figure["layout"]["yaxis"]["ticktext"]
    )
    end = next(trace["x"] for trace in figure["data"] if trace.get("mode") == "markers")[1]
    row = workspace.dataset.table.iloc[[0]].assign(income=55.0)
    assert end == pytest.approx(workspace.trained.model.predict(row)[0])
    assert not any("×" in field.label for field in [*app.number_input, *app.selectbox])


def test_a_direction_retrains_shows_its_cost_and_can_be_undone(workspace, open_page):
    use(workspace, with_pairs())
    before = workspace.trained
    app = open_page("features")
    widget(app.selectbox, "Feature").set_value("rooms").run()
    hold(app, workspace, 1)
    assert widget(app.selectbox, "Feature").value == "rooms"
    assert "No clear cost" in text_of(app)

    widget(app.selectbox, "Feature").set_value("income").run()
    hold(app, workspace, -1)
    after = workspace.trained
    assert after.shares_split(before)
    assert (after.model.link, after.model.monotone) == ("log", {"rooms": 1, "income": -1})
    assert list(after.model.pairs_.values()) == PAIRS[1:]
    assert "This has a cost" in text_of(app)
    assert "giving up" in text_of(app)
    now, _, then, _ = (trace["y"] for trace in charts(app)["before-and-after-income"]["data"])
    assert np.diff(now).max() <= 1e-9 < then[-1] - then[0]

    hold(app, workspace, 0)
    assert "Before and after" not in text_of(app)
    widget(app.selectbox, "Feature").set_value("rooms").run()
    hold(app, workspace, 0)
    assert workspace.trained.recipe == before.recipe


def test_going_back_while_it_trains_keeps_the_model(workspace, open_page, monkeypatch):
    before = install(workspace, fitted("regression", "counted"))
    monkeypatch.setattr(training, "train", lambda *_, cancel, **__: cancel.wait(120) and before)
    app = open_page("features")
    widget(app.button_group, "Direction").set_value(1).run()
    assert workspace.job.active
    widget(app.button_group, "Direction").set_value(0).run()
    assert workspace.job.ended.wait(120)
    assert workspace.trained is before
    assert "was cancelled" in app.run().info[0].value


def test_a_direction_is_that_of_the_class_on_show(workspace, open_page):
    table = houses().assign(dear=lambda table: table["band"] == "dear")
    use(
        workspace,
        training.train(Dataset("H", table, Roles("dear", FEATURES, "classification", None))),
    )
    app = open_page("features")
    widget(app.selectbox, "Class").set_value(0).run()
    hold(app, workspace, -1)
    assert workspace.trained.model.monotone == {"income": 1}
    assert widget(app.button_group, "Direction").value == -1
    assert "right answers" in text_of(app)


@pytest.mark.parametrize("setting", [("classification", "counted"), ("regression", "learned")])
def test_no_direction_is_offered_where_none_can_be_held(setting, workspace, open_page):
    install(workspace, fitted(*setting))
    assert not directions(open_page("features"))
