"""The tables that can be screened: a model's held-out rows, and an uploaded file.

Each is scored once per model. A *row* is a position in the whole table, as on the Rows page. A
*position* counts among the screened rows only.
"""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Upload
from dashboard.workspace.loading import facts_of, uncorrected_table
from dashboard.workspace.picks import Picks
from dashboard.workspace.review import ONE_IN, Marks, NewTable, Review
from dashboard.workspace.trained import Trained
from evinam_core.data.examples import groups_in
from evinam_core.data.originals import original_rows
from evinam_core.data.roles import Roles
from evinam_core.data.write.chunks import as_arrow
from evinam_core.diagnostics.hand_off import hand_off_curve, uncertainties_and_errors
from evinam_core.domain.ranking import Ranking
from evinam_core.domain.screened import Screened
from evinam_core.domain.screening import naming_column, read_for, score_rows
from evinam_core.domain.unreadable import quote_unreadable
from evinam_core.errors import InputError

_FEWEST_TARGETS = 10
_MOST_LENIENT = 1 / min(ONE_IN)


@dataclass(frozen=True, eq=False)
class ReviewTable:
    """Scored rows of ``source.dataset``. ``written`` gives that table as its file had it."""

    source: Trained
    dataset: Dataset
    key: str
    written: Callable[[], pd.DataFrame]
    notes: tuple[str, ...]
    screening: Screened
    hand_off: pd.DataFrame | None
    targets: int

    @property
    def uploaded(self) -> bool:
        return self.source.split is None

    @property
    def title(self) -> str:
        return self.dataset.title if self.uploaded else f"Held-out rows of {self.dataset.title}"

    @cached_property
    def rows(self) -> np.ndarray:
        return self.results.index.to_numpy()

    @property
    def results(self) -> pd.DataFrame:
        """Indexed by row, in order, with reasons for the most lenient threshold."""
        return self.screening.verdicts

    @property
    def ranking(self) -> Ranking:
        return self.screening.ranking

    def expecting(self, features: frozenset[Hashable]) -> "ReviewTable":
        """The same rows, not flagged for new values of ``features``."""
        if features.isdisjoint(self.dataset.roles.features):
            return self

        def again() -> ReviewTable:
            model, values = self.source.glass_box.expecting_new(features), self.screening.values
            results = self.results.assign(**model.check_domain(values, _MOST_LENIENT))
            if self.uploaded:
                results = quote_unreadable(results, model, values, self.written())
            return replace(self, screening=replace(self.screening, verdicts=results))

        return self.source.cache.get("expecting", features, again)

    def marks_in(self, review: Review) -> Marks:
        """This table's marks. Their rows' ids are noted, for when the table is not at hand."""
        marks = review.marks.setdefault(self.key, Marks(self.dataset.title))
        if (column := self.dataset.roles.row_names) is not None:
            marks.identify(self.dataset.table[column])
        return marks

    def ranked(self, rows: list[int]) -> np.ndarray:
        """The positions of those of ``rows`` that were screened, the oddest first."""
        positions = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        positions = positions[self.rows[positions] == rows]
        return self.ranking.order[np.unique(self.ranking.ranks[positions])]

    def at(self, positions: np.ndarray, rate: float) -> pd.DataFrame:
        """The results at ``positions``, as they are at the false-alarm ``rate``."""
        results = self.results.iloc[positions]
        flagged = results["p_value"] <= rate
        return results.assign(flagged=flagged, reason=results["reason"].where(flagged, ""))


def own_key(trained: Trained) -> str:
    """The key of a model's own table. Corrections, types and roles move no row, and leave it."""
    dataset = trained.dataset
    assert dataset is not None

    def digest() -> str:
        facts = facts_of(dataset)
        if isinstance(facts.origin, Upload):
            content = facts.origin.content
        elif facts.origin is not None:
            content = f"{dataset.title} {dataset.description}".encode()
        else:
            table = uncorrected_table(dataset)
            content = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()
        hashed = hashlib.sha256(content)
        hashed.update(repr((facts.used.sheet, facts.used.header_row, len(dataset.table))).encode())
        return hashed.hexdigest()[:16]

    return trained.cache.get("key", None, digest)


def held_out(trained: Trained) -> ReviewTable:
    """The rows of the first split, screened by the fit that did not see them.

    The model itself has learned from every row, so it would find none of them odd.
    """
    dataset, split = trained.dataset, trained.split
    assert dataset is not None and split is not None

    def written() -> pd.DataFrame:
        facts = facts_of(dataset)
        if isinstance(facts.origin, Upload):
            return original_rows(facts.origin.content, facts.asked)
        return dataset.table

    def screen() -> ReviewTable:
        key = own_key(trained)
        rows = dataset.table.iloc[np.sort(split.test)]
        unseen = trained.unseen_by(split.test[0])
        assert unseen is not None
        if declared := trained.glass_box.declared_:
            unseen = unseen.with_twin(unseen.glass_box.declaring(declared))
        return _screen(unseen, rows, groups_in(rows, dataset.roles.groups), key, written, ())

    return trained.cache.get("held out", None, screen)


def uploaded(trained: Trained, upload: NewTable, *, current: bool = False) -> ReviewTable | str:
    """The file's rows, or else why the model cannot screen them.

    Its ``source`` pairs the model with this table, so that the Rows page can show its rows. A
    failure is cached only for the review's ``current`` upload, so that a bad file does not
    displace a good one.
    """
    if isinstance(kept := trained.cache.peek("uploaded", upload.key), ReviewTable | str):
        return kept
    try:
        result: ReviewTable | str = _read(trained, upload)
    except InputError as error:
        result = str(error)
    if isinstance(result, ReviewTable):
        trained.picks.of_upload[upload.key] = result.source.picks
    if isinstance(result, ReviewTable) or current:
        trained.cache.put("uploaded", upload.key, result)
    return result


def read_upload(
    trained: Trained, upload: NewTable
) -> tuple[Dataset, pd.DataFrame, tuple[str, ...]]:
    """The file in the model's terms, its cells as written, and notes on how they were read."""
    model = trained.glass_box
    written, typed, notes = read_for(
        model, upload.content, name=upload.name, **asdict(upload.options)
    )
    table = typed.reset_index(drop=True)
    names = naming_column(model, written, trained.dataset and trained.dataset.roles.row_names)
    if names is not None:
        table[names] = pd.arrays.ArrowExtensionArray(as_arrow(written[names]))
    if model.target_name_ not in table:
        table[model.target_name_] = np.nan
    features = tuple(cast(str, column.name) for column in model.columns_)
    roles = Roles(model.target_name_, features, model.task, names)
    return Dataset(upload.name, table, roles), written, notes


def _read(trained: Trained, upload: NewTable) -> ReviewTable:
    model = trained.glass_box
    dataset, written, notes = read_upload(trained, upload)
    source = Trained(model, dataset, picks=trained.picks.of_upload.get(upload.key, Picks()))
    groups = groups_in(written, model.groups_name_)
    return _screen(source, dataset.table, groups, upload.key, lambda: written, notes)


def _screen(
    source: Trained,
    rows: pd.DataFrame,
    groups: np.ndarray | None,
    key: str,
    written: Callable[[], pd.DataFrame],
    notes: tuple[str, ...],
) -> ReviewTable:
    model, dataset = source.glass_box, source.dataset
    assert dataset is not None
    values, truth = rows[list(dataset.roles.features)], rows[dataset.roles.target]
    cells = written() if source.split is None else None
    screening = Screened(model, values, score_rows(model, values, _MOST_LENIENT, cells), groups)
    targets, hand_off = int(truth.notna().sum()), None
    if targets >= _FEWEST_TARGETS:
        hand_off = hand_off_curve(*uncertainties_and_errors(model, values, truth))
    return ReviewTable(source, dataset, key, written, notes, screening, hand_off, targets)
