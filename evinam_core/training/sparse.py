"""A sparse matrix B with a fixed number of entries in each row, and its products with tables."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import torch
from scipy.sparse import csc_array
from torch import Tensor

# torch says once per process that sparse CSR is in beta. Users can do nothing about that.
with warnings.catch_warnings(action="ignore", category=UserWarning):
    torch.zeros(1, 1).to_sparse_csr()


def csr(row_starts: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_csr_tensor(
        row_starts.int(), columns.int(), values, shape, check_invariants=False
    )


class _Block:
    """Consecutive rows of B: ``index`` and ``weight`` are (n, entries)."""

    def __init__(self, index: Tensor, weight: Tensor, n_knots: int) -> None:
        self.index, self.weight, self.n_knots = index, weight, n_knots

    def spread(self, table: Tensor) -> Tensor:
        # torch takes twice as long over a matrix of one column as over a vector.
        return (self.matrix @ table[:, 0])[:, None] if table.shape[1] == 1 else self.matrix @ table

    def gather(self, per_row: Tensor) -> Tensor:
        if per_row.shape[1] == 1 and per_row.is_cpu:
            return torch.from_numpy(self.transposed_view @ per_row.numpy())
        return self.transposed @ per_row

    @cached_property
    def matrix(self) -> Tensor:
        n, width = self.index.shape
        starts = torch.arange(0, n * width + 1, width, device=self.index.device)
        return csr(starts, self.index.view(-1), self.weight.view(-1), (n, self.n_knots))

    @cached_property
    def transposed_view(self) -> csc_array:
        """scipy multiplies by Bᵀ where it lies. torch first needs a slow, sorted copy."""
        parts = (self.matrix.values(), self.matrix.col_indices(), self.matrix.crow_indices())
        return csc_array(tuple(part.numpy() for part in parts), (self.n_knots, len(self.index)))

    @cached_property
    def transposed(self) -> Tensor:
        n, width = self.index.shape
        # Levels, and values that sit on a knot, fill one of their two places only.
        used = self.weight.view(-1).nonzero()[:, 0]
        knots, order = self.index.view(-1).index_select(0, used).sort(stable=True)
        used = used.index_select(0, order)
        starts = torch.searchsorted(knots, torch.arange(self.n_knots + 1).to(knots))
        return csr(starts, used // width, self.weight.view(-1)[used], (self.n_knots, n))


class Sparse:
    """B (n, ``size``), held in blocks of rows that fit the processor's cache."""

    def __init__(self, size: int, parts: Iterable[tuple[Tensor, Tensor]]) -> None:
        self.size = size
        self._blocks = [_Block(index, weight, size) for index, weight in parts if len(index)]
        self._sizes = [len(block.index) for block in self._blocks]
        self.n_rows = sum(self._sizes)
        self.device, self.dtype = self._blocks[0].weight.device, self._blocks[0].weight.dtype

    @staticmethod
    def side_by_side(matrices: Sequence["Sparse"]) -> "Sparse":
        """One matrix with the columns of all. They must hold the same blocks of rows."""
        *starts, size = accumulate((matrix.size for matrix in matrices), initial=0)
        parts = (
            (
                torch.cat([b.index + start for b, start in zip(blocks, starts, strict=True)], 1),
                torch.cat([block.weight for block in blocks], 1),
            )
            for blocks in zip(*(matrix._blocks for matrix in matrices), strict=True)
        )
        return Sparse(size, parts)

    def spread(self, table: Tensor) -> Tensor:
        """``B @ table``: (K, C) to (n, C), in the design's precision."""
        table = table.to(self.dtype).contiguous()
        return torch.cat([block.spread(table) for block in self._blocks])

    def gather(self, per_row: Tensor) -> Tensor:
        """``Bᵀ @ per_row``: (n, C) to (K, C), in float64."""
        parts = per_row.to(self.dtype).contiguous().split(self._sizes)
        total = per_row.new_zeros(self.size, per_row.shape[1], dtype=torch.float64)
        for block, part in zip(self._blocks, parts, strict=True):
            total += block.gather(part)
        return total

    def __matmul__(self, table: Tensor) -> Tensor:
        """``spread``, with a gradient."""
        return _Spread.apply(table, self)

    def products(self, weights: Tensor) -> Tensor:
        """``BᵀWB``, sparse, for a B whose few entries lie at the same distances in every row."""
        index = self._blocks[0].index
        a, b = torch.triu_indices(index.shape[1], index.shape[1], device=self.device)
        sums = weights.new_zeros(len(a), self.size, dtype=torch.float64)
        for block, part in zip(self._blocks, weights.double().split(self._sizes), strict=True):
            first, entries = block.index[:, 0].long(), block.weight.T.double().contiguous()
            weighted = entries * part
            for total, one, other in zip(sums, a.tolist(), b.tolist(), strict=True):
                total.scatter_add_(0, first, weighted[one] * entries[other])
        sums[a == b] /= 2
        which, first = sums.nonzero().T
        distances = index[0] - index[0, 0]
        places = first + torch.stack([distances[a[which]], distances[b[which]]])
        return torch.sparse_coo_tensor(
            torch.cat([places, places.flip(0)], dim=1),
            sums[which, first].repeat(2),
            (self.size, self.size),
            check_invariants=False,
        ).to_sparse_csr()

    def by_group(self, groups: Tensor, n_groups: int) -> "Sparse":
        """The same rows with a table for each group: column k becomes ``k * n_groups + group``."""
        parts = (
            (block.index * n_groups + part[:, None].int(), block.weight)
            for block, part in zip(self._blocks, groups.split(self._sizes), strict=True)
        )
        return Sparse(self.size * n_groups, parts)


class _Spread(torch.autograd.Function):
    """torch's own backward pass would transpose B at every step."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, design: Sparse) -> Tensor:
        ctx.design = design
        return design.spread(table)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.design.gather(gradients[0]).to(gradients[0].dtype), None
