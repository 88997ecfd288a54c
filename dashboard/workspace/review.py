"""The analyst's own work: the uploaded tables, the threshold and the marks.

It is kept with the workspace and not with the model, so it outlasts retraining.
"""

import hashlib
import time
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.workspace.declared import Valid
from evinam_core.data.read.options import ReadOptions, value_text

ONE_IN = (1000, 500, 200, 100, 50, 20, 10)
CONFIRMED, DISMISSED = "Confirmed", "Dismissed"


@dataclass(frozen=True, eq=False)
class NewTable:
    """An uploaded file, how it is to be read, and when it ``came``, in seconds since 1970.

    ``made_up`` says how an example batch was made, and is empty for a real one.
    """

    name: str
    content: bytes
    options: ReadOptions = field(default_factory=ReadOptions)
    came: float = field(default_factory=time.time)
    made_up: str = ""

    @cached_property
    def key(self) -> str:
        """The same whenever the same file is read in the same way."""
        digest = hashlib.sha256(self.content)
        digest.update(repr(self.options).encode())
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Followed:
    """Of the ``marked`` rows of the earlier table ``title``, so many were ``found`` again."""

    title: str
    found: int
    marked: int


@dataclass
class Marks:
    """One table's decisions and notes, by the row's position in that table.

    ``ids`` has what the column ``id_column`` holds in the marked rows.
    """

    title: str
    decisions: dict[int, str] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)
    id_column: str | None = None
    ids: dict[int, str] = field(default_factory=dict)
    followed: Followed | None = None

    def decide(self, row: int, decision: str | None) -> None:
        _put(self.decisions, row, decision)

    def note(self, row: int, text: str) -> None:
        _put(self.notes, row, text.strip())

    def rows(self) -> list[int]:
        return sorted({*self.decisions, *self.notes})

    def identify(self, ids: pd.Series) -> None:
        """Note the marked rows' cells in the table's id column."""
        if self.id_column != str(ids.name):
            self.id_column, self.ids = str(ids.name), {}
        for row in self.rows():
            if row not in self.ids and row < len(ids):
                self.ids[row] = "" if pd.isna(ids.iloc[row]) else value_text(ids.iloc[row])

    def frame(self, rows: pd.Index) -> pd.DataFrame:
        """The ``mark`` and ``note`` of each of ``rows``, empty where there is none."""
        columns = {"mark": self.decisions, "note": self.notes}
        return pd.DataFrame(
            {
                name: pd.Series(texts, dtype=object).reindex(rows, fill_value="")
                for name, texts in columns.items()
            }
        )


def _put(texts: dict[int, str], row: int, text: str | None) -> None:
    if text:
        texts[row] = text
    else:
        texts.pop(row, None)


@dataclass(frozen=True)
class Score:
    """A batch's score beside the expected one, and whether it is ``worse`` beyond chance."""

    value: float
    reference: float
    interval: tuple[float, float] | None
    worse: bool


@dataclass(frozen=True)
class Judged:
    """What the history keeps of a `BatchVerdict`. ``model`` is the token of the model's picks.

    ``parts`` are the columns' parts of the change in the average prediction. For a classifier,
    those and the bias are each about one class.
    """

    model: str
    made_from: str
    target: str
    status: str
    rows: int
    scores: dict[str, Score]
    parts: dict[str, float]
    bias_class: str | None = None
    parts_class: str | None = None


@dataclass(frozen=True)
class Retrained:
    """The last retraining. ``old`` and ``new`` are the tokens of the two models' picks.

    Of the ``added`` rows, ``tested`` were held out. ``errors`` has the ``measure`` of the new model
    and of the old on those, then the 95% interval of the difference. It is empty with too few.
    """

    old: str
    new: str
    added: int
    faulty: int
    tested: int
    measure: str = ""
    errors: tuple[float, ...] = ()


@dataclass
class Review:
    """``batches`` are the screened uploads, oldest first, and ``current`` is the key of one.

    ``marks`` and ``expected`` go by their table's key, so they can reach no other table.
    ``expected`` names the features whose new values raise no flag. ``failure`` is the last upload
    that could not be screened, with the reason. ``valid`` goes by a column's name.

    By a batch's key, ``corrects`` has the key of the earlier batch that it is a version of, and
    ``teaches`` the target of which it has true values.
    """

    batches: list[NewTable] = field(default_factory=list)
    current: str | None = None
    failure: tuple[NewTable, str] | None = None
    on_upload: bool = False
    one_in: int = 100
    expected: dict[str, tuple[Hashable, ...]] = field(default_factory=dict)
    marks: dict[str, Marks] = field(default_factory=dict)
    valid: dict[str, Valid] = field(default_factory=dict)
    corrects: dict[str, str] = field(default_factory=dict)
    teaches: dict[str, str] = field(default_factory=dict)
    judged: dict[str, Judged] = field(default_factory=dict)
    retrained: Retrained | None = None

    @property
    def rate(self) -> float:
        """The false-alarm rate."""
        return 1 / self.one_in

    @property
    def upload(self) -> NewTable | None:
        """The batch that the pages show."""
        return next((batch for batch in self.batches if batch.key == self.current), None)

    def add(self, upload: NewTable) -> None:
        """Keep ``upload``, unless it is kept already, and show it."""
        if all(batch.key != upload.key for batch in self.batches):
            self.batches = [*self.batches, upload]
        self.show(upload.key)

    def show(self, key: str) -> None:
        self.current, self.on_upload, self.failure = key, True, None

    def remove(self, key: str) -> None:
        """Forget a batch and its marks. If it was on show, the latest other one takes its place."""
        self.batches = [batch for batch in self.batches if batch.key != key]
        self.marks.pop(key, None)
        self.expected.pop(key, None)
        self.teaches.pop(key, None)
        self.judged.pop(key, None)
        if self.current == key:
            self.current = self.batches[-1].key if self.batches else None

    def latest_versions(self, among: Container[str] | None = None) -> list[NewTable]:
        """The real batches in the order in which they first came, each in its latest version."""
        real = (batch for batch in self.batches if not batch.made_up)
        real = (batch for batch in real if among is None or batch.key in among)
        return list({self.corrects.get(batch.key, batch.key): batch for batch in real}.values())

    def confirmed(self, key: str, n_rows: int) -> np.ndarray:
        """Mark the rows of a table whose flags were confirmed."""
        decisions = dict(self.marks[key].decisions) if key in self.marks else {}
        return np.isin(np.arange(n_rows), [r for r in decisions if decisions[r] == CONFIRMED])

    def expected_in(self, key: str | None) -> frozenset[Hashable]:
        return frozenset(self.expected.get(key or "", ()))

    def expect(self, key: str, feature: Hashable, wanted: bool) -> None:
        others = tuple(name for name in self.expected.get(key, ()) if name != feature)
        self.expected[key] = (*others, feature) if wanted else others
