"""Each row's prediction and uncertainties, term by term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.explain.shapes import date_parts
from evinam_core.model.fitted import Fitted
from evinam_core.model.results import Explanation, Shares


def explain(
    fitted: Fitted,
    values: Sequence[np.ndarray],
    index: pd.Index,
    output: int,
    target_class: Any,
    reference: Sequence[np.ndarray] | None = None,
) -> Explanation:
    """From the average row or, given the encoded values of one, from a ``reference`` row."""
    contributions, aleatoric, epistemic = fitted.evaluate(
        values, lambda rows: [part.T for part in fitted.tables.split(rows, output)]
    )
    if reference is not None:
        contributions = _from_reference(fitted, values, reference, output)
    names, link = [*fitted.names, *fitted.pairs], fitted.family.link

    def shares(parts: np.ndarray) -> Shares:
        return Shares(
            terms=pd.DataFrame(parts[:, 1:], index=index, columns=names, copy=False),
            background=pd.Series(parts[:, 0], index=index),
            total=pd.Series(parts.sum(1), index=index),
        )

    factors, slope = link.factors(contributions[:, 1:]), link.slope(contributions.sum(1))[:, None]
    contributions = link.contributions(contributions)
    prediction = shares(contributions)
    # Variances go to the target's units by the delta method.
    aleatoric *= slope**2
    epistemic *= slope**2
    return Explanation(
        base=float(contributions[0, 0]),
        contributions=prediction.terms,
        prediction=prediction.total.rename("prediction"),
        aleatoric=shares(aleatoric),
        epistemic=shares(epistemic),
        target_class=target_class,
        pairs={label: fitted.features_of(pair) for label, pair in fitted.pairs.items()},
        factors=None if factors is None else pd.DataFrame(factors, index, names),
        parts=date_parts(fitted),
    )


def _from_reference(
    fitted: Fitted, values: Sequence[np.ndarray], reference: Sequence[np.ndarray], output: int
) -> np.ndarray:
    """(n, 1 + terms): the reference row's own total, and each term's part of the change from it."""
    layout, start = fitted.layout, fitted.layout.locate(reference, fitted.device)
    (changes,) = fitted.evaluate(
        values, lambda rows: [fitted.tables.difference(rows, start, output).T]
    )
    both = zip(layout.with_cycles(values), layout.with_cycles(reference), strict=True)
    same = [(new == old) | (np.isnan(new) & np.isnan(old)) for new, old in both]
    for term, unchanged in enumerate(same, start=1):
        changes[unchanged, term] = 0
    # If only one feature of a pair has changed, the pair's change is that feature's doing.
    for column, pair in enumerate(fitted.pairs.values(), start=len(layout.spans)):
        terms = (pair.grid.first.term, pair.grid.second.term)
        for own, other in (terms, terms[::-1]):
            alone = same[other - 1] & ~same[own - 1]
            changes[alone, own] += changes[alone, column]
        changes[same[terms[0] - 1] | same[terms[1] - 1], column] = 0
    changes[:, 0] = float(fitted.tables.split(start, output).contributions.sum())
    return changes
