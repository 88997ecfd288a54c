import threading
from dataclasses import replace

import pandas as pd
import pytest

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from evinam_core.data.roles import Roles

DATASET = Dataset("t", pd.DataFrame({"x": [1], "y": [2]}), Roles("y", ("x",), "regression"))
CHANGES = {
    "table": replace(DATASET, table=DATASET.table + 1),
    "roles": replace(DATASET, roles=Roles("x", ("y",), "regression")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_drops_the_model(workspace, change):
    workspace.set_dataset(DATASET)
    workspace.trained, workspace.selected_row = "model", 0
    workspace.set_dataset(CHANGES[change])
    assert workspace.trained is None
    assert workspace.selected_row == (None if change == "table" else 0)


def test_the_same_table_and_roles_keep_the_model(workspace):
    workspace.set_dataset(DATASET)
    workspace.trained = "model"
    workspace.set_dataset(replace(DATASET))
    assert workspace.trained == "model"


@pytest.mark.parametrize("change", [None, *CHANGES])
def test_a_job_delivers_only_to_the_data_it_began_with(workspace, change):
    started, go_on = threading.Event(), threading.Event()

    def work(job):
        started.set()
        go_on.wait(60)
        workspace.deliver(job, "model")

    job = Job(work)
    workspace.set_dataset(DATASET)
    workspace.start_job(job, DATASET)
    assert started.wait(60)
    if change:
        workspace.set_dataset(CHANGES[change])
    go_on.set()
    assert job.ended.wait(60)
    assert (job.status, workspace.trained) == (("cancelled", None) if change else ("done", "model"))


def test_a_job_for_data_that_is_gone_does_not_start(workspace):
    workspace.set_dataset(CHANGES["table"])
    workspace.start_job(Job(lambda job: None), DATASET)
    assert workspace.job is None
