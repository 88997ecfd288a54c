"""The training rows as the sparse interpolation matrix B, and the products that training needs."""

import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from evinam_core.model.layout import Layout, Rows

# torch says once per process that sparse CSR is in beta. Users can do nothing about that.
with warnings.catch_warnings(action="ignore", category=UserWarning):
    torch.zeros(1, 1).to_sparse_csr()

# A transposed copy of B doubles its memory, which the few passes over a long table do not repay.
_MOST_ROWS_TO_TRANSPOSE = 200_000
_ROWS_PER_KNOT = 30
_CELLS_AT_ONCE = 2**15


def csr(row_starts: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_csr_tensor(
        row_starts.int(), columns.int(), values, shape, check_invariants=False
    )


class _Block:
    """Consecutive rows of B: ``index`` and ``weight`` are (n, 2 + 2J)."""

    def __init__(self, index: Tensor, weight: Tensor, n_knots: int) -> None:
        self.index, self.weight, self.n_knots = index, weight, n_knots

    @cached_property
    def matrix(self) -> Tensor:
        n, width = self.index.shape
        starts = torch.arange(0, n * width + 1, width, device=self.index.device)
        return csr(starts, self.index.view(-1), self.weight.view(-1), (n, self.n_knots))

    @cached_property
    def transposed(self) -> Tensor:
        n, width = self.index.shape
        # Levels, and values that sit on a knot, fill one of their two places only.
        used = self.weight.view(-1).nonzero()[:, 0]
        knots, order = self.index.view(-1).index_select(0, used).sort(stable=True)
        used = used.index_select(0, order)
        starts = torch.searchsorted(knots, torch.arange(self.n_knots + 1).to(knots))
        return csr(starts, used // width, self.weight.view(-1)[used], (self.n_knots, n))


class Design:
    """B (n, K), held in blocks of rows that fit the processor's cache."""

    def __init__(self, layout: Layout, parts: Iterable[tuple[Tensor, Tensor]]) -> None:
        self.layout = layout
        self._blocks = [_Block(index, weight, layout.size) for index, weight in parts if len(index)]
        self._sizes = [len(block.index) for block in self._blocks]
        self.n_rows = sum(self._sizes)
        self.device, self.dtype = self._blocks[0].weight.device, self._blocks[0].weight.dtype

    @classmethod
    def of(cls, layout: Layout, blocks: Iterable[Rows]) -> "Design":
        return cls(layout, (rows.interpolation() for rows in blocks))

    def select(self, keep: Tensor | None, dtype: torch.dtype) -> "Design":
        """The rows where the mask ``keep`` is set, or all of them, in another precision."""
        masks: Iterable[Any] = (
            [slice(None)] * len(self._blocks) if keep is None else keep.split(self._sizes)
        )
        parts = [
            (block.index[mask], block.weight[mask].to(dtype))
            for block, mask in zip(self._blocks, masks, strict=True)
        ]
        if keep is not None:
            index, weight = (
                torch.cat(part).split(self._sizes[0]) for part in zip(*parts, strict=True)
            )
            parts = list(zip(index, weight, strict=True))
        return Design(self.layout, parts)

    def rows(self) -> Iterable[Rows]:
        """The blocks as positions. Training rows are never beyond the range."""
        for block in self._blocks:
            fraction = block.weight[:, 1::2].T.double().contiguous()
            lower = block.index[:, ::2].T.contiguous().long()
            yield Rows(lower, fraction, fraction.new_zeros(1, 1).expand_as(fraction))

    @cached_property
    def counts(self) -> Tensor:
        """The number of rows at each knot; a row between two is split between them."""
        return self.gather(torch.ones(self.n_rows, 1, device=self.device))[:, 0]

    def spread(self, table: Tensor) -> Tensor:
        """``B @ table``: (K, C) to (n, C), in the design's precision."""
        table = table.to(self.dtype).contiguous()
        return torch.cat([block.matrix @ table for block in self._blocks])

    def gather(self, per_row: Tensor) -> Tensor:
        """``Bᵀ @ per_row``: (n, C) to (K, C), in float64."""
        parts = per_row.to(self.dtype).contiguous().split(self._sizes)
        total = per_row.new_zeros(self.layout.size, per_row.shape[1], dtype=torch.float64)
        for block, part in zip(self._blocks, parts, strict=True):
            if part.shape[1] == 1 and self.n_rows > _MOST_ROWS_TO_TRANSPOSE:
                products = (block.weight * part).double()
                total[:, 0].index_add_(0, block.index.view(-1), products.view(-1))
            else:
                total += block.transposed @ part
        return total

    def thinned(self, about: int, generator: torch.Generator) -> tuple["Design", Tensor, Tensor]:
        """A sample for estimating ``gram``: its design, its mask, and the rows each stands for.

        Rows at thinly populated knots are drawn more often, so that no knot goes missing.
        """
        at_knots = (_ROWS_PER_KNOT / self.counts).clamp(about / self.n_rows, 1)
        at_knots[self.layout.joint_size :] = 0
        chance = torch.cat([at_knots[rows.nearest].amax(0) for rows in self.rows()])
        keep = torch.rand(self.n_rows, generator=generator).to(self.device) < chance
        return self.select(keep, self.dtype), keep, 1 / chance[keep]

    def __matmul__(self, table: Tensor) -> Tensor:
        """``spread``, with a gradient."""
        return _Spread.apply(table, self)

    def project(self, weights: Tensor, basis: Tensor, terms: Tensor) -> Tensor:
        """``RᵀBᵀWBR`` for a dense ``basis`` R, each column of which lies in one of ``terms``.

        For a wide table with few columns in R, this beats forming ``gram``.
        """
        gram, columns = basis.new_zeros(len(terms), len(terms)), basis.T.contiguous()
        for rows, weight in self._weighted(weights):
            lower = rows.lower[terms]
            features = columns.gather(1, lower).lerp_(
                columns[:, 1:].gather(1, lower), rows.fraction[terms]
            )
            gram.addmm_(features.mul_(weight.sqrt()), features.T)
        return gram

    def _weighted(self, weights: Tensor) -> Iterable[tuple[Rows, Tensor]]:
        return zip(self.rows(), weights.double().split(self._sizes), strict=True)

    def gram(self, weights: Tensor) -> Tensor:
        """``BᵀWB`` over the joint terms' knots, in float64.

        It follows from the sums of W, Wf, Wg and Wfg in each cell of each pair of terms, f and g
        being a row's fractions in the two.
        """
        size, terms = self.layout.joint_size, self.layout.joint_terms
        moments = torch.zeros(4, size * size, dtype=torch.float64, device=self.device)
        for rows, weight in self._weighted(weights):
            lower, fraction = rows.lower[terms], rows.fraction[terms]
            # A few terms at a time, so that their products stay in the processor's cache.
            step = max(_CELLS_AT_ONCE // len(weight), 1)
            for j in range(len(terms)):
                first, both = lower[j] * size, torch.stack([weight, weight * fraction[j]])[:, None]
                for k in range(j, len(terms), step):
                    cells = first + lower[k : k + step]
                    index = cells.view(1, -1).expand(2, -1)
                    moments[:2].scatter_add_(1, index, both.expand(-1, *cells.shape).reshape(2, -1))
                    moments[2:].scatter_add_(1, index, (both * fraction[k : k + step]).view(2, -1))
        w, wf, wg, wfg = moments.view(4, size, size)
        gram = w.sub_(wf.sub_(wfg)).sub_(wg)
        gram[:, 1:] += wg.sub_(wfg)[:, :-1]
        gram[1:] += wf[:-1]
        gram[1:, 1:] += wfg[:-1, :-1]
        return gram.triu_() + gram.triu(1).T


class _Spread(torch.autograd.Function):
    """torch's own backward pass would transpose B at every step."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, design: Design) -> Tensor:
        ctx.design = design
        return design.spread(table)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.design.gather(gradients[0]).to(gradients[0].dtype), None
