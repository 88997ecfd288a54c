"""What deserves a second look before training, each with the click that mends it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard.pages.data import sources
from dashboard.widgets import session, ui
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts
from dashboard.workspace.loading import (
    facts_of,
    with_repeated_id,
    with_replacements,
    with_roles,
    without_corrections,
)
from evinam_core.data.checks.isolated import Isolated
from evinam_core.data.concerns import Alike, Combination, Giveaway
from evinam_core.data.read.corrections import as_missing
from evinam_core.plots.labels import shorten_apart

_IN_VIEW = 4
_MOST = 30
_MOST_CHOICES = 6
# Buttons get a line of their own if, with their sentence, they pass this many characters.
_BESIDE = 110

Change = Callable[[Dataset], Dataset]


def show(facts: Facts) -> None:
    concerns = facts.concerns
    lines = [
        *(partial(_giveaway, found) for found in concerns.giveaways),
        *(partial(_possible_date, name) for name in facts.possible_dates),
        *(partial(_isolated, found) for found in concerns.isolated),
        *(partial(_alike, found) for found in concerns.alike),
        *(partial(_combination, found) for found in concerns.combinations),
    ]
    if not lines and not facts.corrected:
        return
    with st.container(border=True):
        st.markdown("**Worth a look before training**")
        in_view = _IN_VIEW + (len(lines) == _IN_VIEW + 1)
        for line in lines[:in_view]:
            line(facts)
        if rest := lines[in_view:]:
            with st.expander(f"{len(rest):,} more", key=f"data-concerns-{facts.token}"):
                for line in rest[:_MOST]:
                    line(facts)
                if len(rest) > _MOST:
                    st.caption(f"Another {len(rest) - _MOST:,} follow as you settle these.")
        for name, text in facts.corrected.items():
            with _line(":green[:material/check:]", text):
                _button("Undo", name, facts, partial(without_corrections, name=name))


def show_repeated_id(dataset: Dataset, facts: Facts) -> None:
    """Say that a column was taken for the groups, or ask whether it should be."""
    found, roles = facts.repeated, dataset.roles
    if found is None:
        return
    group, keep = (partial(with_repeated_id, as_groups=answer) for answer in (True, False))
    if roles.groups == found.column:
        text = f"{found.describe()} {found.effect(roles)}"
        with st.container(border=True), _line(":blue[:material/workspaces:]", text):
            _button("Use it as a feature instead", found.column, facts, keep)
    elif (
        roles.groups is None
        and roles.time is None
        and found.column
        not in (
            roles.target,
            roles.weights,
        )
    ):
        text = f"{found.describe()} Will you predict for new ones, or for these same ones?"
        advice = "The scores can be far too good for new ones, unless whole groups are held out."
        with st.container(border=True):
            st.markdown(f":orange[:material/help:] {ui.literal(text)} :gray[{advice}]")
            with st.container(horizontal=True, horizontal_alignment="right"):
                _button("New ones: hold out whole groups", found.column, facts, group)
                _button("The same ones: change nothing", found.column, facts, keep)


def _line(icon: str, text: str, advice: str = "") -> Any:
    line = st.container(horizontal=True, vertical_alignment="center")
    line.markdown(icon, width="content")
    line.markdown(ui.literal(text) + f" :gray[{advice}]" * bool(advice), width="stretch")
    return line


def _button(label: str, name: str, facts: Facts, change: Change) -> None:
    st.button(label, key=f"data-{label}-{name}", on_click=_apply, args=[facts.token, change])


def _giveaway(found: Giveaway, facts: Facts) -> None:
    advice = "Keep it only if you will know it before you know the target."
    with _line(":orange[:material/warning:]", found.describe(), advice):
        _button("Leave it out", found.column, facts, partial(_without, {found.column}))


def _possible_date(name: str, facts: Facts) -> None:
    with _line(":gray[:material/calendar_month:]", facts.possible_dates[name]):
        pressed = st.button("Read as dates", key=f"data-dates-{name}")
    dataset = session.workspace().dataset
    if pressed and facts.origin is not None:
        options = replace(facts.asked, types={**facts.asked.types, name: "date"})
        sources.try_to_load(facts.origin, options, before=dataset)


def _isolated(found: Isolated, facts: Facts) -> None:
    with _line(":gray[:material/scatter_plot:]", found.describe()):
        _button("Treat as missing", found.column, facts, partial(_blanked, found))


def _alike(found: Alike, facts: Facts) -> None:
    others = {name: set(found.columns) - {name} for name in found.columns}
    _choice(found.describe(), "Keep only", "keep", others, facts)


def _combination(found: Combination, facts: Facts) -> None:
    # A column can be part of several sums, so its name alone is no key.
    key = f"drop-{facts.concerns.combinations.index(found)}"
    _choice(found.describe(), "Leave out", key, {name: {name} for name in found.columns}, facts)


def _choice(text: str, verb: str, key: str, dropped: dict[str, set[str]], facts: Facts) -> None:
    """A button for each name in ``dropped``, which leaves out that name's set of features."""
    line, names = _line(":gray[:material/join_inner:]", text), list(dropped)[:_MOST_CHOICES]
    if len(text) + sum(len(name) + 4 for name in names) > _BESIDE:
        line = st.container(
            horizontal=True, horizontal_alignment="right", vertical_alignment="center"
        )
    with line:
        st.caption(verb, width="content")
        for name, short in zip(names, shorten_apart(names, 40), strict=True):
            st.button(
                ui.literal(short),
                key=f"data-{key}-{name}",
                on_click=_apply,
                args=[facts.token, partial(_without, dropped[name])],
            )


def _apply(token: str, change: Change) -> None:
    workspace = session.workspace()
    # Another tab of this browser may have loaded other data.
    if workspace.dataset is not None and facts_of(workspace.dataset).token == token:
        workspace.set_dataset(change(workspace.dataset))


def _without(names: set[str], dataset: Dataset) -> Dataset:
    features = tuple(name for name in dataset.roles.features if name not in names)
    return with_roles(dataset, replace(dataset.roles, features=features))


def _blanked(found: Isolated, dataset: Dataset) -> Dataset:
    values = dataset.table[found.column].iloc[found.rows].dropna().unique()
    return with_replacements(dataset, found.column, as_missing(values))
