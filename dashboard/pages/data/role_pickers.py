"""Choose the target, the task, the features and the column that names the rows."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.pages.data import split_pickers
from dashboard.widgets import session, ui
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts
from dashboard.workspace.loading import facts_of, with_roles
from evinam_core.data.roles import infer_task
from evinam_core.text.formatting import listed

TASKS = {"regression": "A number (regression)", "classification": "A class (classification)"}
_SHOWN_NAMES = 6


def show(dataset: Dataset, facts: Facts) -> None:
    roles, names = dataset.roles, list(dataset.table.columns)
    others = [name for name in names if name != roles.target]

    def bound(role: str, value: Any) -> dict[str, Any]:
        # Widgets are set from the dataset, so the choices outlast a page switch and a refresh.
        key = f"data-{role}"
        ui.set_widget(key, value)
        return {"key": key, "on_change": _change, "args": [role, facts.token]}

    target, task, row_names = st.columns([3, 2, 2])
    target.selectbox("Target: the column to predict", names, **bound("target", roles.target))
    task.selectbox(
        "The target is", list(TASKS), format_func=TASKS.__getitem__, **bound("task", roles.task)
    )
    row_names.selectbox(
        "Name the rows by",
        others,
        index=None,
        placeholder="Their number",
        help="To find and label rows. Rows with different names are never taken for copies. The "
        "model does not learn from it, unless you also choose it as a feature.",
        **bound("row_names", roles.row_names),
    )
    st.multiselect(
        "Features: the columns to predict from",
        [name for name in others if name != roles.weights],
        **bound("features", list(roles.features)),
    )

    unused = [name for name in others if name in facts.left_out and name not in roles.features]
    lines = []
    for reason in dict.fromkeys(facts.left_out[name] for name in unused):
        alike = [ui.strong(name) for name in unused if facts.left_out[name] == reason]
        verb, why = "is", reason
        if len(alike) > 1:
            verb, why = "are", re.sub("^It ", "Each ", reason)
        lines.append(f"{listed(alike, _SHOWN_NAMES)} {verb} left out. {why}")
    if facts.without_target:
        lines.append(f"Rows left out because they have no target: {facts.without_target:,}.")
    if lines:
        st.caption("  \n".join(lines))
    split_pickers.show(dataset, facts, bound)


def _change(role: str, token: str) -> None:
    workspace = session.workspace()
    dataset = workspace.dataset
    if dataset is None or (facts := facts_of(dataset)).token != token:
        return  # Another tab of this browser has loaded other data.
    old, value = dataset.roles, st.session_state[f"data-{role}"]
    roles = replace(old, **{role: value})
    features = set(roles.features)
    if role in ("weights", "target"):
        roles = replace(roles, weighting="auto")
    if role == "target":
        roles = replace(roles, task=infer_task(dataset.table[value]))
        features |= {old.target} - facts.left_out.keys()
    elif role == "row_names":
        features.discard(value)
    elif role in ("groups", "weights"):
        busy = {roles.row_names, roles.groups, roles.weights}
        features |= {getattr(old, role)} - facts.left_out.keys() - busy
        features.discard(value)
    taken: dict[str, Any] = {
        name: None
        for name in ("row_names", *split_pickers.ROLES)
        if getattr(roles, name) == roles.target
    }
    roles = replace(
        roles,
        features=tuple(name for name in dataset.table if name in features and name != roles.target),
        **taken,
    )
    workspace.set_dataset(with_roles(dataset, roles))
