"""A term's shape at its knots, and how much each term matters."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from evinam_core.explain.edited import overlaid
from evinam_core.model import constants, profile
from evinam_core.model.editing import unedited
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.layout import Rows
from evinam_core.model.results import Part, Style


def style_of(term: Term) -> Style:
    if term.is_category or not len(term.knots):
        return "levels"
    return "curve" if term.n_distinct > constants.FEW_VALUES else "points"


def date_parts(fitted: Fitted) -> dict[Hashable, Part]:
    """By name, the cycles and the trends of their dates."""
    parts: dict[Hashable, Part] = {}
    for term in fitted.layout.terms:
        if term.part:
            parts |= {fitted.names[term.part.date - 1]: "trend", term.column.name: term.part.cycle}
    return parts


def central_range(term: Term) -> tuple[Any, Any] | None:
    if style_of(term) == "levels":
        return None
    low, high = term.column.decode(np.array(term.central))
    return low, high


def knot_values(term: Term) -> np.ndarray:
    """The encoded value of each knot that stands for training rows, NaN for missing ones."""
    return np.append(term.knots, [np.nan] * term.has_missing)


def shape_at(fitted: Fitted, index: int, values: np.ndarray, output: int) -> pd.DataFrame:
    """The unsmoothed shape of the term ``layout.spans[index]`` at encoded values."""
    term, span = fitted.layout.terms[index - 1], fitted.layout.spans[index]
    rows = fitted.layout.locate_term(index, values, fitted.device)
    curve = fitted.tables.curve(rows, index, output)
    contribution, variance, aleatoric_share, epistemic_share = (
        part.cpu().numpy() for part in curve
    )
    aleatoric = rows.only(index).read(fitted.aleatoric)[0].cpu().numpy()
    if not term.is_category and len(term.knots):
        # A knot in a gap has no rows to average, so it takes after its neighbours.
        counts, means = (
            t[span][: len(term.knots)].cpu().numpy() for t in (fitted.counts, fitted.aleatoric)
        )
        known = ~np.isnan(values)
        aleatoric[known] = np.interp(values[known], term.knots[counts > 0], means[counts > 0])
    return pd.DataFrame(
        {
            "value": term.column.decode(values),
            "contribution": contribution,
            "aleatoric": aleatoric,
            "epistemic": np.sqrt(variance),
            "count": 0.0,
            "aleatoric_share": aleatoric_share,
            "epistemic_share": epistemic_share,
        }
        | _chances(fitted, rows, index, output)
    )


def _chances(fitted: Fitted, rows: Rows, index: int, output: int) -> dict[str, np.ndarray]:
    """A classifier's average what-if. It needs the training rows, so an old file lacks it."""
    tables = fitted.tables
    if not isinstance(tables, CountedDirichlet | LearnedDirichlet) or tables.what_if is None:
        return {}
    if (layer := fitted.layout.layer) is None:
        curve = tables.chance_curve(rows, index, output)
    elif (before := profile.stored_profile(fitted).rests) is None or layer.rests is None:
        return {}
    else:
        assert isinstance(tables, CountedDirichlet)
        old, new = (tables.rates.new_tensor(rests[:, index]) for rests in (before, layer.rests))
        curve = tables.edited_chance_curve(rows, index, output, (old, new))
    chance, slope = (part.cpu().numpy() for part in curve)
    return {"chance": chance, "chance_slope": slope}


def shape(fitted: Fitted, index: int, output: int) -> pd.DataFrame:
    values = knot_values(fitted.layout.terms[index - 1])
    frame = shape_at(unedited(fitted), index, values, output)
    frame["count"] = fitted.counts[fitted.layout.spans[index]][: len(frame)].cpu().numpy()
    return with_edits(fitted, index, output, frame, values)


def with_edits(
    fitted: Fitted, index: int, output: int, frame: pd.DataFrame, values: np.ndarray
) -> pd.DataFrame:
    """A frame of the unedited model at encoded ``values``, with any edits laid over it."""
    is_curve = style_of(fitted.layout.terms[index - 1]) == "curve"
    return overlaid(
        fitted, index, frame, values, lambda at: shape_at(fitted, index, at, output), is_curve
    )


def importance(fitted: Fitted, outputs: Sequence[int]) -> pd.Series:
    """Mean absolute contribution over the training rows, read at the knots."""
    table = fitted.tables.shapes()[:, list(outputs)].abs().mean(1)
    sizes = table * fitted.weights / fitted.weights[0]
    totals = [float(sizes[span].sum()) for span in fitted.layout.spans[1:]]
    for change in fitted.layout.layer.changes if fitted.layout.layer else ():
        place = fitted, change.term, change.points
        edited = profile.fitted_shape(*place) + change.everywhere
        totals[change.term - 1] = float(profile.masses(*place) @ np.abs(edited))
    for pair in fitted.pairs.values():
        assert isinstance(fitted.tables, CountedNIG | CountedDirichlet)
        each = [fitted.tables.surface(pair, output)[0].abs() @ pair.weights for output in outputs]
        totals.append(float(sum(each) / len(each) / fitted.weights[0]))
    ranked = pd.Series(totals, index=[*fitted.names, *fitted.pairs], name="importance")
    return ranked.sort_values(ascending=False, kind="stable")


def partial_residuals(
    fitted: Fitted, index: int, values: np.ndarray, residual: np.ndarray, output: int
) -> np.ndarray:
    """The term's contribution plus the row's error, on the scale of the shape."""
    rows = fitted.layout.locate_term(index, values, fitted.device).only(index)
    if isinstance(fitted.tables, CountedDirichlet):
        # Working residuals, at the mean curvature so that they stay bounded.
        rates = fitted.tables.rates
        part_of_impurity = rates[output] * (1 - rates[output]) / torch.sum(rates * (1 - rates))
        residual = residual / max(float(fitted.aleatoric[0] * part_of_impurity), 0.05)
    own = rows.read(fitted.tables.shapes()[:, output])
    if rows.edit is not None:
        own += rows.edit * (-1 if fitted.scale == "log_odds" and not output else 1)
    return own[0].cpu().numpy() + residual
