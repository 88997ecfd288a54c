"""From typed columns to a fitted model, whichever way the evidence is got."""

from collections.abc import Sequence

import numpy as np
import torch

from evinam_core.data.columns import Column
from evinam_core.model.fitted import Classification, Fitted, Regression
from evinam_core.model.rules import Rule
from evinam_core.progress import Monitor
from evinam_core.training import counted, counted_classes, learned
from evinam_core.training.budget import lay_out
from evinam_core.training.combinations import fit_combinations
from evinam_core.training.design import Design
from evinam_core.training.summarise import aleatoric_at_knots, calibrate
from evinam_core.training.target import Target


def fit(
    columns: Sequence[Column],
    values: Sequence[np.ndarray],
    y: np.ndarray,
    n_classes: int,
    settings: learned.Settings | None,
    generator: torch.Generator,
    device: torch.device,
    monitor: Monitor,
) -> Fitted:
    """``y`` holds class numbers, or the target itself when ``n_classes`` is 0.

    Evidence is learned if there are ``settings`` for that, and counted otherwise.
    """
    layout = lay_out(
        columns, values, y, n_classes, None if settings is None else learned.MOST_KNOTS
    )
    design, noise = Design.of(layout, layout.blocks(values, device)), None
    monitor.check()
    tables: Regression | Classification
    if n_classes:
        labels = torch.tensor(y, device=device).long()
        tables = (
            counted_classes.fit_classification(design, labels, n_classes, generator, monitor)
            if settings is None
            else learned.fit_classification(design, labels, n_classes, settings, generator, monitor)
        )
        aleatoric = aleatoric_at_knots(tables, design, generator)
    else:
        target = Target.of(y, device)
        tables, errors = (
            counted.fit_regression(design, target, generator, monitor)
            if settings is None
            else learned.fit_regression(design, target, settings, generator, monitor)
        )
        monitor.check(float((errors.residual / errors.width).abs().mean()))
        aleatoric = aleatoric_at_knots(tables, design, generator)
        noise = calibrate(errors, aleatoric, target.bounds)
    monitor.check(float(aleatoric.sum()))
    rules = tuple(map(Rule.of, design.layout.terms, values))
    return Fitted(
        tables, design.counts, aleatoric, rules, fit_combinations(design, generator), noise
    )
