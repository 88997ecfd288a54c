"""An edit of a shape that is being drawn up, and one that a project has kept."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from evinam_core.data.columns import Column
from evinam_core.errors import InputError
from evinam_core.model.edits import Action, Edit


@dataclass
class Draft:
    """``low`` and ``high`` are as `Column.encode` has them, and None for an open end.

    ``value`` is as the chart's axis reads. ``turn`` renews the chart's widget.
    """

    feature: Hashable | None = None
    action: Action = "flat"
    low: float | None = None
    high: float | None = None
    levels: list[str] = field(default_factory=list)
    missing: bool = False
    """Whether missing values are selected: beside any ``levels``, and instead of a range."""
    value: float | None = None
    reason: str = ""
    whole: bool = False
    """Whether the whole shape is selected."""
    turn: int = 0

    def place(self, column: Column) -> Edit | None:
        """The edit without its value or reason. None until some part of the shape is selected."""
        if self.action == "remove":
            return Edit(column.name, "remove")
        if column.kind == "category" or self.missing:
            levels = (
                *(each for each in column.levels if each in self.levels),
                *[None] * self.missing,
            )
            return Edit(column.name, self.action, levels=levels) if levels else None
        if self.low is None and self.high is None and not self.whole:
            return None
        low, high = (
            None if end is None else column.decode(np.array([end])).tolist()[0]
            for end in (self.low, self.high)
        )
        return Edit(column.name, self.action, between=None if low is high is None else (low, high))

    def check(self, column: Column) -> None:
        """Refuse a range that runs backwards. Only on a cycle can it wrap round."""
        if self.low is None or self.high is None or self.missing or self.action == "remove":
            return
        if self.low > self.high and not column.period:
            raise InputError("“From” must not come after “To”.")

    def effect(self, scale: str) -> float | None:
        """The typed value, on the ``scale`` on which effects add up."""
        if self.value is None or scale == "target":
            return self.value
        factor = 1 + self.value / 100 if scale == "log" else self.value
        if factor <= 0:
            raise InputError(f"The value must be above {'−100%' if scale == 'log' else '0'}.")
        return math.log(factor)


@dataclass(frozen=True)
class KeptEdit:
    """An edit, with the target and the scale of the model that it was made for."""

    edit: Edit
    target: str
    scale: str
