"""From a sample, a file or an OpenML id to the workspace's dataset."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts, Origin, Upload
from evinam_core.data import openml_sets
from evinam_core.data.checks.isolated import find_isolated
from evinam_core.data.concerns import Concerns, find_concerns
from evinam_core.data.read.corrections import correct, followed_by, tick_box
from evinam_core.data.read.named import possible_dates
from evinam_core.data.read.options import ReadOptions, Replacements
from evinam_core.data.repeats import RepeatedId, find_repeated_id
from evinam_core.data.roles import (
    IDENTIFIER,
    Roles,
    columns_to_leave_out,
    infer_task,
    kind_of,
    suggest_roles,
)
from evinam_core.data.samples import SAMPLES, Sample
from evinam_core.data.split import classes_left_out, folds, how_tested, trainable_rows, weighting_of
from evinam_core.data.summary import summarise
from evinam_core.data.tables import Reading, read_frame, read_with_notes
from evinam_core.data.weights import why_not_counts
from evinam_core.errors import InputError


def facts_of(dataset: Dataset) -> Facts:
    """A dataset's facts. One from the Home page has none yet, and is small."""
    if dataset.facts is not None:
        return dataset.facts
    table = dataset.table
    sample = next((sample for sample in SAMPLES.values() if sample.title == dataset.title), None)
    facts = Facts(columns_to_leave_out(table), summarise(table), sample, token=f"{id(table):x}")
    return _checked(facts, table, dataset.roles)


def uncorrected_table(dataset: Dataset) -> pd.DataFrame:
    """The table as it was read."""
    return pd.DataFrame({**dataset.table, **facts_of(dataset).uncorrected}, copy=False)


def load(origin: Origin, options: ReadOptions, before: Dataset | None = None) -> Dataset:
    """Read a table and propose its roles, keeping those of ``before`` where they still apply."""
    reading = _read(origin, replace(options, corrections={}))
    # Another sheet or header row has other columns.
    kept = {name: each for name, each in options.corrections.items() if name in reading.table}
    options = replace(options, corrections=kept)
    table, corrected = correct(reading.table, kept)
    left_out = columns_to_leave_out(table)
    if isinstance(origin, Upload):
        title, description, credit = origin.name, "", ""
        roles, repeated = _proposed(table, None, left_out)
    elif isinstance(origin, Sample):
        title, description, credit = origin.title, origin.description, origin.credit
        roles, repeated = origin.roles(table), None
    else:
        title, description, credit = origin.name, origin.description, origin.credit
        left_out |= origin.left_out()
        target = next((name for name in origin.targets if name in table.columns), None)
        roles, repeated = _proposed(table, target, left_out)
    if before is not None and before.table.columns.equals(table.columns):
        roles = _carried_over(before, table, left_out)
    facts = Facts(
        left_out,
        summarise(table),
        origin,
        asked=options,
        used=reading.options,
        sheets=reading.sheets,
        notes=reading.notes,
        units=reading.units,
        set_aside=reading.set_aside,
        repeated=repeated,
        possible_dates=possible_dates(
            table.drop(columns=[roles.target, *options.types], errors="ignore")
        ),
        uncorrected={name: reading.table[name] for name in kept},
        corrected=corrected,
    )
    dataset = Dataset(title, table, roles, description, credit, _checked(facts, table, roles))
    return _with_ticks_read(dataset)


def with_roles(dataset: Dataset, roles: Roles) -> Dataset:
    """The same table with other roles."""
    new = replace(dataset, roles=roles, facts=_checked(facts_of(dataset), dataset.table, roles))
    return new if roles.target == dataset.roles.target else _with_ticks_read(new)


def with_repeated_id(dataset: Dataset, as_groups: bool) -> Dataset:
    """Make the column that looks like a repeated id the groups, or else a feature for good."""
    facts, roles = facts_of(dataset), dataset.roles
    if (repeated := facts.repeated) is None:
        return dataset
    if as_groups:
        return with_roles(dataset, repeated.as_groups(roles))
    if roles.groups == repeated.column:
        back = {repeated.column, *(name for name in repeated.within if name not in facts.left_out)}
        chosen = {*roles.features, *back} - {roles.target, roles.weights}
        features = tuple(name for name in dataset.table if name in chosen)
        roles = replace(roles, groups=None, features=features)
    return with_roles(replace(dataset, facts=replace(facts, repeated=None)), roles)


def with_replacements(dataset: Dataset, name: str, replacements: Replacements) -> Dataset:
    """Correct the values that a column has now, on top of its earlier corrections."""
    earlier = facts_of(dataset).asked.corrections.get(name, {})
    return _with_column(dataset, name, followed_by(earlier, replacements))


def without_corrections(dataset: Dataset, name: str) -> Dataset:
    """The dataset with this column as it was read."""
    return _with_column(dataset, name, {})


def _with_column(dataset: Dataset, name: str, replacements: Replacements) -> Dataset:
    """What `load` gives for these corrections of one column, without reading the file again."""
    facts, table = facts_of(dataset), dataset.table.copy(deep=False)

    def with_entry(entries: Mapping[str, Any], entry: Any) -> dict[str, Any]:
        others = {key: value for key, value in entries.items() if key != name}
        return others if entry is None else others | {name: entry}

    as_read = facts.uncorrected.get(name, table[name])
    column, told = correct(as_read.to_frame(name), {name: replacements})
    table[name] = column[name]
    summary = facts.summary.copy()
    summary.loc[[name]] = summarise(column)
    left_out = with_entry(facts.left_out, columns_to_leave_out(table).get(name))
    corrections = with_entry(facts.asked.corrections, replacements or None)
    facts = replace(
        facts,
        left_out=left_out,
        summary=summary,
        asked=replace(facts.asked, corrections=corrections),
        isolated=with_entry(facts.isolated, None),
        uncorrected=with_entry(facts.uncorrected, as_read if replacements else None),
        corrected=with_entry(facts.corrected, told.get(name)),
    )
    roles = _carried_over(dataset, table, left_out)
    return replace(dataset, table=table, roles=roles, facts=_checked(facts, table, roles))


def _with_ticks_read(dataset: Dataset) -> Dataset:
    """A target of ticks and blanks as yes and no, unless the user has corrected it."""
    target = dataset.roles.target
    if target in facts_of(dataset).asked.corrections:
        return dataset
    ticks = tick_box(dataset.table[target])
    return with_replacements(dataset, target, ticks) if ticks else dataset


def _read(origin: Origin, options: ReadOptions) -> Reading:
    if isinstance(origin, Upload):
        reading = read_with_notes(origin.content, options, name=origin.name)
        return reading if origin.joined is None else replace(reading, units=origin.joined.units)
    if isinstance(origin, Sample):
        return read_frame(origin.load(), options)
    return openml_sets.download(origin.id, options)


def _proposed(
    table: pd.DataFrame, target: str | None, left_out: dict[str, str]
) -> tuple[Roles, RepeatedId | None]:
    """Roles in which a repeated id gives the groups, and is not taken for the target."""
    repeated = find_repeated_id(table, besides=[target])
    if repeated is None or not repeated.sure:
        return suggest_roles(table, target, left_out=left_out), repeated
    ids = dict.fromkeys((repeated.column, *repeated.within), IDENTIFIER)
    target = suggest_roles(table, target, left_out=left_out | ids).target
    return repeated.as_groups(suggest_roles(table, target, left_out=left_out)), repeated


def _carried_over(before: Dataset, table: pd.DataFrame, left_out: dict[str, str]) -> Roles:
    """The user's choices, except for what a column's new type or values have changed."""
    old, was_left_out = before.roles, facts_of(before).left_out
    fresh = suggest_roles(table, old.target, left_out=left_out)
    changed = was_left_out.keys() ^ left_out.keys()
    features = tuple(
        name for name in table.columns if name in (fresh if name in changed else old).features
    )
    now, then = table[old.target], before.table[old.target]
    retyped = (kind_of(now), infer_task(now)) != (kind_of(then), infer_task(then))
    features = tuple(name for name in features if name != old.weights)
    return replace(old, features=features, task=fresh.task if retyped else old.task)


def _checked(facts: Facts, table: pd.DataFrame, roles: Roles) -> Facts:
    new = {roles.target, *roles.features} - facts.isolated.keys()
    isolated = facts.isolated | {name: find_isolated(table[name]) for name in table if name in new}
    facts = replace(facts, isolated=isolated, without_target=int(table[roles.target].isna().sum()))
    facts = replace(facts, without_weight=0, held_out="", classes_left_out=(), weighting=None)
    try:
        if roles.weights is not None:
            rows = trainable_rows(table, roles)
            weights = table[roles.weights].iloc[rows].to_numpy(dtype=float)
            facts = replace(
                facts,
                without_weight=len(table) - facts.without_target - len(rows),
                weighting=weighting_of(table, roles, rows),
                could_be_counts=not why_not_counts(weights, len(roles.features) + 1),
            )
        if roles.groups is not None or roles.time is not None:
            splits = folds(table, roles)
            lacking = tuple(classes_left_out(table, roles, splits[0]))
            facts = replace(
                facts, held_out=how_tested(table, roles, splits), classes_left_out=lacking
            )
        return replace(facts, problem=None, concerns=find_concerns(table, roles, isolated=isolated))
    except InputError as error:
        return replace(facts, problem=str(error), concerns=Concerns())
