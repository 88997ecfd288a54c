"""Long, wide and awkward made-up tables, beside scikit-learn's gradient boosting.

Each case runs in a process of its own, so that its peak memory is its own. Errors are measured on
fresh rows against the true mean or the true probabilities.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator

from benchmarks import tables
from benchmarks.peers import estimator
from benchmarks.protocol import warm_up

# Rows, numeric features, classes (0 for regression), categorical features and the levels of each.
CASES = {
    "100k": (100_000, 20, 0, 0, 0),
    "million": (1_000_000, 20, 0, 0, 0),
    "wide": (5_000, 500, 0, 0, 0),
    "wider": (5_000, 1_000, 0, 0, 0),
    "longer": (5_000_000, 20, 0, 0, 0),
    "classes": (20_000, 20, 100, 0, 0),
    "levels": (100_000, 10, 0, 1, 10_000),
    "categories": (5_000, 0, 0, 60, 120),
    "categories-classes": (5_000, 0, 2, 60, 120),
    "command": (300, 2_000, 0, 0, 0),
    "command-categories": (300, 0, 0, 2_000, 10),
}
# These are run through ``evinam fit``, which also reads, checks, fits twice and saves.
_COMMANDS = ("command", "command-categories")
_RELEVANT = 15


def made_up(
    case: str, seed: int, n_rows: int | None = None
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Features, target and truth. Up to 15 features of each kind act; the rest do nothing."""
    rows, n_features, n_classes, n_categories, n_levels = CASES[case]
    world, rng, rows = np.random.default_rng(0), np.random.default_rng(seed), n_rows or rows
    columns = {f"x{j}": rng.normal(size=rows) for j in range(n_features)}
    truth = np.zeros((rows, max(n_classes, 1)))
    for j in range(min(n_features, _RELEVANT)):
        truth += np.sin(
            (1 + j % 3) * columns[f"x{j}"][:, None] + world.uniform(0, 6, truth.shape[1])
        )
    for j in range(n_categories):
        levels = rng.integers(0, n_levels, rows)
        names = [f"shop {i}" for i in range(n_levels)]
        columns[f"level{j}"] = pd.Categorical.from_codes(levels, names)
        if j < _RELEVANT:
            truth += world.normal(size=(n_levels, truth.shape[1]))[levels]
    X = pd.DataFrame(columns)
    if n_classes:
        return X, (truth + rng.gumbel(size=truth.shape)).argmax(1), special.softmax(truth, 1)
    noise = rng.normal(size=rows) * (1 + 0.3 * np.tanh(columns.get("x0", 0)))
    return X, truth[:, 0] + noise, truth[:, 0]


def boosting(case: str) -> BaseEstimator:
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import TargetEncoder

    _, _, n_classes, n_categories, _ = CASES[case]
    model = (HistGradientBoostingClassifier if n_classes else HistGradientBoostingRegressor)(
        random_state=0
    )
    # Its own categories stop at 255 levels.
    labels = [f"level{j}" for j in range(n_categories)]
    encoder = make_column_transformer((TargetEncoder(), labels), remainder="passthrough")
    return make_pipeline(encoder, model) if n_categories else model


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_gigabytes(whose: int) -> float:
    return resource.getrusage(whose).ru_maxrss / 1e9 * (1 if sys.platform == "darwin" else 1024)


def measure_command(case: str) -> dict[str, float]:
    X, y, _ = made_up(case, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "table.csv"), Path(folder, "model.evinam")
        X.assign(y=y).to_csv(table, index=False)
        command = [sys.executable, "-m", "dashboard", "fit", table, "--target", "y", "-o", model]
        seconds = timed(
            partial(subprocess.run, list(map(str, command)), check=True, capture_output=True)
        )
    return {"fit seconds": seconds, "peak GB": peak_gigabytes(resource.RUSAGE_CHILDREN)}


def measure(case: str, method: str, device: str) -> dict[str, float]:
    if case in _COMMANDS and method == "evinam":
        return measure_command(case)
    n_classes = CASES[case][2]
    X, y, _ = made_up(case, seed=1)
    warm_up("evinam")
    task = "classification" if n_classes else "regression"
    model = estimator(task, device=device) if method == "evinam" else boosting(case)
    result = {"fit seconds": timed(lambda: model.fit(X, y))}
    if method == "evinam":
        steps = (model.explain, model.predict_uncertainty, model.check_domain)
        result["explain, uncertainty and domain seconds"] = sum(
            [timed(partial(step, X)) for step in steps]
        )
    result["peak GB"] = peak_gigabytes(resource.RUSAGE_SELF)
    fresh, _, truth = made_up(case, seed=2, n_rows=2_000)
    errors = (model.predict_proba if n_classes else model.predict)(fresh) - truth
    return result | {"error": float(np.sqrt(np.sum(errors**2) / len(fresh)))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument(
        "--methods", nargs="+", choices=["evinam", "boosting"], default=["evinam", "boosting"]
    )
    parser.add_argument("--device", default="auto", help="for EviNAM: auto, cpu or cuda")
    options = parser.parse_args()
    tables.show_machine()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        results = {
            (case, method): pool.submit(measure, case, method, options.device).result()
            for case in options.only
            for method in options.methods
        }
    tables.show(f"Device: {options.device}", pd.DataFrame(results).T)


if __name__ == "__main__":
    main()
