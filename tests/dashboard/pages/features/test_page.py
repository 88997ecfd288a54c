import numpy as np
import pandas as pd
import pytest

from dashboard.pages.features import shape
from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from tests.dashboard.charts import (
    FEATURES,
    SETTINGS,
    charts,
    fitted,
    houses,
    install,
    text_of,
    widget,
)


def traces(figure, name):
    return [trace for trace in figure["data"] if trace.get("name", "").startswith(name)]


@pytest.mark.parametrize(("task", "evidence"), SETTINGS)
def test_every_kind_of_feature_is_drawn_in_every_view(task, evidence, workspace, open_page):
    install(workspace, fitted(task, evidence))
    app = open_page("features")
    assert sum(key.startswith("thumbnail") for key in charts(app)) == len(FEATURES)
    for everything in (False, True):
        if everything:
            widget(app.selectbox, "Feature").set_value("income").run()
            for toggle in app.toggle:
                toggle.set_value(toggle.label != "Edit this shape")
            app.radio[0].set_value(True)
        for feature in FEATURES:
            widget(app.selectbox, "Feature").set_value(feature).run()
            figure = charts(app)[f"shape-{feature}"]
            assert np.isfinite(figure["layout"]["yaxis"]["range"]).all()
            assert ("xaxis2" in figure["layout"]) == (feature in ("income", "grade", "sold"))
            assert bool(traces(figure, "Rows ")) == everything


def test_the_large_shape_is_the_models_own(workspace, open_page):
    model = install(workspace, fitted("regression", "counted")).model
    app = open_page("features")
    assert widget(app.selectbox, "Feature").value == "income"
    widget(app.selectbox, "Feature").set_value("grade").run()
    figure = charts(app)["shape-grade"]
    assert figure["layout"]["xaxis"]["ticktext"] == ["low", "mid", "high"]
    np.testing.assert_allclose(
        traces(figure, "Effect")[0]["y"], model.shape("grade")["contribution"].iloc[:3]
    )
    assert "is **mid**" in text_of(app)


def test_level_and_span_reach_the_bands(workspace, open_page):
    install(workspace, fitted("regression", "counted"))
    app = open_page("features")

    def noise():
        return traces(charts(app)["shape-income"], "Noise")[0]

    before = noise()
    app.button_group[0].set_value(0.5).run()
    narrower = noise()
    assert narrower["name"].endswith("50%")
    assert np.ptp(narrower["y"]) < np.ptp(before["y"])
    app.slider[0].set_value(0.05).run()
    assert not np.array_equal(noise()["y"], narrower["y"])


def test_the_class_picker_changes_the_shape(workspace, open_page):
    install(workspace, fitted("classification", "counted"))
    app = open_page("features")
    for position, name, slope in ((0, "cheap", -1), (1, "dear", 1)):
        widget(app.selectbox, "Class").set_value(position).run()
        figure = charts(app)["shape-income"]
        assert figure["layout"]["yaxis"]["title"]["text"].endswith(f"chance of band = {name}")
        effect = traces(figure, "Average chance")[0]["y"]
        assert np.sign(effect[-1] - effect[0]) == slope


def test_for_two_classes_the_chance_is_one_click_from_the_odds(workspace, open_page):
    dataset = Dataset(
        "Houses", houses(), Roles("garden", ("rooms", "price"), "classification", None)
    )
    model = install(workspace, training.train(dataset)).model
    app = open_page("features")
    widget(app.selectbox, "Feature").set_value("rooms").run()
    assert "odds of" in text_of(app)
    widget(app.button_group, "Draw shapes as").set_value(True).run()
    figure = charts(app)["shape-rooms"]
    chance = model.bands("rooms").frame["chance"]
    np.testing.assert_allclose(traces(figure, "Average chance")[0]["y"], chance)
    assert traces(figure, "Noise") and traces(figure, "Gaps")
    assert traces(charts(app)["thumbnail-0"], "Average chance")
    assert "odds of" not in text_of(app)


def test_learned_evidence_opens_on_the_papers_figure(workspace, open_page):
    install(workspace, fitted("regression", "learned"))
    app = open_page("features")
    assert len(traces(charts(app)["shape-income"], "Own share of the noise")) == 2
    assert "90%" not in text_of(app)
    app.radio[0].set_value(False).run()
    assert traces(charts(app)["shape-income"], "Gaps")
    assert "no effect at all" not in text_of(app)
    assert "true effects" not in text_of(app)


def test_dots_are_an_announced_sample_of_held_out_rows_and_open_their_row(
    workspace, open_page, monkeypatch
):
    monkeypatch.setattr(shape, "MOST_DOTS", 25)
    trained = install(workspace, fitted("regression", "counted"))
    app = open_page("features")
    widget(app.selectbox, "Feature").set_value("rooms").run()
    widget(app.toggle, "Show rows").set_value(True).run()
    rows = np.ravel(traces(charts(app)["shape-rooms"], "Rows (partial")[0]["customdata"])
    assert len(rows) == 25
    assert set(rows) < set(trained.tested_rows)
    assert "a random 25 of the 400 held-out rows" in text_of(app)

    app.session_state["shape-rooms"] = {"selection": {"points": [{"customdata": int(rows[3])}]}}
    app.run()
    assert app.title[0].value == "Rows"
    assert widget(app.number_input, "Row number").value == rows[3] + 1


def test_a_pick_outlasts_a_refresh_but_not_the_model(workspace, open_page):
    trained = install(workspace, fitted("regression", "counted"))
    second = trained.model.importance().index[1]
    open_page("features").button(key="open-1").click().run()
    app = open_page("features")
    assert widget(app.selectbox, "Feature").value == second
    install(workspace, trained)
    assert widget(app.run().selectbox, "Feature").value == "income"


def test_eighty_features_come_a_page_at_a_time_on_one_scale(workspace, open_page):
    names = [f"a very long name that is the same until its end, {n}" for n in range(80)]
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (400, 80)), columns=names)
    table["y"] = table @ np.linspace(1, 0, 80) + np.random.default_rng(1).normal(size=400)
    dataset = Dataset("Wide", table, Roles("y", tuple(names), "regression", None))
    trained = install(workspace, training.train(dataset))
    ranges = set()
    for page, count in ((1, 12), (7, 8)):
        trained.picks.gallery_page = page
        app = open_page("features")
        small = [figure for key, figure in charts(app).items() if key.startswith("thumbnail")]
        assert len(small) == count
        ranges |= {tuple(figure["layout"]["yaxis"]["range"]) for figure in small}
    assert len(ranges) == 1
    assert len(set(charts(app)["importance"]["layout"]["yaxis"]["ticktext"])) == 15
