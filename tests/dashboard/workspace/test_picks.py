from copy import deepcopy
from dataclasses import replace

from dashboard.workspace.cache import Cache
from dashboard.workspace.picks import Picks
from tests.dashboard.charts import fitted, install, widget


def test_only_the_features_page_carries_over_to_a_new_model():
    picks = Picks(confidence_level=0.5, feature="age", dots=True, row=7, edits={7: {"age": 3.0}})
    carried = picks.carried_over(["age"])
    assert carried == Picks(carried.token, confidence_level=0.5, feature="age", dots=True)
    assert carried.token != picks.token
    assert picks.carried_over(["town"]).feature is None


def test_picks_outlast_the_cache_and_the_tab(workspace, open_page):
    trained = install(workspace, fitted("regression", "counted"))
    widget(open_page("rows").number_input, "Limit").set_value(12.0).run()
    workspace.trained = replace(trained, picks=deepcopy(trained.picks), cache=Cache())
    assert widget(open_page("rows").number_input, "Limit").value == 12


def test_the_train_options_outlast_the_tab(workspace, open_page):
    workspace.set_dataset(fitted("regression", "counted").dataset)
    open_page("train").number_input(key="train-seed").set_value(5).run()
    assert workspace.train_options.seed == 5
    assert open_page("train").number_input(key="train-seed").value == 5


def test_the_cache_drops_the_least_recently_used():
    cache = Cache()
    assert [cache.get("kind", key, key.upper, most=2) for key in "abac"] == list("ABAC")
    assert [cache.has("kind", key) for key in "abc"] == [True, False, True]
