"""Fit a model on one side of a split, and score it on the other."""

import time
from collections.abc import Callable
from dataclasses import replace
from threading import Event
from typing import Any, TypeVar, cast

import pandas as pd

from evinam_core.baselines import tune
from evinam_core.data.roles import Roles
from evinam_core.data.split import Split, held_out_side, training_side, weighting_of
from evinam_core.diagnostics.scoring import score_held_out
from evinam_core.metrics import effective_rows
from evinam_core.model.protocols import (
    Model,
)
from evinam_core.progress import Progress

M = TypeVar("M", bound=Model)


def fit_and_score(
    model: M,
    table: pd.DataFrame,
    roles: Roles,
    split: Split,
    *,
    tuned: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> tuple[M, float]:
    """Fit a model on the training rows of a split, and score it on the held-out rows.

    Parameters
    ----------
    model : estimator
        An EviNAM or a baseline, for the task in ``roles``.
    table : DataFrame
        The whole table, with its target.
    roles : evinam_core.data.roles.Roles
        Which columns are the target, the features, the groups and the weights.
    split : evinam_core.data.split.Split
        The training and the held-out rows, from ``hold_out(table, roles)``.
    tuned : bool, default False
        Search for settings with `evinam_core.baselines.tune`, which never sees the held-out rows.
        Counted evidence has nothing to tune.
    progress : callable, optional
        Called with a `Progress` at each step of training, or each trial of tuning.
    cancel : threading.Event, optional
        Setting it stops the work with `TrainingCancelledError`.

    Returns
    -------
    model : estimator
        The fitted model, with its scores as ``held_out_``. It is ``model`` itself, or if ``tuned``
        its best clone.
    seconds : float
        The time that fitting took, with any tuning.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> from evinam_core.data.samples import cubic_1d
    >>> from evinam_core.data.split import hold_out
    >>> table, roles = cubic_1d(150), Roles("y", ("x",), "regression")
    >>> model, seconds = fit_and_score(EviNAMRegressor(), table, roles, hold_out(table, roles))
    >>> scores = model.held_out_
    >>> scores.rows, scores.model["mae"] < scores.trivial["mae"] / 2
    (30, True)
    """
    train, test = training_side(table, roles, split), held_out_side(table, roles, split)
    # Unless the model insists, weights are read as for the whole table, whatever a part suggests.
    follows_roles = model.get_params().get("weighting", "auto") == "auto"
    weighting = weighting_of(table, roles, split.rows)
    if follows_roles:
        train = train.read_as(weighting)
    options = {"progress": progress, "cancel": cancel, **train.fit_options}
    started = time.perf_counter()
    if tuned:
        model = tune(cast(Any, model), train.X, train.y, **options)
    else:
        model.fit(train.X, train.y, **options)
    seconds = time.perf_counter() - started
    model.groups_name_ = roles.groups
    if follows_roles:
        model.weighting_ = weighting
    scores = score_held_out(
        model,
        test.X,
        test.y,
        train.y,
        sample_weight=test.weights,
        train_weight=train.weights,
        X_train=train.X,
    )
    how = split.how
    if n_copies := len(test.y) - 1 - int(test.copies().max()):
        how += f" Copies of other held-out rows make up {n_copies:,} of them."
    if test.weights is not None:
        how += (
            f" They are weighted by {roles.weights!r}, which makes them worth about "
            f"{effective_rows(test.weights):,.0f} equal ones."
        )
    model.held_out_ = replace(scores, how=how)
    return model, seconds
