"""Widgets that show and change a model's `Picks`."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace.trained import Trained
from evinam_core.plots.terms import draws_chances
from evinam_core.text.formatting import format_value

K = TypeVar("K")
V = TypeVar("V")
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)


def widget_key(trained: Trained, name: Hashable) -> str:
    """A key that no other model's widgets have."""
    return f"{trained.picks.token}:{name}"


def showing(trained: Trained, name: Hashable, value: Any, take: Callable[[Any], None]) -> Any:
    """Arguments for a widget that shows ``value``, and hands a new one to ``take``."""
    key = widget_key(trained, name)
    ui.set_widget(key, value)
    return {"key": key, "on_change": lambda: take(st.session_state.get(key, value))}


def kept(trained: Trained, name: str, default: object = None) -> Any:
    """Arguments for a widget that shows the field ``name`` of the picks, or else ``default``."""
    value = getattr(trained.picks, name)
    take = partial(setattr, trained.picks, name)
    return showing(trained, name, default if value is None else value, take)


def kept_in(trained: Trained, name: str, values: dict[K, V], key: K, default: V) -> Any:
    """Like `kept`, for one entry of ``values``."""
    return showing(trained, (name, key), values.get(key, default), partial(values.__setitem__, key))


def kept_in_popover(trained: Trained, name: str) -> Any:
    """Like `kept`, but the caller passes the kept value as the widget's default.

    A popover's widgets start only when it opens, and so miss a value that was set before.
    """
    key = widget_key(trained, name)
    return {"key": key, "on_change": lambda: setattr(trained.picks, name, st.session_state[key])}


def ranked_features(trained: Trained) -> list[Any]:
    """The model's features, most important first. A date ranks as the strongest of its parts."""
    dates = {name: date for name, (date, _) in trained.glass_box.cycles_.items()}
    return list(dict.fromkeys(dates.get(name, name) for name in ranked_shapes(trained)))


def ranked_shapes(trained: Trained) -> list[Any]:
    """The model's features and cycles, most important first."""
    model = trained.glass_box
    return trained.cache.get(
        "features", None, lambda: list(model.importance().drop(list(model.pairs_)).index)
    )


def chosen_class(trained: Trained, default: int | None = None) -> Any:
    """The one class that every page explains, or None for a regressor.

    Until one is picked, of two it is a rare one or else the second. Of more it is the one at
    ``default``, or the first.
    """
    return (
        trained.classifier.classes_[_class_position(trained, default)]
        if trained.is_classifier
        else None
    )


def _class_position(trained: Trained, default: int | None) -> int:
    if trained.picks.target_class is not None:
        return trained.picks.target_class
    if trained.n_classes != 2:
        return default or 0
    scores, first = trained.scores, format_value(trained.classifier.classes_[0])
    return 0 if scores and scores.has_rare_class and scores.case_class == first else 1


def pick_class(
    trained: Trained, default: int | None = None, label: str = "Class to explain"
) -> Any:
    """The picker of `chosen_class`. For a regressor, nothing is drawn and None comes back."""
    if not trained.is_classifier:
        return None
    classes = trained.classifier.classes_
    take = partial(setattr, trained.picks, "target_class")
    bound = showing(trained, label, _class_position(trained, default), take)
    names = [format_value(name) for name in classes]
    position = st.selectbox(
        label,
        range(len(classes)),
        format_func=names.__getitem__,
        width=min(max(260, 60 + 7 * max(map(len, names))), 480),
        **bound,
    )
    return classes[position]


def shows_chances(trained: Trained) -> bool:
    """Whether the shapes are drawn as average chances."""
    wanted = trained.picks.chances
    return trained.cache.get(
        "draws chances", wanted, lambda: draws_chances(trained.glass_box, wanted), most=2
    )


def pick_confidence_level(trained: Trained, label: str) -> float:
    """The picker for the level of every band and interval on every page."""
    return st.segmented_control(
        label,
        LEVELS,
        format_func="{:.0%}".format,
        required=True,
        default=trained.picks.confidence_level,
        **kept_in_popover(trained, "confidence_level"),
    )
