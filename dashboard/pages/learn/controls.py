"""The kinds of control that lessons have.

Streamlit keeps each in the visitor's own session and in the page's address, and drops any value
in a link that the control does not offer. So no link can ask for more work than the page can.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import streamlit as st

from dashboard.widgets import ui
from evinam_core.errors import InputError
from evinam_core.lessons.points import MOST_POINTS, Points, read_points, write_points

LINKED: Any = {"bind": "query-params", "persist_state": "session"}
_LONGEST_POINT = len("-4.25,-70.25 ")


@dataclass(frozen=True)
class Slider:
    label: str
    options: Sequence[float]
    default: float

    def show(self, key: str) -> float:
        return st.select_slider(
            self.label, self.options, self.default, format_func="{:g}".format, key=key, **LINKED
        )

    def reset(self, key: str) -> None:
        st.session_state[key] = self.default


@dataclass(frozen=True)
class OneOf:
    label: str
    options: Mapping[str, str]
    """Each value's title."""
    default: str

    def show(self, key: str) -> str:
        values = list(self.options)
        first, title = values.index(self.default), self.options.__getitem__
        return st.radio(self.label, values, first, format_func=title, key=key, **LINKED)

    def reset(self, key: str) -> None:
        st.session_state[key] = self.default


@dataclass(frozen=True)
class SomeOf:
    label: str
    options: Mapping[str, str]
    default: tuple[str, ...]
    help: str

    def show(self, key: str) -> list[str]:
        return st.pills(
            self.label,
            list(self.options),
            selection_mode="multi",
            wrap=True,
            help=self.help,
            default=self.default,
            format_func=self.options.__getitem__,
            key=key,
            **LINKED,
        )

    def reset(self, key: str) -> None:
        st.session_state[key] = list(self.default)


@dataclass(frozen=True)
class Clicks:
    """Points, which can be typed as well as clicked into the figure."""

    label: str
    default: Points = ()

    def show(self, key: str) -> Points:
        text = st.text_input(
            self.label,
            placeholder="Click, or type 0,20 1,-5",
            max_chars=MOST_POINTS * _LONGEST_POINT,
            key=key,
            **LINKED,
        )
        try:
            return read_points(text)
        except InputError as error:
            st.warning(f"Your points are left out. {ui.literal(error)}")
            return self.default

    def reset(self, key: str) -> None:
        st.session_state[key] = ""

    def take(self, key: str, chart: str) -> None:
        """Add the point just clicked in ``chart``, or take it away if it is there already."""
        text = st.session_state.get(key, "")
        try:
            for click in st.session_state[chart]["selection"]["points"][:1]:
                points, point = read_points(text), (click["x"], click["y"])
                others = tuple(other for other in points if other != point)
                changed = write_points(others if point in points else (*points, point))
                st.session_state[key] = write_points(read_points(changed))
        except InputError as error:
            st.toast(f"The point was not added. {ui.literal(error)}")


Control: TypeAlias = Slider | OneOf | SomeOf | Clicks


def steps(first: float, last: float, step: float) -> tuple[float, ...]:
    """Evenly spaced options, both ends included."""
    return tuple(round(first + i * step, 6) + 0.0 for i in range(round((last - first) / step) + 1))
