"""From typed columns to a fitted model, whichever way the evidence is got."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from evinam_core.model import constants
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.classes import ClassFamily
from evinam_core.model.families.log_student import LogStudentFamily
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.fitted import AnyFamily, Classification, Fitted, Regression
from evinam_core.model.layout import Exposure
from evinam_core.model.results import LinkReason
from evinam_core.training.counted import classification, regression
from evinam_core.training.counted.hurdle import fit_hurdle
from evinam_core.training.counted.pairs.selection import Interactions, NoPairError
from evinam_core.training.counted.prior import make_prior
from evinam_core.training.counted.quasi import fit_quasi
from evinam_core.training.dates import examine_dates
from evinam_core.training.design import Design
from evinam_core.training.knot_budget import lay_out
from evinam_core.training.learned import fit as learned
from evinam_core.training.link_choice import LOG_REASONS, choose_link, is_count, is_whole
from evinam_core.training.problem import Problem
from evinam_core.training.summarise import aleatoric_at_knots, calibrate
from evinam_core.training.target import Target
from evinam_core.training.unseen import with_edges, with_gaps
from evinam_core.training.what_if import with_what_if


@dataclass(frozen=True)
class Structure:
    """What the user knows, or asks for, beyond one free shape per feature."""

    interactions: Interactions = 0
    monotone: Mapping[int, int] = field(default_factory=dict)
    """Directions, by the features' positions in ``layout.spans``."""
    link: str = "identity"
    exposure: int | None = None
    """The position of that feature in ``layout.spans``."""


_PLAIN = Structure()


def fit(
    problem: Problem, settings: learned.Settings | None, structure: Structure = _PLAIN
) -> Fitted:
    """Evidence is learned if there are ``settings`` for that."""
    if problem.parts is not None:
        pairs = [] if isinstance(structure.interactions, int) else structure.interactions
        problem, positions = examine_dates(
            problem, {j for pair in pairs for j in pair}, structure.monotone
        )
        if pairs:
            pairs = [(1 + positions.index(a), 1 + positions.index(b)) for a, b in pairs]
            structure = replace(structure, interactions=pairs)
    start = problem.generator.get_state()
    # Counted evidence needs no autograd, whose records slow every operation on a small tensor.
    with torch.inference_mode(settings is None):
        try:
            return _fit(problem, settings, structure)
        except NoPairError:
            problem.generator.set_state(start)
            problem.monitor.losses.clear()
            return _fit(problem, settings, replace(structure, interactions=0))


def _fit(problem: Problem, settings: learned.Settings | None, structure: Structure) -> Fitted:
    design = _design(problem, settings, structure)
    problem.monitor.check()
    if problem.n_classes:
        tables = (
            classification.fit_classification(design, structure.interactions, problem)
            if settings is None
            else learned.fit_classification(design, settings, problem)
        )
        fitted = _summarised(
            ClassFamily(), with_what_if(tables, design, problem.generator), design, problem
        )
    else:
        fitted = _fit_number(design, problem, settings, structure)
    problem.monitor.check(float(fitted.aleatoric.sum()))
    return replace(fitted, tables=with_edges(with_gaps(fitted.tables, design, problem.values)))


def _design(problem: Problem, settings: learned.Settings | None, structure: Structure) -> Design:
    most_knots = None if settings is None else constants.MOST_LEARNED_KNOTS
    layout = lay_out(problem, most_knots, structure.monotone)
    terms = [
        replace(term, monotone=structure.monotone.get(index, 0))
        for index, term in enumerate(layout.terms, start=1)
    ]
    layout, offset = replace(layout, terms=tuple(terms)), None
    if structure.exposure is not None:
        values, weights = problem.values[structure.exposure - 1], problem.weights
        log_typical = np.average(
            np.log(values), weights=None if weights is None else weights.cpu().numpy()
        )
        exposure = Exposure(structure.exposure, float(np.exp(log_typical)))
        layout = replace(layout, exposure=exposure)
        offset = torch.tensor(exposure.log_ratio(values), device=problem.device)
    return Design.of(layout, layout.blocks(problem.values, problem.device), problem.weights, offset)


def _fit_number(
    design: Design, problem: Problem, settings: learned.Settings | None, structure: Structure
) -> Fitted:
    y, prior = problem.y, None if settings else make_prior(design.layout, design.mass)
    reason: LinkReason = "given"
    if structure.exposure is not None:
        reason = "exposure"
    elif structure.link == "auto" and prior is not None:
        reason = choose_link(design, problem, prior)
    if is_log := structure.link == "log" or reason in LOG_REASONS:
        design.layout = replace(design.layout, distance_cap=constants.LOG_DISTANCE_CAP)

    if is_log and y.min() == 0:
        found = fit_quasi(design, structure.interactions, problem, prior)
        family = fit_hurdle(found, design, problem, is_whole(y))
        fitted, outliers = _summarised(family, found.tables, design, problem), found.outliers
    else:
        whole = settings is None and (is_whole(y) if is_log else reason == "adds" and is_count(y))
        target = Target.of(y, design.device, problem.weights, is_log, design.offset)
        tables: Regression
        if settings is None:
            tables, errors, outliers = regression.fit_regression(
                design, target, structure.interactions, problem, prior
            )
        else:
            tables, errors, outliers = learned.fit_regression(design, target, settings, problem)
        problem.monitor.check(float((errors.residual / errors.width).abs().mean()))
        raw = (LogStudentFamily if is_log else StudentFamily)(
            replace(Calibration.none(), bounds=target.bounds),
            1.0,
            np.zeros(0),
            whole,
        )
        fitted = _summarised(raw, tables, design, problem)
        fitted = replace(fitted, family=calibrate(raw, errors, tables, fitted.aleatoric))
    return replace(
        fitted,
        link_reason=reason,
        predicts_mean=is_log or settings is None,
        n_outliers=int(outliers.sum()),
    )


def _summarised(
    family: AnyFamily, tables: Regression | Classification, design: Design, problem: Problem
) -> Fitted:
    aleatoric = aleatoric_at_knots(tables, design, problem.generator)
    counts = design.gather(problem.row_counts)[:, 0]
    return Fitted(family, tables, counts, design.mass, aleatoric)
