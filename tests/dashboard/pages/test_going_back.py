"""Changing roles and readings loses neither a model nor the Train page's options."""

from dataclasses import replace

import pytest

from dashboard.workspace import choices, loading, training
from dashboard.workspace.forms import TrainOptions
from tests.dashboard.charts import fitted, install, text_of, widget


@pytest.fixture
def trained(workspace):
    return install(workspace, fitted("regression", "counted"))


def run(changed):
    app = changed.run()
    assert not app.exception
    return app


@pytest.mark.parametrize("page", ["data", "train"])
def test_one_click_goes_back_to_the_model_and_its_roles(trained, workspace, open_page, page):
    run(open_page("data").multiselect(key="data-features").unselect("rooms"))
    assert workspace.trained is None
    app = open_page(page)
    assert "It predicts **price** from 6 features (with **rooms**)." in text_of(app)
    app = run(widget(app.button, "Go back to it").click())
    assert (workspace.dataset, workspace.trained.model) == (trained.dataset, trained.model)
    assert "earlier model" not in text_of(app)
    if page == "data":
        assert "rooms" in app.multiselect(key="data-features").value


def test_going_back_undoes_a_correction(trained, workspace, open_page):
    workspace.set_dataset(loading.with_replacements(trained.dataset, "rooms", {4: None}))
    assert workspace.dataset.table["rooms"].max() == 3
    app = open_page("data")
    assert "with **rooms** read or corrected differently" in text_of(app)
    run(widget(app.button, "Go back to it").click())
    assert workspace.dataset.table["rooms"].max() == 4


def test_naming_the_rows_keeps_the_model_on_every_page(trained, workspace, open_page):
    run(open_page("data").selectbox(key="data-row_names").select("band"))
    kept = workspace.trained
    assert (kept.model, kept.picks) == (trained.model, trained.picks)
    assert kept.dataset.roles.row_names == kept.evaluation.roles.row_names == "band"
    assert kept.evaluation.scores == trained.scores
    for page in ("train", "features", "rows", "domain", "quality"):
        assert not open_page(page).error


def test_options_outlast_a_change_of_features_a_refresh_and_training_from_data(
    workspace, open_page
):
    dataset = fitted("regression", "counted").dataset
    workspace.set_dataset(replace(dataset, table=dataset.table.eval("price = price + 100")))
    app = open_page("train")
    run(app.number_input(key="train-pairs").set_value(2))
    run(app.radio(key="train-link").set_value("log"))
    run(app.number_input(key="train-seed").set_value(7))
    data = run(open_page("data").multiselect(key="data-features").unselect("sold"))
    assert open_page("train").number_input(key="train-pairs").value == 2
    run(data.button(key="data-train").click())
    assert workspace.job.ended.wait(120)
    recipe = workspace.trained.recipe
    assert (recipe.settings, recipe.seed) == ({"interactions": 2, "link": "log"}, 7)
    assert open_page("train").radio(key="train-link").value == "log"


def test_what_was_set_on_other_pages_outlasts_a_change_of_features(trained, workspace):
    training.start_variant(workspace, monotone={"rooms": 1}, interactions=[("income", "garden")])
    assert workspace.job.ended.wait(120)
    roles = replace(trained.dataset.roles, features=("income", "rooms", "garden"))
    workspace.set_dataset(loading.with_roles(workspace.dataset, roles))
    chosen = choices.settings(workspace.train_options, workspace.dataset)
    assert (chosen["monotone"], chosen["interactions"]) == ({"rooms": 1}, [("income", "garden")])
    workspace.set_dataset(loading.with_roles(workspace.dataset, replace(roles, target="sold")))
    assert not workspace.train_options.monotone


def test_options_about_a_removed_feature_wait_for_its_return(trained, workspace, open_page):
    pairs = [("rooms", "garden"), ("sold (weekday)", "garden")]
    workspace.train_options = options = TrainOptions(
        named_pairs=pairs, exposure="income", monotone={"rooms": 1}, taken_from=trained.picks.token
    )
    before = choices.settings(options, trained.dataset)
    assert before["interactions"] == pairs
    roles = replace(trained.dataset.roles, features=("grade", "garden"))
    workspace.set_dataset(loading.with_roles(trained.dataset, roles))
    run(open_page("train").number_input(key="train-seed").set_value(3))
    chosen = choices.settings(options, workspace.dataset)
    assert (chosen["interactions"], chosen["monotone"], "exposure" in chosen) == (0, None, False)
    assert choices.settings(options, trained.dataset) == before | {"random_state": 3}
