from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evinam_core
from dashboard.cli import main
from dashboard.widgets import ui
from dashboard.workspace import comparison, state, training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from dashboard.workspace.memory import held_bytes
from dashboard.workspace.trained import Recipe, Trained
from evinam_core.baselines import METHODS, tune
from evinam_core.data.roles import Roles
from evinam_core.diagnostics import trial
from evinam_core.text.formatting import format_number
from tests.dashboard.charts import FEATURES, charts, fitted, houses, install, text_of, widget

TASKS = ["regression", "classification"]


@pytest.fixture
def tuned_on(monkeypatch):
    """Tuning takes two trials. This lists the rows that each tuning was given."""
    given = []

    def briefly(model, X, y, **options):
        given.append(X.index.tolist())
        return tune(model, X, y, n_trials=2, **options)

    monkeypatch.setattr(trial, "tune", briefly)
    return given


def finish(app, workspace, button):
    app.button(button).click().run()
    assert workspace.job.ended.wait(120)
    assert workspace.job.status == "done"
    assert not app.run().exception


def deliver(workspace, trained, **options):
    workspace.job = Job(lambda job: None)
    workspace.deliver(workspace.job, trained, **options)


@pytest.mark.parametrize("task", TASKS)
def test_one_model_gets_its_scores_and_charts(open_page, workspace, task):
    trained = install(workspace, fitted(task, "counted"))
    app = open_page("quality")
    table, figures = app.table[0].value, charts(app)
    assert len(table) == len(trained.scores.model)
    y, folds = trained.evaluation.rows.y, trained.evaluation.folds
    predicted = np.concatenate(
        [fold.model.predict(houses().iloc[fold.split.test]) for fold in folds]
    )
    assert sorted(y.index) == list(range(400))
    assert table["95% interval"].str.contains(" to ").all()
    if task == "regression":
        assert table["This model"][0] == ui.literal(format_number(np.abs(predicted - y).mean()))
        assert figures["predicted-against-actual"]["data"][0]["customdata"] == y.index.tolist()
        curve = figures["coverage"]["data"][-1]
        assert dict(zip(curve["x"], curve["y"], strict=True))[0.9] == pytest.approx(
            trained.scores.model["coverage"]
        )
    else:
        right = figures["confusion"]["data"][0]["text"]
        assert sum(int(right[at][at]) for at in range(3)) == (predicted == y).sum()
        assert "reliability" in figures
    offered = {button.key.removeprefix("quality-add-") for button in app.button}
    assert offered == {key for key, method in METHODS.items() if method.supports(task)}
    assert app.button("quality-add-evinam").disabled
    assert not open_page("train").table


@pytest.mark.parametrize("task", TASKS)
def test_one_click_adds_the_black_box_on_the_same_rows(open_page, workspace, task):
    trained = install(workspace, fitted(task, "counted"))
    app = open_page("quality")
    finish(app, workspace, "quality-add-boosted")
    (box,) = workspace.others
    assert workspace.trained is trained
    assert [fold.split for fold in box.evaluation.folds] == [
        fold.split for fold in trained.evaluation.folds
    ]
    assert "ntelligibility" in text_of(app)
    assert "chance" in text_of(app)
    assert len(app.table[1].value) == 3
    assert app.button("quality-add-boosted").disabled
    before = app.table[0].value
    widget(app.selectbox, "Model to check").select_index(1).run()
    assert not app.table[0].value.equals(before)


def test_a_rare_class_is_judged_by_its_cases_and_not_by_accuracy(open_page, workspace):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=800)})
    table["ill"] = np.where(rng.random(800) < 0.02 * np.exp(table["x"]), "yes", "no")
    dataset = Dataset("Rare", table, Roles("ill", ("x",), "classification"))
    install(workspace, training.train(dataset))
    deliver(workspace, training.train(dataset, "boosted", beside=True), beside=True)
    app = open_page("quality")
    assert f"**better than chance**, judged on {sum(table['ill'] == 'yes')} cases" in text_of(app)
    assert "AUROC" in app.table[0].value["Score"][0]
    assert "is right" not in text_of(app)
    assert charts(app)["reliability"]["layout"]["xaxis"]["range"][1] < 0.6
    assert "Right answers" not in [metric.label for metric in open_page("train").metric]


def test_shapes_of_every_kind_of_feature_are_overlaid(open_page, workspace):
    trained = install(workspace, fitted("regression", "counted"))
    app = open_page("quality")
    finish(app, workspace, "quality-add-nam")
    assert "for 80 rows only" in text_of(app)
    for feature in FEATURES:
        widget(app.selectbox, "Feature").set_value(feature).run()
        traces = charts(app)[f"shapes-{feature}"]["data"]
        assert len({trace["name"] for trace in traces}) == 2
        assert all(np.isfinite(trace["y"]).all() for trace in traces)
        if feature == "grade":
            for model, at in ((trained.model, 0), (workspace.others[0].model, 2)):
                drawn = np.r_[traces[at]["y"], traces[at + 1]["y"]]
                np.testing.assert_allclose(drawn, model.shape(feature)["contribution"])


def test_odds_and_chances_do_not_share_an_axis(open_page, workspace):
    install(workspace, fitted("classification", "counted"))
    deliver(workspace, fitted("classification", "learned").afresh(), beside=True)
    app = open_page("quality")
    for scale, word in (("log_odds", "odds"), ("probability", "chance")):
        app.segmented_control[0].set_value(scale).run()
        (figure,) = (chart for key, chart in charts(app).items() if key.startswith("shapes"))
        assert len({trace["name"] for trace in figure["data"]}) == 1
        assert word in figure["layout"]["yaxis"]["title"]["text"]


def test_a_running_job_can_be_cancelled_and_blocks_the_next(open_page, workspace):
    trained = install(workspace, fitted("regression", "counted"))
    workspace.start_job(Job(lambda job: job.cancel.wait(120), "Training NAM"), trained.dataset)
    app = open_page("quality")
    assert app.button("quality-add-boosted").disabled
    app.button("cancel-job").click().run()
    assert app.info[0].value == "Training NAM was cancelled."
    assert not app.button("quality-add-boosted").disabled


def test_a_saved_model_shows_its_saved_scores(open_page, workspace):
    trained = fitted("regression", "counted")
    workspace.open_model(Trained(trained.model, scores=trained.scores, file_name="m.evinam"))
    app = open_page("quality")
    assert len(app.table[0].value) == len(trained.scores.model)
    assert not charts(app)


def test_models_are_compared_by_their_split_and_named_by_their_settings(workspace):
    first = install(workspace, fitted("regression", "counted"))
    first.cache.put("large", None, bytes(10**7))
    deliver(workspace, training.train(first.dataset, random_state=1))
    assert list(comparison.on_same_split(workspace, workspace.trained)) == [METHODS["evinam"].title]
    assert held_bytes(workspace.others[0].model) < held_bytes(workspace) < 10**7

    deliver(workspace, replace(first, recipe=Recipe("learned", {"learning_rate": 0.5}, True, 3)))
    deliver(workspace, replace(first, split=replace(first.split)))
    assert list(comparison.on_same_split(workspace, workspace.trained)) == [
        f"{METHODS['evinam'].title}, seed 0",
        f"{METHODS['learned'].title}, learning rate 0.5, tuned, seed 3",
    ]
    assert len(workspace.others) == 2


def test_kept_models_are_bounded_and_counted_and_go_with_their_data(workspace):
    first = install(workspace, fitted("regression", "counted"))
    before = held_bytes(workspace)
    for seed in range(1, 30):
        other = replace(first, model=bytes(10**5), recipe=Recipe(seed=seed))
        deliver(workspace, other, beside=True)
    kept = workspace.others
    assert (len(kept), kept[-1]) == (state.MOST_MODELS - 1, other)
    assert held_bytes(workspace) - before > len(kept) * 10**5


def test_the_switch_tunes_on_the_training_rows_only(open_page, workspace, tuned_on):
    first = install(workspace, fitted("regression", "counted"))
    app = open_page("train")
    assert app.toggle("train-tune").disabled
    app.radio("train-evidence").set_value("learned").run()
    app.toggle("train-tune").set_value(True)
    finish(app, workspace, "train")
    assert workspace.trained.recipe == Recipe("learned", tuned=True)
    assert "Tuning chose" in text_of(app)

    app = open_page("quality")
    widget(app.toggle, "Tune").set_value(True).run()
    assert app.button("quality-add-evinam").disabled
    finish(app, workspace, "quality-add-nam")
    assert workspace.others[-1].recipe == Recipe("nam", tuned=True)
    assert tuned_on == [first.split.train.tolist()] * 2


def test_the_command_tunes_learned_evidence_only(tmp_path, tuned_on):
    houses(100)[["income", "price"]].to_csv(tmp_path / "t.csv", index=False)
    fit = ["fit", f"{tmp_path}/t.csv", "--target", "price", "--tune", "-o", f"{tmp_path}/m"]
    refused = CliRunner().invoke(main, fit)
    assert (refused.exit_code, tuned_on) == (2, [])
    assert "nothing to tune" in refused.stderr
    done = CliRunner().invoke(main, [*fit, "--evidence", "learned"], catch_exceptions=False)
    assert [len(rows) for rows in tuned_on] == [80]
    model = evinam_core.load(tmp_path / "m")
    assert f"learning rate {format_number(model.learning_rate)}" in done.stdout
    assert model.held_out_.rows == 20


@pytest.mark.parametrize("memory", [1, 15])
def test_errors_that_run_on_count_as_fewer_rows(open_page, workspace, memory):
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    y = x + np.convolve(noise, np.ones(memory), "same")
    table = pd.DataFrame({"day": np.arange(2000), "x": x, "y": y})
    dataset = Dataset("Days", table, Roles("y", ("x",), "regression", time="day"))
    trained = install(workspace, training.train(dataset))
    assert ("Rows close in time have similar errors" in text_of(open_page("quality"))) == (
        memory > 1
    )
    worth = trained.evaluation.calibration["independent_rows"]
    assert worth.max() < 600 if memory > 1 else worth.min() == 1200
