"""Fit a model on one side of a split, and score it on the other."""

import time
from collections.abc import Callable
from threading import Event
from typing import Any

import pandas as pd

from evinam_core.baselines import tune
from evinam_core.data.roles import Roles
from evinam_core.data.split import Split
from evinam_core.metrics import score_held_out
from evinam_core.progress import Progress


def fit_and_score(
    model: Any,
    table: pd.DataFrame,
    roles: Roles,
    split: Split,
    *,
    tuned: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> tuple[Any, float]:
    """The fitted model, with its scores as ``held_out_``, and the seconds that fitting took.

    If ``tuned``, it is the best clone of ``model``. Tuning never sees the held-out rows.
    """
    X, y = table[list(roles.features)], table[roles.target]
    X_train, y_train = X.iloc[split.train], y.iloc[split.train]
    started = time.perf_counter()
    if tuned:
        model = tune(model, X_train, y_train, progress=progress, cancel=cancel)
    else:
        model.fit(X_train, y_train, progress=progress, cancel=cancel)
    seconds = time.perf_counter() - started
    model.held_out_ = score_held_out(model, X.iloc[split.test], y.iloc[split.test], y_train)
    return model, seconds
