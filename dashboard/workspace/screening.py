"""The tables that can be screened: a model's held-out rows, and an uploaded file.

Each is scored once per model. A *row* is a position in the whole table, as on the Rows page. A
*position* counts among the screened rows only.
"""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.widgets.picks import cached
from dashboard.widgets.session import review
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Upload
from dashboard.workspace.loading import facts_of
from dashboard.workspace.review import ONE_IN, Marks, NewTable
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import Roles
from evinam_core.data.tables import read_with_notes
from evinam_core.diagnostics.hand_off import hand_off_curve, uncertainties_and_errors
from evinam_core.domain.flags import flooding
from evinam_core.domain.ranking import Ranking
from evinam_core.domain.screening import naming_column, read_for, score_rows
from evinam_core.errors import InputError

_FEWEST_TARGETS = 10
_MOST_LENIENT = 1 / min(ONE_IN)


@dataclass(frozen=True, eq=False)
class Screened:
    """Scored rows of ``source.dataset``. ``written`` gives that table as its file had it.

    ``results`` is indexed by row, in order, and has reasons for the most lenient threshold.
    """

    source: Trained
    dataset: Dataset
    key: str
    written: Callable[[], pd.DataFrame]
    notes: tuple[str, ...]
    results: pd.DataFrame
    ranking: Ranking
    shifts: pd.DataFrame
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

    @cached_property
    def flooding(self) -> list[Hashable]:
        return flooding(self.results, self._values())

    def expecting(self, features: frozenset[Hashable]) -> "Screened":
        """The same rows, not flagged for new values of ``features``."""
        if features.isdisjoint(self.dataset.roles.features):
            return self

        def again() -> Screened:
            model = self.source.model.expecting_new(features)
            results = self.results.assign(**model.check_domain(self._values(), _MOST_LENIENT))
            return replace(self, results=results, ranking=Ranking.of(results))

        return cached(self.source, "expecting", features, again)

    def _values(self) -> pd.DataFrame:
        table = self.dataset.table[list(self.dataset.roles.features)]
        return table if self.uploaded else table.iloc[self.rows]

    def marks(self) -> Marks:
        return review().marks.setdefault(self.key, Marks(self.dataset.title))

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


def held_out(trained: Trained) -> Screened:
    """The rows that ``trained`` was tested on."""
    dataset, split = trained.dataset, trained.split
    assert dataset is not None and split is not None

    def written() -> pd.DataFrame:
        facts = facts_of(dataset)
        if isinstance(facts.origin, Upload):
            return read_with_notes(facts.origin.content, facts.asked).written
        return dataset.table

    def screen() -> Screened:
        hashes = pd.util.hash_pandas_object(dataset.table, index=False).to_numpy()
        key = hashlib.sha256(hashes.tobytes()).hexdigest()[:16]
        return _screen(trained, dataset.table.iloc[np.sort(split.test)], key, written, ())

    return cached(trained, "held out", None, screen)


def uploaded(trained: Trained, upload: NewTable) -> Screened | str:
    """The file's rows, or else why the model cannot screen them.

    Its ``source`` pairs the model with this table, so that the Rows page can show its rows.
    """
    if (kept := trained.cache.get("uploaded")) and kept[0] == upload.key:
        return kept[1]
    try:
        result: Screened | str = _read(trained, upload)
    except InputError as error:
        result = str(error)
    if isinstance(result, Screened) or upload is review().upload:
        trained.cache["uploaded"] = upload.key, result
    return result


def _read(trained: Trained, upload: NewTable) -> Screened:
    model = trained.model
    written, typed, notes = read_for(
        model, upload.content, name=upload.name, **asdict(upload.options)
    )
    table = typed.reset_index(drop=True)
    names = naming_column(model, written, trained.dataset and trained.dataset.roles.row_names)
    if names is not None:
        table[names] = written[names].array
    if model.target_name_ not in table:
        table[model.target_name_] = np.nan
    features = tuple(column.name for column in model.columns_)
    roles = Roles(
        model.target_name_,
        features,
        "classification" if trained.is_classifier else "regression",
        names,
    )
    dataset = Dataset(upload.name, table, roles)
    return _screen(Trained(model, dataset), table, upload.key, lambda: written, notes)


def _screen(
    source: Trained,
    rows: pd.DataFrame,
    key: str,
    written: Callable[[], pd.DataFrame],
    notes: tuple[str, ...],
) -> Screened:
    model, dataset = source.model, source.dataset
    assert dataset is not None
    values, truth = rows[list(dataset.roles.features)], rows[dataset.roles.target]
    results = score_rows(model, values, _MOST_LENIENT)
    targets, hand_off = int(truth.notna().sum()), None
    if targets >= _FEWEST_TARGETS:
        hand_off = hand_off_curve(*uncertainties_and_errors(model, values, truth))
    ranking, shifts = Ranking.of(results), model.column_shifts(values)
    return Screened(
        source, dataset, key, written, notes, results, ranking, shifts, hand_off, targets
    )
