"""A shape with its smoothed uncertainty bands: the numbers behind the paper's Figure 2."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from evinam_core.explain.shapes import (
    central_range,
    date_parts,
    knot_values,
    shape,
    shape_at,
    style_of,
    with_edits,
)
from evinam_core.model.editing import unedited
from evinam_core.model.families.base import NumberFamily, RowParameters
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.results import Bands

_RANKS = (np.arange(300) + 0.5) / 300
# Where the points beyond the range go, as fractions of that range.
_BEYOND = np.geomspace(0.005, 0.3, 12)


def bands(
    fitted: Fitted,
    index: int,
    output: int,
    target_class: Any,
    confidence_level: float,
    span: float,
    beyond: bool,
) -> Bands:
    term, plain = fitted.layout.terms[index - 1], unedited(fitted)
    frame = shape(plain, index, output).assign(encoded=knot_values(term))
    is_exposure = fitted.layout.exposure is not None and fitted.layout.exposure.term == index
    frame["place"] = np.where(frame.index < len(term.knots), "data", "missing")
    if (style := style_of(term)) == "curve":
        frame = _smoothed(frame, term, span)
        frame = (
            _with_margins(plain, index, output, frame)
            if beyond and not term.column.period and not is_exposure
            else frame
        )
    elif style == "points":
        frame = frame[frame["count"] > 0].reset_index(drop=True)
    values = frame.pop("encoded").to_numpy()
    frame = with_edits(fitted, index, output, frame, values)

    middle = frame["contribution"]
    half_width = special.ndtri((1 + confidence_level) / 2) * frame.pop("epistemic")
    below, above = _noise_band(fitted, index, frame, confidence_level)
    frame = frame.rename(columns={"aleatoric": "noise"}).assign(
        epistemic_low=middle - half_width,
        epistemic_high=middle + half_width,
        noise_low=middle + below,
        noise_high=middle + above,
    )
    if "chance" in frame:
        frame = _with_chance_band(frame, half_width)
    scale, central = fitted.scale, central_range(term)
    name, kind = term.column.name, term.column.kind
    part = date_parts(fitted).get(name)
    return Bands(name, frame, style, scale, central, confidence_level, target_class, kind, part)


def _with_chance_band(frame: pd.DataFrame, half_width: pd.Series) -> pd.DataFrame:
    """The band of the log-odds, carried to the mean chance by the delta method on its logit."""
    chance = frame["chance"].clip(1e-12, 1 - 1e-12)
    on_logit = half_width * (frame.pop("chance_slope") / (chance * (1 - chance))).clip(upper=1)
    low, high = (special.expit(special.logit(chance) + side * on_logit) for side in (-1, 1))
    return frame.assign(chance_low=low, chance_high=high)


def _noise_band(fitted: Fitted, index: int, frame: pd.DataFrame, level: float) -> np.ndarray:
    """(2, points): how far below and above the shape the rows lie. A classifier has none."""
    if not isinstance(family := fitted.family, NumberFamily):
        return np.full((2, len(frame)), np.nan)
    values = fitted.layout.terms[index - 1].column.encode(frame["value"])
    rows = fitted.layout.locate_term(index, values, fitted.device)
    parameters = RowParameters(*(part.cpu().numpy() for part in family.read(fitted.tables, rows)))
    return family.noise_band(index, frame["aleatoric"].to_numpy(), parameters, level)


def _smoothed(frame: pd.DataFrame, term: Term, span: float) -> pd.DataFrame:
    """LOWESS over the feature's rank, so that skew, outliers and ties cannot distort it."""
    # statsmodels takes a second to import, which fitting and predicting should not pay.
    from statsmodels.nonparametric.smoothers_lowess import lowess

    knots = frame.index[: len(term.knots)]
    share = frame.loc[knots, "count"].to_numpy() / frame.loc[knots, "count"].sum()
    upper = np.cumsum(share)
    nearest = np.searchsorted(upper, _RANKS).clip(max=len(knots) - 1)
    places, laps = upper - share / 2, [0]
    if term.column.period:
        # A cycle is smoothed between two more laps of itself, so that its ends meet.
        places[[0, -1]], laps = 0, [-1, 0, 1]
    for name in ("aleatoric", "epistemic", "aleatoric_share", "epistemic_share"):
        raw = frame.loc[knots, name].to_numpy()
        if np.isnan(raw).any():
            continue
        # Robustness iterations would estimate something smaller than the mean.
        seen, fraction = np.tile(raw[nearest], len(laps)), max(span, 0.02) / len(laps)
        smooth = lowess(seen, np.add.outer(laps, _RANKS).ravel(), frac=fraction, it=0, xvals=places)
        # Smoothing may raise the epistemic band but not lower it, or it would hide gaps and tails.
        least = raw if name.startswith("epistemic") else raw.min()
        frame.loc[knots, name] = np.maximum(smooth, least)
    return frame


def _with_margins(fitted: Fitted, index: int, output: int, frame: pd.DataFrame) -> pd.DataFrame:
    """Add points past both ends, continuing the smoothed values by what the model adds there."""
    term = fitted.layout.terms[index - 1]
    n_knots, margins = len(term.knots), []
    smoothed = ["aleatoric", "epistemic", "aleatoric_share", "epistemic_share"]
    for edge, side in ((0, -1), (n_knots - 1, 1)):
        values = term.knots[edge] + side * np.ptp(term.knots) * np.append(0, _BEYOND)
        margin = shape_at(fitted, index, values, output).assign(place="beyond", encoded=values)
        margin[smoothed] += frame[smoothed].iloc[edge] - margin[smoothed].iloc[0]
        margins.append(margin.iloc[1:].iloc[::side])
    parts = [margins[0], frame.iloc[:n_knots], margins[1], frame.iloc[n_knots:]]
    return pd.concat([part for part in parts if len(part)], ignore_index=True)
