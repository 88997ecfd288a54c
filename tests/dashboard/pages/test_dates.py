import datetime
from functools import cache

import pandas as pd
import pytest

from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from tests.dashboard.charts import charts, install, text_of, widget
from tests.dated import FEATURES, HOUR, SEASON, WEEKDAY, shop


@cache
def fitted(task):
    table = shop()
    if task == "classification":
        table["sales"] = table["sales"] > table["sales"].median()
    dataset = Dataset("Shop", table, Roles("sales", FEATURES, task, time="when"))
    return training.train(dataset, interactions=[(HOUR, WEEKDAY)])


@pytest.fixture
def trained(workspace):
    return install(workspace, fitted("regression"))


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_every_page_shows_a_model_with_cycles(task, workspace, open_page):
    trained = install(workspace, fitted(task))
    trained.picks.dots = True
    for term in trained.model.importance().index:
        trained.picks.feature = term
        app = open_page("features")
        directed = any(each.label == "Direction" for each in app.segmented_control)
        assert directed == (term in ("when", "price"))
        assert ("Show extremes" in [each.label for each in app.toggle]) == directed
        assert ("This is the slow trend" in text_of(app)) == (term == "when")
    assert "when (trend)" in widget(app.selectbox, "Feature").options
    assert not any("Expect new" in each.label for each in open_page("domain").toggle)
    for page in ("data", "train", "rows", "quality"):
        open_page(page)


def test_what_if_edits_the_date_and_its_parts_follow(trained, workspace, open_page):
    table = trained.dataset.table
    workspace.selected_row = row = int(table.index[table["when"].dt.hour == 0][0])
    app = open_page("rows")
    moment = datetime.datetime(2029, 3, 3, 17, 0)
    widget(app.datetime_input, "when").set_value(moment).run()
    widget(app.time_input, "opens").set_value(datetime.time(6, 30)).run()
    waterfall = charts(app)["waterfall"]
    labels = set(waterfall["layout"]["yaxis"]["ticktext"])
    assert {f"{SEASON}: 3 Mar", f"{WEEKDAY}: Saturday", f"{HOUR}: 17:00", "opens: 06:30"} < labels
    edited = table.loc[[row], list(FEATURES)].assign(when=pd.Timestamp(moment), opens="06:30")
    end = next(trace["x"][1] for trace in waterfall["data"] if trace.get("mode") == "markers")
    assert end == pytest.approx(trained.model.predict(edited)[0])
    assert "Not flagged" in app.success[0].value


def test_cycles_can_be_named_as_a_pair(trained, workspace, open_page):
    app = open_page("train")
    pair = tuple(name for name in trained.model.importance().index if name in (SEASON, WEEKDAY))
    widget(app.multiselect, "name the pairs").set_value([pair]).run()
    widget(app.button, "Train again").click().run()
    assert workspace.job.ended.wait(120)
    app = open_page("train")
    assert list(workspace.trained.model.pairs_.values()) == [pair]
    assert widget(app.multiselect, "name the pairs").value == [pair]


def test_the_overlay_leaves_out_a_model_without_the_cycle(trained, workspace, open_page):
    training.start_variant(workspace, monotone={"when": 1}, interactions=0)
    assert workspace.job.ended.wait(120)
    open_page("train")
    training.start_variant(workspace, monotone=None)
    assert workspace.job.ended.wait(120)
    open_page("train")
    workspace.trained.picks.overlaid_feature = SEASON
    app = open_page("quality")
    assert len(charts(app)[f"shapes-{SEASON}"]["data"]) == 1
    assert "This cycle is not part of" in text_of(app)
