"""Say which rows belong together, which are the latest, and how much each counts."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.widgets import ui, weighting
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts
from evinam_core.text.formatting import listed

# Each role's label, what stands for no column, and its explanation.
ROLES = {
    "groups": (
        "Rows belong together by",
        "Nothing: each stands alone",
        "For repeated rows of one patient, shop or country. Whole groups are held out, so the "
        "scores are those for a new one.",
    ),
    "time": (
        "Test on the latest rows, by",
        "No time: draw at random",
        "For forecasts. The model learns from the earlier rows and is tested on the latest "
        "fifth, whatever their group.",
    ),
    "weights": (
        "Weight the rows by",
        "Nothing: all count equally",
        "For counts of cases or survey weights. A weight of 2 counts twice as much as 1, in "
        "training and in the scores; 0 leaves a row out.",
    ),
}


def show(dataset: Dataset, facts: Facts, bound: Callable[[str, Any], Any]) -> None:
    """Three pickers, folded away unless one is in use. ``bound`` ties a widget to its role."""
    roles = dataset.roles
    others = [name for name in dataset.table.columns if name != roles.target]
    in_use = any(getattr(roles, role) is not None for role in ROLES)
    with st.expander(
        "Groups, time and weights",
        expanded=in_use,
        icon=":material/workspaces:",
        key=f"data-split-{facts.token}",
    ):
        for column, (role, (label, none, about)) in zip(st.columns(3), ROLES.items(), strict=True):
            column.selectbox(
                label, others, index=None, placeholder=none, **bound(role, getattr(roles, role))
            )
            column.caption(about)
        notes = [facts.held_out]
        if facts.without_weight:
            notes.append(f"Rows left out because their weight is 0: {facts.without_weight:,}.")
        if roles.time is None and roles.groups in roles.features:
            notes.append(
                f"{roles.groups!r} is also a feature, so the model will know none of its "
                "held-out values."
            )
        if any(notes):
            st.markdown(ui.literal(" ".join(notes)))
        weighting.show(dataset)
        if facts.classes_left_out:
            st.warning(
                f"Only the latest rows have {ui.literal(listed(facts.classes_left_out))}. The "
                "model cannot learn a class that training lacks, so those rows count as wrong.",
                icon=":material/warning:",
            )
