"""Bayesian tuning on the validation rows, as in the paper."""

import math
from collections.abc import Callable
from threading import Event
from typing import Any, TypeVar

from sklearn.base import clone
from sklearn.utils import check_random_state

from evinam_core.errors import InputError, TrainingDivergedError
from evinam_core.estimators import settings
from evinam_core.model.protocols import Model
from evinam_core.progress import Monitor, Progress

Tunable = TypeVar("Tunable", bound=Model)
_RANDOM_TRIALS = 6


def tune(
    model: Tunable,
    X: Any,
    y: Any,
    n_trials: int = 25,
    *,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
    **fit_options: Any,
) -> Tunable:
    """Search a model's settings for the least validation loss, with Optuna's TPE sampler.

    Every trial has the same validation rows, those that stop it early.

    Parameters
    ----------
    model : estimator
        A baseline, or EviNAM with learned evidence. The first trial keeps its settings.
    X, y
        The training rows and their target, as for ``fit``.
    n_trials : int
        The number of fits.
    progress : callable, optional
        Called after each trial with a ``Progress`` that holds the best loss so far.
    cancel : threading.Event, optional
        Setting it raises ``TrainingCancelledError``.
    **fit_options
        Passed to ``fit``: ``sample_weight``, ``groups`` and ``ids``.

    Returns
    -------
    estimator
        The best trial's fitted copy of ``model``, which itself is unchanged.

    Examples
    --------
    >>> from evinam_core.baselines import NAMRegressor
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> tune(NAMRegressor(max_steps=100), X, y, n_trials=2).score(X, y) > 0.9
    True
    """
    import optuna
    from optuna.distributions import FloatDistribution, IntDistribution

    settings.check({"n_trials": n_trials})
    if not (space := model.search_space()):
        raise InputError('Counted evidence has nothing to tune. Tuning is for evidence="learned".')
    ranges: dict[str, Any] = {
        name: (IntDistribution if isinstance(low, int) else FloatDistribution)(low, high, log=True)  # type: ignore[arg-type]
        for name, (low, high) in space.items()
    }
    seed = model.random_state
    if not isinstance(seed, int):
        seed = int(check_random_state(seed).randint(2**31 - 1))
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
    )
    monitor, best = Monitor(progress, cancel), None
    for index in range(n_trials):
        trial = study.ask(ranges) if index else None
        candidate = clone(model).set_params(random_state=seed, **(trial.params if trial else {}))
        try:
            loss = candidate.fit(X, y, cancel=cancel, **fit_options).loss_curve_[-1]
        except TrainingDivergedError:
            if best is None and index == n_trials - 1:
                raise
            loss = math.inf
        if trial:
            study.tell(trial, loss)
        if loss < (best.loss_curve_[-1] if best else math.inf):
            best = candidate
        if best:
            monitor.report((index + 1) / n_trials, best.loss_curve_[-1])
    assert best is not None
    return best
