"""From typed columns to a fitted model, whichever way the evidence is got."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from evinam_core.model.fitted import Classification, Fitted, Regression
from evinam_core.model.rules import Rule
from evinam_core.training import additive, counted, counted_classes, learned
from evinam_core.training.budget import lay_out
from evinam_core.training.combinations import fit_combinations
from evinam_core.training.design import Design
from evinam_core.training.log_link import lifted
from evinam_core.training.pairing import Interactions, NoPairError
from evinam_core.training.problem import Problem
from evinam_core.training.summarise import aleatoric_at_knots, calibrate
from evinam_core.training.target import Target


@dataclass(frozen=True)
class Structure:
    """What the user knows, or asks for, beyond one free shape per feature."""

    interactions: Interactions = 0
    monotone: Mapping[int, int] = field(default_factory=dict)
    """Directions, by the features' positions in ``layout.spans``."""
    log_link: bool = False


_PLAIN = Structure()


def fit(
    problem: Problem, settings: learned.Settings | None, structure: Structure = _PLAIN
) -> Fitted:
    """Evidence is learned if there are ``settings`` for that, and counted otherwise."""
    start = problem.generator.get_state()
    try:
        return _fit(problem, settings, structure)
    except NoPairError:
        problem.generator.set_state(start)
        problem.monitor.losses.clear()
        return _fit(problem, settings, replace(structure, interactions=0))


def _fit(problem: Problem, settings: learned.Settings | None, structure: Structure) -> Fitted:
    generator, monitor, device = problem.generator, problem.monitor, problem.device
    layout = lay_out(problem, None if settings is None else additive.MOST_KNOTS)
    terms = [
        replace(term, monotone=structure.monotone.get(index, 0))
        for index, term in enumerate(layout.terms, start=1)
    ]
    # Exponentiated, doubt that went on growing would give intervals of any size at all.
    farthest = 1.0 if structure.log_link else None
    layout, noise = replace(layout, terms=tuple(terms), farthest=farthest), None
    design = Design.of(layout, layout.blocks(problem.values, device), problem.weights)
    monitor.check()
    tables: Regression | Classification
    if problem.n_classes:
        tables = (
            counted_classes.fit_classification(design, structure.interactions, problem)
            if settings is None
            else learned.fit_classification(design, settings, problem)
        )
        aleatoric = aleatoric_at_knots(tables, design, generator)
    else:
        target = Target.of(problem.y, device, problem.weights, structure.log_link)
        tables, errors = (
            counted.fit_regression(design, target, structure.interactions, problem)
            if settings is None
            else learned.fit_regression(design, target, settings, problem)
        )
        monitor.check(float((errors.residual / errors.width).abs().mean()))
        aleatoric = aleatoric_at_knots(tables, design, generator)
        noise = calibrate(errors, aleatoric, target.bounds)
        tables = lifted(tables, design, problem.y) if structure.log_link else tables
    monitor.check(float(aleatoric.sum()))
    rules = tuple(map(Rule.of, layout.terms, problem.values))
    combinations = fit_combinations(design, generator)
    return Fitted(tables, design.counts, design.mass, aleatoric, rules, combinations, noise)
