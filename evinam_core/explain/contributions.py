"""Each row's prediction and uncertainties, term by term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from evinam_core.explain.results import Explanation, Shares
from evinam_core.model.fitted import Fitted


def explain(
    fitted: Fitted, values: Sequence[np.ndarray], index: pd.Index, output: int, target_class: Any
) -> Explanation:
    contributions, aleatoric, epistemic = fitted.evaluate(
        values, lambda rows: [part.T for part in fitted.tables.split(rows, output)]
    )

    names, factors = [*fitted.names, *fitted.pairs], None

    def shares(parts: np.ndarray) -> Shares:
        return Shares(
            terms=pd.DataFrame(parts[:, 1:], index=index, columns=names, copy=False),
            background=pd.Series(parts[:, 0], index=index),
            total=pd.Series(parts.sum(1), index=index),
        )

    if fitted.is_log:
        factors = np.exp(shares(contributions).terms)
        base, gap = np.exp(contributions[0, 0]), contributions[:, 1:].sum(1, keepdims=True)
        # The logarithmic mean of base and prediction turns each log factor into an exact share.
        contributions *= base * special.exprel(gap)
        contributions[:, 0] = base
        aleatoric, epistemic = (part * (base * np.exp(gap)) ** 2 for part in (aleatoric, epistemic))
    prediction = shares(contributions)
    return Explanation(
        base=float(contributions[0, 0]),
        contributions=prediction.terms,
        prediction=prediction.total.rename("prediction"),
        aleatoric=shares(aleatoric),
        epistemic=shares(epistemic),
        target_class=target_class,
        pairs={label: fitted.features_of(pair) for label, pair in fitted.pairs.items()},
        factors=factors,
    )
