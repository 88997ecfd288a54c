"""Pairwise terms: a table on a coarser grid of two features' knots, read bilinearly."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from evinam_core.model.layout import Rows


@dataclass(frozen=True)
class Axis:
    term: int
    """The feature's position in ``layout.spans``."""
    start: int
    """Its first knot in the stack."""
    positions: Tensor
    """Where each of its knots lies on the axis. What training never saw has the last place."""

    @property
    def size(self) -> int:
        return int(self.positions[-1]) + 1

    def locate(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """Each row's place on the axis: ``fraction`` of the way from ``lower`` to the next."""
        knot = rows.lower[self.term] - self.start
        place = torch.lerp(self.positions[knot], self.positions[knot + 1], rows.fraction[self.term])
        lower = place.long().clamp_max(self.size - 2)
        return lower, place - lower


@dataclass(frozen=True)
class PairGrid:
    """Its points are numbered along the second axis first."""

    first: Axis
    second: Axis

    @property
    def size(self) -> int:
        return self.first.size * self.second.size

    @property
    def corners(self) -> Tensor:
        """A cell's four points, counted from its first."""
        return self.first.positions.new_tensor(
            [0, 1, self.second.size, self.second.size + 1]
        ).long()

    def interpolation(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """The four points around each row and their weights, each (n, 4)."""
        (i, f), (j, g) = self.first.locate(rows), self.second.locate(rows)
        weight = torch.stack([(1 - f) * (1 - g), (1 - f) * g, f * (1 - g), f * g], dim=1)
        return (i * self.second.size + j)[:, None] + self.corners, weight


@dataclass(frozen=True)
class Pair:
    grid: PairGrid
    table: Tensor
    """(points, C)"""
    cells: Tensor
    """(points, 4, 4): the posterior covariance of the corners of the cell that starts there."""
    counts: Tensor
    """(points,): the training rows at each."""
    weights: Tensor
    """The same, by their sample weights."""
    removed: bool = False
    """By an edit. ``table`` stays as it was fitted, so that the edit can be undone."""

    @property
    def values(self) -> Tensor:
        """(points, C): what it adds to a prediction."""
        return torch.zeros_like(self.table) if self.removed else self.table

    def read(self, rows: Rows) -> Tensor:
        """(n, C)"""
        return self._read(self.values, rows)

    def change(self, rows: Rows) -> Tensor:
        """(n,): what removing it has changed, on the scale of the shapes."""
        return on_link_scale(self._read(self.values - self.table, rows))

    def _read(self, table: Tensor, rows: Rows) -> Tensor:
        index, weight = self.grid.interpolation(rows)
        return torch.nn.functional.embedding_bag(
            index, table, per_sample_weights=weight, mode="sum"
        )

    def variance(self, rows: Rows) -> Tensor:
        """(n,)"""
        index, weight = self.grid.interpolation(rows)
        return ((self.cells[index[:, 0]] * weight[:, None]).sum(2) * weight).sum(1).clamp_min(0)

    def variance_at_points(self) -> Tensor:
        """Of the points that training can have seen; each of those starts a cell."""
        return self.cells[:, 0, 0].clamp_min(0)


def on_link_scale(values: Tensor) -> Tensor:
    """From (..., C), a regressor's one value, or the log-odds of the second of two classes."""
    return values[..., 0] if values.shape[-1] == 1 else values[..., 1] - values[..., 0]


def edit_changes(pairs: Sequence[Pair], rows: Rows) -> Tensor:
    """(1 + J + pairs, n): what edits have changed in each term, with 0 for the background."""
    assert rows.edit is not None
    changes = torch.cat([rows.edit, *(pair.change(rows)[None] for pair in pairs)])
    changes[0] = 0
    return changes


def with_values(singles: Tensor, pairs: Sequence[Pair], rows: Rows) -> Tensor:
    """Per-term values (1 + J, n, C), followed by the pairs'."""
    return torch.cat([singles, *(pair.read(rows)[None] for pair in pairs)]) if pairs else singles


def with_variances(singles: Tensor, pairs: Sequence[Pair], rows: Rows) -> Tensor:
    """Per-term variances (1 + J, n), followed by the pairs'."""
    if not pairs:
        return singles
    return torch.cat([singles, *(pair.variance(rows)[None] for pair in pairs)])


def with_zeros(singles: Tensor, like: Tensor) -> Tensor:
    """Per-term amounts (1 + J, n) in which the further terms of ``like`` have no part."""
    extra = len(like) - len(singles)
    return torch.nn.functional.pad(singles, (0, 0, 0, extra)) if extra else singles
