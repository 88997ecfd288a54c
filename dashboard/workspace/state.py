"""One project: a table, the models of it, the marks, and perhaps a running job."""

import secrets
import threading
from collections.abc import Callable

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.declared import Valid, declared
from dashboard.workspace.draft import KeptEdit
from dashboard.workspace.equivalence import train_alike
from dashboard.workspace.forms import DirectionChange, LoadFailure, OpenMLSearch, TrainOptions
from dashboard.workspace.jobs import QUEUE, Job
from dashboard.workspace.review import Retrained, Review
from dashboard.workspace.trained import Trained

MOST_MODELS = 20


class Workspace:
    """One project. ``trained``, ``others`` and ``job`` always belong to the current ``dataset``.

    ``trained`` is the model that the pages explain. ``others`` are the previous models and the
    baselines of the same data, oldest first. ``advising`` looks for ways to improve ``trained``.
    ``earlier`` has the models of other roles or readings of the same origin. Of those that share
    a ``dataset``, the last is the one that the pages explained.

    A project that began with a model file has no ``dataset``. ``review`` has the Out of domain
    page's marks, and outlasts any change of model. So do the ``edits`` of shapes, which later
    models are offered. ``on_change`` is called when a job delivers.
    """

    def __init__(self) -> None:
        self.id = secrets.token_hex(8)
        self.name = ""
        self.dataset: Dataset | None = None
        self.trained: Trained | None = None
        self.others: tuple[Trained, ...] = ()
        self.earlier: tuple[Trained, ...] = ()
        self.review = Review()
        self.edits: tuple[KeptEdit, ...] = ()
        self.train_options = TrainOptions()
        self.selected_row: int | None = None
        self.on_change: Callable[[], None] = lambda: None
        self.job: Job | None = None
        self.advising: Job | None = None
        self.load_failure: LoadFailure | None = None
        self.openml = OpenMLSearch()
        self.direction_change: DirectionChange | None = None
        self._lock = threading.RLock()

    @property
    def title(self) -> str | None:
        """The name of the data or of the opened model's file; None if there is neither."""
        work = self.dataset or self.trained
        return None if work is None else work.title

    @property
    def training(self) -> bool:
        """Whether a model is on its way."""
        return self.job is not None and self.job.active

    def set_dataset(self, dataset: Dataset) -> None:
        """Change the roles or the reading, and lose no model.

        Models that the change does not affect stay. The rest join ``earlier``, and any there that
        suit the new dataset come back.
        """
        with self._lock:
            old, self.name = self.dataset, self.name or dataset.title
            if old is None or old.table is not dataset.table:
                self.selected_row = None
            self.train_options.follow(self.trained)
            if old is not None and old.roles.target != dataset.roles.target:
                self.train_options.monotone = {}
            models = (*self.earlier, *self.others, *filter(None, [self.trained]))
            sources = {each.dataset for each in models} | {old if self.training else None}
            alike = {each for each in sources if each is not None and train_alike(each, dataset)}
            if old not in alike:
                self.cancel_job()
                self.job = None
            suited = [each.on(dataset) for each in models if each.dataset in alike]
            self.earlier = tuple(
                each.uncached() if each.dataset is old else each
                for each in models
                if each.dataset is not None and each.dataset not in alike
            )
            self.dataset, self.others = dataset, tuple(suited[:-1])
            self.trained = declared(suited[-1], self.review.valid) if suited else None

    def ways_back(self) -> list[Trained]:
        """The model that was on show for each earlier table and roles, the latest first."""
        return list({each.dataset: each for each in self.earlier}.values())[::-1]

    def go_back(self, earlier: Trained) -> None:
        """Take up one of the `ways_back` again, with its table, roles and options."""
        with self._lock:
            if earlier.dataset is not None:
                self.set_dataset(earlier.dataset)
                self.train_options.taken_from = None
                self.train_options.follow(self.trained)

    def open_model(self, opened: Trained) -> None:
        """Make an empty project that of a model from a file."""
        assert self.title is None
        self.trained, self.name = opened, opened.title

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
            if trained is not self.trained or self.training:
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

    def deliver(
        self, job: Job, trained: Trained, *, beside: bool = False, as_chosen: bool = False
    ) -> None:
        """Take a job's model, unless the job was cancelled or replaced while it ran.

        It becomes the one that the pages explain, or else goes ``beside`` that one. It replaces a
        model of the same recipe and split. Beyond the limit, the oldest is dropped. The Train
        page's options follow it, unless it was trained ``as_chosen`` there.
        """
        with self._lock:
            if job is not self.job or job.cancel.is_set():
                return
            if self.dataset is not None:
                trained = trained.on(self.dataset)  # The rows may have been named meanwhile.
            if as_chosen:
                self.train_options.taken_from = trained.picks.token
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
                self.trained = declared(trained, self.review.valid)
            self.others = tuple(others[1 - MOST_MODELS :])
        self.on_change()

    def deliver_retrained(self, job: Job, trained: Trained, result: Retrained) -> None:
        """`deliver` a model with the enlarged table that it has learned from."""
        assert trained.dataset is not None
        with self._lock:
            if job is not self.job or job.cancel.is_set():
                return
            self.job = None  # Or the change of table would cancel it.
            self.set_dataset(trained.dataset)
            self.job, self.review.retrained = job, result
            self.deliver(job, trained)

    def declare(self, name: str, valid: Valid) -> None:
        """Declare a column's valid values, for this model and all later ones."""
        with self._lock:
            if self.trained is not None:
                self.trained = declared(self.trained, {name: valid})
                self.review.valid = self.review.valid | {name: valid}

    def set_edited(self, edited: Trained, edits: tuple[KeptEdit, ...]) -> None:
        """Take the model with other edits, unless another model has taken its place."""
        with self._lock:
            if self.trained is not None and self.trained.picks is edited.picks:
                self.trained, self.edits = edited, edits

    def set_threshold(self, trained: Trained, threshold: float | None) -> None:
        """Change the threshold of ``trained``, unless another model has taken its place."""
        changed = trained.at_threshold(threshold)
        with self._lock:
            if self.trained is not None and self.trained.picks is trained.picks:
                self.trained = changed
