"""From a fit to the target's log, which predicts medians, to one that predicts means."""

from dataclasses import replace

import numpy as np
import torch
from scipy import optimize

from evinam_core.model.fitted import Regression
from evinam_core.model.nig import CountedNIG
from evinam_core.training.design import Design
from evinam_core.training.tables import centred
from evinam_core.training.target import Target

# In units of a row's noise. It keeps the prediction inside the row's 90% interval.
_MOST_LIFT = 1.3


def lifted(tables: Regression, design: Design, y: np.ndarray) -> Regression:
    """Raise each row in proportion to its noise, until the predictions add up to the total.

    The noise is a sum of the features' shares, so the lift is one too and joins their shapes.
    """
    layout, unit = design.layout, np.median(y)
    shares = torch.zeros_like(tables.gamma)
    shares[layout.spans[0]] = 1
    if isinstance(tables, CountedNIG):
        shares = tables.noise.clone()
        for term, span in zip(layout.terms, layout.spans[1:], strict=True):
            if term.monotone:
                shares[span] = float(shares[span][-1])
    parts = ((tables.mean(rows), tables.aleatoric(rows)) for rows in design.rows())
    gamma, noise = map(torch.cat, zip(*parts, strict=True))
    sums = design.spread(shares[:, None])[:, 0]
    plain = Target.of(y / unit, design.device, design.weights)

    def excess(slope: float) -> float:
        predicted = (gamma + slope * sums - np.log(unit)).clamp_max(700).exp()
        return plain.tame_mean(predicted - plain.values)

    most = _MOST_LIFT * float(np.quantile((noise / sums).cpu().numpy(), 0.01))
    if excess(-most) < 0 < excess(most):
        slope = optimize.brentq(excess, -most, most, xtol=1e-9 * most)
    else:
        slope = min(-most, most, key=lambda end: abs(excess(end)))
    lift = slope * shares
    return replace(tables, gamma=tables.gamma + centred(design, lift[:, None])[:, 0], lift=lift)
