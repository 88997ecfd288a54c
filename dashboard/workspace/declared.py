"""The valid ranges and labels that the user has declared for a project's columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.workspace.trained import Trained
from evinam_core.data.columns import Column


@dataclass(frozen=True)
class Valid:
    """For a column of this ``kind``: its ``labels``, or else its ends as `Column.encode` has them.

    With neither, it takes back what a model from a file had declared.
    """

    kind: str
    labels: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None

    def for_model(self, column: Column) -> Any:
        """As a model's ``declaring`` takes it."""
        if self.low is None and self.high is None:
            return list(self.labels) or None
        ends = (self.low, self.high)
        return tuple(None if end is None else column.decode(np.array([end]))[0] for end in ends)


def declared(trained: Trained, valid: Mapping[str, Valid]) -> Trained:
    """The model with those declarations that suit its columns. The others wait for a later one."""
    if not valid:
        return trained
    wanted = {
        column.name: each.for_model(column)
        for column in trained.model.columns_
        if (each := valid.get(str(column.name))) and each.kind == column.kind
    }
    model = trained.glass_box.declaring(wanted)
    if model.declared_ == trained.glass_box.declared_:
        return trained
    return trained.with_twin(model)
