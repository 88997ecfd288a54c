"""The training rows as the sparse interpolation matrix B, and the products that training needs."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from evinam_core.metrics import effective_rows
from evinam_core.model.layout import Layout, Rows
from evinam_core.training.sparse import Sparse

# Products are formed in pieces that stay in the processor's cache.
_CELLS_AT_ONCE, _FEWEST_ROWS_AT_ONCE = 2**15, 256


class Design(Sparse):
    """B (n, K), and the rows' sample weights, which are relative."""

    def __init__(
        self,
        layout: Layout,
        parts: Iterable[tuple[Tensor, Tensor]],
        weights: Tensor | None = None,
        offset: Tensor | None = None,
    ) -> None:
        super().__init__(layout.size, parts)
        self.layout, self.is_weighted = layout, weights is not None
        ones = torch.ones((), dtype=torch.float64, device=self.device).expand(self.n_rows)
        self.weights = ones if weights is None else weights / weights.mean()
        self.n_effective = (
            float(self.n_rows) if weights is None else effective_rows(weights.cpu().numpy())
        )
        """Kish's effective sample size."""
        self.offset = ones.new_zeros(()).expand(self.n_rows) if offset is None else offset
        """(n,): the fixed effect of an exposure."""

    @classmethod
    def of(
        cls,
        layout: Layout,
        blocks: Iterable[Rows],
        weights: Tensor | None = None,
        offset: Tensor | None = None,
    ) -> "Design":
        return cls(layout, (rows.interpolation() for rows in blocks), weights, offset)

    def select(self, keep: Tensor | None, dtype: torch.dtype) -> "Design":
        """The rows where the mask ``keep`` is set, or all of them, in another precision."""
        if keep is not None and keep.all():
            keep = None
        if keep is None and dtype == self.dtype:
            return self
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
        weights = self.weights if keep is None else self.weights[keep]
        offset = self.offset if keep is None else self.offset[keep]
        selected = Design(self.layout, parts, weights if self.is_weighted else None, offset)
        if keep is None:
            selected.counts, selected.mass = self.counts, self.mass
        return selected

    def rows(self) -> Iterable[Rows]:
        """The blocks as positions. Training rows are never beyond the range."""
        for block, log_exposure in zip(self._blocks, self.offset.split(self._sizes), strict=True):
            fraction = block.weight[:, 1::2].T.double().contiguous()
            lower = block.index[:, ::2].T.contiguous().long()
            offset = None
            if self.layout.exposure is not None:
                offset = torch.zeros_like(fraction)
                offset[self.layout.exposure.term] = log_exposure
            yield Rows(lower, fraction, fraction.new_zeros(1, 1).expand_as(fraction), offset)

    @cached_property
    def counts(self) -> Tensor:
        """The number of rows at each knot; a row between two is split between them."""
        return self.gather(torch.ones(self.n_rows, 1, device=self.device))[:, 0]

    @cached_property
    def mass(self) -> Tensor:
        """``counts``, by the rows' weights."""
        return self.gather(self.weights[:, None])[:, 0] if self.is_weighted else self.counts

    def mean(self, per_row: Tensor) -> float:
        return float((self.weights * per_row).mean())

    def thinned(
        self, about: int, per_knot: int, weights: Tensor, generator: torch.Generator
    ) -> tuple["Design", Tensor, Tensor]:
        """A sample for estimating ``gram``: its design, its mask, and the rows each stands for.

        Rows with large ``weights`` are drawn more often. So are those at thinly populated knots,
        each of which keeps about ``per_knot`` rows.
        """
        share = about / self.n_rows
        extra = (per_knot / self.counts.clamp_min(1) - share).clamp_min(0)
        extra[self.layout.joint_size :] = 0
        by_weight = (weights / weights.mean()).nan_to_num(1).clamp_min(1)
        chance = ((share + self.spread(extra[:, None])[:, 0]) * by_weight).clamp_max(1)
        keep = torch.rand(self.n_rows, generator=generator).to(self.device) < chance
        return self.select(keep, self.dtype), keep, 1 / chance[keep]

    def project(self, weights: Tensor, basis: Tensor, terms: Tensor) -> Tensor:
        """``RᵀBᵀWBR`` for a dense ``basis`` R, each column of which lies in one of ``terms``.

        For a wide table with few columns in R, this beats forming ``gram``.
        """
        gram, columns = basis.new_zeros(len(terms), len(terms)), basis.T.contiguous()
        rises, step = columns.diff(), max(_CELLS_AT_ONCE // len(terms), _FEWEST_ROWS_AT_ONCE)
        for rows, weight in self._weighted(weights):
            parts = (part.split(step, -1) for part in (rows.lower, rows.fraction, weight.sqrt()))
            for lower, fraction, root in zip(*parts, strict=True):
                knots = lower.index_select(0, terms)
                features = columns.gather(1, knots)
                features.addcmul_(rises.gather(1, knots), fraction.index_select(0, terms))
                gram.addmm_(features.mul_(root), features.T)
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
            # Levels, and numbers that all sit on knots, have no fractions to sum.
            on_knots = fraction.frac().amax(1) == 0
            lower += fraction.long() * on_knots[:, None]
            curves = (~on_knots).nonzero()[:, 0]
            curve_lower, curve_fraction = lower[curves], fraction[curves]
            step, first_curve = max(_CELLS_AT_ONCE // len(weight), 1), 0
            for j, is_curve in enumerate((~on_knots).tolist()):
                row = lower[j] * size
                own = torch.stack([weight, weight * fraction[j]] if is_curve else [weight])[:, None]
                for k in range(j, len(terms), step):
                    _add_to_cells(moments, row + lower[k : k + step], own)
                for k in range(first_curve, len(curves), step):
                    cells = row + curve_lower[k : k + step]
                    _add_to_cells(moments[2:], cells, own * curve_fraction[k : k + step])
                first_curve += is_curve
        w, wf, wg, wfg = moments.view(4, size, size)
        gram = w.sub_(wf.sub_(wfg)).sub_(wg)
        gram[:, 1:] += wg.sub_(wfg)[:, :-1]
        gram[1:] += wf[:-1]
        gram[1:, 1:] += wfg[:-1, :-1]
        return gram.triu_() + gram.triu(1).T


def _add_to_cells(totals: Tensor, cells: Tensor, values: Tensor) -> None:
    """Add each of ``values`` (m, terms or 1, n) to a row of ``totals``, at ``cells`` (terms, n)."""
    flat = values.expand(-1, *cells.shape).reshape(len(values), -1)
    totals[: len(values)].scatter_add_(1, cells.view(1, -1).expand_as(flat), flat)
