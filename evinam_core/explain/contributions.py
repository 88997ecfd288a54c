"""Each row's prediction and uncertainties, term by term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.model.fitted import Fitted
from evinam_core.model.results import Explanation, Shares


def explain(
    fitted: Fitted, values: Sequence[np.ndarray], index: pd.Index, output: int, target_class: Any
) -> Explanation:
    contributions, aleatoric, epistemic = fitted.evaluate(
        values, lambda rows: [part.T for part in fitted.tables.split(rows, output)]
    )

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
    )
