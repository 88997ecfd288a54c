"""Which rows are unlike the training rows, and why, in the user's names and numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evinam_core.domain.model import Domain
from evinam_core.domain.rules import Rule, is_later
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.text.formatting import format_value, format_values

# Scores of combinations stay below this, and those of broken rules start at it.
_RULE_SCORE = 10.0


def check_domain(
    fitted: Fitted,
    domain: Domain,
    values: Sequence[np.ndarray],
    cells: pd.DataFrame,
    false_alarm_rate: float,
) -> pd.DataFrame:
    """``cells`` holds the features as the user gave them, and ``values`` the same encoded."""
    later = np.zeros(len(cells), dtype=bool)
    for term, column in zip(fitted.layout.features, values, strict=True):
        later |= is_later(term, column)
    if domain.undated is None or not later.any():
        return _check(fitted, domain, values, cells, false_alarm_rate)
    # Training cannot show what goes with a later date, so those rows are judged on the rest.
    parts = [
        _check(fitted, each, [column[rows] for column in values], cells[rows], false_alarm_rate)
        for each, rows in ((domain, ~later), (replace(domain, combinations=domain.undated), later))
        if rows.any()
    ]
    return pd.concat(parts).iloc[np.argsort(np.argsort(later, kind="stable"))]


def _check(
    fitted: Fitted,
    domain: Domain,
    values: Sequence[np.ndarray],
    cells: pd.DataFrame,
    false_alarm_rate: float,
) -> pd.DataFrame:
    terms, combinations = fitted.layout.features, domain.combinations
    raw, blamed = fitted.evaluate(values, combinations.score)
    log_share = combinations.null.log_share(raw)
    score, share = _RULE_SCORE * np.tanh(-log_share / np.log(10) / _RULE_SCORE), np.exp(log_share)
    # The rules' false alarms come out of the same budget, but may take no more than half of it.
    p_value = share + np.minimum(share, sum(rule.false_alarms for rule in domain.rules))

    worst = np.zeros(len(cells))
    for index, (term, rule, column) in enumerate(zip(terms, domain.rules, values, strict=True), 1):
        severity = rule.severity(term, column)
        worse = np.flatnonzero(severity > worst)
        worst[worse], blamed[worse] = severity[worse], index
    broken = worst > 0
    score[broken], p_value[broken] = _RULE_SCORE + np.log1p(worst[broken]), 0.0

    flagged = p_value <= false_alarm_rate
    reasons = np.full(len(cells), "", dtype=object)
    for index in np.unique(blamed[broken]) - 1:
        rows = np.flatnonzero(broken & (blamed == index + 1))
        reasons[rows] = _broken_rules(
            terms[index], domain.rules[index], values[index][rows], cells.iloc[rows, index]
        )
    names, partners = np.fromiter(fitted.names, dtype=object), np.full(len(cells), None)
    if len(rows := np.flatnonzero(flagged & ~broken)):
        reasons[rows], others = _clashes(
            fitted, domain, [part[rows] for part in values], cells.iloc[rows]
        )
        partners[rows] = names[others - 1]
    columns = {
        "score": score,
        "p_value": p_value.clip(max=1),
        "flagged": flagged,
        "feature": names[blamed - 1],
        "reason": reasons,
        "partner": pd.Series(partners, index=cells.index, dtype=object),
    }
    return pd.DataFrame(columns, index=cells.index)


def _broken_rules(term: Term, rule: Rule, values: np.ndarray, cells: pd.Series) -> list[str]:
    name = term.column.name
    ends = format_values(term.column.decode(rule.seen.ravel()))
    lower, higher = ("earlier", "later") if term.column.kind == "date" else ("below", "above")
    isolated = len(ends) and (rule.seen[0, 0], rule.seen[-1, 1]) != (term.knots[0], term.knots[-1])

    def sentence(value: float, shown: str, place: int) -> str:
        if np.isnan(value):
            return f"{name} is missing, and it never was in training."
        if term.is_category:
            return f"{name} is {shown}, a category that training never saw."
        if not ends:
            return f"{name} is {shown}, but it was always missing in training."
        if 0 < place < len(ends):
            gap = f"between {ends[place - 1]} and {ends[place]}"
            return f"{name} is {shown}, in a gap: training had no ordinary value {gap}."
        aside = ", isolated values aside" if isolated else ""
        if ends[0] == ends[-1]:
            return f"{name} is {shown}, but it was always {ends[0]} in training{aside}."
        side = (higher if place else lower) + " than" * (term.column.kind == "date")
        return f"{name} is {shown}, {side} the training range of {ends[0]} to {ends[-1]}{aside}."

    places = np.searchsorted(rule.seen.ravel(), values)
    return list(map(sentence, values.tolist(), _shown(term, values, cells), places.tolist()))


def _clashes(
    fitted: Fitted, domain: Domain, values: Sequence[np.ndarray], cells: pd.DataFrame
) -> tuple[list[str], np.ndarray]:
    """Each row's reason, and the second term that it names."""
    combinations, terms = domain.combinations, fitted.layout.terms
    pairs = fitted.evaluate(
        values,
        lambda rows: (blamed := combinations.score(rows)[1], combinations.partner(rows, blamed)),
    )
    phrases = np.empty((2, len(cells)), dtype=object)
    for side, blamed in enumerate(pairs):
        for index in np.unique(blamed) - 1:
            rows = np.flatnonzero(blamed == index + 1)
            shown = _shown(terms[index], values[index][rows], cells.iloc[rows, index])
            phrases[side, rows] = [f"{terms[index].column.name} is {text}" for text in shown]
    return [
        f"{one} while {other}, a combination unlike the training rows." for one, other in phrases.T
    ], pairs[1]


def _shown(term: Term, values: np.ndarray, cells: pd.Series) -> np.ndarray:
    """Each row's cell as a sentence shows it. Equal cells are written once."""
    held = cells if term.is_category else term.column.decode(values)
    codes, distinct = pd.factorize(held)
    write = "“{}”".format if term.is_category else str
    return np.array([*(write(format_value(cell)) for cell in distinct), "missing"], dtype=object)[
        codes
    ]
