"""Adding screened batches to a project's table, so that a model can learn from them.

The result is a table like any upload: a Parquet file of uncorrected cells, with the same
corrections on top. So it is stored, corrected and read again as any other is.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.workspace import loading, screening
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.equivalence import used_columns
from dashboard.workspace.facts import Joined, Upload
from dashboard.workspace.pairing import UNPAIRED, pair_rows
from dashboard.workspace.review import NewTable, Review
from dashboard.workspace.trained import Trained
from evinam_core.data.columns import label_key, match_columns
from evinam_core.data.read.options import ReadOptions, value_text
from evinam_core.data.roles import kind_of
from evinam_core.data.tables import read_frame
from evinam_core.errors import InputError

_FIRST_TABLE = ""


def parts_of(dataset: Dataset) -> Joined:
    """What a table is made of. Until a batch is added, that is one part."""
    facts = loading.facts_of(dataset)
    if isinstance(facts.origin, Upload) and facts.origin.joined is not None:
        return facts.origin.joined
    return Joined(dataset.title, {_FIRST_TABLE: len(dataset.table)}, facts.units)


def seen_rows(trained: Trained, batch: NewTable, rows: pd.DataFrame) -> np.ndarray:
    """Mark the ``rows`` of a batch that the model's table has, as they are or corrected."""
    if (dataset := trained.dataset) is None:
        return np.zeros(len(rows), bool)

    def find() -> np.ndarray:
        sizes = parts_of(dataset).rows
        if batch.key in sizes:
            return np.ones(len(rows), bool)
        return _rows_in(dataset.table, sizes, rows, dataset)

    return trained.cache.get("seen rows", batch.key, find, most=4)


def _rows_in(
    table: pd.DataFrame, sizes: dict[str, int], rows: pd.DataFrame, dataset: Dataset
) -> np.ndarray:
    """Each part is paired apart, since a file that grows month by month repeats whole parts."""
    seen, start = np.zeros(len(rows), bool), 0
    names = [*dataset.roles.features, dataset.roles.target]
    for size in sizes.values():
        pairs = pair_rows(table[names].iloc[start : start + size], rows[names])
        seen[pairs[pairs != UNPAIRED]] = True
        start += size
    return seen


def waiting(trained: Trained, review: Review) -> list[NewTable]:
    """The latest versions of the real batches that have true values and have not been added."""
    if (dataset := trained.dataset) is None:
        return []
    added = parts_of(dataset).rows
    return [
        batch
        for batch in review.latest_versions()
        if batch.key not in added
        and dataset.roles.target == review.teaches.get(batch.key)
        and _has_new_rows(trained, review, batch)
    ]


def _has_new_rows(trained: Trained, review: Review, batch: NewTable) -> bool:
    """A batch that was new to the model that judged it, and corrects none, is not read again."""
    if batch.key in review.judged and batch.key not in review.corrects:
        return True

    def unseen() -> np.ndarray:
        try:
            read = screening.read_upload(trained, batch)[0]
        except InputError:  # It does not suit this model.
            return np.empty(0, bool)
        labelled = read.table[read.roles.target].notna().to_numpy()
        return labelled & ~seen_rows(trained, batch, read.table)

    rows = trained.cache.get("unseen rows", batch.key, unseen, most=len(review.batches))
    return bool((rows & ~review.confirmed(batch.key, len(rows))).any())


def enlarge(trained: Trained, review: Review) -> tuple[Dataset, int, int]:
    """The table with the `waiting` batches; how many rows it gained; and how many were faulty.

    The new rows come last. Old or new, a row whose flag was confirmed is left out.
    """
    dataset = trained.dataset
    assert dataset is not None
    facts, before = loading.facts_of(dataset), parts_of(dataset)
    sound = ~review.confirmed(screening.own_key(trained), len(dataset.table))
    part_of_row = np.repeat(np.arange(len(before.rows)), list(before.rows.values()))
    counts = np.bincount(part_of_row[sound], minlength=len(before.rows)).tolist()
    sizes, faulty = dict(zip(before.rows, counts, strict=True)), int((~sound).sum())
    old = loading.uncorrected_table(dataset)[sound]
    known, pieces = dataset.table[sound], []
    for batch in waiting(trained, review):
        read, written, _ = screening.read_upload(trained, batch)
        labelled = read.table[dataset.roles.target].notna().to_numpy()
        new = labelled & ~_rows_in(known, sizes, read.table, dataset)
        confirmed = review.confirmed(batch.key, len(new))
        faulty += int((new & confirmed).sum())
        new &= ~confirmed
        if new.any():
            pieces.append(_as_in(old, dataset, batch, read.table, written)[new])
            known = pd.concat([known, read.table[new]], ignore_index=True)
            sizes[batch.key] = int(new.sum())
    if not pieces:
        raise InputError("The batches have no row with a true value that is both new and sound.")

    table = pd.DataFrame({name: _stacked(old[name], pieces) for name in old})
    count = len(sizes) - 1
    title = f"{before.title} and {count:,} batch{'es' * (count != 1)}"
    origin = Upload(title, table.to_parquet(index=False), replace(before, rows=sizes))
    options = ReadOptions(types=facts.asked.types, corrections=facts.asked.corrections)
    enlarged = loading.with_roles(loading.load(origin, options, dataset), dataset.roles)
    told = loading.facts_of(enlarged)
    if facts.repeated is None:  # The question of a repeated id is not asked again.
        told = replace(told, repeated=None)
    return replace(enlarged, credit=dataset.credit, facts=told), sum(map(len, pieces)), faulty


def _as_in(
    old: pd.DataFrame, dataset: Dataset, batch: NewTable, typed: pd.DataFrame, written: pd.DataFrame
) -> pd.DataFrame:
    """A batch with the columns of ``old``, uncorrected as those are."""
    roles, facts = dataset.roles, loading.facts_of(dataset)
    ready = {roles.target, *roles.features} - facts.asked.corrections.keys()
    columns = {name: typed[name] for name in ready}
    for name in old.columns.difference(list(ready)):
        try:
            (at,) = match_columns([name], list(written.columns), "It has no column {}.")
            kind = kind_of(old[name])
            options = ReadOptions(
                decimal=batch.options.decimal,
                day_first=batch.options.day_first,
                types={} if kind == "clock" else {name: kind},
            )
            columns[name] = read_frame(written.iloc[:, at].to_frame(name), options).table[name]
        except InputError as error:
            if name in used_columns(dataset):
                raise InputError(f"{batch.name} cannot be added. {error}") from error
    return pd.DataFrame(columns).reindex(columns=old.columns)


def _stacked(old: pd.Series, pieces: list[pd.DataFrame]) -> pd.Series:
    """One column of the old rows and the new. A label keeps its old spelling and its place."""
    new = [piece[old.name] for piece in pieces]
    if kind_of(old) != "category":
        zone = old.dt.tz if kind_of(old) == "date" else None
        if kind_of(old) == "date":
            new = [pd.to_datetime(cells, utc=True).dt.tz_convert(zone) for cells in new]
        # An empty piece has no type of its own, and must not change the column's.
        empty = old.iloc[:0].reindex
        new = [cells if cells.notna().any() else empty(cells.index) for cells in new]
        return pd.concat([old, *new], ignore_index=True)
    coded = old.astype("category")
    levels = dict.fromkeys(map(value_text, coded.cat.categories))
    spelled = {label_key(level): level for level in levels}

    def label(value: object) -> str:
        text = value_text(value)
        return text if text in levels else spelled.setdefault(label_key(text), text)

    cells = pd.concat([each.astype(object) for each in (old, *new)], ignore_index=True)
    cells = cells.map(label, na_action="ignore")
    added = [each for each in cells.dropna().unique() if each not in levels]
    if old.dtype == bool and not added and cells.notna().all():
        return cells == value_text(True)
    # A new label has no known place in an order.
    ordered = bool(coded.cat.ordered) and not added
    return pd.Series(pd.Categorical(cells, [*levels, *added], ordered=ordered))
