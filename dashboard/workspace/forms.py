"""What the visitor has asked for on the way to a table or a model."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dashboard.workspace.jobs import Job
from evinam_core.data.read.options import ReadOptions

if TYPE_CHECKING:
    from dashboard.workspace.facts import Origin
    from evinam_core.data.openml_sets import About, Listing


@dataclass(frozen=True)
class LoadFailure:
    """A load that did not work, kept so that it can be tried again with other options."""

    origin: "Origin"
    options: ReadOptions
    message: str
    fixable: bool


@dataclass
class OpenMLSearch:
    """The last search. ``described`` has, by id, OpenML's description or why there is none."""

    matches: "list[Listing]" = field(default_factory=list)
    described: "dict[int, About | str]" = field(default_factory=dict)


@dataclass
class TrainOptions:
    """The Train page's options. ``taken_from`` identifies the model or data that last set them."""

    evidence: str = "counted"
    tune: bool = False
    seed: int = 0
    pairs: int = 0
    named_pairs: list[tuple[str, str]] = field(default_factory=list)
    link: str = "auto"
    exposure: str | None = None
    device: str = "auto"
    taken_from: Hashable = None


@dataclass(frozen=True)
class DirectionChange:
    """A job that trains again with ``feature`` rising (1), falling (-1) or free (0)."""

    job: Job | None
    feature: Hashable
    sign: int
