"""The analyst's own work: the uploaded tables, the threshold and the marks.

It is kept with the workspace and not with the model, so it outlasts retraining.
"""

import hashlib
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from evinam_core.data.read.options import ReadOptions, value_text

ONE_IN = (1000, 500, 200, 100, 50, 20, 10)
CONFIRMED, DISMISSED = "Confirmed", "Dismissed"


@dataclass(frozen=True, eq=False)
class NewTable:
    """An uploaded file, how it is to be read, and when it ``came``, in seconds since 1970."""

    name: str
    content: bytes
    options: ReadOptions = field(default_factory=ReadOptions)
    came: float = field(default_factory=time.time)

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


@dataclass
class Review:
    """``batches`` are the screened uploads, oldest first, and ``current`` is the key of one.

    ``marks`` and ``expected`` go by their table's key, so they can reach no other table.
    ``expected`` names the features whose new values raise no flag. ``failure`` is the last upload
    that could not be screened, with the reason.
    """

    batches: list[NewTable] = field(default_factory=list)
    current: str | None = None
    failure: tuple[NewTable, str] | None = None
    on_upload: bool = False
    one_in: int = 100
    expected: dict[str, tuple[Hashable, ...]] = field(default_factory=dict)
    marks: dict[str, Marks] = field(default_factory=dict)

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
        if self.current == key:
            self.current = self.batches[-1].key if self.batches else None

    def expected_in(self, key: str | None) -> frozenset[Hashable]:
        return frozenset(self.expected.get(key or "", ()))

    def expect(self, key: str, feature: Hashable, wanted: bool) -> None:
        others = tuple(name for name in self.expected.get(key, ()) if name != feature)
        self.expected[key] = (*others, feature) if wanted else others
