"""Fit a model on some rows and score it on the others: once, or fold by fold."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any, TypeVar, cast

import pandas as pd
from sklearn.base import clone

from evinam_core.baselines import tune
from evinam_core.data.examples import Examples
from evinam_core.data.roles import Roles
from evinam_core.data.split import Split, folds, hold_out, training_side, weighting_of
from evinam_core.diagnostics.evaluation import Evaluation, Fold
from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.estimators.tabular import TableEstimator
from evinam_core.model.protocols import Model
from evinam_core.progress import Progress

M = TypeVar("M", bound=Model)
Reporter = Callable[[Progress], None] | None
# Of the progress bar: 25 trials, before one fit to all rows.
_TUNING_SHARE = 25 / 26


def evaluate(
    estimator: Model,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    time: Any = None,
    sample_weight: Any = None,
    random_state: int = 0,
) -> Evaluation:
    """Score an estimator on rows that it has not seen, and say whether it beats chance.

    This is five-fold cross-validation. Classes keep their shares, and groups and copies stay
    together. A large table, or a method that trains a network, is tested on one fifth only.

    Parameters
    ----------
    estimator : estimator
        An EviNAM or a baseline. Copies of it are fitted, and it is left as it was.
    X : DataFrame or array of shape (rows, features)
    y : array of shape (rows,)
        The target. Rows without one are left out.
    groups : array of shape (rows,), optional
        Labels the rows that belong together, such as one patient's visits.
    time : array of shape (rows,), optional
        Dates or numbers. Each of the latest three fifths is then predicted from the rows before it.
    sample_weight : array of shape (rows,), optional
        Counts of cases or relative weights, as for ``fit``.
    random_state : int, default 0
        For dealing the rows into folds.

    Returns
    -------
    Evaluation
        With ``scores``, ``predictions`` and ``better_than_chance``.

    Examples
    --------
    >>> import numpy as np
    >>> from evinam_core import EviNAMRegressor
    >>> rng = np.random.default_rng(0)
    >>> X, noise = pd.DataFrame({"dose": rng.normal(size=100)}), rng.normal(size=100)
    >>> result = evaluate(EviNAMRegressor(), X, X["dose"] + noise)
    >>> result.better_than_chance, len(result.predictions)
    (True, 100)
    >>> evaluate(EviNAMRegressor(), X, noise).better_than_chance
    False
    """
    if not isinstance(cast(object, estimator), TableEstimator):
        raise InputError("evaluate takes an EviNAMRegressor, an EviNAMClassifier or a baseline.")
    table = inputs.as_frame(X).copy(deep=False)
    inputs.check_names(table)
    features, target = tuple(table.columns), inputs.as_target(y, len(table))
    if estimator.task == "regression":
        target = pd.Series(inputs.numeric_target(target), name=target.name)

    def add(cells: Any, role: str) -> Any:
        if cells is None:
            return None
        inputs.check_one_each(role, cells, len(table))
        name: Hashable = getattr(cells, "name", None) or role
        while name in table.columns:
            name = f"{name} ({role})"
        table[name] = pd.Series(cells).array
        return name

    roles = Roles(
        add(target, "target"),
        features,
        estimator.task,
        row_names=add(inputs.as_ids(None, table), "ids"),
        groups=add(groups, "groups"),
        time=add(time, "time"),
        weights=add(sample_weight, "sample_weight"),
        weighting=estimator.get_params().get("weighting", "auto"),
    )
    return cross_validate(
        estimator, table, roles, splits_for(estimator, table, roles, random_state)
    )


def splits_for(
    model: Model, table: pd.DataFrame, roles: Roles, seed: int, tuned: bool = False
) -> tuple[Split, ...]:
    """The `folds` to test a model on: only the first, if it is slow to fit or is to be tuned."""
    quick = cast(TableEstimator, model)._fits_quickly and not tuned
    return folds(table, roles, seed) if quick else (hold_out(table, roles, seed),)


def cross_validate(
    model: Model,
    table: pd.DataFrame,
    roles: Roles,
    splits: Sequence[Split],
    *,
    tuned: bool = False,
    progress: Reporter = None,
    cancel: Event | None = None,
) -> Evaluation:
    """Fit a clone of the model for each split. Only the first fit's losses go to ``progress``."""
    roles = _with_weighting(table, roles, splits[0])
    defaults = cast(TableEstimator, model)._warn_of_unused(weighted=roles.weights is not None)
    model = clone(model).set_params(**defaults)  # Or every fold would warn again.

    def fold(index: int) -> Fold:
        share = _part(progress, index / len(splits), 1 / len(splits), with_loss=not index)
        return _fit_fold(clone(model), table, roles, splits[index], tuned, share, cancel)

    fitted = [fold(0)]
    for index in range(1, len(splits)):
        # A fold can lack what the model needs, such as a second value of a monotone feature.
        with suppress(InputError):
            fitted.append(fold(index))
    return Evaluation(table, roles, tuple(fitted))


def validate_and_fit(
    model: M,
    table: pd.DataFrame,
    roles: Roles,
    splits: Sequence[Split],
    *,
    tuned: bool = False,
    progress: Reporter = None,
    cancel: Event | None = None,
) -> tuple[M, Evaluation]:
    """`cross_validate`, then a fit to all rows that carries those scores as ``held_out_``."""
    testing = _TUNING_SHARE if tuned else len(splits) / (len(splits) + 1)
    share = _part(progress, 0, testing, with_loss=True)
    result = cross_validate(model, table, roles, splits, tuned=tuned, progress=share, cancel=cancel)
    rows, share = splits[0].rows, _part(progress, testing, 1 - testing, with_loss=False)
    # The first fold's model has any settings that tuning chose.
    model = clone(result.folds[0].model)
    model = _fit(model, Examples.of(table, roles, rows), result.roles, False, share, cancel)
    model.held_out_ = result.scores
    cast(TableEstimator, model).n_rows_without_target_ = splits[0].without_target
    return model, result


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
    roles = _with_weighting(table, roles, split)
    fold = _fit_fold(model, table, roles, split, tuned, progress, cancel)
    fold.model.held_out_ = Evaluation(table, roles, (fold,)).scores
    return cast(M, fold.model), fold.seconds


def _with_weighting(table: pd.DataFrame, roles: Roles, split: Split) -> Roles:
    """Settle how the weights are read, since a part of the table might suggest another way."""
    return replace(roles, weighting=weighting_of(table, roles, split.rows) or "auto")


def _fit_fold(
    model: Model,
    table: pd.DataFrame,
    roles: Roles,
    split: Split,
    tuned: bool,
    progress: Reporter,
    cancel: Event | None,
) -> Fold:
    train, started = training_side(table, roles, split), time.perf_counter()
    model = _fit(model, train, roles, tuned, progress, cancel)
    return Fold.of(model, table, roles, split, time.perf_counter() - started)


def _fit(
    model: M,
    rows: Examples,
    roles: Roles,
    tuned: bool,
    progress: Reporter,
    cancel: Event | None,
) -> M:
    weighting = None if roles.weighting == "auto" else roles.weighting
    # Unless the model insists, weights are read as the roles say.
    follows_roles = model.get_params().get("weighting", "auto") == "auto"
    if follows_roles:
        rows = rows.read_as(weighting)
    options = {"progress": progress, "cancel": cancel, **rows.fit_options}
    if tuned:
        model = tune(cast(Any, model), rows.X, rows.y, **options)
    else:
        model.fit(rows.X, rows.y, **options)
    model.groups_name_ = roles.groups
    if follows_roles:
        model.weighting_ = weighting
    return model


def _part(progress: Reporter, start: float, size: float, *, with_loss: bool) -> Reporter:
    """A part of a progress bar. The losses of several fits make no curve, so some become NaN."""
    if progress is None:
        return None
    return lambda point: progress(
        Progress(min(start + size * point.fraction, 1.0), point.loss if with_loss else math.nan)
    )
