"""How the average prediction of some rows differs from the training rows', column by column.

The average is taken where the terms add up: of the predictions, their logs, the logits or the
evidence. There a term's part depends on its own column alone, and its training mean follows
exactly from the rows counted at its knots, so no training rows are needed.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import special
from torch import Tensor

from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet, divisia
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import Rows
from evinam_core.model.results import AverageChange

LIMIT = "(the limit on predictions)"


def average_change(
    fitted: Fitted, values: Sequence[np.ndarray], classes: Sequence[str]
) -> AverageChange:
    """Of more than two ``classes``, it is about the one whose chance has moved most."""
    if (exposure := fitted.layout.exposure) is not None:
        # A row with no exposure predicts 0, which has no log.
        exposed = values[exposure.term - 1] != 0
        values = [column[exposed] for column in values] if exposed.any() else values
    blocks = fitted.layout.blocks(values, fitted.device)
    new = torch.stack([_terms(fitted, rows).sum(1) for rows in blocks]).sum(0) / len(values[0])
    old = _training_means(fitted)
    old = torch.cat([old, torch.zeros_like(new[len(old) :])])
    before, after, parts = _in_users_units(fitted, old, new)
    output = 1 if len(classes) == 2 else int(np.abs(after - before).argmax())

    # The cycles of a date count as that date.
    owners = [
        term.column.name if term.part is None else fitted.names[term.part.date - 1]
        for term in fitted.layout.terms
    ]
    names, by_name = [*owners, *fitted.pairs], dict[str, float]()
    if len(parts) > 1 + len(names) and parts[-1, output]:
        by_name[LIMIT] = float(parts[-1, output])
    for name, part in zip(names, parts[1:, output], strict=False):
        by_name[str(name)] = by_name.get(str(name), 0.0) + float(part)
    return AverageChange(
        float(before[output]),
        float(after[output]),
        dict(sorted(by_name.items(), key=lambda each: -abs(each[1]))),
        fitted.scale,
        classes[output] if classes else None,
    )


def _table(fitted: Fitted) -> Tensor:
    """(K, C): the table whose terms add up."""
    tables = fitted.tables
    if isinstance(tables, CountedDirichlet):
        return tables.logits
    return tables.evidence if isinstance(tables, LearnedDirichlet) else tables.shapes()


def _terms(fitted: Fitted, rows: Rows) -> Tensor:
    """(1 + J + pairs, n, C). A counted regressor has one more: what its limits cut off."""
    if isinstance(tables := fitted.tables, CountedNIG):
        total = tables.sums(rows)[0]
        cut = total.clamp(*tables.limits) - total
        return torch.cat([tables.unlimited(rows), cut[None]])[..., None].double()
    if fitted.family.task == "regression":
        return fitted.tables.split(rows, 0).contributions[..., None].double()
    if isinstance(fitted.tables, CountedDirichlet):
        return fitted.tables.terms(rows).double()
    return rows.read(_table(fitted)).double()


def _training_means(fitted: Fitted) -> Tensor:
    """(1 + J + pairs, C). Each row counts once, as the new rows do."""

    def mean(amounts: Tensor, table: Tensor) -> Tensor:
        return amounts.double() @ table.double() / amounts.double().sum()

    table, layout = _table(fitted), fitted.layout
    means = [mean(fitted.counts[span], table[span]) for span in layout.spans]
    if layout.exposure is not None:
        # Its log is not linear between the knots, but is known to have a weighted mean of 0.
        span = layout.spans[layout.exposure.term]
        means[layout.exposure.term] -= mean(fitted.weights[span], table[span])
    if layout.layer is not None:
        unit = table.new_tensor([-0.5, 0.5] if fitted.scale == "log_odds" else [1.0]).double()
        means[0] += layout.layer.shift * unit
        for change in layout.layer.changes:
            means[change.term] += change.mean * unit
    return torch.stack(means + [mean(pair.counts, pair.values) for pair in fitted.tables.pairs])


def _in_users_units(
    fitted: Fitted, old: Tensor, new: Tensor
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both averages (C,), and the terms' parts (1 + J + pairs, C), which add up to the change."""
    change, start, end = new - old, old.sum(0), new.sum(0)
    if fitted.scale == "log_odds":
        start, end = start.log_softmax(0), end.log_softmax(0)
        parts = divisia(change[:, None], end[None], start[None])[:, 0]
        start, end = start.exp(), end.exp()
    elif fitted.scale == "probability":
        # The product rule, with each factor midway between its two values, is exact.
        strength = (start.sum() + end.sum()) / 2
        start, end = start / start.sum(), end / end.sum()
        parts = (change - (start + end) / 2 * change.sum(1, keepdim=True)) / strength
    elif fitted.scale == "log":
        parts = change * start.exp() * float(special.exprel(float(end - start)))
        start, end = start.exp(), end.exp()
    else:
        parts = change
    return start.cpu().numpy(), end.cpu().numpy(), parts.cpu().numpy()
