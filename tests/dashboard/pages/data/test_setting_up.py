"""Groups, time, weights, pairs and the log link, on the pages and in ``evinam fit``."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evinam_core
from dashboard.workspace import comparison, training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from evinam_core.data.roles import Roles
from evinam_core.data.samples import SAMPLES
from evinam_core.diagnostics import advice
from evinam_core.progress import Progress
from evinam_core.text.formatting import format_number
from tests.dashboard.charts import charts, text_of
from tests.dashboard.cli.test_commands import run
from tests.dashboard.pages.train.test_page import click, finish

ROLES = Roles("price", ("size", "age"), "regression")


def sales(rows=500):
    rng = np.random.default_rng(0)
    size, age, noise = rng.uniform(-1, 1, (3, rows))
    return pd.DataFrame(
        {
            "size": size,
            "age": age,
            "shop": rng.integers(0, 40, rows),
            "year": rng.integers(2000, 2020, rows),
            "share": rng.uniform(0.5, 4, rows),
            "price": 100 * np.exp(size + age + 0.2 * noise),
        }
    )


def said(app):
    return text_of(app).replace("\\", "")


def advised(app, workspace):
    assert workspace.advising.ended.wait(120)
    assert not app.run().exception
    return app


def test_gapminder_is_tested_on_countries_it_has_not_seen():
    table = SAMPLES["gapminder"].load()
    trained = training.train(Dataset("", table, SAMPLES["gapminder"].roles(table)))
    seen, tested = (
        set(table["Country"].iloc[rows]) for rows in (trained.split.train, trained.split.test)
    )
    assert (len(tested), seen & tested) == (28, set())


def test_the_data_page_sets_groups_time_and_weights(open_page, workspace):
    everything = replace(ROLES, features=("size", "age", "shop", "year", "share"))
    workspace.set_dataset(Dataset("Sales", sales(), everything))
    app = open_page("data")
    app.selectbox("data-groups").set_value("shop").run()
    assert "The 40 groups in 'shop' were dealt whole" in said(app)
    app.selectbox("data-weights").set_value("age").run()
    assert "is negative" in app.warning[0].value
    assert app.button("data-continue").disabled
    app.selectbox("data-weights").set_value("share").run()
    app.selectbox("data-time").set_value("year").run()
    assert "the latest" in said(app)
    assert "share" not in app.multiselect("data-features").options
    assert workspace.dataset.roles == Roles(
        "price", ("size", "age", "year"), "regression", None, "shop", "year", "share"
    )
    app.selectbox("data-target").set_value("share").run()
    assert workspace.dataset.roles.weights is None


def test_weights_and_groups_reach_the_fit_the_scores_and_the_pages(open_page, workspace):
    table = sales()
    workspace.set_dataset(Dataset("Sales", table, replace(ROLES, groups="shop", weights="share")))
    workspace.trained = trained = training.train(workspace.dataset)

    def twin(rows):
        return evinam_core.EviNAMRegressor().fit(
            rows[["size", "age"]], rows["price"], rows["share"], groups=rows["shop"]
        )

    pd.testing.assert_frame_equal(twin(table).shape("size"), trained.model.shape("size"))
    train, test = table.iloc[trained.split.train], table.iloc[trained.split.test]
    predicted = trained.evaluation.predictions["prediction"]
    np.testing.assert_allclose(predicted[test.index], twin(train).predict(test))
    miss = np.average(abs(predicted - table["price"]), weights=table["share"])
    assert trained.scores.model["mae"] == pytest.approx(miss)
    assert comparison.compare(trained, trained, trained).first == pytest.approx(miss)
    for page in ("train", "quality"):
        words = said(open_page(page))
        assert all(part in words for part in (format_number(miss), "dealt whole", "weighted by"))


def test_advice_is_taken_in_one_click_and_kept_by_training_again(open_page, workspace):
    workspace.set_dataset(Dataset("Sales", sales(), ROLES))
    workspace.trained = plain = training.train(workspace.dataset, random_state=3, link="identity")
    app = advised(open_page("train"), workspace)
    assert "size × age" in said(app)
    click(app, "Add pairs")
    finish(app, workspace)
    assert workspace.trained.shares_split(plain)
    assert list(workspace.trained.model.pairs_) == ["size × age"]
    assert f"from {format_number(plain.scores.model['mae'])} to" in said(app)
    assert "a gain beyond chance" in said(app)

    click(app, "Remove pairs")
    finish(app, workspace)
    assert "Percentages fit better" in said(advised(app, workspace))
    click(app, "Use percentages")
    finish(app, workspace)
    training.start_variant(workspace, monotone={"size": 1})
    finish(app, workspace)
    click(app, "Train again")
    finish(app, workspace)
    model = workspace.trained.model
    assert (model.link, model.monotone, model.random_state) == ("log", {"size": 1}, 3)

    quality = open_page("quality")
    assert set(comparison.on_same_split(workspace, workspace.trained)) == {
        "EviNAM, identity link",
        "EviNAM, up to 10 pairs, identity link",
        "EviNAM, log link",
        "EviNAM, log link, rising with size",
    }
    for scale in ("log", "target"):
        quality.segmented_control[0].set_value(scale).run()
        (figure,) = (chart for key, chart in charts(quality).items() if key.startswith("shapes"))
        assert ["log link" in trace["name"] for trace in figure["data"]] == [scale == "log"] * 2


def test_the_live_curve_counts_trials_while_tuning(open_page, workspace):
    workspace.set_dataset(Dataset("Sales", sales(), ROLES))
    job = Job(lambda job: job.cancel.wait(120), training.TUNING)
    job.history.append(Progress(0.04, 1.0))
    workspace.start_job(job, workspace.dataset)
    figure = charts(open_page("train"))["train-live-loss"]
    assert figure["layout"]["xaxis"]["title"]["text"] == "Trial"


def test_the_result_does_not_wait_for_advice_and_training_stops_it(
    open_page, workspace, monkeypatch
):
    monkeypatch.setattr(advice, "advise", lambda *arguments: arguments[-1].wait(120))
    workspace.set_dataset(Dataset("Sales", sales(), ROLES))
    workspace.trained = plain = training.train(workspace.dataset)
    assert open_page("train").metric
    assert workspace.advising.active
    training.start_variant(workspace, link="log")
    assert workspace.advising.ended.wait(120) and workspace.job.ended.wait(120)
    assert not plain.cache.has("advice")


def test_options_that_the_library_refuses_cannot_be_reached(open_page, workspace):
    workspace.set_dataset(
        Dataset("Sales", sales(150), Roles("age", ("size", "year"), "regression"))
    )
    workspace.trained = training.train(workspace.dataset, interactions=2, monotone={"size": 1})
    app = open_page("train")
    assert app.radio("train-link").disabled
    assert (
        app.radio("train-evidence").set_value("learned").run().number_input("train-pairs").disabled
    )
    click(app, "Train again")
    finish(app, workspace)
    assert (workspace.trained.recipe.method, workspace.trained.recipe.settings) == ("learned", {})


@pytest.fixture
def fit(tmp_path):
    sales().to_csv(tmp_path / "sales.csv", index=False)
    return lambda *options: run(
        "fit", tmp_path / "sales.csv", "--target", "price", "-o", tmp_path / "m", *options
    )


def test_fit_advises_and_saves_how_rows_were_held_out(fit, tmp_path):
    words = fit("--groups", "Shop", "--weights", "share", "--link", "identity").stdout
    model = evinam_core.load(tmp_path / "m")
    assert list(model.feature_names_in_) == ["size", "age", "year"]
    assert "The 40 groups in 'shop'" in model.held_out_.how
    assert all(part in words for part in (model.held_out_.how, "--interactions 10", "--link log"))


def test_fit_takes_pairs_directions_and_the_link(fit, tmp_path):
    words = fit("--time", "year", "--pair", "Age,share", "--rising", "size", "--link", "log").stdout
    model = evinam_core.load(tmp_path / "m")
    assert (list(model.pairs_), model.monotone, model.link) == (["age × share"], {"size": 1}, "log")
    since = sales()["year"].nlargest(model.held_out_.rows).min()
    assert f"the latest: 'year' from {since} on" in words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pair size", "two names"),
        ("--pair size,colour", "no feature 'colour' for --pair"),
        ("--pair size,age --interactions 2", "not both"),
        ("--interactions 2 --evidence learned", "need counted evidence"),
        ("--rising size --falling Size", "both --rising and --falling"),
        ("--target age --link log", "never negative"),
        ("--exposure age", "exposure 'age' is zero, negative or missing"),
        ("--exposure years", "no feature 'years' for --exposure"),
        ("--exposure share --link identity", "Leave out --link identity"),
        ("--weights age", "is negative"),
        ("--groups town", "no column 'town' for --groups"),
    ],
)
def test_fit_says_what_is_wrong_with_them(fit, tmp_path, options, message):
    result = fit(*options.split())
    assert result.exit_code and message in result.stderr
    assert not (tmp_path / "m").exists()
