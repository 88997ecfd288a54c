"""From typed columns to a fitted model, whichever way the evidence is got."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from evinam_core.model import constants
from evinam_core.model.families.classes import ClassFamily
from evinam_core.model.families.log_student import LogStudentFamily
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.fitted import Classification, Fitted, Regression
from evinam_core.training.counted import classification, regression
from evinam_core.training.counted.pairs.selection import Interactions, NoPairError
from evinam_core.training.design import Design
from evinam_core.training.knot_budget import lay_out
from evinam_core.training.learned import fit as learned
from evinam_core.training.log_link import lifted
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
) -> tuple[Fitted, Design]:
    """The model, and its training rows. Evidence is learned if there are ``settings`` for that."""
    start = problem.generator.get_state()
    try:
        return _fit(problem, settings, structure)
    except NoPairError:
        problem.generator.set_state(start)
        problem.monitor.losses.clear()
        return _fit(problem, settings, replace(structure, interactions=0))


def _fit(
    problem: Problem, settings: learned.Settings | None, structure: Structure
) -> tuple[Fitted, Design]:
    generator, monitor, device = problem.generator, problem.monitor, problem.device
    layout = lay_out(problem, None if settings is None else constants.MOST_LEARNED_KNOTS)
    terms = [
        replace(term, monotone=structure.monotone.get(index, 0))
        for index, term in enumerate(layout.terms, start=1)
    ]
    distance_cap = constants.LOG_DISTANCE_CAP if structure.log_link else None
    layout = replace(layout, terms=tuple(terms), distance_cap=distance_cap)
    design = Design.of(layout, layout.blocks(problem.values, device), problem.weights)
    monitor.check()
    tables: Regression | Classification
    family: StudentFamily | ClassFamily
    if problem.n_classes:
        family = ClassFamily()
        tables = (
            classification.fit_classification(design, structure.interactions, problem)
            if settings is None
            else learned.fit_classification(design, settings, problem)
        )
        aleatoric = aleatoric_at_knots(tables, design, generator)
    else:
        target = Target.of(problem.y, device, problem.weights, structure.log_link)
        tables, errors = (
            regression.fit_regression(design, target, structure.interactions, problem)
            if settings is None
            else learned.fit_regression(design, target, settings, problem)
        )
        monitor.check(float((errors.residual / errors.width).abs().mean()))
        aleatoric = aleatoric_at_knots(tables, design, generator)
        kind = LogStudentFamily if structure.log_link else StudentFamily
        family = calibrate(kind, errors, aleatoric, target.bounds)
        tables = lifted(tables, design, problem.y) if structure.log_link else tables
    monitor.check(float(aleatoric.sum()))
    return Fitted(family, tables, design.counts, design.mass, aleatoric), design
