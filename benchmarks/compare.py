"""Held-out scores and fitting times, of EviNAM alone or side by side with its peers."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.peers import METHODS, NotSupportedError
from benchmarks.protocol import warm_up
from benchmarks.store import Store

_KEYS = ["task", "table", "method"]
_UNSHOWN = ["seed", "unit_nll", "unit_crps", "steps"]


def summarise(results: pd.DataFrame) -> None:
    means = results.drop(columns=_UNSHOWN, errors="ignore").groupby(_KEYS, sort=False).mean()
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
        help="a folder that gets each result as it comes. Results already in it are not measured "
        "again, so leave it out when comparing times",
    )
    options = parser.parse_args()
    tables.show_machine()
    store, results = Store(options.results), []
    for method in options.methods:
        warm_up(method)
    for table in tables.load(options.tables, options.data_dir, options.only):
        for seed in range(options.seeds):
            for method in options.methods:
                with suppress(NotSupportedError):
                    results.append(store.scores(table, method, seed))
    summarise(pd.DataFrame(results))


if __name__ == "__main__":
    main()
