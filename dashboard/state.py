"""What one visitor is working on: a table, a model of that table, and perhaps a running job."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from dashboard import visitors
from dashboard.jobs import QUEUE, Job

if TYPE_CHECKING:
    from evinam_core.data.roles import Roles
    from evinam_core.data.split import Split
    from evinam_core.metrics import Scores


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with a RangeIndex, and its columns' roles. ``source`` is the Data page's own."""

    title: str
    table: pd.DataFrame
    roles: "Roles"
    description: str = ""
    credit: str = ""
    source: Any = None


@dataclass(frozen=True, eq=False)
class Trained:
    """A model and what it was trained on. ``cache`` keeps the pages' derived results."""

    model: Any
    dataset: Dataset
    split: "Split"
    scores: "Scores"
    seconds: float
    cache: dict[Any, Any] = field(default_factory=dict)


class Workspace:
    """One visitor's work. ``trained`` and ``job`` always belong to the current ``dataset``."""

    def __init__(self) -> None:
        self.dataset: Dataset | None = None
        self.trained: Trained | None = None
        self.job: Job | None = None
        self.selected_row: int | None = None
        self._lock = threading.RLock()

    def set_dataset(self, dataset: Dataset | None) -> None:
        """Change the data. The model and job stay only for the same table object and roles."""
        with self._lock:
            old, self.dataset = self.dataset, dataset
            if old is None or dataset is None or old.table is not dataset.table:
                self.selected_row = None
            elif old.roles == dataset.roles:
                return
            self.cancel_job()
            self.job = self.trained = None

    def start_job(self, job: Job, dataset: Dataset) -> None:
        """Queue a job on ``dataset`` in place of any other, unless the data changed meanwhile."""
        with self._lock:
            if dataset is self.dataset:
                self.cancel_job()
                self.job = job
                QUEUE.submit(job)

    def cancel_job(self) -> None:
        with self._lock:
            if self.job is not None:
                QUEUE.cancel(self.job)

    def deliver(self, job: Job, trained: Trained) -> None:
        """Take a job's model, unless the job was cancelled or replaced while it ran."""
        with self._lock:
            if job is self.job and not job.cancel.is_set():
                self.trained = trained

    def close(self) -> None:
        self.set_dataset(None)


VISITORS = visitors.Visitors(Workspace)


def visitor() -> str:
    """The browser's secret id; where cookies are blocked, an id that lasts as long as the tab."""
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = visitors.id_in(st.context.cookies) or secrets.token_hex(16)
    return st.session_state["visitor"]


def workspace() -> Workspace:
    """This visitor's workspace. It is the same on every page and after a refresh."""
    return VISITORS.visit(visitor())
