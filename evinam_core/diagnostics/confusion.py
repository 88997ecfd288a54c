"""Which classes a classifier takes for which."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evinam_core.diagnostics.outcomes import UNSEEN, weights_of

UNSEEN_LABEL = "(not in training)"
OTHERS_LABEL = "(all others)"


def confusion(rows: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """Counts of a classifier's `outcomes`, with the actual class down and the predicted across.

    Classes that training lacked share one last line. Weighted counts are scaled to the number of
    rows and rounded, though never down to none.

    >>> rows = pd.DataFrame({"actual": [0, 0, 1], "predicted": [0, 1, 1]})
    >>> confusion(rows, ["no", "yes"]).to_numpy().tolist()
    [[1, 1], [0, 1]]
    """
    actual, size = rows["actual"].to_numpy(), len(classes)
    lines = [*classes, *[UNSEEN_LABEL] * bool((actual == UNSEEN).any())]
    cells = np.where(actual == UNSEEN, size, actual) * size + rows["predicted"].to_numpy()
    sums = np.bincount(cells, weights_of(rows), len(lines) * size).reshape(len(lines), size)
    counts = np.maximum(sums.round(), sums > 0).astype(int)
    return pd.DataFrame(counts, pd.Index(lines, name="actual"), pd.Index(classes, name="predicted"))


def mix_ups(matrix: pd.DataFrame) -> pd.DataFrame:
    """The mistakes in a `confusion`, commonest first, with their ``share`` of the actual class."""
    down, across = np.nonzero(mistakes(matrix))
    counts = matrix.to_numpy()
    found = pd.DataFrame(
        {
            "actual": matrix.index[down],
            "predicted": matrix.columns[across],
            "rows": counts[down, across],
            "share": counts[down, across] / counts.sum(1)[down],
        }
    )
    return found.sort_values("rows", ascending=False, kind="stable", ignore_index=True)


def mistakes(matrix: pd.DataFrame) -> np.ndarray:
    """The counts of a `confusion`, with the right answers set to zero."""
    return np.where(np.eye(*matrix.shape) > 0, 0, matrix.to_numpy())


def most_confused(matrix: pd.DataFrame, most: int) -> pd.DataFrame:
    """A `confusion` cut down to ``most`` classes, taken from its commonest `mix_ups`.

    One last line and column hold the mistakes between those classes and all others. Their corner
    is empty.
    """
    size = matrix.shape[1]
    if size <= most:
        return matrix
    wrong = mistakes(matrix)[:size]
    worst = np.maximum(wrong.max(0), wrong.max(1))
    kept = np.sort(np.argsort(-worst, kind="stable")[:most])
    place = np.full(len(matrix), most)
    place[kept] = np.arange(most)
    counts = np.zeros((most + 1, most + 1), dtype=int)
    np.add.at(counts, (place[:, None], place[:size]), matrix.to_numpy())
    counts[most, most] = 0
    labels = pd.Index([*matrix.columns[kept], OTHERS_LABEL])
    return pd.DataFrame(counts, labels.rename("actual"), labels.rename("predicted"))
