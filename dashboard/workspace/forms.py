"""What the visitor has asked for on the way to a table or a model."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dashboard.workspace.jobs import Job
from dashboard.workspace.trained import Trained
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
    """The Train page's options. They outlast any change of roles or reading.

    ``monotone`` has the directions set on the Features page. ``taken_from`` is the token of the
    last model that the options followed.
    """

    evidence: str = "counted"
    tune: bool = False
    seed: int = 0
    pairs: int = 0
    named_pairs: list[tuple[str, str]] = field(default_factory=list)
    link: str = "auto"
    exposure: str | None = None
    device: str = "auto"
    monotone: dict[str, int] = field(default_factory=dict)
    taken_from: str | None = None

    def follow(self, trained: Trained | None) -> None:
        """Take the settings of each new model, once, so that later edits stay."""
        if trained is None or trained.dataset is None or trained.picks.token == self.taken_from:
            return
        recipe, self.taken_from = trained.recipe, trained.picks.token
        pairs = recipe.settings.get("interactions", 0)
        self.pairs, self.named_pairs = (pairs, []) if isinstance(pairs, int) else (0, list(pairs))
        self.link = recipe.settings.get("link", "auto")
        self.exposure = recipe.settings.get("exposure")
        self.monotone = dict(recipe.settings.get("monotone") or {})
        self.evidence = "learned" if recipe.method == "learned" else "counted"
        self.seed, self.tune = recipe.seed, recipe.tuned


@dataclass(frozen=True)
class DirectionChange:
    """A job that trains again with ``feature`` rising (1), falling (-1) or free (0)."""

    job: Job | None
    feature: Hashable
    sign: int
