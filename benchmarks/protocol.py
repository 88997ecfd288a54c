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

    A regression target is standardised by the training rows' mean and standard deviation. The
    ``unit_`` scores are those of a Gaussian about the prediction with the target's own variance.
    """
    train, test = table.split(seed)
    if table.task == "regression":
        y = table.y.to_numpy(dtype=float)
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
    return {
        "nll": metrics.student_t_nll(truth, *predicted[:3]),
        "crps": metrics.student_t_crps(truth, *predicted[:3]),
        "mae": metrics.mae(truth, predicted.location),
        "rmse": metrics.rmse(truth, predicted.location),
        "coverage": metrics.coverage(truth, predicted.interval),
        "unit_nll": metrics.student_t_nll(truth, predicted.location, 1, GAUSSIAN_DF),
        "unit_crps": metrics.student_t_crps(truth, predicted.location, 1, GAUSSIAN_DF),
    } | cost


def warm_up(method: str) -> None:
    """Imports and worker processes are paid for once, and are no part of a fit's time."""
    x, other, noise = np.random.default_rng(0).normal(size=(3, 700))
    with suppress(peers.NotSupportedError):
        peers.fit(method, "regression", pd.DataFrame({"x": x, "other": other}), x + noise)
