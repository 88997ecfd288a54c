import pytest

from evinam_core.data import openml_files
from tests.openml_stand_in import openml_server  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:OpenML data set")


@pytest.fixture
def server(openml_server):  # noqa: F811
    return openml_server


def press(app, key):
    app = app.button(key=f"data-openml-{key}").click().run()
    assert not app.exception
    return app


def search(app, query):
    app.text_input(key="data-openml-query").set_value(query)
    return press(app, "search")


@pytest.mark.parametrize("parquet", ["silent", "cut off", "missing"])
def test_the_papers_list_outlasts_a_struggling_server(
    server, open_page, workspace, monkeypatch, parquet
):
    monkeypatch.setattr(openml_files, "PARQUET_SILENCE", 0.2)
    server.sets[44977].parquet, server.overloaded = parquet, 2
    assert not press(open_page("data"), "download-paper").error
    assert len(workspace.dataset.table) == 80


def test_a_deactivated_set_is_flagged_before_and_after_its_download(server, open_page):
    app = search(open_page("data"), "11")
    assert "deactivated" in app.warning[0].value
    app = press(app, "download-match")
    assert any("deactivated" in caption.value for caption in app.caption)


def test_a_set_that_is_too_large_is_not_offered(server, open_page):
    server.sets[7].qualities = {"NumberOfInstances": 11_000_000}
    app = search(open_page("data"), "tiny")
    assert "11,000,000 rows" in app.error[0].value.replace("\\", "")
    assert "data-openml-download-match" not in [button.key for button in app.button]


def test_a_search_without_a_match_says_so(server, open_page):
    assert "no active data set" in search(open_page("data"), "old_houses").error[0].value
