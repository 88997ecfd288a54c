"""A visitor's projects, with a store and without one."""

import io
import subprocess
import sys
import threading

import pytest

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.desk import Desk
from dashboard.workspace.jobs import Job
from dashboard.workspace.store import Store
from evinam_core.data.roles import Roles
from evinam_core.data.samples import SAMPLES
from evinam_core.errors import InputError
from tests.dashboard.charts import fitted, houses, install


def table(title):
    return Dataset(title, houses(40), Roles("price", ("rooms",), "regression"))


def names(desk):
    return [entry.name for entry in desk.projects()]


def restarted(desk):
    assert not desk.close()
    return Desk(Store(desk.store.folder))


@pytest.fixture
def stored(tmp_path):
    return Desk(Store(tmp_path / "projects"))


@pytest.fixture(params=["stored", "in memory"])
def either(request, stored):
    desk = stored if request.param == "stored" else Desk(None)
    yield desk
    desk.close()


def test_projects_are_started_opened_renamed_and_deleted(either):
    ids = {title: either.start(table(title)).id for title in "abcd"}
    assert names(either) == list("dcba")
    either.rename(ids["a"], "  first   one ")
    either.open(ids["a"])
    assert (either.workspace.name, either.workspace.title) == ("first one", "a")
    with pytest.raises(InputError, match="needs a name"):
        either.rename(ids["a"], " ")
    for title in "ba":
        either.delete(ids[title])
    assert (names(either), either.workspace.id) == (["d", "c"], ids["d"])
    with pytest.raises(InputError, match="no such project"):
        either.open(ids["a"])


def test_a_project_file_opens_as_another_project(either):
    first = either.start(table("a"))
    first.train_options.pairs = 3
    copy = either.add(io.BytesIO(either.export(first.id)))
    assert (copy.id != first.id, copy.train_options.pairs, names(either)) == (True, 3, ["a", "a"])
    assert copy.dataset.table.equals(first.dataset.table)


def test_a_sample_has_one_project_until_that_is_renamed(either):
    sample = SAMPLES["gapminder"]
    first = either.start_sample(sample).id
    for title in "abc":
        either.start(table(title))
    assert either.start_sample(sample).id == first
    either.rename(first, "Mine")
    assert either.start_sample(sample).id != first


def test_the_project_that_was_open_comes_back_even_if_another_changed_later(stored):
    first, second = (stored.start(table(title)).id for title in "ab")
    stored.open(first)
    stored.rename(second, "later")
    again = restarted(stored)
    assert (again.current.id, again.is_loaded) == (first, False)
    assert again.workspace.id == first


def test_a_model_that_arrives_in_a_project_that_was_left_is_stored(stored):
    trained, go_on = fitted("regression", "counted"), threading.Event()
    left = stored.start(trained.dataset)
    job = Job(lambda job: go_on.wait(60) and left.deliver(job, trained))
    left.start_job(job, trained.dataset)
    for title in "abc":
        stored.start(table(title))
    go_on.set()
    assert job.ended.wait(60)
    stored.store.flush()
    assert Store(stored.store.folder).open(left.id).trained.scores == trained.scores


def test_earlier_models_outlast_a_restart(stored):
    trained = install(stored.workspace, fitted("regression", "counted"))
    stored.workspace.set_dataset(table("Houses"))
    workspace = restarted(stored).workspace
    workspace.go_back(*workspace.ways_back())
    assert (workspace.dataset.roles, workspace.earlier) == (trained.dataset.roles, ())
    assert workspace.trained.scores == trained.scores


def test_projects_that_cannot_be_stored_stay_in_memory(tmp_path):
    desk = Desk(Store(tmp_path, quota_bytes=1))
    for title in "abcd":
        desk.start(table(title))
    desk.store.flush()
    assert names(desk) == [workspace.name for workspace, _ in desk.problems()] == list("dcba")
    assert desk.close()


def test_listing_projects_does_not_load_torch(stored):
    install(stored.workspace, fitted("regression", "counted"))
    stored.close()
    script = (
        "import pathlib, sys; from dashboard.workspace.desk import Desk, Store;"
        "desk = Desk(Store(pathlib.Path(sys.argv[1])));"
        "assert desk.current.name == 'Houses' and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, stored.store.folder], check=True)
