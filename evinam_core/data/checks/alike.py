"""Features so alike that a model can trade their shapes against each other."""

from collections.abc import Sequence

import numpy as np

from evinam_core.data.checks.dependence import determines, ranks
from evinam_core.data.columns import Column

# At this rank correlation the variance inflation factor, 1 / (1 − r²), is about 10: each effect's
# standard error is three times what it would be alone.
_ALIKE = 0.95
_SIGMAS = 6.0
_FEWEST_OFF_MODE = 5


def alike_groups(columns: Sequence[Column], values: Sequence[np.ndarray]) -> list[list[int]]:
    """Positions of encoded columns that rise and fall together, or relabel each other.

    All of a group are like one of its members, so a chain of neighbours does not make a group.
    """
    in_step, same_parts = _in_step(columns, values), _same_parts(values)
    near = in_step | same_parts
    np.fill_diagonal(near, False)
    free, groups = near.any(axis=1), []
    for centre in np.argsort(-near.sum(axis=1), kind="stable").tolist():
        if not free[centre]:
            continue
        others = [
            other
            for other in np.flatnonzero(near[centre] & free).tolist()
            if in_step[centre, other] or _relabels(values[centre], values[other])
        ]
        if others:
            groups.append(sorted([centre, *others]))
            free[groups[-1]] = False
    return sorted(groups)


def _in_step(columns: Sequence[Column], values: Sequence[np.ndarray]) -> np.ndarray:
    """Which pairs have a high rank correlation, over the rows that have both."""
    present = ~np.isnan(np.array(values))
    scores = np.zeros(present.shape, dtype=np.float32)
    for at, (column, cells) in enumerate(zip(columns, values, strict=True)):
        known = cells[present[at]]
        if column.kind != "category" or column.ordered or len(column.levels) == 2:
            counts = np.unique(known, return_counts=True)[1]
            if len(known) - counts.max(initial=0) >= _FEWEST_OFF_MODE:
                scores[at, present[at]] = ranks(known) / len(known)
    weights = present.astype(np.float32)
    shared, squares = weights @ weights.T, scores**2 @ weights.T
    correlation = np.abs(scores @ scores.T) / np.sqrt(squares * squares.T).clip(1e-12)
    beyond_chance = np.tanh(_SIGMAS / np.sqrt((shared - 3).clip(1)))
    overlap = 2 * shared >= np.maximum.outer(shared.diagonal(), shared.diagonal())
    return overlap & (correlation >= beyond_chance.clip(_ALIKE))


def _same_parts(values: Sequence[np.ndarray]) -> np.ndarray:
    """Which pairs may part the rows in the same way.

    Such columns average any noise to the same numbers, so one product screens all pairs.
    """
    noise = np.random.default_rng(0).normal(size=(2, len(values[0])))
    noise -= noise.mean(axis=1, keepdims=True)
    prints = {}
    for at, cells in enumerate(values):
        _, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
        if 1 < len(counts) <= len(cells) / 2:
            means = np.concatenate([(np.bincount(codes, row) / counts)[codes] for row in noise])
            prints[at] = (means / np.linalg.norm(means)).astype(np.float32)
    same = np.zeros((len(values), len(values)), dtype=bool)
    if prints:
        stacked = np.array(list(prints.values()))
        same[np.ix_(list(prints), list(prints))] = stacked @ stacked.T >= 0.8
    return same


def _relabels(first: np.ndarray, second: np.ndarray) -> bool:
    both = ~np.isnan(first) & ~np.isnan(second)
    first, second = first[both], second[both]
    return bool(both.any()) and determines(first, second) and determines(second, first)
