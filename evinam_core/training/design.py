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

# With fewer knots per term than this, a dense product beats counting pairs of knots.
_DENSE_BELOW = 8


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
            yield Rows(block.index[:, ::2].T.long().contiguous(), fraction, fraction * 0)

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
        total = (self._blocks[0].transposed @ parts[0]).double()
        for block, part in zip(self._blocks[1:], parts[1:], strict=True):
            total += block.transposed @ part
        return total

    def __matmul__(self, table: Tensor) -> Tensor:
        """``spread``, with a gradient."""
        return _Spread.apply(table, self)

    def gram(self, weights: Tensor) -> Tensor:
        """``BᵀWB`` over the joint terms' knots, in float64."""
        size, terms = self.layout.joint_size, self.layout.joint_terms
        parts = zip(self.rows(), weights.double().split(self._sizes), strict=True)
        gram = weights.new_zeros(size, size, dtype=torch.float64)
        if size < _DENSE_BELOW * len(terms):
            for rows, weight in parts:
                lower, fraction, root = rows.lower[terms], rows.fraction[terms], weight.sqrt()
                dense = gram.new_zeros(size, len(weight))
                dense.scatter_(0, lower, (1 - fraction) * root).scatter_(
                    0, lower + 1, fraction * root
                )
                gram.addmm_(dense, dense.T)
            return gram

        # Sum W, Wf, Wg and Wfg in each cell of each pair of terms, f and g being the fractions.
        moments = gram.new_zeros(4, size * size)
        for rows, weight in parts:
            lower, fraction = rows.lower[terms], rows.fraction[terms]
            for j in range(len(terms)):
                cell = (lower[j] * size + lower[j:]).view(1, -1)
                products = gram.new_empty(4, len(terms) - j, len(weight))
                products[0], products[2] = weight, weight * fraction[j]
                torch.mul(products[::2, :1], fraction[j:], out=products[1::2])
                moments.scatter_add_(1, cell.expand(4, -1), products.view(4, -1))
        w, wg, wf, wfg = moments.view(4, size, size)
        gram += w - wf - wg + wfg
        gram[:, 1:] += (wg - wfg)[:, :-1]
        gram[1:] += (wf - wfg)[:-1]
        gram[1:, 1:] += wfg[:-1, :-1]
        return gram.triu() + gram.triu(1).T


class _Spread(torch.autograd.Function):
    """torch's own backward pass would transpose B at every step."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, design: Design) -> Tensor:
        ctx.design = design
        return design.spread(table)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.design.gather(gradients[0]).to(gradients[0].dtype), None
