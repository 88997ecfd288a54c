"""Which rows are unlike the training rows, and which of their values are to blame."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from evinam_core.domain import constants, reasons
from evinam_core.domain.combinations import Combinations, Views
from evinam_core.domain.model import Domain
from evinam_core.domain.rules import Rule, is_later
from evinam_core.domain.scoring import Singles, as_terms, in_blocks
from evinam_core.model.layout import Layout, Rows

# Scores stay below this, unless the row breaks a fixed limit.
_LIMIT_SCORE = 10.0
_MOST_CLASHES = 3


def check_domain(
    layout: Layout,
    domain: Domain,
    values: Sequence[np.ndarray],
    cells: pd.DataFrame,
    false_alarm_rate: float,
) -> pd.DataFrame:
    """``cells`` holds the features as the user gave them, and ``values`` the same encoded."""
    later = np.zeros(len(cells), dtype=bool)
    if domain.undated is not None:
        for term, column in zip(layout.features, values, strict=True):
            later |= is_later(term, column)
    if not later.any():
        return _check(layout, domain.rules, domain.combinations, values, cells, false_alarm_rate)
    # Training cannot show what goes with a later date, so those rows are judged on the rest.
    parts = [
        _check(layout, domain.rules, each, [v[rows] for v in values], cells[rows], false_alarm_rate)
        for each, rows in ((domain.combinations, ~later), (domain.undated, later))
        if each is not None and rows.any()
    ]
    return pd.concat(parts).iloc[np.argsort(np.argsort(later, kind="stable"))]


def _check(
    layout: Layout,
    rules: Sequence[Rule],
    combinations: Combinations,
    values: Sequence[np.ndarray],
    cells: pd.DataFrame,
    false_alarm_rate: float,
) -> pd.DataFrame:
    n = len(cells)
    surprise, severity, blamed = np.empty(n), np.empty(n), np.empty(n, dtype=np.intp)
    is_alone = np.empty(n, dtype=bool)
    for at, rows in in_blocks(layout, values, combinations):
        singles = _singles(layout, rules, [column[at] for column in values], cells.iloc[at])
        views = combinations.views(rows, as_terms(singles.excused, rows))
        parts = combinations.surprises(views.stacked())
        surprise[at], severity[at] = singles.total(parts), singles.severity.max(0)
        worst = singles.surprise.max(0)
        is_alone[at] = (severity[at] > 0) | (worst >= parts.amax(0).cpu().numpy())
        is_alone[at] |= _is_fault(combinations, worst)
        alone = np.where(severity[at] > 0, singles.severity, singles.surprise).argmax(0)
        blamed[at] = np.where(is_alone[at], alone, _oddest(combinations, views, parts)[0].cpu() - 1)

    log_share = combinations.null.log_share(surprise)
    score, share = _LIMIT_SCORE * np.tanh(-log_share / np.log(10) / _LIMIT_SCORE), np.exp(log_share)
    # The limits' false alarms come out of the same budget, but may take no more than half of it.
    p_value = (share + np.minimum(share, sum(rule.false_alarms for rule in rules))).clip(max=1)
    broken = severity > 0
    score[broken], p_value[broken] = _LIMIT_SCORE + np.log1p(severity[broken]), 0.0

    flagged = p_value <= false_alarm_rate
    names = np.fromiter((term.column.name for term in layout.features), dtype=object)
    texts, partners = np.full(n, "", dtype=object), np.full(n, None)
    named: list[tuple[Hashable, ...]] = [()] * n
    chosen = np.flatnonzero(flagged)
    for block, rows in in_blocks(layout, [column[chosen] for column in values], combinations):
        if len(these := chosen[block]):
            first = np.where(is_alone[these], blamed[these], -1)
            own = [column[these] for column in values]
            texts[these], partner, features = _explain(
                layout, rules, combinations, rows, own, cells.iloc[these], first
            )
            partners[these] = np.where(partner >= 0, names[partner], None)
            for row, each in zip(these, features, strict=True):
                named[row] = tuple(names[index] for index in each)
    columns = {
        "score": score,
        "p_value": p_value,
        "flagged": flagged,
        "feature": names[blamed],
        "reason": texts,
        "partner": pd.Series(partners, index=cells.index, dtype=object),
        "named": pd.Series(named, index=cells.index, dtype=object),
    }
    return pd.DataFrame(columns, index=cells.index)


def _singles(
    layout: Layout, rules: Sequence[Rule], values: Sequence[np.ndarray], cells: pd.DataFrame
) -> Singles:
    singles = Singles.of(layout, rules, values)
    for index, rule in enumerate(rules):
        if rule.labels is not None:
            singles.severity[index][rule.undeclared(cells.iloc[:, index])] = constants.MARGIN
    return singles


def _is_fault(combinations: Combinations, surprise: np.ndarray) -> np.ndarray:
    """Mark the parts of a surprise that are worth naming even beside a larger one."""
    return surprise >= combinations.null.score_at(constants.FAULT_RATE)


def _oddest(combinations: Combinations, views: Views, parts: Tensor) -> tuple[Tensor, Tensor]:
    """The term most to blame for each row's combination, and whether it clashes with others.

    If not, the row is merely far from all clusters.
    """
    whole, distance, (cell, oddest_cell) = parts[0], parts[1], parts[2:].max(0)
    clashes = torch.maximum(whole, cell) >= distance.clamp(
        max=combinations.null.score_at(constants.FAULT_RATE)
    )
    blame = torch.where(clashes, views.cells, views.gaps)
    blame[[0, *combinations.ignored]] = -torch.inf
    return torch.where(clashes & (cell > whole), 1 + oddest_cell, 1 + blame[1:].argmax(0)), clashes


def _explain(
    layout: Layout,
    rules: Sequence[Rule],
    combinations: Combinations,
    rows: Rows,
    values: Sequence[np.ndarray],
    cells: pd.DataFrame,
    first: np.ndarray,
) -> tuple[list[str], np.ndarray, list[list[int]]]:
    """Every fault of each row, the partner in its first one or −1, and the features in them all.

    ``first`` is the feature whose value alone is the main fault, or −1. Each fault that is found
    is taken out of the row before the next is sought, since a wrong value clashes with every
    column that it should agree with.
    """
    singles, each = _singles(layout, rules, values, cells), np.arange(len(cells))
    alone = (singles.severity > 0) | _is_fault(combinations, singles.surprise)
    alone[first[first >= 0], each[first >= 0]] = True
    sentences: list[list[str]] = [[] for _ in each]
    features: list[list[int]] = [[] for _ in each]
    for index in np.flatnonzero(alone.any(1)).tolist():
        at, term = np.flatnonzero(alone[index]), layout.features[index]
        texts = reasons.alone(term, rules[index], values[index][at], cells.iloc[at, index])
        for row, text in zip(at, texts, strict=True):
            place = 0 if first[row] == index else len(sentences[row])
            sentences[row].insert(place, text)
            features[row].insert(place, index)

    named, partners = as_terms(alone | singles.excused, rows), np.full(len(cells), -1)
    unexplained, least = first < 0, combinations.null.score_at(constants.FURTHER_CLASH_RATE)
    for _ in range(_MOST_CLASHES):
        views = combinations.views(rows, named)
        parts = combinations.surprises(views.stacked())
        blamed, clashes = _oddest(combinations, views, parts)
        cell, oddest_cell = parts[2:].max(0)
        is_first = torch.from_numpy(unexplained).to(blamed.device)
        blamed = torch.where(is_first, blamed, 1 + oddest_cell)
        partner = combinations.partner(rows, blamed, named) * (clashes | ~is_first)
        found = is_first | ((cell >= least) & (partner > 0))
        if not len(at := np.flatnonzero(found.cpu())):
            break
        pairs = torch.stack([blamed, partner]) * found
        named = named.scatter(0, pairs, True)
        one, other = pairs.cpu().numpy()[:, at] - 1
        texts = reasons.together(layout, [v[at] for v in values], cells.iloc[at], one, other)
        for row, text, *pair in zip(at, texts, one, other, strict=True):
            sentences[row].append(text)
            features[row] += [index for index in pair if index >= 0 and index not in features[row]]
        partners[at[unexplained[at]]] = other[unexplained[at]]
        unexplained = np.zeros_like(unexplained)
    return [reasons.joined(texts) for texts in sentences], partners, features
