"""From typed columns to a fitted model, whichever way the evidence is got."""

from collections.abc import Sequence

import numpy as np
import torch

from evinam_core.data.columns import Column
from evinam_core.model.fitted import Classification, Fitted, Regression
from evinam_core.model.knots import make_term
from evinam_core.model.layout import Layout
from evinam_core.model.rules import Rule
from evinam_core.progress import Monitor
from evinam_core.training import counted, learned
from evinam_core.training.combinations import fit_combinations
from evinam_core.training.design import Design
from evinam_core.training.summarise import aleatoric_at_knots, calibrate
from evinam_core.training.target import Target

# The joint solve is cubic in its knots: these bound the numeric and the categorical ones.
_MOST_KNOTS = 1_500
_MOST_JOINT_LEVELS = 600
_MOST_LEVELS_IN_A_JOINT_TERM = 128


def _lay_out(
    columns: Sequence[Column], values: Sequence[np.ndarray], n_classes: int, device: torch.device
) -> Design:
    """Place the knots and locate the training rows. ``n_classes`` is 0 for regression."""
    n_curves = max(sum(column.kind != "category" for column in columns), 1)
    n_knots = min(max(640 // n_curves, 10), 32) if n_classes else 48
    n_knots = max(min(n_knots, _MOST_KNOTS // n_curves, 4 + len(values[0]) // 4), 2)
    terms = tuple(
        make_term(column, held, n_knots) for column, held in zip(columns, values, strict=True)
    )
    levels = np.sort([len(column.levels) for column in columns])
    fitting = levels[np.cumsum(levels) <= _MOST_JOINT_LEVELS]
    most_levels = min(fitting.max(initial=0), _MOST_LEVELS_IN_A_JOINT_TERM)
    layout = Layout(terms, tuple(bool(len(column.levels) <= most_levels) for column in columns))
    return Design.of(layout, layout.blocks(values, device))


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
    design, noise = _lay_out(columns, values, n_classes, device), None
    monitor.check()
    tables: Regression | Classification
    if n_classes:
        labels = torch.tensor(y, device=device).long()
        tables = (
            counted.fit_classification(design, labels, n_classes, monitor)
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
