"""The analyst's own work: the uploaded table, the threshold and the marks.

It is kept with the workspace and not with the model, so it outlasts retraining.
"""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from evinam_core.data.read.options import ReadOptions

ONE_IN = (1000, 500, 200, 100, 50, 20, 10)
CONFIRMED, DISMISSED = "Confirmed", "Dismissed"


@dataclass(frozen=True, eq=False)
class NewTable:
    """An uploaded file, and how it is to be read."""

    name: str
    content: bytes
    options: ReadOptions = field(default_factory=ReadOptions)

    @cached_property
    def key(self) -> str:
        """The same whenever the same file is read in the same way."""
        digest = hashlib.sha256(self.content)
        digest.update(repr(self.options).encode())
        return digest.hexdigest()[:16]


@dataclass
class Marks:
    """One table's decisions and notes, by the row's position in that table."""

    title: str
    decisions: dict[int, str] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)

    def decide(self, row: int, decision: str | None) -> None:
        _put(self.decisions, row, decision)

    def note(self, row: int, text: str) -> None:
        _put(self.notes, row, text.strip())

    def rows(self) -> list[int]:
        return sorted({*self.decisions, *self.notes})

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
    """``marks`` go by a digest of their table's content, so they can reach no other table.

    ``expected`` names the features whose new values raise no flag. ``failure`` is the last upload
    that could not be screened, with the reason.
    """

    upload: NewTable | None = None
    failure: tuple[NewTable, str] | None = None
    on_upload: bool = False
    one_in: int = 100
    expected: frozenset[Hashable] = frozenset()
    marks: dict[str, Marks] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        """The false-alarm rate."""
        return 1 / self.one_in

    def expect(self, feature: Hashable, wanted: bool) -> None:
        self.expected = self.expected | {feature} if wanted else self.expected - {feature}
