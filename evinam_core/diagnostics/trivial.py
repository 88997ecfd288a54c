"""The predictor that ignores the features, against which a regressor is scored.

It knows the exposure, if the model has one: beating a guess that lacks it would prove nothing.
"""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evinam_core import metrics
from evinam_core.errors import InputError, TrainingDivergedError
from evinam_core.metrics import Weights
from evinam_core.model.protocols import Predictive, RegressionModel

# Plenty for the few parameters of a distribution without features.
_MOST_ROWS = 20_000


class Forecast(NamedTuple):
    """For each held-out row: the mean, the interval's two ends, and two scores."""

    mean: np.ndarray
    intervals: np.ndarray
    nll: np.ndarray
    crps: np.ndarray


def trivial_forecast(
    model: RegressionModel,
    X: Any,
    y: np.ndarray,
    X_train: Any,
    y_train: np.ndarray,
    level: float,
    train_weights: Weights,
) -> Forecast:
    """Forecast the held-out ``y`` from the training targets, and any exposure, alone."""
    exposure, train_exposure = _exposures(model, X, X_train, len(y), len(y_train))
    mean = exposure * metrics.mean(y_train, train_weights)
    mean /= metrics.mean(train_exposure, train_weights)
    # A density cannot be set against the chance of a zero, so this takes the model's own family.
    if _exposure_of(model) is not None or "chance_above_zero" in model.predict_distribution(X):
        with suppress(InputError, TrainingDivergedError):  # Too few targets, or negative ones.
            found = _without_features(model, exposure, train_exposure, y_train, train_weights)
            return Forecast(mean, found.interval(level), found.nll(y), found.crps(y))

    ends = [[(1 - level) / 2, (1 + level) / 2]]
    if train_weights is None:
        central, count = np.quantile(y_train, ends), float(len(y_train))
    else:
        central = np.quantile(y_train, ends, weights=train_weights, method="inverted_cdf")
        count = metrics.effective_rows(train_weights)
    count = max(count, 3)  # The CRPS needs more than one degree of freedom.
    spread = metrics.rmse(y_train, metrics.mean(y_train, train_weights), train_weights)
    student_t = mean, spread * math.sqrt(count / (count - 1)), count - 1
    return Forecast(
        mean,
        np.broadcast_to(central, (len(y), 2)),
        metrics.student_t_nll_by_row(y, *student_t),
        metrics.student_t_crps_by_row(y, *student_t),
    )


def _exposure_of(model: RegressionModel) -> object:
    """Baselines have no exposure."""
    return getattr(model, "exposure_", None)


def _exposures(
    model: RegressionModel, X: Any, X_train: Any, n_held_out: int, n_train: int
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the held-out and of the training rows, over their mean. Unknown ones are 1."""
    held_out, train = np.full(n_held_out, np.nan), np.full(n_train, np.nan)
    for at, column in enumerate(model.columns_):
        if column.name == _exposure_of(model):
            held_out = column.encode(model._features(X).iloc[:, at])
            if X_train is not None:
                train = column.encode(model._features(X_train).iloc[:, at])
    both = pd.Series(np.r_[held_out, train])
    relative = (both / both.mean()).fillna(1).to_numpy()
    return relative[:n_held_out], relative[n_held_out:]


def _without_features(
    model: RegressionModel,
    exposure: np.ndarray,
    train_exposure: np.ndarray,
    y_train: np.ndarray,
    train_weights: Weights,
) -> Predictive:
    """The held-out rows' distribution under a model of this kind that has only an exposure."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(train_exposure > 0))[:_MOST_ROWS]
    kind: Any = type(model)
    plain = kind(exposure="exposure", device="cpu", random_state=0).fit(
        pd.DataFrame({"exposure": train_exposure[rows]}),
        y_train[rows],
        sample_weight=None if train_weights is None else train_weights[rows],
    )
    return plain.predictive(pd.DataFrame({"exposure": exposure}))
