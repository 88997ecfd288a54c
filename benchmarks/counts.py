"""Counts and amounts with zeros: deviance and totals in cross-validation, beside EBM and a GLM."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance
from sklearn.pipeline import make_pipeline

from benchmarks import tables
from benchmarks.peers import numeric_encoder
from benchmarks.protocol import warm_up
from evinam_core import EviNAMRegressor, metrics

_FOLDS = 5
_POWERS = {"counts": 1.0, "amounts": 1.5}


def _ebm(power: float) -> Any:
    from interpret.glassbox import ExplainableBoostingRegressor

    objective = "poisson_deviance" if power == 1 else f"tweedie_deviance:variance_power={power}"
    return ExplainableBoostingRegressor(interactions=0, n_jobs=-1, objective=objective)


def _glm(power: float) -> Any:
    glm = TweedieRegressor(power=power, alpha=1e-3, link="log", solver="newton-cholesky")
    return make_pipeline(numeric_encoder(), glm)


_METHODS: dict[str, Callable[[float], Any]] = {
    "evinam": lambda _: EviNAMRegressor(),
    "ebm": _ebm,
    "glm": _glm,
}


def measure(table: tables.Table, method: str, power: float) -> dict[str, float]:
    """Every row is predicted by a fit that did not see it. ``total`` is predicted over actual."""
    y, order = table.y.to_numpy(dtype=float), np.random.default_rng(0).permutation(len(table.y))
    mean, above_zero, intervals = np.zeros(len(y)), np.full(len(y), np.nan), np.zeros((len(y), 2))
    seconds = 0.0
    for fold in range(_FOLDS):
        test = order[fold::_FOLDS]
        train, rows, started = np.setdiff1d(order, test), table.X.iloc[test], time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = _METHODS[method](power).fit(table.X.iloc[train], y[train])
        seconds += time.perf_counter() - started
        mean[test] = model.predict(rows)
        if method == "evinam":
            above_zero[test], intervals[test] = (
                model.predict_exceedance(rows, 0),
                model.predict_interval(rows),
            )
    return {
        "deviance": mean_tweedie_deviance(y, mean, power=power),
        "total": mean.sum() / y.sum(),
        "error_above_zero": above_zero.mean() - np.mean(y > 0),
        "coverage": metrics.coverage(y, intervals) if method == "evinam" else np.nan,
        "seconds": seconds / _FOLDS,
    }


def main() -> None:
    options = tables.parser(__doc__, seeds=1, groups=False).parse_args()
    tables.show_machine()
    for method in ("evinam", "ebm"):
        warm_up(method)
    results = {
        (method, table.name): measure(table, method, power)
        for group, power in _POWERS.items()
        for table in tables.load([group], None, options.only)
        for method in _METHODS
    }
    found = pd.DataFrame.from_dict(results, orient="index")
    for method in _METHODS:
        scores, ebm = found.loc[method].dropna(axis=1), found.loc["ebm"]
        scores = scores.assign(
            deviance=scores["deviance"] / ebm["deviance"],
            times_faster=ebm["seconds"] / scores["seconds"],
        )
        tables.show(
            f"{method}; deviance over EBM's",
            pd.concat([scores, scores.agg(["mean", "min", "max"])]),
        )


if __name__ == "__main__":
    main()
