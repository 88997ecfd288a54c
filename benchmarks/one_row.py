"""The time to predict for one row of a DataFrame, beside EBM without pairs."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.peers import estimator

_ROWS, _ASKED, _ROUNDS = 1000, 100, 5
_TABLES = {"5 numbers": (5, 0), "20 numbers": (20, 0), "6 numbers, 6 labels": (6, 6)}


def _table(n_numbers: int, n_labels: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Every other column of labels is categorical, and the rest are text."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(_ROWS, n_numbers))).add_prefix("x")
    y = np.sin(X).sum(axis=1) + rng.normal(size=_ROWS)
    for j in range(n_labels):
        cells = pd.Series(rng.choice(list("abcdefgh"), _ROWS))
        X[f"label{j}"], y = cells.astype("category") if j % 2 else cells, y + (cells == "a")
    return X, y


def _ebm(task: str) -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if task == "regression" else ExplainableBoostingClassifier
    # Fewer bags and rounds make its fit quick, and leave its time to predict as it is.
    return kind(interactions=0, outer_bags=1, max_rounds=50, n_jobs=1)


def _microseconds(predict: Callable[[pd.DataFrame], Any], X: pd.DataFrame) -> float:
    rows = [X.iloc[[at]] for at in range(_ASKED)]
    start = time.process_time()
    for row in rows:
        predict(row)
    return (time.process_time() - start) / _ASKED * 1e6


def race(task: str, n_numbers: int, n_labels: int) -> dict[str, float]:
    """Each method's best round on new rows. They take turns, so that both meet the same load."""
    (X, y), (new, _) = (_table(n_numbers, n_labels, seed) for seed in (0, 1))
    y, method = (y, "predict") if task == "regression" else (y > y.median(), "predict_proba")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        models = [model.fit(X, y) for model in (estimator(task), _ebm(task))]
    rounds = [
        [_microseconds(getattr(model, method), new) for model in models] for _ in range(_ROUNDS)
    ]
    ours, ebm = np.min(rounds, axis=0)
    return {"evinam": ours, "ebm": ebm, "times EBM's": ours / ebm}


def main() -> None:
    found = {
        (task, name): race(task, *widths)
        for task in ("regression", "classification")
        for name, widths in _TABLES.items()
    }
    tables.show("Microseconds for one row", pd.DataFrame.from_dict(found, orient="index"))


if __name__ == "__main__":
    main()
