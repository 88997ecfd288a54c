"""Whether a well-formed file holds a model that works, so that a fault shows when it is opened."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from evinam_core.domain.combinations import Combinations
from evinam_core.domain.model import Domain
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.families.hurdle import HurdleFamily
from evinam_core.model.families.nig import CountedNIG, LearnedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term
from evinam_core.model.layout import Layout
from evinam_core.model.pairs import Axis
from evinam_core.model.profile import can_be_edited
from evinam_core.model.protocols import GlassBox, is_classifier, is_regressor
from evinam_core.model_file.archive import require
from evinam_core.model_file.schema import SavedModel
from evinam_core.records.codec import hints_of

_KINDS = {
    CountedNIG: ("regression", "counted"),
    LearnedNIG: ("regression", "learned"),
    CountedDirichlet: ("classification", "counted"),
    LearnedDirichlet: ("classification", "learned"),
}
_SCORES = {
    "regression": {"mae", "rmse", "r2", "coverage", "width", "nll", "crps"},
    "classification": {"accuracy", "brier", "auroc", "calibration_error"},
}
_MAY_BE_INFINITE = {"bounds", "limits", "valid_range"}
_NEVER_NEGATIVE = {
    *("counts", "aleatoric", "noise", "evidence", "rates", "alpha", "band_scales"),
    *("bins", "tail", "false_alarms", "weights", "positions", "factors"),
    *("extrapolation_variance", "steps", "drift", "chances", "slopes", "shares"),
}
_TRIAL_ROWS = 16
_Shaped = tuple[str, Any, tuple[int, ...]]
"""An array's name, the array, and the shape that it must have."""


def check_tables(saved: SavedModel) -> None:
    """Refuse parts that do not fit together, and numbers that training cannot have given."""
    fitted, task = saved.fitted, saved.fitted.family.task
    require(
        _KINDS[type(fitted.tables)] == (task, saved.settings["evidence"])
        and (saved.classes is None) == (task == "regression")
        and isinstance(fitted.tables, CountedNIG) >= isinstance(fitted.family, HurdleFamily),
        "its parts belong to different kinds of model",
    )
    for name, numbers in _numbers("model", (fitted, saved.domain)):
        require(numbers.dtype.kind in "biuf", f"'{name}' does not hold numbers")
        fine = ~np.isnan(numbers) if name in _MAY_BE_INFINITE else np.isfinite(numbers)
        require(fine.all(), f"'{name}' holds a number that is not finite")
        signed = name == "evidence" and getattr(fitted.tables, "link_at_sum", None)
        never_negative = name in _NEVER_NEGATIVE and not signed
        require(not never_negative or (numbers >= 0).all(), f"'{name}' is negative")
    require(saved.loss_curve and all(map(math.isfinite, saved.loss_curve)), "it has no loss curve")
    for scores in filter(None, (saved.held_out, saved.unedited_scores)):
        # Only some regressors have these two, and the trivial predictor never has the first.
        names = scores.model.keys() - {"expected_coverage"}
        complete = names == scores.trivial.keys() and names - {"total_ratio"} == _SCORES[task]
        require(complete and 0 < scores.confidence_level < 1, "its scores are incomplete")

    layout = fitted.layout
    distinct = 0 < len(set(fitted.names)) == len(layout.terms) == len(layout.joint)
    distinct = distinct and len(saved.domain.rules) == len(layout.features) and _dates_fit(layout)
    require(distinct, "its list of features is inconsistent")
    if exposure := layout.exposure:
        known = 0 < exposure.term <= len(layout.terms) and exposure.typical > 0
        require(known and fitted.family.link.name == "log", "its exposure is inconsistent")
    for pair in fitted.tables.pairs:
        axes = (pair.grid.first, pair.grid.second)
        require(all(_fits(axis, layout) for axis in axes), "the grid of a pair is inconsistent")
    for name, array, shape in _shapes(saved):
        require(array.shape == shape, f"'{name}' has the shape {tuple(array.shape)}, not {shape}")
    require(_edits_fit(fitted), "its edits are inconsistent")
    if saved.classes is not None:
        require(1 < len(set(saved.classes)) == len(saved.classes), "its classes are not distinct")
    for term, span in zip(layout.terms, layout.spans[1:], strict=True):
        sound = _is_sound(term, fitted.counts[span].numpy())
        require(sound, f"the knots of {term.column.name!r} are inconsistent")
    require(
        all(_screens_soundly(saved.domain, each, layout) for each in _scores_of(saved.domain)),
        "the tables of its domain check are inconsistent",
    )
    if (density := saved.domain.density) is not None:
        require(density.is_sound(len(layout.features)), "its density is inconsistent")


def try_out(model: GlassBox, fitted: Fitted) -> None:
    """Put rows made of the knots to the model, for the faults that no rule above foresees."""
    columns = {}
    for position, term in enumerate(fitted.layout.features):
        values = np.append(term.knots, np.nan)
        picks = np.linspace(0, len(values) - 1, _TRIAL_ROWS).astype(int)
        columns[position] = term.column.decode(values[picks])
    names = fitted.names[: len(columns)]
    X = pd.DataFrame(columns).set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)
    with np.errstate(all="ignore"):
        answers: tuple[Any, ...] = (
            model.predict_interval(X) if is_regressor(model) else [],
            model.predict_proba(X) if is_classifier(model) else [],
            model.predict_uncertainty(X)[["aleatoric", "epistemic"]],
            model.explain(X).contributions,
            model.importance(),
            # Nearly every row is flagged at this rate, and so has its reason worked out.
            model.check_domain(X, 0.999)[["score", "p_value"]],
        )
        model.bands(names[0])
        for label in model.pairs_:
            model.surface(label)
    require(
        all(np.isfinite(np.asarray(part)).all() for part in answers), "its answers are not finite"
    )


def _numbers(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Every array and float within ``value``, with its field's name."""
    if isinstance(value, Tensor | np.ndarray | float):
        yield name, value.numpy() if isinstance(value, Tensor) else np.asarray(value)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _numbers(name, item)
    elif is_dataclass(value):
        # A column's name, and so an edit's, may be any float.
        for field in hints_of(value.__class__).keys() - {"name", "edits"}:
            yield from _numbers(field, getattr(value, field))


def _shapes(saved: SavedModel) -> Iterator[_Shaped]:
    """Each table with the shape that it must have."""
    fitted, tables, layout = saved.fitted, saved.fitted.tables, saved.fitted.layout
    K, J = layout.size, len(layout.terms)
    C = 0 if saved.classes is None else saved.classes.size
    wanted = {
        "classes": (C,),
        "counts": (K,),
        "weights": (K,),
        "aleatoric": (K,),
        "gamma": (K,),
        "mean_shift": (K,),
        "zero_table": (K,),
        "noise": (K,),
        "evidence": (K, 3 if isinstance(tables, LearnedNIG) else C),
        "logits": (K, C),
        "chances": (K, C),
        "slopes": (K, C),
        "rates": (C,),
        "class_variances": (C,),
        "variance_shares": (J + len(fitted.pairs), C),
        "joint": (layout.joint_size,) * 2,
        "diagonal": (K,),
        "lines": (K,),
        "allowance": (K,),
        "band_scales": (1 + J, 2),
    }
    predicting = (saved, fitted, fitted.family, tables, getattr(tables, "covariance", None))
    yield from _arrays((*predicting, getattr(tables, "what_if", None)), wanted)
    places = (K + sum(pair.grid.size for pair in tables.pairs),)
    yield from _arrays(
        [fitted.profile], {"shares": (K, 2), "predictions": places, "slopes": places}
    )
    for rests in (getattr(each, "rests", None) for each in (fitted.profile, layout.layer)):
        if rests is not None:
            yield "rests", rests, (max(len(rests), 1), 1 + J)
    for change in layout.layer.changes if layout.layer else ():
        m = change.points.size
        yield from _arrays([change], {"points": (m,), "amounts": (m, 3), "marks": (m, 3)})
    for edges in (term.edges for term in layout.terms if term.edges):
        size = max(edges.steps.size, 2)
        yield from _arrays([edges], {"steps": (size,), "moves": (2, size), "drift": (2, size)})
    for combinations in _scores_of(saved.domain):
        yield from _combination_shapes(combinations, len(layout.terms), K)
    for rule in saved.domain.rules:
        of_tails = ["starts", "surprises", "scales", "shapes", "ends", "margins"]
        wanted = dict.fromkeys(of_tails, (len(rule.seen), 2))
        yield from _arrays([rule.tails], wanted)
    if isinstance(tables, CountedNIG):
        for name in ("knots", "factors"):
            yield (
                name,
                getattr(tables.noise_trend, name),
                (max(tables.noise_trend.knots.numel(), 2),),
            )
    if isinstance(family := fitted.family, HurdleFamily):
        for trend in (family.zeros, family.dispersion):
            yield from (
                (name, part, (max(trend.knots.size, 1),)) for name, part in vars(trend).items()
            )
    for pair in fitted.pairs.values():
        size = pair.grid.size
        yield "table", pair.table, (size, max(C, 1))
        yield "cells", pair.cells, (size, 4, 4)
        yield from ((name, getattr(pair, name), (size,)) for name in ("counts", "weights"))


def _combination_shapes(combinations: Combinations, J: int, K: int) -> Iterator[_Shaped]:
    gaussian, tree = combinations.gaussian, combinations.tree
    embedding, null = gaussian.embedding, combinations.null
    D, E = embedding.curves.numel() + embedding.indicator_terms.numel(), tree.edges.shape[-1]
    mixture, size = combinations.mixture, combinations.continuous.numel()
    M = mixture.log_weights.numel() if mixture else 0
    wanted = {
        "normal_scores": (K,),
        "indicator_knots": (len(embedding.indicator_terms),),
        "mean": (D,),
        "continuous": (size,),
        "covariance": (D, D),
        "bins": (K,),
        "edges": (2, E),
        "log_ratios": (E, *[int(tree.bins.max()) + 1] * 2),
        "whitening": (M, size, size + 1),
        "log_weights": (M,),
        "log_shares": (len(null.scores),),
        "centres": (0 if combinations.centres is None else max(len(combinations.centres), 1), D),
        "starts": (2 + J,),
        "units": (2 + J,),
    }
    records = (combinations, gaussian, embedding, tree, mixture, null, combinations.scales)
    return _arrays(records, wanted)


def _arrays(records: Iterable[Any], wanted: Mapping[str, tuple[int, ...]]) -> Iterator[_Shaped]:
    for record in records:
        for name, shape in wanted.items():
            if isinstance(array := getattr(record, name, None), Tensor | np.ndarray):
                yield name, array, shape


def _scores_of(domain: Domain) -> list[Combinations]:
    return [each for each in (domain.combinations, domain.undated) if each]


def _is_sound(term: Term, counts: np.ndarray) -> bool:
    knots, occupied = term.knots, term.occupied
    if knots.ndim != 1 or not _are_intervals(occupied) or min(term.spread, *term.units) <= 0:
        return False
    if term.is_category or not len(knots):
        levels = term.column.levels
        return len(set(levels)) == len(levels) and np.array_equal(knots, range(len(levels)))
    return bool(
        (knots[1:] > knots[:-1]).all()
        and len(occupied)
        and knots[0] <= term.central[0] <= term.central[1] <= knots[-1]
        and counts[: len(knots)].any()
    )


def _edits_fit(fitted: Fitted) -> bool:
    """The layer changes the terms that its edits name and no others, so none goes unlisted."""
    layout, layer = fitted.layout, fitted.layout.layer
    changed: list[Any] = [label for label, pair in fitted.pairs.items() if pair.removed]
    if layer is None:
        return not changed
    for change in layer.changes:
        if not 0 < change.term <= len(layout.terms) or change.marks.dtype != bool:
            return False
        knots = layout.terms[change.term - 1].knots
        if not np.array_equal(change.points, np.union1d(change.points, knots)):
            return False
        changed.append(fitted.names[change.term - 1])
    named = {edit.feature for edit in layer.edits}
    return (
        can_be_edited(fitted)
        and 0 < len(layer.edits) == len(layer.shifts)
        and len(changed) == len(named)
        and set(changed) == named
    )


def _dates_fit(layout: Layout) -> bool:
    """Cycles come last, and each is of a date."""
    features = layout.features
    dates = [index for index, term in enumerate(features, 1) if term.column.kind == "date"]
    return all(term.part and term.part.date in dates for term in layout.terms[len(features) :])


def _fits(axis: Axis, layout: Layout) -> bool:
    if not 0 < axis.term < len(layout.spans) or axis.start != layout.spans[axis.term].start:
        return False
    size, positions = layout.terms[axis.term - 1].size, axis.positions
    return positions.shape == (size,) and bool(1 <= positions.max() == positions[-1] < size)


def _screens_soundly(domain: Domain, combinations: Combinations, layout: Layout) -> bool:
    if (found := domain.clustering) is not None and not (
        len(found.correlations) == len(domain.rules)
        and all(0 <= each <= 1 for each in found.correlations)
        and found.group_size >= 1
    ):
        return False
    terms = layout.terms
    embedding = combinations.gaussian.embedding
    positions: tuple[tuple[Any, int], ...] = (
        (np.array(combinations.ignored), len(terms) + 1),
        (embedding.owners, len(terms) + 1),
        (combinations.tree.edges, len(terms) + 1),
        (embedding.indicator_knots, layout.size),
        (combinations.continuous + 1, len(embedding.curves) + 1),
    )
    return (
        all(((held > 0) & (held < end)).all() for held, end in positions)
        and bool((np.diff(combinations.null.scores) > 0).all())
        and all(
            _are_intervals(rule.seen)
            and rule.allowed.shape in (rule.seen.shape, (0, 2))
            and bool(len(rule.seen)) == bool(len(term.occupied))
            for rule, term in zip(domain.rules, layout.features, strict=True)
        )
    )


def _are_intervals(ends: np.ndarray) -> bool:
    return ends.shape[1:] == (2,) and np.array_equal(np.sort(ends, axis=None), ends.ravel())
