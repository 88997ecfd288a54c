"""A classifier's average what-if: each class's mean chance, had all rows one value of a feature."""

from dataclasses import replace

import torch
from torch import Tensor

from evinam_core.model import budgets
from evinam_core.model.families.dirichlet import CountedDirichlet, WhatIf
from evinam_core.model.fitted import Classification
from evinam_core.model.layout import Rows
from evinam_core.model.pairs import Pair
from evinam_core.training.design import Design
from evinam_core.training.sampling import resample, sample_mask

_CELLS_AT_ONCE = 2**19


def with_what_if(
    tables: Classification, design: Design, generator: torch.Generator
) -> Classification:
    """The same tables, with that mean at every knot, from a sample of the training rows."""
    counted = isinstance(tables, CountedDirichlet)
    table = (tables.logits if isinstance(tables, CountedDirichlet) else tables.evidence).float()
    most = budgets.WHAT_IF_CELLS // table.numel()
    rows, weights = _sample(
        tables, design, min(max(most, budgets.FEWEST_WHAT_IF_ROWS), budgets.WHAT_IF_ROWS), generator
    )
    of_pairs = [pair.read(rows).float() for pair in tables.pairs]
    totals = sum(of_pairs, rows.total(table))
    chances, slopes = torch.empty_like(table), torch.empty_like(table)
    for index, span in enumerate(tables.layout.spans):
        own, moving = rows.only(index), list[Pair]()
        rest = totals - torch.lerp(
            table[own.lower[0]], table[own.lower[0] + 1], own.fraction.T.float()
        )
        for pair, values in zip(tables.pairs, of_pairs, strict=True):
            if index in (pair.grid.first.term, pair.grid.second.term):
                rest, moving = rest - values, [*moving, pair]
        step, rest = max(_CELLS_AT_ONCE // rest.numel(), 1), rest.T.contiguous()
        for knots in torch.arange(span.start, span.stop, device=table.device).split(step):
            sums = rest + table[knots, :, None]
            for pair in moving:
                sums += _pair_at(pair, index, knots - span.start, rows)
            p = sums.softmax(1) if counted else sums.div_(sums.sum(1, keepdim=True))
            chances[knots] = p @ weights
            slopes[knots] = chances[knots] - p.square_() @ weights
    return replace(
        tables, what_if=WhatIf(chances.double().clamp(0, 1), slopes.double().clamp(0, 0.25))
    )


def _sample(
    tables: Classification, design: Design, most: int, generator: torch.Generator
) -> tuple[Rows, Tensor]:
    """Some rows and their shares, spread evenly over the predictions so that few will do."""
    if design.n_rows > budgets.BAND_ROWS:
        design = design.select(
            sample_mask(design.n_rows, budgets.BAND_ROWS, generator, design.device), design.dtype
        )
    weights = design.weights
    if design.n_rows > most:
        chance, likeliest = torch.cat([tables.probabilities(rows) for rows in design.rows()]).max(1)
        order = (2 * likeliest + chance).argsort(stable=True)
        times = torch.bincount(order[resample(weights[order], most)], minlength=design.n_rows)
        design, weights = design.select(times > 0, design.dtype), times[times > 0]
    return Rows.join(design.rows()), (weights / weights.sum()).float()


def _pair_at(pair: Pair, index: int, knots: Tensor, rows: Rows) -> Tensor:
    """(knots, C, n): the pair's value with one feature at each knot, and the other as it is."""
    own, other, table = pair.grid.first, pair.grid.second, pair.table.float()
    table = table.view(own.size, other.size, -1)
    if own.term != index:
        own, other, table = other, own, table.transpose(0, 1)
    place = own.positions[knots]
    lower = place.long().clamp_max(own.size - 2)
    table = torch.lerp(table[lower], table[lower + 1], (place - lower).float()[:, None, None]).mT
    lower, fraction = other.locate(rows)
    return torch.lerp(table[..., lower], table[..., lower + 1], fraction.float())
