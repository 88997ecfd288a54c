"""One method on one table: split, fit, time and score."""

import time
from contextlib import suppress

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.tables import Table
from evinam_core import metrics
from evinam_core.baselines.forecasts import GAUSSIAN_DF


def measure(table: Table, method: str, seed: int, trials: int = 0) -> dict[str, float]:
    """The seed picks the split or, if the table brings its own, the model's random start.

    A regression's scores are in units of the training targets' standard deviation. A method is
    given the target standardised, unless it chooses a link from the values themselves. MAE is that
    of the median, and RMSE that of the mean. The ``unit_`` scores are those of a Gaussian about
    the prediction with the target's own variance.
    """
    train, test = table.split(seed)
    if table.task == "regression":
        y = table.y.to_numpy(dtype=float)
        if method not in peers.CHOOSE_A_LINK:
            y = (y - y[train].mean()) / y[train].std()
    else:
        y = pd.Index(np.unique(table.y.iloc[train])).get_indexer(table.y)
    X, truth = table.X.iloc[train], y[test]
    wall, cpu = time.perf_counter(), time.process_time()
    fit = peers.fit(method, table.task, X, y[train], seed if table.own_split else 0, trials)
    cost = {
        "seconds": time.perf_counter() - wall,
        "cpu_seconds": time.process_time() - cpu,
        "steps": float(fit.steps),
    }
    predicted = fit.predict(table.X.iloc[test])
    if table.task != "regression":
        scores = (metrics.accuracy, metrics.brier, metrics.auroc, metrics.calibration_error)
        return {score.__name__: score(truth, predicted) for score in scores} | cost
    (mean, distribution), unit = predicted, y[train].std()
    errors = (truth - mean) / unit
    return {
        "nll": float(distribution.nll(truth).mean() - np.log(unit)),
        "crps": float(distribution.crps(truth).mean() / unit),
        "mae": metrics.mae(truth / unit, distribution.quantiles(np.array([0.5]))[:, 0] / unit),
        "rmse": metrics.rmse(errors, 0),
        "coverage": metrics.coverage(truth, distribution.interval(0.9)),
        "unit_nll": metrics.student_t_nll(errors, 0, 1, GAUSSIAN_DF),
        "unit_crps": metrics.student_t_crps(errors, 0, 1, GAUSSIAN_DF),
    } | cost


def warm_up(method: str) -> None:
    """Imports and worker processes are paid for once, and are no part of a fit's time."""
    x, other, noise = np.random.default_rng(0).normal(size=(3, 700))
    with suppress(peers.NotSupportedError):
        peers.fit(method, "regression", pd.DataFrame({"x": x, "other": other}), x + noise)
