"""Screen new rows with a trained model: read them in its terms, score them, add the results."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from evinam_core.data.columns import Column, match_columns
from evinam_core.data.read.answers import matched_answers
from evinam_core.data.read.corrections import BLANK, correct
from evinam_core.data.read.grid import Grid
from evinam_core.data.read.known import type_as
from evinam_core.data.read.options import Corrections, ReadOptions, Replacements, plain_corrections
from evinam_core.data.read.verbatim import Verbatim, verbatim_frame, verbatim_grid
from evinam_core.data.roles import Roles
from evinam_core.data.tables import Source, naming, open_cells
from evinam_core.domain.unreadable import quote_unreadable
from evinam_core.errors import InputError
from evinam_core.model.protocols import (
    GlassBox,
    GlassBoxClassifier,
    Model,
    is_classifier,
    is_regressor,
)
from evinam_core.text.formatting import listed

CONFIDENCE_LEVEL = 0.9
LOWER, UPPER = "lower_90", "upper_90"


class NewRows(NamedTuple):
    """A table to be screened. Both frames have every row of the file, in order.

    ``written`` has the file's cells as they were. Its names are made distinct, and
    ``written.attrs["header"]`` keeps the file's own. ``typed`` has the model's features, and its
    target if the file does, under the model's names. ``notes`` say how cells were read, and
    count the rows from 1 below the header.
    """

    written: pd.DataFrame
    typed: pd.DataFrame
    notes: tuple[str, ...]


def remember_reading(
    model: Model, roles: Roles, corrections: Corrections, units: Mapping[str, str]
) -> None:
    """Keep with a model the corrections and units of the columns that it uses."""
    used = {roles.target, *roles.features}
    model.corrections_ = {name: each for name, each in corrections.items() if name in used}
    model.units_ = {name: unit for name, unit in units.items() if name in used}


def read_for(
    model: GlassBox, source: Source, *, name: str | None = None, **options: Any
) -> NewRows:
    """Read a table as the model's training table was read. ``options`` are `ReadOptions`.

    Columns match by name, in any order, case or spacing. A number or date that cannot be read is
    missing, with a note. A missing column, or one that is mostly unreadable, raises `InputError`.
    The model's ``corrections_`` are made, and yes and no match in any spelling.
    """
    features = [str(column.name) for column in model.columns_]
    with naming(source, name):
        cells, used, _ = open_cells(source, ReadOptions(**options), exact=True)
        if isinstance(cells, Grid):
            found = verbatim_grid(cells, features, used.header_row)
        else:
            found = verbatim_frame(cells)
        # Notes number the rows as the lists, the report and the downloads do.
        found = replace(found, row_numbers=np.arange(1, len(found.table) + 1))
        present = list(found.table.columns)
        names = [present[at] for at in match_columns(features, present)]
        corrections = plain_corrections(model.corrections_)
        for column_name, more in used.corrections.items():
            corrections[column_name] = {**corrections.get(column_name, {}), **more}
        columns = {
            name: _before_correction(column, corrections.get(str(column.name), {}))
            for name, column in zip(names, model.columns_, strict=True)
        }
        percentages = [n for n, each in columns.items() if model.units_.get(str(each.name)) == "%"]
        read = type_as(
            found, columns, used, lambda column: model.shape(column.name)["value"], percentages
        )
        typed, notes = {}, [*found.notes, *read.notes, *map(str, read.set_aside)]
        for name, column in columns.items():
            replacements = corrections.get(str(column.name), {})
            typed[column.name], remarks = _corrected(read.columns[name], column, replacements)
            notes += remarks
        if model.exposure_ is not None:
            notes += _check_exposure(model.exposure_, typed[model.exposure_])

    if model.target_name_ not in typed:
        others = [name for name in present if name not in columns]
        X, replacements = pd.DataFrame(typed, copy=False), corrections.get(model.target_name_, {})
        target, remarks = _target(model, found, others, used, X, replacements)
        notes += remarks
        if target is not None:
            typed[model.target_name_] = target
    # Arrow's pool keeps the memory that reading freed, which is about the size of the table.
    pa.default_memory_pool().release_unused()
    found.table.attrs = {"header": found.header}
    return NewRows(found.table, pd.DataFrame(typed, copy=False), tuple(notes))


def naming_column(model: GlassBox, written: pd.DataFrame, usual: Any = None) -> str | None:
    """Of the columns that the model does not use, the ``usual`` one, or the first that is an id."""
    names = list(written.columns)
    used = match_columns([str(column.name) for column in model.columns_], names)
    with suppress(InputError):
        used += match_columns([model.target_name_], names)
    extra = written.head(2000).drop(columns=written.columns[used])
    if usual in extra:
        return usual
    distinct = (name for name in extra if extra[name].map(str).nunique() > 0.9 * len(extra))
    return next(distinct, None)


def features_of(model: GlassBox, table: pd.DataFrame) -> pd.DataFrame:
    """The columns of ``table`` that the model uses, in its order and under its names."""
    names = [column.name for column in model.columns_]
    return table.iloc[:, match_columns(names, list(table.columns))].set_axis(names, axis=1)


def score_rows(
    model: GlassBox,
    typed: pd.DataFrame,
    false_alarm_rate: float = 0.01,
    written: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Each row's prediction, uncertainties and verdict, on the index of ``typed``.

    After ``prediction`` come a regressor's 90% interval, ``lower_90`` and ``upper_90``, or a
    classifier's ``probability_<class>`` and `chance_intervals`; then ``aleatoric``, ``epistemic``
    and the columns of ``check_domain``. Given the same rows as ``written``, a reason quotes a cell
    that could not be read.
    """
    X = features_of(model, typed)
    uncertainty = model.predict_uncertainty(X)
    if is_classifier(model):
        names = [f"probability_{label}" for label in class_labels(model.classes_)]
        spread = pd.DataFrame(model.predict_proba(X), X.index, names)
        intervals = chance_intervals(cast(GlassBoxClassifier, model), X, uncertainty["prediction"])
        spread = pd.concat([spread, intervals], axis=1)
    else:
        assert is_regressor(model)
        spread = pd.DataFrame(model.predict_interval(X, CONFIDENCE_LEVEL), X.index, [LOWER, UPPER])
    domain = model.check_domain(X, false_alarm_rate)
    if written is not None:
        domain = quote_unreadable(domain, model, X, written)
    parts = [uncertainty[["prediction"]], spread, uncertainty[["aleatoric", "epistemic"]], domain]
    return pd.concat(parts, axis=1)


def chance_intervals(
    model: GlassBoxClassifier, X: pd.DataFrame, predicted: pd.Series
) -> pd.DataFrame:
    """The 90% intervals of the chances: ``lower_90_<class>`` and ``upper_90_<class>`` for two.

    For more classes, ``chance_lower_90`` and ``chance_upper_90`` are of the ``predicted`` one.
    """
    if len(model.classes_) == 2:
        second = model.predict_interval(X, CONFIDENCE_LEVEL)
        names = [
            f"{end}_{label}" for label in class_labels(model.classes_) for end in (LOWER, UPPER)
        ]
        return pd.DataFrame(np.hstack([1 - second[:, ::-1], second]), X.index, names)
    ends = np.empty((len(X), 2))
    for label, rows in predicted.groupby(predicted.to_numpy()).indices.items():
        ends[rows] = model.predict_interval(X.iloc[rows], CONFIDENCE_LEVEL, label)
    return pd.DataFrame(ends, X.index, [f"chance_{LOWER}", f"chance_{UPPER}"])


def effects_of(model: GlassBox, typed: pd.DataFrame) -> pd.DataFrame:
    """Why each row has its prediction: ``base``, then ``effect_<name>`` for each feature and pair.

    They add up to the prediction, or to the chance of the predicted class. With the log link the
    columns are ``factor_<name>``, and multiply up to it.
    """
    X = features_of(model, typed).reset_index(drop=True)
    groups = X.groupby(model.predict(X)) if is_classifier(model) else [(None, X)]
    parts = []
    for target_class, rows in groups:
        why = model.explain(rows, target_class)
        if why.factors is None:
            terms = why.contributions.add_prefix("effect_")
        else:
            terms = why.factors.add_prefix("factor_")
        parts.append(pd.concat([pd.Series(why.base, rows.index, name="base"), terms], axis=1))
    return pd.concat(parts).sort_index().set_axis(typed.index)


def with_results(written: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The input's columns under their own names, then ``results``, numbered if a name is taken.

    >>> with_results(pd.DataFrame({"reason": ["late"]}), pd.DataFrame({"reason": ["odd"]}))
      reason reason (2)
    0   late        odd
    """
    header = list(written.attrs.get("header", ()))
    if len(header) != written.shape[1]:
        header = list(written.columns)
    for name in results.columns:
        taken = {str(other).strip().casefold() for other in header}
        free, number = name, 1
        while str(free).casefold() in taken:
            number += 1
            free = f"{name} ({number})"
        header.append(free)
    return pd.concat([written, results], axis=1).set_axis(header, axis=1)


def class_labels(classes: np.ndarray) -> list[str]:
    """A classifier's classes as a file would spell them."""
    return [str(label) for label in (classes.astype(int) if classes.dtype.kind == "f" else classes)]


def _check_exposure(name: object, cells: pd.Series) -> list[str]:
    """Refuse a negative exposure, and return a note on missing ones."""
    values = cells.to_numpy(float, na_value=np.nan)
    if len(negative := np.flatnonzero(values < 0)):
        raise InputError(
            f"The exposure {name!r} is negative in {len(negative):,} of the rows, first in row "
            f"{negative[0] + 1:,} below the header. Correct or remove those rows."
        )
    count = int(np.isnan(values).sum())
    note = f"The exposure {name!r} is missing in {count:,} of the rows, which get a typical one."
    return [note] * bool(count)


def _before_correction(column: Column, replacements: Replacements) -> Column:
    """The column with the labels that its file had too, so that their spellings are matched."""
    if column.kind != "category":
        return column
    levels = dict.fromkeys([*column.levels, *(old for old in replacements if old != BLANK)])
    return replace(column, levels=tuple(levels))


def _corrected(
    values: pd.Series, column: Column, replacements: Replacements
) -> tuple[pd.Series, list[str]]:
    """The values with training's words for yes and no, then its corrections; and notes on both."""
    name = str(column.name)
    notes: list[str] = []
    answers: Replacements = {}
    if column.kind == "category":
        answers = matched_answers(values.cat.categories, column.levels)
    for step in filter(None, (answers, replacements)):
        table, told = correct(values.to_frame(name), {name: step})
        values = table[name]
        notes += told.values()
    return values, notes


def _target(
    model: GlassBox,
    found: Verbatim,
    names: list[str],
    options: ReadOptions,
    X: pd.DataFrame,
    replacements: Replacements,
) -> tuple[pd.Series | None, list[str]]:
    """The target, if the table has one that can be read. Screening does not depend on it."""
    try:
        name = names[match_columns([model.target_name_], names)[0]]
    except InputError:
        return None, []
    labels = tuple(class_labels(model.classes_)) if is_classifier(model) else ()
    column = Column(name, "category" if labels else "number", labels)
    column = _before_correction(column, replacements)

    def expected(_: Column) -> pd.Series:
        assert is_regressor(model)
        return pd.Series(model.predict_interval(X.head(200), CONFIDENCE_LEVEL).ravel())

    percentages = [name] if model.units_.get(model.target_name_) == "%" else []
    try:
        read = type_as(found, {name: column}, options, expected, percentages)
    except InputError as error:
        return None, [f"The target is not used. {error}"]
    # An empty column is a table without answers, even where a blank meant no in training.
    if read.columns[name].isna().all():
        return None, []
    values, corrected = _corrected(read.columns[name], column, replacements)
    notes = [*read.notes, *map(str, read.set_aside), *corrected]
    if values.isna().all():
        return None, notes
    if is_classifier(model):
        if new := [label for label in values.cat.categories if label not in labels]:
            unknown = (
                f"{name!r} has {listed([*map(repr, new)], 3)}, but the model's classes are "
                f"{listed([*map(repr, labels)])}."
            )
            if len(new) == len(values.cat.categories):
                return None, [f"The target is not used. {unknown}"]
            notes.append(unknown)
        classes = dict(zip(labels, model.classes_.tolist(), strict=True))
        held = [classes.get(label, label) for label in values.cat.categories]
        values = pd.Series(np.array([*held, None], dtype=object)[values.cat.codes]).infer_objects()
    return values, notes
