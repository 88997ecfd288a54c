"""The domain check beside nearest neighbours, an isolation forest, boosted trees and learned ν."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from benchmarks import tables
from benchmarks.peers import estimator, numeric_encoder
from benchmarks.tables import Table

RATE = 0.01
_MOST_TRAINING_ROWS = 10_000
_MOST_TEST_ROWS = 1_000

Detector = Callable[[pd.DataFrame], pd.DataFrame]
"""From rows to their ``score`` and ``flagged``, and ``feature`` if the method names one."""


def detectors(table: Table, train: np.ndarray, ours_only: bool) -> dict[str, Detector]:
    """The others flag above the 99th percentile of a fifth of the rows, kept from their fit."""
    X, y = table.X.iloc[train], table.y.iloc[train]
    found: dict[str, Detector] = {"EviNAM": estimator(table.task).fit(X, y).check_domain}
    if ours_only:
        return found
    kept = len(X) // 5
    encoder = numeric_encoder().fit(X[kept:])
    points = encoder.transform(X[kept:])
    neighbours, forest = NearestNeighbors().fit(points), IsolationForest(random_state=0).fit(points)
    # A classifier of real against column-shuffled rows is trained on one of the very shifts that
    # are scored, so it shows about the best that a detector could do on that shift.
    fakes = encoder.transform(shuffle(X[kept:], np.random.default_rng(0)))
    contrast = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    contrast.fit(np.vstack([points, fakes]), np.repeat([0, 1], len(points)))
    learned = estimator(table.task, evidence="learned").fit(X[kept:], y[kept:])

    def lack_of_evidence(rows: pd.DataFrame) -> np.ndarray:
        """1/ν, or 1/S, as the networks give it: without our term for leaving the range."""
        evidence = learned.fitted_.tables.evidence
        column = evidence[:, :1] if table.task == "regression" else evidence.sum(1, keepdim=True)
        return (
            1
            / learned.fitted_.evaluate(
                learned._encode(rows)[0], lambda at: [at.total(column)[:, 0]]
            )[0]
        )

    def thresholded(score: Callable[[pd.DataFrame], np.ndarray]) -> Detector:
        limit = np.quantile(score(X[:kept]), 1 - RATE)
        return lambda rows: pd.DataFrame({"score": (s := score(rows)), "flagged": s > limit})

    return found | {
        "neighbours": thresholded(
            lambda rows: neighbours.kneighbors(encoder.transform(rows))[0].mean(1)
        ),
        "forest": thresholded(lambda rows: -forest.score_samples(encoder.transform(rows))),
        "boosted contrast": thresholded(
            lambda rows: contrast.decision_function(encoder.transform(rows))
        ),
        "learned ν": thresholded(lack_of_evidence),
    }


def shuffle(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each column in an order of its own: ordinary values in combinations that never occurred."""
    return rows.apply(lambda column: column.iloc[rng.permutation(len(rows))].set_axis(rows.index))


def auroc(ordinary: pd.DataFrame, odd: pd.DataFrame) -> float:
    truth = np.repeat([0, 1], [len(ordinary), len(odd)])
    return float(roc_auc_score(truth, np.append(ordinary["score"], odd["score"])))


def made_odd(table: Table, seed: int, ours_only: bool) -> Iterator[dict]:
    """Held-out rows as they are, with one value beyond its range, and with columns shuffled."""
    rng = np.random.default_rng(seed)
    train, test = table.split(seed, share=4)
    train, rows = train[:_MOST_TRAINING_ROWS], table.X.iloc[test[:_MOST_TEST_ROWS]]
    shuffled = shuffle(rows, rng)
    numbers = table.X.iloc[train].select_dtypes("number").astype(float)
    numbers = numbers.loc[:, numbers.std() > 0]
    beyond, moved = rows.copy(), np.resize(rng.permutation(numbers.columns), len(rows))
    for name, column in numbers.items():
        ends = rng.choice([column.min() - column.std(), column.max() + column.std()], len(rows))
        beyond[name] = np.where(moved == name, ends, rows[name].astype(float))
    for method, detect in detectors(table, train, ours_only).items():
        ordinary = detect(rows)
        result: dict[str, object] = {"table": table.name, "method": method}
        result |= {
            "false alarms": ordinary["flagged"].mean(),
            "shuffled AUROC": auroc(ordinary, detect(shuffled)),
        }
        if len(numbers.columns):
            found = detect(beyond)
            named = np.mean(found["feature"] == moved) if "feature" in found else np.nan
            result |= {"beyond caught": found["flagged"].mean(), "beyond named": named}
        yield result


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
        yield (
            "California without the Bay Area",
            *without(homes, north.between(37, 38.2) & (west < -121.7)),
        )
        yield (
            "income in dollars, not 10,000s",
            homes,
            lambda rows: rows.assign(medianIncome=rows["medianIncome"] * 1e4),
        )
        yield (
            "population in thousands",
            homes,
            lambda rows: rows.assign(population=rows["population"] / 1e3),
        )
    if "white_wine" in loaded and "red_wine" in loaded:
        yield "red wines, white-wine model", loaded["white_wine"], lambda _: loaded["red_wine"].X
    for name in ("pendigits", "mfeat-karhunen"):
        if digits := loaded.get(name):
            yield f"{name} without its first class", *without(digits, digits.y == min(digits.y))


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
    means = results.groupby(["method", "table"], sort=False).mean()
    tables.show("EviNAM, by table", means.loc["EviNAM"])
    tables.show(
        f"Means over {len(loaded)} tables, at a nominal {RATE:.0%}",
        means.groupby("method", sort=False).mean(),
    )

    shifted = []
    for name, table, shift in real_shifts(loaded):
        train, test = table.split(0, share=4)
        rows = table.X.iloc[test[:_MOST_TEST_ROWS]]
        for method, detect in detectors(
            table, train[:_MOST_TRAINING_ROWS], options.ours_only
        ).items():
            found = detect(shift(rows))
            shifted.append((name, method, auroc(detect(rows), found), found["flagged"].mean()))
    if shifted:
        frame = pd.DataFrame(shifted, columns=["shift", "method", "AUROC", "flagged"])
        tables.show("Real shifts", frame.pivot_table(index="shift", columns="method", sort=False))


if __name__ == "__main__":
    main()
