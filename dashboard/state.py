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
    """A model and what it was trained on. ``cache`` keeps the pages' derived results.

    A model opened from a file has a ``file_name``, and no ``dataset``, ``split`` or ``seconds``.
    """

    model: Any
    dataset: Dataset | None = None
    split: "Split | None" = None
    scores: "Scores | None" = None
    seconds: float | None = None
    cache: dict[Any, Any] = field(default_factory=dict)
    file_name: str = ""

    @property
    def title(self) -> str:
        """The name of the data, or of the model's file."""
        return self.file_name if self.dataset is None else self.dataset.title

    @property
    def is_classifier(self) -> bool:
        return hasattr(self.model, "classes_")


class Workspace:
    """One visitor's work. ``trained`` and ``job`` always belong to the current ``dataset``.

    While a model from a file is open there is no ``dataset``: it waits, with its own model, in
    ``put_aside``. ``review`` is the Out of domain page's own, and outlasts any change of model.
    """

    def __init__(self) -> None:
        self.dataset: Dataset | None = None
        self.trained: Trained | None = None
        self.job: Job | None = None
        self.selected_row: int | None = None
        self.put_aside: tuple[Dataset, Trained | None] | None = None
        self.review: Any = None
        self._lock = threading.RLock()

    @property
    def title(self) -> str | None:
        """The name of the data or of the opened model's file; None if there is neither."""
        work = self.dataset or self.trained
        return None if work is None else work.title

    def set_dataset(self, dataset: Dataset | None) -> None:
        """Change the data. The model and job stay only for the same table object and roles."""
        with self._lock:
            old, self.dataset = self.dataset, dataset
            if old is None or dataset is None or old.table is not dataset.table:
                self.selected_row = None
            elif old.roles == dataset.roles:
                return
            self.cancel_job()
            self.job = self.trained = self.put_aside = None

    def open_model(self, opened: Trained) -> None:
        """Work with a model from a file. Training stops, and the data and its model are kept."""
        with self._lock:
            aside = self.put_aside if self.dataset is None else (self.dataset, self.trained)
            self.set_dataset(None)
            self.trained, self.put_aside = opened, aside

    def close_model(self) -> None:
        """Drop the model from a file, if one is open, and take up what was put aside for it."""
        with self._lock:
            if self.dataset is None:
                dataset, trained = self.put_aside or (None, None)
                self.set_dataset(dataset)
                self.trained = trained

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
        self.review = None


VISITORS = visitors.Visitors(Workspace)


def visitor() -> str:
    """The browser's secret id; where cookies are blocked, an id that lasts as long as the tab."""
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = visitors.id_in(st.context.cookies) or secrets.token_hex(16)
    return st.session_state["visitor"]


def workspace() -> Workspace:
    """This visitor's workspace. It is the same on every page and after a refresh."""
    return VISITORS.visit(visitor())
