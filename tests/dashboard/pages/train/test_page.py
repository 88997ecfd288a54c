from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dashboard.widgets import ui
from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from evinam_core.data.roles import Roles
from evinam_core.progress import Progress
from evinam_core.text.formatting import format_number


def dataset(task="regression", rows=200):
    x, noise = np.random.default_rng(0).normal(size=(2, rows))
    y = 3 * x + noise
    table = pd.DataFrame({"x": x, "*y*": y if task == "regression" else np.where(y > 0, "a", "b")})
    return Dataset("Toy", table, Roles("*y*", ("x",), task))


def click(app, label):
    (button,) = (button for button in app.button if button.label == label)
    button.click().run()
    assert not app.exception


def finish(app, workspace):
    assert workspace.job.ended.wait(120)
    app.run()
    assert not app.exception


def words(app):
    return " ".join(element.value for element in app.markdown)


def test_home_is_one_click_from_shapes(open_page, workspace):
    app = open_page("home")
    click(app, "See an example")
    assert workspace.job.ended.wait(120)
    assert workspace.trained.scores.model["r2"] > 0.7
    assert open_page("features").get("plotly_chart")


def test_home_does_not_offer_to_overwrite_the_visitors_data(open_page, workspace):
    workspace.set_dataset(dataset())
    labels = [button.label for button in open_page("home").button]
    assert labels == ["Continue", "Choose other data", "Open", "Delete…"]


@pytest.mark.parametrize("page", ["train", "features", "rows"])
def test_without_data_a_page_offers_the_missing_step(open_page, page):
    assert [button.label for button in open_page(page).button] == ["Choose data"]


@pytest.mark.parametrize("evidence", ["counted", "learned"])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_training_ends_in_plain_words(open_page, workspace, task, evidence):
    workspace.set_dataset(dataset(task))
    app = open_page("train")
    app.radio("train-evidence").set_value(evidence)
    app.number_input("train-seed").set_value(7)
    click(app, "Train the model")
    finish(app, workspace)
    trained = workspace.trained
    assert (trained.model.evidence, trained.model.random_state) == (evidence, 7)
    assert f"On {200 if evidence == 'counted' else 40} rows that it had not seen" in words(app)
    assert "better than chance" in words(app)
    assert trained.model.shape(trained.model.columns_[0].name)["count"].sum() == pytest.approx(200)
    assert ui.literal("*y*") in words(app)
    assert not app.warning
    if task == "regression":
        held_out = trained.evaluation.predictions
        miss = np.abs(held_out["prediction"] - held_out["actual"]).mean()
        assert app.metric[0].value == format_number(miss)
    assert open_page("train").radio("train-evidence").value == evidence


def test_a_model_that_learned_nothing_says_so(open_page, workspace):
    known = dataset()
    noise = np.random.default_rng(1).normal(size=len(known.table))
    workspace.set_dataset(replace(known, table=known.table.assign(**{"*y*": noise})))
    workspace.trained = training.train(workspace.dataset)
    app = open_page("train")
    assert "The model is **no better than chance**" in words(app)
    assert "read little into its shapes" in app.warning[0].value


def test_a_running_job_is_found_again_and_cancelling_keeps_the_old_model(open_page, workspace):
    workspace.set_dataset(dataset())
    workspace.trained = old = training.train(workspace.dataset)
    job = Job(lambda job: job.cancel.wait(120))
    job.history += [Progress(0.1, 2.0), Progress(0.4, 1.0)]
    workspace.start_job(job, workspace.dataset)
    app = open_page("train")
    assert app.get("progress")[0].proto.value == 40
    assert app.get("plotly_chart")
    click(app, "Cancel")
    finish(app, workspace)
    assert app.info[0].value == "Training was cancelled."
    assert workspace.trained is old


def test_data_that_cannot_be_trained_on_gets_its_reason(open_page, workspace):
    workspace.set_dataset(dataset(rows=3))
    app = open_page("train")
    click(app, "Train the model")
    finish(app, workspace)
    assert "Training needs at least" in app.error[0].value
    assert workspace.dataset is not None
