"""From a visitor's data, or from a model file, to a scored model."""

import time
from collections.abc import Callable
from threading import Event
from typing import Any, BinaryIO

import evinam_core
from dashboard import warmup
from dashboard.jobs import Job
from dashboard.state import Dataset, Trained, Workspace
from evinam_core.data.split import hold_out
from evinam_core.progress import Progress


def train(
    dataset: Dataset,
    *,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
    random_state: int = 0,
    **settings: Any,
) -> Trained:
    """Hold rows out, fit an estimator with ``settings`` on the rest, and score it."""
    warmup.training_ready.wait()
    from evinam_core.metrics import score_held_out

    roles = dataset.roles
    split = hold_out(dataset.table, roles, seed=random_state)
    X, y = dataset.table[list(roles.features)], dataset.table[roles.target]
    regression = roles.task == "regression"
    estimator = evinam_core.EviNAMRegressor if regression else evinam_core.EviNAMClassifier
    model = estimator(random_state=random_state, **settings)
    started = time.perf_counter()
    model.fit(X.iloc[split.train], y.iloc[split.train], progress=progress, cancel=cancel)
    seconds = time.perf_counter() - started
    scores = score_held_out(model, X.iloc[split.test], y.iloc[split.test], y.iloc[split.train])
    model.held_out_ = scores
    return Trained(model, dataset, split, scores, seconds)


def open_file(name: str, file: BinaryIO) -> Trained:
    """The model in a file, with the scores that were saved with it."""
    warmup.training_ready.wait()
    model = evinam_core.load(file)
    return Trained(model, scores=model.held_out_, file_name=name)


def start(workspace: Workspace, **settings: Any) -> None:
    """Train on the workspace's data in the background. Its model stays until the new one is in."""
    if (dataset := workspace.dataset) is None:
        return

    def work(job: Job) -> None:
        trained = train(dataset, progress=job.history.append, cancel=job.cancel, **settings)
        workspace.deliver(job, trained)

    workspace.start_job(Job(work), dataset)
