"""The map and the scatter of uncertainties, on which rows are clicked or lassoed."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dashboard.pages.domain.listing import described, focus_of
from dashboard.pages.rows.verdict import verdict_on
from dashboard.widgets import ui
from dashboard.widgets.picks import kept, showing, widget_key
from dashboard.widgets.session import review
from dashboard.workspace.screening import ReviewTable
from evinam_core.plots.density_map import DensityMap, explaining, map_figure
from evinam_core.plots.labels import option_labels
from evinam_core.plots.lasso import inside
from evinam_core.plots.screening import MOST_FLAGGED_DOTS, UncertaintyAxis, uncertainty_scatter

MAP, UNCERTAINTY = "Map", "Uncertainty"
_TITLES = {MAP: "Where do the rows lie?", UNCERTAINTY: "How unsure is each row?"}


class _Chart(NamedTuple):
    """``within`` marks the screened rows inside a lasso's x and y. Only a map has ``columns``."""

    figure: go.Figure
    caption: str
    numbers: pd.DataFrame
    within: Callable[[list[float], list[float]], np.ndarray]
    columns: tuple[Hashable, ...] = ()


def show(screened: ReviewTable) -> None:
    source, focus, view = screened.source, focus_of(screened), UNCERTAINTY
    title = st.container(horizontal=True, vertical_alignment="center")
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        if len(source.model.columns_) > 1:
            view = _switch(screened, "Chart", "chart", [MAP, UNCERTAINTY])
        tool = _switch(screened, "Select by", "tool", ["Click", "Lasso"])
    title.subheader(_TITLES[view], anchor=False)
    positions, sampled = _to_draw(screened)
    dots = described(screened, positions)
    chart = (_map if view == MAP else _scatter)(screened, dots, positions)
    chart.figure.update_layout(dragmode="lasso" if tool == "Lasso" else "pan")
    key = widget_key(source, ("scatter", focus.turn, chart.columns))
    with st.container(key="scatter"):
        ui.chart(
            chart.figure,
            key,
            on_select=lambda: _select(screened, chart, st.session_state[key]["selection"]),
            selection_mode=("points", "lasso"),
            config={"modeBarButtonsToRemove": ["select2d", "lasso2d", "pan2d", "autoScale2d"]},
        )
    with st.container(horizontal=True, horizontal_alignment="right"):
        ringed = "The ringed row is shown below." * (focus.row is not None)
        st.caption(f"{chart.caption} {ringed} {sampled}", width="stretch")
        named = dots[["label", "status"]].rename(columns={"label": "row"})
        ui.download(pd.concat([named, chart.numbers], axis=1), "scatter")


def _switch(screened: ReviewTable, label: str, pick: str, options: list[str]) -> str:
    bound = kept(screened.source, pick, options[0])
    return st.segmented_control(
        label, options, required=True, label_visibility="collapsed", **bound
    )


def _to_draw(screened: ReviewTable) -> tuple[np.ndarray, str]:
    """The positions that get a dot, and a note if those are not all."""
    focus, rate = focus_of(screened), review().rate
    parts = list(screened.ranking.to_draw(rate, MOST_FLAGGED_DOTS))
    marked = list(screened.marks_in(review()).decisions)
    for rows in (focus.selected, marked, [] if focus.row is None else [focus.row]):
        ranked = screened.ranked(rows)
        parts.append(ranked[:: len(ranked) // MOST_FLAGGED_DOTS + 1])
    positions, total = np.unique(np.concatenate(parts)), len(screened.rows)
    if len(positions) == total:
        return positions, ""
    found = screened.ranking.flagged(rate)
    flagged = int((screened.ranking.ranks[positions] < found).sum())
    return positions, (
        f"Drawn: {'all' if flagged == found else f'{flagged:,} of the'} {found:,} flagged rows, "
        f"and {len(positions) - flagged:,} of the {total - found:,} others. "
        "A lasso takes every row inside it, drawn or not."
    )


def _select(screened: ReviewTable, chart: _Chart, selection: Any) -> None:
    rows = {point["customdata"] for point in selection["points"] if "customdata" in point}
    for outline in selection.get("lasso", ()):
        rows.update(screened.rows[chart.within(outline["x"], outline["y"])].tolist())
    if rows:
        focus_of(screened).select(sorted(rows), chart.columns)


def _scatter(screened: ReviewTable, dots: pd.DataFrame, positions: np.ndarray) -> _Chart:
    source, focus = screened.source, focus_of(screened)
    x, y = (UncertaintyAxis.of(screened.results[name]) for name in ("aleatoric", "epistemic"))
    target = None if source.is_classifier else source.model.target_name_
    figure = uncertainty_scatter(dots, target, (x, y), chosen=focus.selected, current=focus.row)

    def within(outline_x: list[float], outline_y: list[float]) -> np.ndarray:
        across = x.on_screen(x.drawn(screened.results["aleatoric"]))
        up = y.on_screen(y.drawn(screened.results["epistemic"]))
        return inside(across, up, x.on_screen(outline_x).tolist(), y.on_screen(outline_y).tolist())

    caption = "Rows further right are noisier, and the model knows less about those higher up."
    return _Chart(figure, caption, dots[["aleatoric", "epistemic"]], within)


def _map(screened: ReviewTable, dots: pd.DataFrame, positions: np.ndarray) -> _Chart:
    source, focus, values = screened.source, focus_of(screened), screened.screening.values
    columns, model = _pick_columns(screened), source.glass_box
    chart = source.cache.get(
        "map", (screened.key, columns), lambda: DensityMap.of(model, values, *columns), most=4
    )
    figure = map_figure(chart, dots, positions, values, chosen=focus.selected, current=focus.row)
    within = partial(inside, chart.x.places, chart.y.places)
    numbers = values[list(columns)].iloc[positions]
    return _Chart(figure, chart.caption(model), numbers, within, columns)


def _pick_columns(screened: ReviewTable) -> tuple[Hashable, ...]:
    """The visitor's choice; else those that a selection was made in; else the current row's."""
    source, focus = screened.source, focus_of(screened)
    row = screened.rows[screened.ranking.order[0]] if focus.row is None else focus.row
    suggested = explaining(source.glass_box, verdict_on(source, screened.dataset.table.iloc[[row]]))
    names = [column.name for column in source.model.columns_]
    columns = source.picks.map_columns or focus.columns
    if not columns or not set(columns) <= set(names):
        columns = suggested

    def take(side: int, position: int) -> None:
        # Choosing the other axis's column swaps the two.
        other = columns[side] if names[position] == columns[1 - side] else columns[1 - side]
        source.picks.map_columns = (other, names[position]) if side else (names[position], other)

    def follow() -> None:
        source.picks.map_columns = focus.columns = ()

    labels = option_labels(names, 40)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        for side, label in enumerate(("Across", "Up")):
            bound = showing(source, label, names.index(columns[side]), partial(take, side))
            st.selectbox(label, range(len(names)), format_func=labels.__getitem__, **bound)
    if source.picks.map_columns or set(columns) != set(suggested):
        st.button(
            "Show the columns that explain the ringed row",
            icon=":material/my_location:",
            type="tertiary",
            on_click=follow,
        )
    return columns
