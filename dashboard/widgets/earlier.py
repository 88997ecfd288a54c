"""The models of other roles or readings, each with the click that goes back to it."""

from collections.abc import Iterator

import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.equivalence import same_column, used_columns
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import listed, shorten

_SPECIAL_ROLES = {
    "groups": ("grouped by {}", "not grouped"),
    "time": ("tested on the latest by {}", "not tested on the latest rows"),
    "weights": ("weighted by {}", "not weighted"),
    "row_names": ("rows named by {}", "rows not named"),
}


def show(workspace: Workspace) -> None:
    """While there is no model, the latest is in plain view. The rest are folded away."""
    models = workspace.ways_back()
    title = "Earlier models"
    if models and workspace.trained is None and not workspace.training:
        with st.container(border=True):
            _row(workspace, models.pop(0), ":material/history: Your earlier model is kept. ")
        title = "Other earlier models"
    if models:
        with st.expander(f"{title} ({len(models)})", icon=":material/history:"):
            for each in models:
                _row(workspace, each)


def _row(workspace: Workspace, trained: Trained, opening: str = "") -> None:
    then, now = trained.dataset, workspace.dataset
    assert then is not None and now is not None
    count = len(then.roles.features)
    words = f"It predicts {_name(then.roles.target)} from {count:,} feature{'s' * (count != 1)}"
    if differences := "; ".join(_differences(then, now)):
        words += f" ({differences})"
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown(f"{opening}{words}.", width="stretch")
        st.button(
            "Go back to it",
            key=f"earlier-{trained.picks.token}",
            icon=":material/undo:",
            help="Brings back its table, roles and options. No model is lost.",
            on_click=workspace.go_back,
            args=[trained],
        )


def _differences(then: Dataset, now: Dataset) -> Iterator[str]:
    old, new = then.roles, now.roles
    targets = {old.target, new.target}
    if old.target == new.target and old.task != new.task:
        yield "as a number" if old.task == "regression" else "as a class"
    for word, has, lacks in (("with", old, new), ("without", new, old)):
        if names := [n for n in has.features if n not in lacks.features and n not in targets]:
            yield f"{word} {_names(names)}"
    for role, (given, absent) in _SPECIAL_ROLES.items():
        if (column := getattr(old, role)) != getattr(new, role):
            yield absent if column is None else given.format(_name(column))
    if then.facts and old.weights == new.weights is not None and old.weighting != new.weighting:
        yield f"weights read as {then.facts.weighting}"
    sheet = then.facts and then.facts.used.sheet
    if sheet and now.facts and sheet != now.facts.used.sheet:
        yield f"from the sheet {_name(sheet)}"
    elif len(then.table) != len(now.table):
        yield f"read as {len(then.table):,} rows"
    elif names := [n for n in used_columns(then) if not same_column(then, now, n)]:
        yield f"with {_names(names)} read or corrected differently"


def _name(text: str) -> str:
    return ui.strong(shorten(text, 50))


def _names(names: list[str]) -> str:
    return listed([_name(name) for name in names], most=4)
