"""From a visitor's data, or from a model file, to a scored model."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import evinam_core
from dashboard.workspace import choices, comparison, warmup
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from dashboard.workspace.picks import Picks
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Recipe, Trained
from evinam_core.model.protocols import Model, threshold_of
from evinam_core.progress import Progress

if TYPE_CHECKING:
    from evinam_core.diagnostics.advice import Advice

TUNING = "Tuning"
_LARGE_CELLS = 2_000_000


def train(
    dataset: Dataset,
    method: str = "evinam",
    *,
    beside: bool = False,
    tuned: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
    random_state: int = 0,
    **settings: Any,
) -> Trained:
    """Fit one of ``METHODS`` with ``settings`` to all rows, and score it on held-out ones.

    A model that will only stand ``beside`` another is the first of the fits that were tested.
    ``tuned`` makes no difference to a method that has nothing to tune.
    """
    warmup.training_ready.wait()
    from evinam_core.baselines import METHODS
    from evinam_core.diagnostics.trial import cross_validate, splits_for, validate_and_fit
    from evinam_core.domain.screening import remember_reading

    if settings.pop("evidence", None) == "learned":
        method = "learned"
    table, roles = dataset.table, dataset.roles
    make = partial(METHODS[method].make, roles.task)
    model: Model = make(random_state=random_state, **settings)
    defaults = make().get_params()
    tuned = tuned and bool(model.search_space())
    splits, started = splits_for(model, table, roles, random_state, tuned), time.perf_counter()
    options: dict[str, Any] = {"tuned": tuned, "progress": progress, "cancel": cancel}
    if beside:
        tested = cross_validate(model, table, roles, splits, **options)
        model = tested.folds[0].model
    else:
        model, tested = validate_and_fit(model, table, roles, splits, **options)
    seconds = time.perf_counter() - started
    if (facts := dataset.facts) is not None:
        remember_reading(model, roles, facts.asked.corrections, facts.units)
    own = {
        name: value
        for name, value in settings.items()
        if name != "device" and value != defaults[name] and (value or defaults[name])
    }
    recipe = Recipe(method, own, tuned, random_state)
    return Trained(
        model, dataset, splits[0], tested.scores, seconds, recipe=recipe, evaluation=tested
    )


def open_file(name: str, file: BinaryIO) -> Trained:
    """The model in a file, with the scores that were saved with it."""
    warmup.training_ready.wait()
    model = evinam_core.load(file)
    return Trained(model, scores=model.held_out_, file_name=name)


def start(
    workspace: Workspace, *, carried: Picks | None = None, as_chosen: bool = False, **settings: Any
) -> None:
    """Train on the workspace's data in the background. Its model stays until the new one is in.

    The new model starts with the Features page's part of the ``carried`` picks, and keeps any
    threshold.
    """
    if (dataset := workspace.dataset) is None:
        return

    def work(job: Job) -> None:
        trained = train_in(job, dataset, **settings)
        if carried is not None:
            trained = replace(
                trained, picks=carried.carried_over(trained.glass_box.importance().index)
            )
        workspace.deliver(job, with_threshold_of(workspace.trained, trained), as_chosen=as_chosen)

    title = _doing(settings.get("tuned", False))
    workspace.start_job(Job(work, title, large=is_large(dataset)), dataset)


def with_threshold_of(earlier: Trained | None, trained: Trained) -> Trained:
    """The new model, deciding at any threshold that the earlier one had."""
    if earlier is None or trained.n_classes != 2:
        return trained
    if (threshold := threshold_of(earlier.model)) is not None:
        trained = trained.at_threshold(threshold)
        trained.picks.class_to_catch = earlier.picks.class_to_catch
    return trained


def settings_of(workspace: Workspace, trained: Trained) -> dict[str, Any]:
    """What `train` takes to follow a model's recipe."""
    recipe, device = trained.recipe, workspace.train_options.device
    made = {"method": recipe.method, "tuned": recipe.tuned, "random_state": recipe.seed}
    return {**made, "device": device, **recipe.settings}


def start_as_chosen(workspace: Workspace) -> None:
    """`start` with the Train page's options, from whichever page."""
    if (dataset := workspace.dataset) is not None:
        workspace.train_options.follow(workspace.trained)
        start(workspace, as_chosen=True, **choices.settings(workspace.train_options, dataset))


def start_variant(workspace: Workspace, *, keep_picks: bool = False, **changed: Any) -> None:
    """Train the workspace's model again with some settings ``changed``, on its split and seed.

    The result takes its place, and the earlier model is kept for comparison.
    """
    if (current := workspace.trained) is not None:
        carried = current.picks if keep_picks else None
        start(workspace, carried=carried, **settings_of(workspace, current) | changed)


def start_beside(workspace: Workspace, method: str, tuned: bool) -> None:
    """Train another method in the background, on the split and seed of the workspace's model."""
    from evinam_core.baselines import METHODS

    current, dataset = workspace.trained, workspace.dataset
    if current is None or dataset is None:
        return

    def work(job: Job) -> None:
        seed = current.recipe.seed
        trained = train_in(job, dataset, method=method, beside=True, tuned=tuned, random_state=seed)
        # Cached now, because some methods predict too slowly for a page to wait.
        _ = comparison.evaluation(trained).calibration
        workspace.deliver(job, trained, beside=True)

    title = f"{_doing(tuned)} {METHODS[method].title}"
    workspace.start_job(Job(work, title, large=is_large(dataset)), dataset)


def advise(workspace: Workspace, trained: Trained) -> "tuple[Job | None, Advice | None]":
    """Ways to improve a model if they are known, and otherwise the job that looks for them."""
    from evinam_core.diagnostics import advice

    dataset, split = trained.dataset, trained.split
    if trained.cache.has("advice") or dataset is None or split is None:
        return None, cast("Advice | None", trained.cache.peek("advice"))

    def work(job: Job) -> None:
        found = None
        try:
            found = advice.advise(
                trained.glass_box, dataset.table, dataset.roles, split.rows, job.checkpoint
            )
        finally:
            # A failure is cached as None, or every redraw of the page would start another try.
            if not job.cancel.is_set():
                trained.cache.put("advice", None, found)

    job = Job(work, "Advising", large=is_large(dataset), unasked=True)
    return workspace.start_advising(job, trained), None


def train_in(job: Job, dataset: Dataset, **settings: Any) -> Trained:
    """`train` as a job's work. The model's ``seconds`` leave out other jobs' turns."""
    trained = train(dataset, progress=job.history.append, cancel=job.checkpoint, **settings)
    return replace(trained, seconds=max(0.0, (trained.seconds or 0) - job.paused_seconds))


def is_large(dataset: Dataset) -> bool:
    return len(dataset.table) * len(dataset.roles.features) >= _LARGE_CELLS


def _doing(tuned: bool) -> str:
    return TUNING if tuned else "Training"
