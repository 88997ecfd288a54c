"""What a project holds. docs/projects.md describes the format."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Self

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.draft import KeptEdit
from dashboard.workspace.forms import TrainOptions
from dashboard.workspace.review import Review
from dashboard.workspace.state import Workspace
from dashboard.workspace.store.errors import require
from dashboard.workspace.trained import Trained

VERSION = 1
PART_NAME = re.compile(r"[0-9a-f]{32}\.(json|parquet|evinam|bin)")


def part_name(content: bytes, suffix: str) -> str:
    """A part is named after its content, so it is written once and any damage shows."""
    return f"{hashlib.sha256(content).hexdigest()[:32]}.{suffix}"


def check_intact(contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        require(name == part_name(content, name.rpartition(".")[2]), "bytes in it have changed")


@dataclass(frozen=True)
class Project:
    """The root record: the attributes of a `Workspace` that are stored."""

    dataset: Dataset | None = None
    trained: Trained | None = None
    others: tuple[Trained, ...] = ()
    earlier: tuple[Trained, ...] = ()
    review: Review = field(default_factory=Review)
    train_options: TrainOptions = field(default_factory=TrainOptions)
    selected_row: int | None = None
    edits: tuple[KeptEdit, ...] = ()

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        with workspace._lock:  # Or a job could deliver a model between two of the attributes.
            return cls(**{each.name: getattr(workspace, each.name) for each in fields(cls)})

    def workspace(self, name: str) -> Workspace:
        workspace = Workspace()
        workspace.name = name
        for each in fields(self):
            setattr(workspace, each.name, getattr(self, each.name))
        return workspace

    @property
    def is_empty(self) -> bool:
        return self.dataset is None and self.trained is None

    @property
    def models(self) -> tuple[Trained, ...]:
        return *self.earlier, *self.others, *filter(None, [self.trained])

    @property
    def description(self) -> str:
        """Such as "1,704 rows, 2 models, 1 marked row"."""
        counts = {
            "row": 0 if self.dataset is None else len(self.dataset.table),
            "model": len(self.models),
            "screened table": len(self.review.batches),
            "marked row": sum(len(marks.rows()) for marks in [*self.review.marks.values()]),
        }
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n)
