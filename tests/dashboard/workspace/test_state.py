import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import Roles

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["x", "z", "y"])
TABLE["id"] = np.arange(60)
DATASET = Dataset("t", TABLE, Roles("y", ("x",), "regression"))
NAMED = replace(DATASET.roles, row_names="id")
CHANGES = {
    "table": replace(DATASET, table=TABLE + 1),
    "roles": replace(DATASET, roles=Roles("x", ("y",), "regression")),
}
HARMLESS = {
    "nothing": replace(DATASET),
    "names": replace(DATASET, roles=NAMED),
    "unused column": replace(DATASET, table=TABLE.assign(z=0)),
}


def with_models(workspace, dataset=DATASET):
    workspace.set_dataset(dataset)
    workspace.trained, workspace.others = Trained("model", dataset), (Trained("forest", dataset),)


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_keeps_the_models_to_go_back_to(workspace, change):
    with_models(workspace)
    workspace.selected_row, picks = 0, workspace.trained.picks
    workspace.set_dataset(CHANGES[change])
    assert (workspace.trained, workspace.others) == (None, ())
    assert workspace.selected_row == (None if change == "table" else 0)
    workspace.trained = Trained("second", workspace.dataset)

    [back] = workspace.ways_back()
    workspace.go_back(back)
    assert (workspace.dataset, workspace.trained.model) == (DATASET, "model")
    assert workspace.trained.picks is picks
    assert [each.model for each in workspace.others] == ["forest"]
    assert [each.model for each in workspace.ways_back()] == ["second"]


@pytest.mark.parametrize("change", HARMLESS)
def test_a_change_that_training_would_not_notice_keeps_the_model(workspace, change):
    with_models(workspace)
    workspace.set_dataset(HARMLESS[change])
    assert (workspace.trained.model, workspace.earlier) == ("model", ())
    assert workspace.trained.dataset is workspace.others[0].dataset is HARMLESS[change]


def test_names_that_tell_copies_apart_need_another_model(workspace):
    twice = pd.concat([TABLE, TABLE[:20]], ignore_index=True).assign(id=np.arange(80))
    with_models(workspace, replace(DATASET, table=twice))
    workspace.set_dataset(replace(workspace.dataset, roles=NAMED))
    assert (workspace.trained, len(workspace.ways_back())) == (None, 1)


@pytest.mark.parametrize("change", [*HARMLESS, *CHANGES])
def test_a_job_delivers_only_to_data_that_trains_alike(workspace, change):
    started, go_on, told = threading.Event(), threading.Event(), threading.Event()

    def work(job):
        started.set()
        go_on.wait(60)
        workspace.deliver(job, Trained("model", DATASET))

    job, changed = Job(work), (HARMLESS | CHANGES)[change]
    workspace.on_change = told.set
    workspace.set_dataset(DATASET)
    workspace.start_job(job, DATASET)
    assert started.wait(60)
    workspace.set_dataset(changed)
    go_on.set()
    assert job.ended.wait(60)
    found = (job.status, workspace.trained and workspace.trained.dataset, told.is_set())
    assert found == (("cancelled", None, False) if change in CHANGES else ("done", changed, True))


def test_a_job_for_data_that_is_gone_does_not_start(workspace):
    workspace.set_dataset(CHANGES["table"])
    workspace.start_job(Job(lambda job: None), DATASET)
    assert workspace.job is None
