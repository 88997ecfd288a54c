"""From typed columns to a fitted model, whichever way the evidence is got."""

import torch

from evinam_core.model.fitted import Classification, Fitted, Regression
from evinam_core.model.rules import Rule
from evinam_core.training import additive, counted, counted_classes, learned
from evinam_core.training.budget import lay_out
from evinam_core.training.combinations import fit_combinations
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.summarise import aleatoric_at_knots, calibrate
from evinam_core.training.target import Target


def fit(problem: Problem, settings: learned.Settings | None) -> Fitted:
    """Evidence is learned if there are ``settings`` for that, and counted otherwise."""
    generator, monitor, device = problem.generator, problem.monitor, problem.device
    layout = lay_out(problem, None if settings is None else additive.MOST_KNOTS)
    design, noise = Design.of(layout, layout.blocks(problem.values, device)), None
    monitor.check()
    tables: Regression | Classification
    if n_classes := problem.n_classes:
        labels = torch.tensor(problem.y, device=device).long()
        tables = (
            counted_classes.fit_classification(design, labels, n_classes, generator, monitor)
            if settings is None
            else learned.fit_classification(design, settings, problem)
        )
        aleatoric = aleatoric_at_knots(tables, design, generator)
    else:
        target = Target.of(problem.y, device)
        tables, errors = (
            counted.fit_regression(design, target, generator, monitor)
            if settings is None
            else learned.fit_regression(design, target, settings, problem)
        )
        monitor.check(float((errors.residual / errors.width).abs().mean()))
        aleatoric = aleatoric_at_knots(tables, design, generator)
        noise = calibrate(errors, aleatoric, target.bounds)
    monitor.check(float(aleatoric.sum()))
    rules = tuple(map(Rule.of, design.layout.terms, problem.values))
    return Fitted(
        tables, design.counts, aleatoric, rules, fit_combinations(design, generator), noise
    )
