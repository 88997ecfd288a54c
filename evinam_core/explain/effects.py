"""Each term's effect at a few values against a reference value: the table for a paper or tariff."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from evinam_core.errors import InputError
from evinam_core.explain.shapes import knot_values, style_of
from evinam_core.model.families.dirichlet import CountedDirichlet
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.results import RATIO_SCALES

_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# With fewer, the knots say too little of where the rows are, and a normal spread stands in.
_FEWEST_KNOTS_FOR_QUANTILES = 8


def effects(
    fitted: Fitted, reference: Mapping[Hashable, Any], output: int, confidence_level: float
) -> pd.DataFrame:
    chosen = {fitted.index(name): value for name, value in reference.items()}
    exposure = fitted.layout.exposure
    z, parts = special.ndtri((1 + confidence_level) / 2), []
    for index, term in enumerate(fitted.layout.terms, start=1):
        if exposure is not None and index == exposure.term:
            continue
        if not len(knot_values(term)):  # A column of identifiers has no level with an effect.
            continue
        values, start = _values_to_list(term, fitted.weights[fitted.layout.spans[index]].tolist())
        if index in chosen:
            start = _encoded(term, chosen[index])
        values = np.unique([*values, start])
        effect, variance = _contrasts(fitted, index, values, start, output)
        at_start = (values == start) | (np.isnan(values) & np.isnan(start))
        half_width = np.where(at_start, 0, z * np.sqrt(variance))
        ends = {"effect": effect, "low": effect - half_width, "high": effect + half_width}
        names = pd.Series([term.column.name] * len(values), dtype=object)
        shown = term.column.decode(values).astype(object)
        parts.append(pd.DataFrame({"feature": names, "value": shown, **ends}))
    columns = ["feature", "value", "effect", "low", "high"]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)
    if fitted.scale in RATIO_SCALES:
        table[columns[2:]] = np.exp(table[columns[2:]].astype(float))
    return table


def _contrasts(
    fitted: Fitted, index: int, values: np.ndarray, start: float, output: int
) -> tuple[np.ndarray, np.ndarray]:
    """A term's change from ``start`` to each value, and its variance if there is one."""
    tables = fitted.tables
    rows, origin = (
        fitted.layout.locate_term(index, each, fitted.device)
        for each in (values, np.full_like(values, start))
    )
    new, old = (tables.curve(each, index, output).contribution for each in (rows, origin))
    variance = np.full(len(values), np.nan)
    if isinstance(tables, CountedNIG | CountedDirichlet):
        variance = tables.contrast_variance(rows, origin, index, output).cpu().numpy()
    return (new - old).cpu().numpy(), variance


def _values_to_list(term: Term, weights: list[float]) -> tuple[np.ndarray, float]:
    """The encoded values of a term's lines, and its default reference: the median or the mode."""
    values = knot_values(term)
    rows = np.array(weights[: len(values)])
    n_knots = len(term.knots)
    if style_of(term) == "levels":
        return values[rows > 0], values[rows[: n_knots or 1].argmax()]
    below = np.cumsum(rows[:n_knots]) / rows[:n_knots].sum()
    if style_of(term) == "points":
        return values[rows > 0], values[np.searchsorted(below, 0.5)]
    picks = term.knots[np.searchsorted(below, _QUANTILES)]
    if n_knots < _FEWEST_KNOTS_FOR_QUANTILES:
        mean = np.average(term.knots, weights=rows[:n_knots])
        picks = (mean + term.spread * special.ndtri(_QUANTILES)).clip(*term.central)
    if len(gaps := np.diff(np.unique(picks))):
        picks = _rounded(term, picks, gaps.min() / 2)
    return np.append(picks, values[n_knots:]), picks[len(picks) // 2]


def _rounded(term: Term, values: np.ndarray, step: float) -> np.ndarray:
    """To a power of ten, or a unit of time, no larger than ``step``; and within the range."""
    if term.column.kind in ("date", "clock"):
        unit = next((seconds for seconds in (86400, 3600, 60, 1) if seconds <= step), step)
        rounded = (values / unit).round() * unit
    else:
        rounded = values.round(-int(np.floor(np.log10(step)))) + 0.0  # No "-0".
    return np.where((rounded < term.knots[0]) | (rounded > term.knots[-1]), values, rounded)


def _encoded(term: Term, value: Any) -> float:
    encoded = float(term.column.encode(pd.Series([value]))[0])
    is_missing = np.isnan(encoded)
    if (is_missing and not term.has_missing) or (term.is_category and encoded < 0):
        raise InputError(
            f"{value!r} cannot be the reference of {term.column.name!r}: no training row has it."
        )
    return encoded
