"""What one visitor is working on: a table, models of that table, and perhaps a running job."""

import threading
from typing import NamedTuple

from dashboard.workspace import visitors
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.forms import DirectionChange, LoadFailure, OpenMLSearch, TrainOptions
from dashboard.workspace.jobs import QUEUE, Job
from dashboard.workspace.review import Review
from dashboard.workspace.trained import Trained

MOST_MODELS = 20


class PutAside(NamedTuple):
    """The data and its models, while a model from a file is open."""

    dataset: Dataset
    trained: Trained | None
    others: tuple[Trained, ...]


class Workspace:
    """One visitor's work. ``trained`` and ``job`` always belong to the current ``dataset``.

    ``trained`` is the model that the pages explain. ``others`` are the earlier models and the
    baselines of the same data, oldest first. ``advising`` looks for ways to improve ``trained``.

    While a model from a file is open there is no ``dataset``: it waits, with its own models, in
    ``put_aside``. ``review`` has the Out of domain page's marks, and outlasts any change of model.
    """

    def __init__(self) -> None:
        self.dataset: Dataset | None = None
        self.trained: Trained | None = None
        self.others: tuple[Trained, ...] = ()
        self.job: Job | None = None
        self.advising: Job | None = None
        self.selected_row: int | None = None
        self.put_aside: PutAside | None = None
        self._lock = threading.RLock()
        self._start_blank()

    def _start_blank(self) -> None:
        """Reset what outlasts a change of data."""
        self.review = Review()
        self.load_failure: LoadFailure | None = None
        self.openml = OpenMLSearch()
        self.train_options = TrainOptions()
        self.direction_change: DirectionChange | None = None

    @property
    def title(self) -> str | None:
        """The name of the data or of the opened model's file; None if there is neither."""
        work = self.dataset or self.trained
        return None if work is None else work.title

    def set_dataset(self, dataset: Dataset | None) -> None:
        """Change the data. The models and job stay only for the same table object and roles."""
        with self._lock:
            old, self.dataset = self.dataset, dataset
            if old is None or dataset is None or old.table is not dataset.table:
                self.selected_row = None
            elif old.roles == dataset.roles:
                return
            self.cancel_job()
            self.job = self.trained = self.put_aside = None
            self.others = ()

    def open_model(self, opened: Trained) -> None:
        """Work with a model from a file. Training stops, and the data and models are kept."""
        with self._lock:
            aside = self.put_aside
            if self.dataset is not None:
                aside = PutAside(self.dataset, self.trained, self.others)
            self.set_dataset(None)
            self.trained, self.put_aside = opened, aside

    def close_model(self) -> None:
        """Drop the model from a file, if one is open, and take up what was put aside for it."""
        with self._lock:
            if self.dataset is None:
                dataset, trained, others = self.put_aside or (None, None, ())
                self.set_dataset(dataset)
                self.trained, self.others = trained, others

    def start_job(self, job: Job, dataset: Dataset) -> None:
        """Queue a job on ``dataset`` in place of any other, unless the data changed meanwhile."""
        with self._lock:
            if dataset is self.dataset:
                self.cancel_job()
                self.job = job
                QUEUE.submit(job)

    def start_advising(self, job: Job, trained: Trained) -> Job | None:
        """Queue a job about ``trained`` unless one is under way, and give the one that is."""
        with self._lock:
            if trained is not self.trained or (self.job is not None and self.job.active):
                return None
            if self.advising is None or not self.advising.active:
                self.advising = job
                QUEUE.submit(job)
            return self.advising

    def cancel_job(self) -> None:
        """Stop training, and any advising."""
        with self._lock:
            for job in filter(None, [self.job, self.advising]):
                QUEUE.cancel(job)

    def deliver(self, job: Job, trained: Trained, *, beside: bool = False) -> None:
        """Take a job's model, unless the job was cancelled or replaced while it ran.

        It becomes the one that the pages explain, or else goes ``beside`` that one. It replaces a
        model of the same recipe and split. Beyond the limit, the oldest is dropped.
        """
        with self._lock:
            if job is not self.job or job.cancel.is_set():
                return
            others = list(self.others)
            if not beside and self.trained is not None:
                # Its cache is dropped, since that can be far larger than the model.
                others.append(self.trained.afresh())
            others = [
                other
                for other in others
                if other.recipe != trained.recipe or not other.shares_split(trained)
            ]
            if beside:
                others.append(trained)
            else:
                self.trained = trained
            self.others = tuple(others[1 - MOST_MODELS :])

    def set_threshold(self, trained: Trained, threshold: float | None) -> None:
        """Change the threshold of ``trained``, unless another model has taken its place."""
        changed = trained.at_threshold(threshold)
        with self._lock:
            if self.trained is not None and self.trained.picks is trained.picks:
                self.trained = changed

    def close(self) -> None:
        self.set_dataset(None)
        self._start_blank()


VISITORS = visitors.Visitors(Workspace)
