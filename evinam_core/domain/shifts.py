"""Which columns of a new table are spread differently from the training rows'."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from scipy import special

from evinam_core.data.serial import lag_one_effect
from evinam_core.domain import clustering, constants
from evinam_core.domain.model import Domain
from evinam_core.domain.rules import is_later
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.pooling import mid_ranks, pool
from evinam_core.text.formatting import format_percent, format_values

_FEW_DAYS = pd.Timedelta(days=7)
_TRAINING_STRETCHES, _NEW_STRETCHES = 30, constants.FEWEST_GROUPS_FOR_SHIFT + 1


def column_shifts(
    fitted: Fitted,
    domain: Domain,
    values: Sequence[np.ndarray],
    n_copies: int,
    groups: np.ndarray | None,
) -> pd.DataFrame:
    """A chi-square test for each feature, with each side's counts divided by its design effect."""
    layout, before = fitted.layout, fitted.counts.cpu().numpy()
    # Copies make the training rows' spread no more certain.
    before = before * (1 - n_copies / before[0])
    counts = torch.zeros_like(fitted.counts)
    for rows in layout.blocks(values, fitted.device):
        counts.index_add_(0, rows.lower.view(-1), 1 - rows.fraction.view(-1))
        counts.index_add_(0, rows.lower.view(-1) + 1, rows.fraction.view(-1))
    after, bins = (
        counts.cpu().numpy(),
        pool(layout, before, constants.SHIFT_BINS, constants.SHIFT_BINS),
    )

    dates = [
        column
        for term, column in zip(layout.features, values, strict=False)
        if term.column.kind == "date"
    ]
    results, enough = [], []
    for index, (term, rule, span, column) in enumerate(
        zip(layout.features, domain.rules, layout.spans[1:], values, strict=False)
    ):
        both = np.stack([before[span], after[span]])
        if rule.open_ended:
            # New labels are expected here, so they count among the rare ones.
            both[:, both[0, :-1].argmin()] += both[:, -1]
            both[:, -1] = 0
        table = np.stack([np.bincount(bins[span], side) for side in both])
        table = _without_strays(table[:, table.sum(0) > 0])
        shift = np.abs(np.diff(table / table.sum(1, keepdims=True), axis=0)).sum() / 2
        effects = _design_effects(domain, index, term, column, groups)
        if shift > constants.SMALLEST_SHIFT:
            # However slowly a column wanders, each side counts as enough rows to show a jump.
            most = np.array([before[0] / _TRAINING_STRETCHES, len(column) / _NEW_STRETCHES])
            effects = np.maximum(effects, most.clip(max=_serial_effect(term, column, dates)))
        table = table / effects[:, None]
        enough.append(len(column) / effects[1] >= constants.FEWEST_GROUPS_FOR_SHIFT)
        expected = np.outer(table.sum(1), table.sum(0)) / table.sum()
        p_value = special.chdtrc(
            max(table.shape[1] - 1, 1), ((table - expected) ** 2 / expected).sum()
        )
        if is_later(term, column).any():
            p_value = 1.0  # Time goes on, which is no change in the data.
        results.append((shift, p_value, _describe(term, both, column)))

    frame = pd.DataFrame(
        results,
        pd.Index(fitted.names[: len(values)], name="feature"),
        ["shift", "p_value", "description"],
    )
    significant = frame["p_value"] < constants.SHIFT_FALSE_ALARM_RATE / len(frame)
    shifted = (
        significant
        & np.array(enough)
        & (frame["shift"] > constants.SMALLEST_SHIFT)
        & (len(values[0]) >= constants.FEWEST_ROWS_FOR_SHIFT)
    )
    frame.insert(2, "shifted", shifted)
    return frame.sort_values(["shifted", "shift"], ascending=False)


def _without_strays(table: np.ndarray) -> np.ndarray:
    """Leave out a few rows in bins where training would put none, such as one blank cell.

    They are for the flags to point out, and they would break the chi-square approximation.
    """
    rows = table[1].sum()
    unexpected = table[0] / table[0].sum() * rows < 1
    strays = table[1, unexpected].sum() <= constants.SMALLEST_SHIFT * rows
    return table[:, ~unexpected] if strays else table


def _design_effects(
    domain: Domain, index: int, term: Term, values: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """Of a feature in training and in the new rows, whose groups may be too few to show theirs."""
    trained, effects = domain.clustering, np.ones(2)
    if trained is not None:
        effects[0] = trained.design_effect(index)
    if groups is not None:
        known = 0 if trained is None else trained.correlations[index]
        correlation = max(known, clustering.correlation(term, values, groups))
        effects[1] += correlation * (clustering.group_size(groups) - 1)
    return effects


def _serial_effect(term: Term, values: np.ndarray, dates: list[np.ndarray]) -> float:
    """The design effect of a feature whose values run on in time, as the weather does."""
    if term.column.kind == "date" or not dates:
        return 1.0
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return max(lag_one_effect(times, mid_ranks(counts)[codes]) for times in dates)


def _describe(term: Term, counts: np.ndarray, values: np.ndarray) -> str:
    """The most telling difference between two rows of counts at the knots: training and new."""
    name, n_knots = term.column.name, len(term.knots)
    old, new = counts / counts.sum(1, keepdims=True)
    missing = old[n_knots] * term.has_missing, float(np.isnan(values).mean())
    change = np.abs(new - old)

    def share(what: str, was: float, now: float) -> str:
        before, after = format_percent(was), format_percent(now)
        return f"{name} is {what} in {after} of the rows, against {before} in training."

    if not n_knots or missing[1] == 1 or abs(missing[1] - missing[0]) > change.sum() / 4:
        return share("missing", *missing)
    if term.is_category:
        change[n_knots:-1] = 0
        knot = int(change.round(9).argmax())
        what = f"“{term.column.levels[knot]}”" if knot < n_knots else "a new category"
        return share(what, old[knot], new[knot])
    quantiles = [0.1, 0.9]
    was = np.interp(quantiles, mid_ranks(old[:n_knots]), term.knots)
    shown = term.column.decode(np.append(np.nanquantile(values, quantiles), was))
    if term.column.kind == "date":
        shown = shown.dt.round("D" if shown.max() - shown.min() > _FEW_DAYS else "s")
    ends = format_values(shown, 3)
    return f"{name} is mostly {ends[0]} to {ends[1]}, against {ends[2]} to {ends[3]} in training."
