"""What the domain check keeps of the training rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from evinam_core.domain.clustering import Clustering
from evinam_core.domain.combinations import Combinations
from evinam_core.domain.density import Density
from evinam_core.domain.rules import Rule


@dataclass(frozen=True)
class Domain:
    """A rule for each feature alone, and a score for their combinations."""

    rules: tuple[Rule, ...]
    combinations: Combinations
    undated: Combinations | None = None
    """The score without any dates, for rows that are later than training."""
    clustering: Clustering | None = None
    """If the training rows came in groups."""
    density: Density | None = None
    """For the map. It takes no part in the flags."""

    def expecting_new(self, positions: Collection[int]) -> "Domain":
        """The same, but the features at these positions may take any value that is not missing."""
        rules = tuple(
            rule.expecting_new() if index in positions else rule
            for index, rule in enumerate(self.rules)
        )
        return replace(self, rules=rules)
