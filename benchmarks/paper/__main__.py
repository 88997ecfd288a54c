"""Reproduce the EviNAM paper. Interrupt it at any time: the same command resumes."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import tables
from benchmarks.paper import figures, published
from benchmarks.paper.experiments import EXPERIMENTS
from benchmarks.protocol import warm_up
from benchmarks.store import Store
from benchmarks.tables import Table
from evinam_core.data.write.atomic import atomic_write
from evinam_core.errors import EviNAMError, InputError, TrainingDivergedError

_PARTS = [*EXPERIMENTS, "figure-1", "figure-2"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = tables.parser(__doc__, seeds=5, groups=False)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument(
        "--trials", type=int, default=0, help="tune each fit over this many; the paper used 25"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("build/paper"), help="the folder for results and figures"
    )
    options = parser.parse_args(arguments)
    if options.seeds < 1 or options.trials < 0:
        parser.error("--seeds must be at least 1, and --trials at least 0")
    try:
        _run(options)
    except EviNAMError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(f"Stopped. Finished fits are kept in {options.out}: the same command resumes.")


def _run(options: argparse.Namespace) -> None:
    tables.show_machine()
    store, loaded = Store(options.out / "fits"), _load(options)
    plans = {
        name: list(experiment.fits(loaded))
        for name, experiment in EXPERIMENTS.items()
        if name in options.parts
    }
    fits = {(table.name, method): table for plan in plans.values() for table, method in plan}
    if fits:
        warm_up("namlss")
    results = {}
    for seed in range(options.seeds):
        for (name, method), table in fits.items():
            print(f"seed {seed}: {method} on {name}", file=sys.stderr, flush=True)
            results[name, method, seed] = _scores(store, table, method, seed, options.trials)

    frames: dict[str, pd.DataFrame] = {}
    for part, plan in plans.items():
        rows = [results[t.name, method, s] for t, method in plan for s in range(options.seeds)]
        if rows:
            paper = published.tables(options.data_dir)
            frames |= dict(EXPERIMENTS[part].report(pd.DataFrame(rows), paper))
    drawn = []
    if "figure-1" in options.parts:
        figure, frames["Figure 1"] = figures.figure_1(options.seeds, options.trials)
        drawn.append(("figure-1.html", [figure]))
    if "figure-2" in options.parts:
        if houses := next((table for table in loaded if table.name == figures.HOUSES), None):
            shapes, frames["Figure 2"] = figures.figure_2(houses, options.trials)
            drawn.append(("figure-2.html", shapes))
        else:
            print(f"Figure 2 is left out: it needs the table {figures.HOUSES}.")

    splits = "random splits" if options.data_dir else "OpenML's splits"
    report = [f"{len(loaded)} tables, {splits}, {options.seeds} seeds, {options.trials} trials"]
    report += [f"{title}\n{tables.as_text(frame)}" for title, frame in frames.items()]
    print(text := "\n\n".join(report))
    files = {
        "report.txt": text + "\n",
        "fits.csv": pd.DataFrame(results.values()).to_csv(index=False),
    }
    files |= {name: figures.page(group) for name, group in drawn}
    for name, content in files.items():
        with atomic_write(options.out / name) as file:
            file.write(content.encode())
    print(f"\nWritten to {options.out}: {', '.join(files)}")


def _load(options: argparse.Namespace) -> list[Table]:
    if set(options.parts) == {"figure-1"}:
        return []
    loaded = list(tables.load(["paper"], options.data_dir, options.only, own_splits=True))
    if unknown := set(options.only or ()) - {table.name for table in loaded}:
        raise InputError(f"There is no table named {', '.join(sorted(unknown))}.")
    return loaded


def _scores(store: Store, table: Table, method: str, seed: int, trials: int) -> dict[str, Any]:
    """A fit that diverges has no scores, and ranks last."""
    try:
        return store.scores(table, method, seed, trials)
    except TrainingDivergedError as error:
        print(f"{method} failed on {table.name} with seed {seed}: {error}")
        return {"task": table.task, "table": table.name, "method": method, "seed": seed}


if __name__ == "__main__":
    main()
