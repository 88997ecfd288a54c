"""Held-out scores and fitting times, of EviNAM alone or side by side with its peers."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.peers import METHODS, NotSupportedError
from benchmarks.tables import Table
from evinam_core import metrics

_KEYS = ["task", "table", "method", "seed"]


def measure(table: Table, method: str, seed: int) -> dict[str, float]:
    """A regression target is standardised by the training rows' mean and standard deviation."""
    train, test = table.split(seed)
    if table.task == "regression":
        y = table.y.to_numpy(dtype=float)
        y = (y - y[train].mean()) / y[train].std()
    else:
        y = pd.Index(np.unique(table.y.iloc[train])).get_indexer(table.y)
    X, truth = table.X.iloc[train], y[test]
    started = time.perf_counter()
    predict = METHODS[method](table.task, X, y[train])
    seconds = time.perf_counter() - started
    predicted = predict(table.X.iloc[test])
    if table.task != "regression":
        scores = (metrics.accuracy, metrics.brier, metrics.auroc, metrics.calibration_error)
        return {score.__name__: score(truth, predicted) for score in scores} | {"seconds": seconds}
    return {
        "nll": metrics.student_t_nll(truth, *predicted[:3]),
        "crps": metrics.student_t_crps(truth, *predicted[:3]),
        "mae": metrics.mae(truth, predicted.location),
        "rmse": metrics.rmse(truth, predicted.location),
        "coverage": metrics.coverage(truth, predicted.interval),
        "seconds": seconds,
    }


def warm_up(method: str) -> None:
    """Imports and worker processes are paid for once, and are no part of a fit's time."""
    x, other, noise = np.random.default_rng(0).normal(size=(3, 700))
    METHODS[method]("regression", pd.DataFrame({"x": x, "other": other}), x + noise)


def summarise(results: pd.DataFrame) -> None:
    means = results.groupby(_KEYS[:3], sort=False).mean().drop(columns="seed")
    for task, scores in means.groupby("task", sort=False):
        scores = scores.droplevel("task").dropna(axis=1, how="all")
        tables.show(task, scores, digits=4)
        tables.show(f"{task}: means over tables", scores.groupby("method", sort=False).mean(), 4)
    by_method = means.droplevel("task").swaplevel()
    methods = results["method"].unique()
    for peer in methods[1:]:
        ratios = by_method.loc[methods[0]] / by_method.loc[peer]
        ratios = ratios.filter(["crps", "rmse", "brier"]).assign(times_faster=1 / ratios["seconds"])
        geometric = np.exp(np.log(ratios).mean())
        spread = ratios.agg(["mean", "min", "max"])
        rows = [ratios.dropna(how="all"), spread, geometric.to_frame("geometric mean").T]
        tables.show(f"{methods[0]} over {peer}", pd.concat(rows))


def main() -> None:
    parser = tables.parser(__doc__, seeds=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["evinam"])
    parser.add_argument(
        "--results",
        type=Path,
        help="a CSV file that gets each result as it comes. Results already in it are not measured "
        "again, so leave it out when comparing times",
    )
    options = parser.parse_args()
    tables.show_machine()
    known = (
        pd.read_csv(options.results).to_dict("records")
        if options.results and options.results.exists()
        else []
    )
    done, results = {tuple(row[key] for key in _KEYS): row for row in known}, []
    for method in options.methods:
        warm_up(method)
    for table in tables.load(options.tables, options.data_dir, options.only):
        for seed in range(options.seeds):
            for method in options.methods:
                if (key := (table.task, table.name, method, seed)) not in done:
                    try:
                        done[key] = dict(zip(_KEYS, key, strict=True)) | measure(
                            table, method, seed
                        )
                    except NotSupportedError:
                        continue
                    if options.results:
                        pd.DataFrame(done.values()).to_csv(options.results, index=False)
                results.append(done[key])
    summarise(pd.DataFrame(results))


if __name__ == "__main__":
    main()
