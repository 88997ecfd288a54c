"""What a fit keeps of its training rows for edits. Most fits, such as folds, never need it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evinam_core.model import budgets
from evinam_core.model.edits import Profile
from evinam_core.model.fitted import Fitted
from evinam_core.model.profile import TrainingRows, can_be_edited, profile_of
from evinam_core.training.problem import Problem


@dataclass(eq=False)
class KeptRows:
    """The rows stay in memory only: a pickle of the model has just their `Profile`."""

    rows: TrainingRows | None = None
    """All of them, if they are few enough to keep."""
    source: Profile | tuple[Fitted, TrainingRows] | None = None
    """The profile or, until its first use, what it is made from."""

    @classmethod
    def of(cls, fitted: Fitted, problem: Problem) -> Self:
        if not can_be_edited(fitted):
            return cls()
        n, width = len(problem.y), len(problem.values)
        weights = np.ones(n) if problem.weights is None else problem.weights.cpu().numpy()
        rows = TrainingRows(problem.values, weights)
        if min(n, budgets.PROFILE_ROWS) * width > budgets.CELLS_KEPT_FOR_PROFILE:
            return cls(None, profile_of(fitted, rows))
        keeps_all = n * width <= budgets.CELLS_KEPT_FOR_EDITS
        rows = rows if keeps_all else rows.thinned(budgets.PROFILE_ROWS)
        # The columns can be views of the user's table, which may change.
        rows = TrainingRows([column.copy() for column in rows.values], rows.weights.copy())
        return cls(rows if keeps_all else None, (fitted, rows))

    def with_profile(self, fitted: Fitted) -> Fitted:
        """The model, ready to be edited or saved. One from a file stays as it is."""
        return fitted if self.source is None else replace(fitted, profile=self._profile())

    def _profile(self) -> Profile | None:
        if isinstance(source := self.source, tuple):
            self.source = source = profile_of(*source)
        return source

    def __reduce__(self) -> tuple[type, tuple[None, Profile | None]]:
        return KeptRows, (None, self._profile())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
