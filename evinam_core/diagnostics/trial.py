"""Fit a model on one side of a split, and score it on the other."""

import time
from collections.abc import Callable
from dataclasses import replace
from threading import Event

import pandas as pd

from evinam_core.baselines import tune
from evinam_core.data.examples import Examples
from evinam_core.data.roles import Roles
from evinam_core.data.split import Split
from evinam_core.diagnostics.scoring import score_held_out
from evinam_core.metrics import effective_rows
from evinam_core.model.protocols import (
    Model,
)
from evinam_core.progress import Progress


def fit_and_score(
    model: Model,
    table: pd.DataFrame,
    roles: Roles,
    split: Split,
    *,
    tuned: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> tuple[Model, float]:
    """The fitted model, with its scores as ``held_out_``, and the seconds that fitting took.

    If ``tuned``, it is the best clone of ``model``. Tuning never sees the held-out rows.
    """
    train, test = (Examples.of(table, roles, rows) for rows in (split.train, split.test))
    options = {"progress": progress, "cancel": cancel, **train.fit_options}
    started = time.perf_counter()
    if tuned:
        model = tune(model, train.X, train.y, **options)
    else:
        model.fit(train.X, train.y, **options)
    seconds = time.perf_counter() - started
    scores = score_held_out(
        model, test.X, test.y, train.y, sample_weight=test.weights, train_weight=train.weights
    )
    how = split.how
    if test.weights is not None:
        how += (
            f" They are weighted by {roles.weights!r}, which makes them worth about "
            f"{effective_rows(test.weights):,.0f} equal ones."
        )
    model.held_out_ = replace(scores, how=how)
    return model, seconds
