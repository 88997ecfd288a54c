"""From a fitted model to its `Description`."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from torch import Tensor

from evinam_core.errors import InputError
from evinam_core.export.tables import (
    Description,
    Exposure,
    Fading,
    Grid,
    Levels,
    Lookup,
    Polyline,
    Term,
)
from evinam_core.model import constants, knots
from evinam_core.model.edit_words import in_words
from evinam_core.model.edits import ABOVE, AT, BELOW, Change, Edit
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import EXPOSURE_RANGE
from evinam_core.model.pairs import Pair
from evinam_core.model.protocols import GlassBox, is_classifier, threshold_of

_LEFT_OUT = (
    "Left out: intervals, both kinds of uncertainty, declared valid values, and the domain "
    "check's search for unusual values and combinations within the training range."
)


def refusal(model: GlassBox) -> str | None:
    """Why a model cannot be exported, if it cannot."""
    if not hasattr(model, "fitted_"):
        return "The model has not been trained, so there is nothing to export."
    if isinstance(model.fitted_.tables, LearnedDirichlet):
        return "A classifier with learned evidence cannot be exported. Train with counted evidence."
    return None


def describe(model: GlassBox) -> Description:
    """All that is needed to work out the model's predictions."""
    if reason := refusal(model):
        raise InputError(reason)
    fitted: Fitted = model.fitted_
    tables, layout = fitted.tables, fitted.layout
    classes = tuple(model.classes_.tolist()) if is_classifier(model) else ()
    link: Literal["identity", "log", "logit", "softmax"]

    def outputs(table: Tensor) -> np.ndarray:
        values = table.cpu().numpy().reshape(len(table), -1)
        return np.diff(values) if len(classes) == 2 else values

    if isinstance(tables, CountedDirichlet):
        link = "logit" if len(classes) == 2 else "softmax"
        stack, rates = outputs(tables.logits), tables.rates.cpu().numpy()
    else:
        link = "log" if model.link_ == "log" else "identity"
        stack, rates = outputs(tables.gamma), np.zeros(0)
    exposure = layout.exposure
    return Description(
        target=model.target_name_,
        link=link,
        intercept=stack[0] + (0 if layout.layer is None else layout.layer.shift),
        terms=tuple(
            _term(fitted, at, stack[span], bool(classes))
            for at, span in enumerate(layout.spans[1:])
        ),
        pairs=tuple(_grid(fitted, name, pair, outputs) for name, pair in fitted.pairs.items()),
        limits=tables.limits if isinstance(tables, CountedNIG) else (-math.inf, math.inf),
        exposure=Exposure(exposure.term - 1, exposure.typical, EXPOSURE_RANGE)
        if exposure
        else None,
        classes=classes,
        rates=rates,
        threshold=threshold_of(model),
        edits=tuple(_in_words(fitted, edit) for edit in model.edits_),
        left_out=_LEFT_OUT,
    )


def _term(fitted: Fitted, at: int, table: np.ndarray, of_classes: bool) -> Term:
    term, exposure = fitted.layout.terms[at], fitted.layout.exposure
    column, effect = term.column, _lookup(term, table)
    if not of_classes and not (exposure and exposure.term == at + 1):
        effect = _carried_on(effect, term.edges)
    if (change := fitted.layout.change_of(at + 1)) is not None:
        effect = _edited(effect, change)
    has_range = column.kind in ("number", "date") and term.occupied.size
    return Term(
        name=str(column.name),
        source=term.part.date - 1 if term.part else at,
        kind=column.kind,
        cycle=term.part.cycle if term.part else None,
        zone=column.zone,
        effect=effect,
        range=(float(term.occupied.min()), float(term.occupied.max())) if has_range else None,
        missing_seen=term.has_missing,
        spellings=column.spellings,
        keeps_case=column.keeps_case,
        fading=_fading(term)
        if of_classes and has_range and not fitted.layout.is_removed(at + 1)
        else None,
    )


def _lookup(term: knots.Term, table: np.ndarray) -> Lookup:
    """``table`` has the term's rows of the stack."""
    count, new = len(term.knots), table[-1]
    missing = table[count] if term.has_missing else new
    if term.is_category:
        return Lookup(Levels(term.column.levels, table[:count], new), missing)
    if not count:
        return Lookup(Polyline.through(np.zeros(1), table[-1:]), missing)
    return Lookup(Polyline.through(term.knots, table[:count]), missing)


def _carried_on(effect: Lookup, edges: knots.Edges | None) -> Lookup:
    """With further knots on each side where the shape moves on beyond the training range."""
    line = effect.shape
    if edges is None or isinstance(line, Levels):
        return effect
    places, values = [line.knots], [line.values]
    for end, direction, moves in zip((0, -1), (-1, 1), edges.moves, strict=True):
        if moves.any():
            places.append(line.knots[end] + direction * edges.steps[1:])
            values.append(line.values[end] + moves[1:, None])
    ascending, order = np.unique(np.concatenate(places), return_index=True)
    return Lookup(Polyline.through(ascending, np.vstack(values)[order]), effect.missing)


def _edited(effect: Lookup, change: Change) -> Lookup:
    shape, missing = effect.shape, effect.missing + change.missing
    if isinstance(shape, Levels):
        return Lookup(
            Levels(shape.labels, shape.values + change.amounts[:, [AT]], shape.new), missing
        )
    points = np.union1d(shape.knots, change.points)
    sides = np.interp(points, shape.knots, shape.values[:, 0])[:, None] + change.sides(points)[0]
    return Lookup(Polyline(points, *(sides[:, [side]] for side in (AT, BELOW, ABOVE))), missing)


def _in_words(fitted: Fitted, edit: Edit) -> str:
    kinds = {term.column.name: term.column.kind for term in fitted.layout.terms}
    words = in_words(edit, kinds.get(edit.feature, ""), str(edit.value))
    return f"{edit.feature}: {words}" + f" Reason: {edit.reason}" * bool(edit.reason)


def _fading(term: knots.Term) -> Fading | None:
    """A monotone shape holds its edge, and so does a date that knows how far it may drift."""
    if term.monotone or (term.column.kind == "date" and term.edges is not None):
        return None
    return Fading(term.occupied, term.units, term.central[0], constants.FADING_STARTS)


def _grid(fitted: Fitted, name: str, pair: Pair, outputs: Callable[[Tensor], np.ndarray]) -> Grid:
    axes = pair.grid.first, pair.grid.second
    first, second = (
        _lookup(fitted.layout.terms[axis.term - 1], axis.positions.cpu().numpy()[:, None])
        for axis in axes
    )
    table = outputs(pair.values).reshape(axes[0].size, axes[1].size, -1)
    return Grid(name, (axes[0].term - 1, axes[1].term - 1), (first, second), table)
