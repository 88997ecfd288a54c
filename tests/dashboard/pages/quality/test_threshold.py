import io
import re
from functools import cache

import numpy as np
import pytest

import evinam_core
from dashboard.widgets import report
from dashboard.workspace import screening, training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from evinam_core.text.formatting import format_percent
from tests.clinic import patients
from tests.dashboard.charts import charts, fitted, install, text_of, widget

FEATURES = ("age", "lactate", "ward")


@cache
def ward():
    return training.train(Dataset("Ward", patients(), Roles("outcome", FEATURES, "classification")))


def words(app):
    assert not app.exception
    return re.sub(r"[\\*]|:gray\[\]", "", text_of(app))


def ask(app, way, amount):
    app.get("button_group")[0].set_value(way).run()
    return app.number_input[0].set_value(amount).run()


def tally(trained, case="died"):
    """The cases, the rows called and the cases caught, from the held-out predictions."""
    rows = trained.evaluation.predictions
    cases, called = rows["actual"] == case, rows["prediction"] == case
    return cases.sum(), called.sum(), (cases & called).sum()


def test_the_control_sets_the_threshold_in_each_way_and_resets_it(open_page, workspace):
    before = install(workspace, ward())
    app = open_page("quality")
    assert "No threshold is set" in words(app)

    ask(app, "Cases to catch", 80)
    cases, called, caught = tally(workspace.trained)
    assert caught == np.ceil(0.8 * cases)
    said = f"Of 1,000 rows, {called} are called, and {caught} of the {cases} cases are caught."
    assert said in words(app)
    assert "predicts died where its chance is above" in words(app)
    roc, precision_recall = (charts(app)[key]["data"][2] for key in ("roc", "precision-recall"))
    assert [*roc["x"], *roc["y"], *precision_recall["y"]] == pytest.approx(
        [(called - caught) / (1000 - cases), caught / cases, caught / called]
    )
    assert f"mistook survived for died ({called - caught})" in words(app)
    scores = workspace.trained.scores
    assert scores.model["accuracy"] == pytest.approx(1 - (cases + called - 2 * caught) / 1000)
    low, high = scores.intervals["accuracy"]
    assert low < scores.model["accuracy"] < high
    assert (scores.trivial, scores.verdict) == (before.scores.trivial, before.scores.verdict)
    assert "likeliest" not in app.table[0].value.to_string()

    ask(app, "Rows to follow up", 60)
    assert tally(workspace.trained)[1] == 60
    widget(app.selectbox, "Class to catch").select(1).run()
    assert tally(workspace.trained, "survived")[1] == 60
    assert "predicts survived where its chance is at least" in words(app)

    widget(app.selectbox, "Class to catch").select(0).run()
    ask(app, "Cost of a miss", 10)
    cost = [
        10 * (cases - hits) + calls - hits
        for _, calls, hits in (tally(workspace.trained), (0, called, caught), tally(before))
    ]
    assert cost[0] < min(cost[1:])

    app.button("threshold-reset").click().run()
    assert workspace.trained.model.threshold is None
    assert workspace.trained.scores == before.scores
    assert app.number_input[0].value is None
    assert before.model.threshold is None


def test_rows_screening_the_report_and_the_file_follow_it(open_page, desk, workspace):
    before = install(workspace, ward())
    screening.held_out(before)
    workspace.set_threshold(before, 0.94)
    trained, X = workspace.trained, patients()[list(FEATURES)]
    cases, called, caught = tally(trained)
    said = (
        "The model predicts died where its chance is above 6%, and otherwise survived. Of 1,000 "
        f"held-out rows, {called} are called, and {caught} of the {cases} cases are caught."
    )
    results = screening.held_out(trained).results
    assert ((results["prediction"] == "died") == (results["probability_died"] > 0.06)).all()
    assert said in re.sub("</?b[^>]*>", "", report._page(trained).decode())

    chances = trained.model.predict_proba(X)[:, 0]
    row = workspace.selected_row = int(np.abs(chances - 0.2).argmin())
    app = open_page("rows")
    assert widget(app.metric, "Predicted").value == "died"
    low, high = trained.model.predict_interval(X.iloc[[row]], 0.9, "died")[0]
    assert f"is {format_percent(low)} to {format_percent(high)}, which leaves" in words(app)
    assert "above 6%" in words(app)
    bars, _, whiskers = charts(app)["chances"]["data"]
    middle, reach = whiskers["x"][1], whiskers["error_x"]["array"][1]
    assert [middle - reach, bars["x"][1], middle + reach] == pytest.approx(
        [low, chances[row], high]
    )

    data = trained.model.to_bytes()
    assert evinam_core.load(io.BytesIO(data)).held_out_ == trained.scores
    desk.start(training.open_file("ward.evinam", io.BytesIO(data)))
    assert said in words(open_page("quality"))


def test_training_again_keeps_it_and_models_are_compared_by_their_chances(open_page, workspace):
    workspace.set_threshold(install(workspace, ward()), 0.94)
    training.start_variant(workspace, monotone={"age": -1})
    assert workspace.job.ended.wait(120)
    assert workspace.trained.model.monotone and workspace.trained.scores.threshold == 0.94
    workspace.set_threshold(workspace.trained, 0.9)
    assert "cannot rank models that decide at different thresholds" in words(open_page("quality"))


def test_a_replaced_model_takes_no_threshold(workspace):
    stale, current = install(workspace, ward()), install(workspace, ward())
    workspace.set_threshold(stale, 0.9)
    assert workspace.trained is current


def test_three_classes_have_no_control(open_page, workspace):
    install(workspace, fitted("classification", "counted"))
    assert "roc" not in charts(open_page("quality"))
