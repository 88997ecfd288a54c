"""The domain check beside nearest neighbours and an isolation forest."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from benchmarks import faults, tables
from benchmarks.peers import estimator, numeric_encoder
from benchmarks.tables import Table

RATE = 0.01
DIRTY_SHARE = 0.02
_CLASSES_TO_SPARE_ONE = 5
_MOST_TRAINING_ROWS = 10_000
_MOST_TEST_ROWS = 1_000

Detector = Callable[[pd.DataFrame], pd.DataFrame]
"""From rows to their ``score``; ours also gives ``flagged`` and ``reason``."""


def detectors(table: Table, X: pd.DataFrame, y: pd.Series, ours_only: bool) -> dict[str, Detector]:
    found: dict[str, Detector] = {"EviNAM": estimator(table.task).fit(X, y).check_domain}
    if ours_only:
        return found
    encoder = numeric_encoder().fit(X)
    points = encoder.transform(X)
    neighbours, forest = NearestNeighbors().fit(points), IsolationForest(random_state=0).fit(points)

    def scoring(score: Callable[[np.ndarray], np.ndarray]) -> Detector:
        return lambda rows: pd.DataFrame({"score": score(encoder.transform(rows))}, rows.index)

    return found | {
        "neighbours": scoring(lambda rows: neighbours.kneighbors(rows)[0].mean(1)),
        "forest": scoring(lambda rows: -forest.score_samples(rows)),
    }


def shuffle(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each column in an order of its own: ordinary values in combinations that never occurred."""
    return rows.apply(lambda column: column.iloc[rng.permutation(len(rows))].set_axis(rows.index))


def auroc(ordinary: pd.DataFrame, odd: pd.DataFrame) -> float:
    truth = np.repeat([0, 1], [len(ordinary), len(odd)])
    return float(roc_auc_score(truth, np.append(ordinary["score"], odd["score"])))


def made_odd(table: Table, seed: int, ours_only: bool) -> Iterator[dict]:
    """Held-out rows as they are, with columns shuffled, and with each kind of fault.

    Every method gets the threshold that flags the same share of the rows as they are.
    """
    rng = np.random.default_rng(seed)
    train, test = table.split(seed, share=4)
    train, rows = train[:_MOST_TRAINING_ROWS], table.X.iloc[test[:_MOST_TEST_ROWS]]
    X, y, shuffled = table.X.iloc[train], table.y.iloc[train], shuffle(rows, rng)
    columns = faults.measures(X)
    planted = {
        kind: faults.plant(rows, columns, kind, rng) for kind in faults.FAULTS if len(columns)
    }
    for training, given in (("clean", X), ("dirty", faults.dirtied(X, DIRTY_SHARE, rng))):
        for method, detect in detectors(table, given, y, ours_only).items():
            ordinary = detect(rows)
            limit, missed, named = ordinary["score"].quantile(1 - RATE), {}, []
            for kind, (faulty, changed) in planted.items():
                if len(found := detect(faulty)[changed.any(axis=1)]):
                    missed[kind] = (found["score"] <= limit).mean()
                if "reason" in found:
                    named += [
                        any(f"{name} is" in reason for name in columns[changed.loc[row]])
                        for row, reason in found["reason"][found["flagged"]].items()
                    ]
            yield {
                "training": training,
                "method": method,
                "table": table.name,
                "false alarms": ordinary["flagged"].mean() if "flagged" in ordinary else np.nan,
                "shuffled AUROC": auroc(ordinary, detect(shuffled)),
                **missed,
                "all missed": pd.Series(missed, dtype=float).mean(),
                "named": pd.Series(named, dtype=float).mean(),
            }


def real_shifts(
    loaded: dict[str, Table],
) -> Iterator[tuple[str, Table, Callable[[pd.DataFrame], pd.DataFrame]]]:
    """A name, a table to train on, and a function from its held-out rows to shifted rows."""

    def without(
        table: Table, out: pd.Series
    ) -> tuple[Table, Callable[[pd.DataFrame], pd.DataFrame]]:
        return replace(table, X=table.X[~out], y=table.y[~out]), lambda _: table.X[out]

    if homes := loaded.get("california_housing"):
        north, west = homes.X["latitude"], homes.X["longitude"]
        yield "California without its north", *without(homes, north > 38.5)
        bay = north.between(37, 38.2) & (west < -121.7)
        yield "California without the Bay Area", *without(homes, bay)
    if homes := loaded.get("kings_county"):
        yield "King County without a strip", *without(homes, homes.X["lat"].between(47.6, 47.66))
    if "white_wine" in loaded and "red_wine" in loaded:
        yield "red wines, white-wine model", loaded["white_wine"], lambda _: loaded["red_wine"].X
    for name, table in loaded.items():
        if table.task == "classification" and table.y.nunique() >= _CLASSES_TO_SPARE_ONE:
            yield f"{name} without its first class", *without(table, table.y == min(table.y))


def main() -> None:
    parser = tables.parser(__doc__, seeds=1)
    parser.add_argument("--ours-only", action="store_true", help="skip the other methods")
    options = parser.parse_args()
    loaded = {
        table.name: table for table in tables.load(options.tables, options.data_dir, options.only)
    }
    results = pd.DataFrame(
        result
        for table in loaded.values()
        for seed in range(options.seeds)
        for result in made_odd(table, seed, options.ours_only)
    )
    means = results.groupby(["training", "method", "table"], sort=False).mean()
    tables.show("EviNAM, by table", means.loc["clean", "EviNAM"])
    tables.show(
        f"Means over {len(loaded)} tables: faults missed at {RATE:.0%} false alarms",
        means.groupby(["training", "method"], sort=False).mean(),
    )

    shifted = []
    for name, table, shift in real_shifts(loaded):
        train, test = table.split(0, share=4)
        train, rows = train[:_MOST_TRAINING_ROWS], table.X.iloc[test[:_MOST_TEST_ROWS]]
        X, y = table.X.iloc[train], table.y.iloc[train]
        for method, detect in detectors(table, X, y, options.ours_only).items():
            shifted.append((name, method, auroc(detect(rows), detect(shift(rows)))))
    if shifted:
        frame = pd.DataFrame(shifted, columns=["shift", "method", "AUROC"])
        scores = frame.pivot_table("AUROC", "shift", "method", sort=False)
        tables.show(
            "AUROC of a class or region held out", pd.concat([scores, scores.agg(["mean"])])
        )


if __name__ == "__main__":
    main()
