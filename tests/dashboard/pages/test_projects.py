"""Projects on the Home page, and the files that open as one."""

import pytest

from dashboard.workspace.desk import Desk
from dashboard.workspace.store import Store
from tests.dashboard.charts import fitted, houses, install, text_of, widget


def run(changed):
    app = changed.run()
    assert not app.exception
    return app


def drop(app, name, content):
    return run(app.file_uploader[0].upload(name, content, "application/octet-stream"))


@pytest.fixture
def stored(desk, workspace, tmp_path):
    """A desk with a store, and one trained project."""
    desk.store = Store(tmp_path)
    install(workspace, fitted("regression", "counted"))
    desk.keep()
    desk.store.flush()
    return desk


def test_a_first_visit_has_no_list_and_the_example_makes_one_project(desk, open_page):
    app = open_page("home")
    assert not app.subheader and "Your projects are" in text_of(app)
    run(widget(app.button, "See an example").click())
    assert desk.workspace.job.ended.wait(120)
    desk.start(fitted("regression", "counted").dataset)
    run(open_page("data").button(key="data-sample-gapminder").click())
    assert len(desk.projects()) == 2 and desk.workspace.trained is not None


def test_a_project_is_renamed_opened_and_deleted_after_a_question(stored, open_page, tmp_path):
    first = stored.workspace
    drop(open_page("data"), "new.csv", houses(40).to_csv(index=False).encode())
    app = run(open_page("home").text_input(key=f"name-{first.id}").set_value("*Mine*"))
    assert r"**\*Mine\***" in text_of(app) and "working on **new.csv**" in text_of(app)
    run(app.button(key=f"open-{first.id}").click())
    assert stored.workspace is first and first.trained is not None

    app = open_page("home")
    for answer, left in (("no", 2), ("yes", 1)):
        run(app.button(key=f"delete-{first.id}").click())
        run(app.button(key=f"delete-{answer}").click())
        stored.store.flush()
        assert len(stored.projects()) == len(list(tmp_path.iterdir())) == left
    assert "working on **new.csv**" in text_of(app)


@pytest.mark.parametrize("page", ["home", "data", "train"])
@pytest.mark.parametrize("kind", ["model", "project"])
def test_a_saved_file_opens_wherever_it_is_dropped(stored, open_page, page, kind):
    first = stored.workspace
    content = first.trained.model.to_bytes() if kind == "model" else stored.export(first.id)
    app = drop(open_page(page), "file", content[:-50])
    assert "damaged" in app.error[0].value and stored.workspace is first
    assert not drop(open_page(page), "file", content).error
    assert len(stored.projects()) == 2 and first.trained is not None
    assert stored.workspace.trained.model.target_name_ == "price"
    assert (stored.workspace.dataset is None) == (kind == "model")


def test_a_change_is_stored_by_the_run_that_made_it(stored, open_page, tmp_path):
    run(open_page("train").number_input(key="train-pairs").set_value(4))
    stored.store.flush()
    assert Desk(Store(tmp_path)).workspace.train_options.pairs == 4


def test_a_storing_problem_is_on_every_page_until_it_is_over(stored, open_page):
    stored.store.quota_bytes = 1
    install(
        stored.start(fitted("classification", "counted").dataset),
        fitted("classification", "counted"),
    )
    stored.store.flush()
    for page in ("home", "data", "train", "features", "rows", "domain", "quality", "learn"):
        assert "not stored" in open_page(page).warning[0].value
    stored.store.quota_bytes = None
    stored.store.flush()
    assert not open_page("home").warning


def test_a_damaged_last_project_is_reported_and_can_be_deleted(stored, open_page, tmp_path):
    project = stored.workspace.id
    stored.close()
    stored.store = Store(tmp_path)
    for path in (tmp_path / project).iterdir():
        path.write_bytes(b"damaged")
    assert "could not be opened" in open_page("data").error[0].value
    app = run(open_page("home").button(key=f"open-{project}").click())
    assert "damaged" in app.error[0].value
    run(app.button(key=f"delete-{project}").click())
    run(app.button(key="delete-yes").click())
    assert not list(tmp_path.iterdir())
