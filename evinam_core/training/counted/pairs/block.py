"""The block of the posterior that holds one pair, and that pair's prior."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from evinam_core.model import constants
from evinam_core.model.knots import Term
from evinam_core.model.layout import Layout
from evinam_core.model.pairs import Axis, Pair, PairGrid
from evinam_core.model.pooling import mid_ranks
from evinam_core.progress import Monitor
from evinam_core.training.counted.block import Block
from evinam_core.training.counted.prior import curve_basis, level_basis
from evinam_core.training.design import Design
from evinam_core.training.sparse import Sparse

# In rows. It leaves a value that no row has out of the single shapes' part.
_RIDGE = 1e-2


def make_grid(design: Design, terms: tuple[int, int], n_knots: int) -> PairGrid:
    """About ``n_knots`` for a number. Levels come first in sharing out the points."""
    layout = design.layout
    found = [layout.terms[index - 1] for index in terms]
    wanted = [min(len(t.knots), constants.PAIR_LEVELS if t.is_category else n_knots) for t in found]
    while (1 + wanted[0]) * (1 + wanted[1]) > max(constants.PAIR_POINTS, (1 + n_knots) ** 2):
        urgency = [
            n / (5 if term.is_category else 1) for term, n in zip(found, wanted, strict=True)
        ]
        wanted[int(np.argmax(urgency))] -= 1
    return PairGrid(*(_axis(design, index, n) for index, n in zip(terms, wanted, strict=True)))


def _axis(design: Design, index: int, most: int) -> Axis:
    term, span = design.layout.terms[index - 1], design.layout.spans[index]
    n_knots = len(term.knots)
    counts, positions = design.counts[span][:n_knots].cpu().numpy(), np.arange(float(n_knots))
    if n_knots > most and term.is_category:
        common = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
        positions = np.full(n_knots, most - 1.0)
        positions[common] = np.arange(most - 1)
    elif n_knots > most:
        # A subset of the feature's own knots, so that its shape can hold any part of the pair's.
        rank = (mid_ranks(counts) + np.linspace(0, 1, n_knots)) / 2
        picks = np.interp(np.linspace(rank[0], rank[-1], most), rank, np.arange(n_knots))
        kept = term.knots[np.unique(np.floor(picks + 0.5 + 1e-6).astype(int))]
        positions = np.interp(term.knots, kept, np.arange(len(kept)))
    positions = np.append(positions, positions.max(initial=-1) + 1 + np.arange(term.size - n_knots))
    return Axis(index, span.start, torch.from_numpy(positions).to(design.device))


def on_grids(design: Design, grids: Sequence[PairGrid]) -> list[Sparse]:
    """Each grid's interpolation matrix, from one pass over the rows."""
    parts: list[list[tuple[Tensor, Tensor]]] = [[] for _ in grids]
    for rows in design.rows():
        for grid, own in zip(grids, parts, strict=True):
            index, weight = grid.interpolation(rows)
            own.append((index.int(), weight.to(design.dtype)))
    return [Sparse(grid.size, own) for grid, own in zip(grids, parts, strict=True)]


class PairBlock(Block):
    """Its basis is the product of the two features', less all that their own shapes can hold."""

    def __init__(
        self, design: Design, grid: PairGrid, rows: Sparse, variance: float, monitor: Monitor
    ) -> None:
        self.grid = grid
        self._layout = design.layout
        plain = rows.products(design.weights)
        self._weights = rows.gather(design.weights[:, None])[:, 0]
        margins = self._weights.view(grid.first.size, -1)
        (first, one), (second, other) = (
            _axis_basis(design.layout, axis, margins.sum(1 - side))
            for side, axis in enumerate((grid.first, grid.second))
        )
        self._basis = self._purified(torch.kron(first.contiguous(), second.contiguous()), plain)
        profiles = _profiles(one, other)
        # Each profile gives the rows a variance of one.
        sizes = (self._basis * (plain @ self._basis)).sum(0).clamp_min(0) / design.n_rows
        profiles /= (sizes @ profiles).clamp_min(1e-3)
        components = profiles.new_full((1, profiles.shape[1]), variance / profiles.shape[1])
        super().__init__(rows, profiles, torch.zeros_like(sizes).long(), components, monitor)

    def expand(self, coefficients: Tensor) -> Tensor:
        return self._basis @ coefficients

    def contract(self, table: Tensor) -> Tensor:
        return self._basis.T @ table

    def weigh(self, weights: Tensor, exactly: bool) -> None:
        pulled = self.rows.products(weights) @ self._basis
        self.information = (self._basis * pulled).sum(0).clamp_min(0)
        coupled = self.couple(len(self.information), len(self.information))
        self.gram = self._basis[:, coupled].T @ pulled[:, coupled]
        self.factorise()

    def pair(self, coefficients: Tensor, row_counts: Tensor, unit: float = 1.0) -> Pair:
        """The fitted term. At a value never seen it is zero, with its variance over the rows."""
        size, corners = self.grid.size, self.grid.corners.tolist()
        basis = torch.nn.functional.pad(self._basis, (0, 0, 0, corners[-1]))
        solved = self.solve(basis.T).T.contiguous()
        cells = basis.new_empty(size, 4, 4)
        for a, here in enumerate(corners):
            for b, there in enumerate(corners[: a + 1]):
                both = (solved[here : here + size] * basis[there : there + size]).sum(1)
                cells[:, a, b] = cells[:, b, a] = both
        table = self.expand(coefficients)
        unseen = torch.nn.functional.pad(1 - self._seen, (0, corners[-1]))
        varied = self._weights @ table.square().mean(1) / self._weights.sum()
        for a, here in enumerate(corners):
            cells[:, a, a] += varied * unseen[here : here + size]
        counts = self.rows.gather(row_counts)[:, 0]
        return Pair(self.grid, table * unit, cells * unit**2, counts, self._weights)

    @property
    def _seen(self) -> Tensor:
        seen = self._weights.new_zeros(self.grid.first.size, self.grid.second.size)
        seen[:-1, :-1] = 1
        return seen.view(-1)

    def _purified(self, basis: Tensor, products: Tensor) -> Tensor:
        """The functional ANOVA interaction: less its least-squares fit by the two main effects."""
        axes = (self.grid.first, self.grid.second)
        first, second = (_main_effects(self._layout, axis).to(basis) for axis in axes)
        singles = torch.cat(
            [first.repeat_interleave(len(second), 0), second.repeat(len(first), 1)], dim=1
        )
        pulled = (products @ singles).T
        matrix = pulled @ singles + _RIDGE * torch.eye(len(pulled)).to(basis)
        basis = basis - singles @ torch.linalg.solve(matrix, pulled @ basis)
        return (basis - self._weights @ basis / self._weights.sum()) * self._seen[:, None]


def _main_effects(layout: Layout, axis: Axis) -> Tensor:
    """A column for each place on the axis. The two ends of a cycle are one place."""
    places, term = torch.eye(axis.size), layout.terms[axis.term - 1]
    if term.column.period and len(term.knots):
        places[int(axis.positions[len(term.knots) - 1])] = places[0]
    return places


def _axis_basis(layout: Layout, axis: Axis, mass: Tensor) -> tuple[Tensor, Tensor]:
    """A centred basis of unit size, and each column's variance as a line, a curve and a walk."""
    term, share = layout.terms[axis.term - 1], (mass / mass.sum()).cpu().numpy()
    if term.is_category or not len(term.knots):
        basis = level_basis(axis.size - 1)[0]
        variances = np.ones((basis.shape[1], 3))
    else:
        basis, parts = curve_basis(_coarse(term, axis), share)
        # A missing value's effect is as free as a level's, whatever the curve is like.
        variances = np.vstack([parts[0], *(np.ones((1, 3)) for _ in parts[1:])])
    basis[:-1] -= share @ basis
    sizes = np.maximum(share @ basis**2, 1e-12)
    variances = variances * sizes[:, None]
    variances /= variances.sum(0).clip(min=1e-300)
    return mass.new_tensor(basis / np.sqrt(sizes)), mass.new_tensor(variances)


def _coarse(term: Term, axis: Axis) -> Term:
    positions = axis.positions[: len(term.knots)].cpu().numpy()
    return replace(term, knots=term.knots[np.searchsorted(positions, np.unique(positions // 1))])


def _profiles(one: Tensor, other: Tensor) -> Tensor:
    """(P, 6): from a plain product of two lines to a map that is rough in every direction."""
    (line, curve, walk), (line2, curve2, walk2) = one.T, other.T
    products = [
        (line, line2),
        (line + curve, line2 + curve2),
        (line, walk2),
        (walk, line2),
        (walk, walk2),
    ]
    rough = 1 / (1 / walk.clamp_min(1e-12)[:, None] + 1 / walk2.clamp_min(1e-12))
    return torch.stack([*(torch.kron(a, b) for a, b in products), rough.view(-1)], dim=1)
