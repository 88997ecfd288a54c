"""Where the training rows lie in each two features, kept as counts that reveal no single row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from evinam_core.domain import constants
from evinam_core.domain.bins import LEVELS, MISSING, Bins
from evinam_core.model import budgets
from evinam_core.model.fitted import Fitted

_SIDE = MISSING + 1
_COARSE_LEVEL = 4
# Added to each pair's mutual information, so that unrelated features get some boxes too.
_LEAST_CLAIM = 0.1


@dataclass(frozen=True)
class Density:
    """Two-way histograms whose boxes are small where rows are many, and may overlap."""

    pairs: np.ndarray
    """(P, 3): two features, and how many boxes are theirs. The most dependent come first."""
    boxes: np.ndarray
    """(B, 3): a level, and the first of the 2 ** level bins that it spans in either feature."""
    box_rows: np.ndarray
    """(B,)"""

    @classmethod
    def of(cls, fitted: Fitted, values: Sequence[np.ndarray]) -> "Density | None":
        """For a random sample of the training rows. None if there is only one feature."""
        if len(values) < 2:
            return None
        bins = [Bins.of(fitted, feature) for feature in range(len(values))]
        held = np.array([each.holding(column) for each, column in zip(bins, values, strict=True)])
        pairs = _worth_keeping(held)
        coarse = [each.joined(own, _COARSE_LEVEL) for each, own in zip(bins, held, strict=True)]
        claims = _LEAST_CLAIM + np.array([_information(coarse[a], coarse[b]) for a, b in pairs])
        order = np.argsort(-claims.round(9), kind="stable")
        allowed = budgets.DENSITY_BOXES * claims / claims.sum()
        fewest = np.maximum(held.shape[1] / allowed, constants.FEWEST_ROWS_IN_A_CENTRE)
        parts = [
            _pooled(bins[a], bins[b], held[a] * _SIDE + held[b], least)
            for (a, b), least in zip(pairs[order], fewest[order], strict=True)
        ]
        found = np.concatenate(parts)
        return cls(
            np.column_stack([pairs[order], [len(part) for part in parts]]),
            found[:, :3].astype(np.uint8),
            found[:, 3].astype(np.min_scalar_type(held.shape[1])),
        )

    def between(self, first: int, second: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The ``boxes`` and ``box_rows`` of two features in this order, if they were kept."""
        ends = self.pairs[:, 2].cumsum()
        for (a, b, size), end in zip(self.pairs.tolist(), ends, strict=True):
            if {a, b} == {first, second} and size:
                boxes = self.boxes[end - size : end].astype(int)
                return boxes if a == first else boxes[:, [0, 2, 1]], self.box_rows[end - size : end]
        return None

    def is_sound(self, n_features: int) -> bool:
        """Whether arrays that came from a file fit together."""
        return bool(
            all(part.dtype.kind in "iu" and (part >= 0).all() for part in vars(self).values())
            and self.pairs.shape[1:] == self.boxes.shape[1:] == (3,)
            and self.box_rows.shape == (len(self.boxes),) == (self.pairs[:, 2].sum(),)
            and (self.pairs[:, :2] < n_features).all()
            and (self.boxes <= [LEVELS, MISSING, MISSING]).all()
        )


def _worth_keeping(held: np.ndarray) -> np.ndarray:
    """(P, 2): all pairs; on a wide table each feature's most correlated, then the next most."""
    pairs = np.column_stack(np.triu_indices(len(held), 1))
    if len(pairs) <= budgets.DENSITY_PAIRS:
        return pairs
    centred = (held - held.mean(1, keepdims=True)).astype(np.float32)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    correlations = np.abs(centred @ centred.T)
    np.fill_diagonal(correlations, -1)
    correlations[np.arange(len(held)), correlations.argmax(1)] += 1
    claims = np.maximum(correlations, correlations.T)[pairs[:, 0], pairs[:, 1]]
    return pairs[np.argsort(-claims, kind="stable")[: budgets.DENSITY_PAIRS]]


def _information(first: np.ndarray, second: np.ndarray) -> float:
    """The mutual information of two features' bins."""
    counts = [np.bincount(bins) for bins in (first, second, first * _SIDE + second)]
    one, other, both = (special.entr(each[each > 0] / len(first)).sum() for each in counts)
    return float(one + other - both)


def _pooled(first: Bins, second: Bins, cells: np.ndarray, fewest: float) -> np.ndarray:
    """(B, 4): boxes with their rows. Cells with too few rows are pooled into ever larger boxes.

    Rows that are still too few in the largest box are left out.
    """
    (cells, rows), parts = _tally(cells), []
    for level in range(LEVELS + 1):
        cells = first.joined(cells // _SIDE, level) * _SIDE + second.joined(cells % _SIDE, level)
        cells, rows = _tally(cells, rows)
        # A box that can grow no further need only hide its rows.
        full = rows >= (fewest if level < LEVELS else constants.FEWEST_ROWS_IN_A_CENTRE)
        parts.append((cells[full], rows[full]))
        cells, rows = cells[~full], rows[~full]
    levels = np.repeat(np.arange(len(parts)), [len(each) for each, _ in parts])
    cells, rows = map(np.concatenate, zip(*parts, strict=True))
    return np.column_stack([levels, *np.divmod(cells, _SIDE), rows])


def _tally(cells: np.ndarray, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct cells in ascending order, and the number of rows in each."""
    totals = np.bincount(cells, rows)
    occupied = np.flatnonzero(totals > 0)
    return occupied, totals[occupied].astype(int)
