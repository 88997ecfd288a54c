"""From a sample, a file or an OpenML id to the workspace's dataset."""

from dataclasses import replace

import pandas as pd

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts, Origin, Upload
from evinam_core.data import openml_sets
from evinam_core.data.checks.isolated import Isolated, find_isolated
from evinam_core.data.concerns import Concerns, find_concerns
from evinam_core.data.read.named import possible_dates
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.repeats import RepeatedId, find_repeated_id
from evinam_core.data.roles import IDENTIFIER, Roles, columns_to_leave_out, kind_of, suggest_roles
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


def load(origin: Origin, options: ReadOptions, before: Dataset | None = None) -> Dataset:
    """Read a table and propose its roles, keeping those of ``before`` where they still apply."""
    reading = _read(origin, options)
    table = reading.table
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
    )
    return Dataset(title, table, roles, description, credit, _checked(facts, table, roles))


def with_roles(dataset: Dataset, roles: Roles) -> Dataset:
    """The same table with other roles."""
    return replace(dataset, roles=roles, facts=_checked(facts_of(dataset), dataset.table, roles))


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


def with_cells(
    dataset: Dataset,
    table: pd.DataFrame,
    name: str,
    blanked: dict[str, tuple[Isolated, pd.Series]],
) -> Dataset:
    """The same roles for ``table``, whose column ``name`` has had cells blanked or restored."""
    facts = facts_of(dataset)
    summary = facts.summary.copy()
    summary.loc[[name]] = summarise(table[[name]])
    isolated = {**facts.isolated, name: None if name in blanked else find_isolated(table[name])}
    facts = replace(facts, summary=summary, isolated=isolated, blanked=blanked)
    return replace(dataset, table=table, facts=_checked(facts, table, dataset.roles))


def _read(origin: Origin, options: ReadOptions) -> Reading:
    if isinstance(origin, Upload):
        return read_with_notes(origin.content, options, name=origin.name)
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
    """The user's choices, except for what a column's new type has changed."""
    old, was_left_out = before.roles, facts_of(before).left_out
    fresh = suggest_roles(table, old.target, left_out=left_out)
    changed = was_left_out.keys() ^ left_out.keys()
    features = tuple(
        name for name in table.columns if name in (fresh if name in changed else old).features
    )
    retyped = kind_of(table[old.target]) != kind_of(before.table[old.target])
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
