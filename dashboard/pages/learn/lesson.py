"""What a lesson is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from plotly.graph_objects import Figure

from dashboard.pages.learn.controls import Control

Run: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class Lesson:
    name: str
    """A short word, which starts the names of its settings in a link."""
    title: str
    question: str
    controls: dict[str, Control]
    """By the name of ``run``'s argument."""
    run: Run
    figure: Callable[[Any], Figure]
    reading: Callable[[Any], str]
    """The result's main numbers, in a line of Markdown."""
    notice: Callable[[Any], str]
    """What to notice in the result."""
    exercise: str
    answer: Callable[[Run], str]
    """It is given ``run`` with the settings on show as its defaults."""
    extra: Callable[[Any], None] | None = None
    """Draws more of the result, further down."""

    def key(self, setting: str) -> str:
        """The setting's widget key, which is also its name in a link."""
        return f"{self.name}-{setting}"

    @property
    def defaults(self) -> dict[str, Any]:
        return {setting: control.default for setting, control in self.controls.items()}
