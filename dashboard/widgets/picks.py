"""What the visitor has picked on the pages about a model, and what was worked out for it.

Both are kept with the model. So they outlast a page switch or a refresh, and a new model starts
with none, unless `carry_picks` hands some on.
"""

import secrets
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.workspace.jobs import Job
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import format_value

T = TypeVar("T")
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_CARRIED = ("feature", "class", "level", "span", "shares", "dots", "tails")


def choices(trained: Trained) -> dict[Hashable, Any]:
    """The picks made so far, by name."""
    return trained.cache.setdefault("choices", {})


def carry_picks(trained: Trained, job: Job | None) -> None:
    """Keep the Features page as it is for the model that ``job`` is about to deliver."""
    st.session_state["carried picks"] = job, choices(trained)


def take_carried_picks(trained: Trained) -> None:
    """Give a new model the picks that were carried over for it."""
    if "choices" not in trained.cache:
        job, picks = st.session_state.pop("carried picks", (None, {}))
        if job is session.workspace().job:
            choices(trained).update({name: picks[name] for name in _CARRIED if name in picks})
            if picks.get("feature") not in trained.model.importance():
                choices(trained).pop("feature", None)


def widget_key(trained: Trained, name: Hashable) -> str:
    """A key that no other model's widgets have."""
    return f"{trained.cache.setdefault('token', secrets.token_hex(4))}:{name}"


def showing(trained: Trained, name: Hashable, value: Any, take: Callable[[Any], None]) -> Any:
    """Arguments for a widget that shows ``value``, and hands a new one to ``take``."""
    key = widget_key(trained, name)
    ui.set_widget(key, value)
    return {"key": key, "on_change": lambda: take(st.session_state.get(key, value))}


def kept(trained: Trained, name: Hashable, default: Any) -> Any:
    """Arguments for a widget whose value is kept as ``choices(trained)[name]``."""
    picks = choices(trained)
    return showing(trained, name, picks.get(name, default), lambda new: picks.update({name: new}))


def kept_in_popover(trained: Trained, name: Hashable) -> Any:
    """Like ``kept``, but the caller passes the kept value as the widget's default.

    A popover's widgets start only when it opens, and so miss a value that was set before.
    """
    key, picks = widget_key(trained, name), choices(trained)
    return {"key": key, "on_change": lambda: picks.update({name: st.session_state[key]})}


def cached(trained: Trained, kind: str, key: Hashable, make: Callable[[], T], most: int = 1) -> T:
    """``make()``, remembered for the last ``most`` keys of its ``kind``."""
    results = trained.cache.setdefault(("results", kind), {})
    result = results.pop(key) if key in results else make()
    results[key] = result
    for old in list(results)[:-most]:
        results.pop(old, None)
    return result


def ranked_features(trained: Trained) -> list[Any]:
    """The model's features without its pairs, most important first."""
    model = trained.model
    return cached(
        trained, "features", None, lambda: list(model.importance().drop(list(model.pairs_)).index)
    )


def pick_class(trained: Trained, name: Hashable, default: int | None = None) -> Any:
    """A classifier's class picker. For a regressor, nothing is drawn and None comes back."""
    if not trained.is_classifier:
        return None
    classes = trained.model.classes_
    if default is None:
        default = 1 if len(classes) == 2 else 0
    names = [format_value(name) for name in classes]
    position = st.selectbox(
        "Class to explain",
        range(len(classes)),
        format_func=names.__getitem__,
        width=min(max(260, 60 + 7 * max(map(len, names))), 480),
        **kept(trained, name, default),
    )
    return classes[position]


def confidence_level(trained: Trained) -> float:
    """The level of every band and interval on every page."""
    return choices(trained).get("level", 0.9)


def pick_confidence_level(trained: Trained, label: str) -> float:
    """The picker for ``confidence_level``."""
    return st.segmented_control(
        label,
        LEVELS,
        format_func="{:.0%}".format,
        required=True,
        default=confidence_level(trained),
        **kept_in_popover(trained, "level"),
    )
