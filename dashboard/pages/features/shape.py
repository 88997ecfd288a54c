"""The Features page's large shape, with its options and its explanation."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from dashboard.pages.features import editor
from dashboard.pages.features.direction import pick_direction, show_direction
from dashboard.pages.features.interaction import show_interaction
from dashboard.pages.rows.finder import row_labels
from dashboard.widgets import session, ui
from dashboard.widgets.picks import (
    kept,
    kept_in_popover,
    pick_confidence_level,
    shows_chances,
)
from dashboard.workspace.loading import facts_of
from dashboard.workspace.picks import SPAN
from dashboard.workspace.trained import Trained
from evinam_core.model.results import Bands
from evinam_core.plots.dials import Dial
from evinam_core.plots.headlines import shape_headline
from evinam_core.plots.scales import REGRESSION_SCALES
from evinam_core.plots.shapes import MOST_DOTS, beyond_note, shape_figure, zero_note
from evinam_core.plots.terms import (
    NO_CHANCES,
    OWN_ODDS,
    date_note,
    dots_of,
    draws_shares,
    edited_note,
    for_download,
    has_chances,
    needs_chances,
    shape_view,
)
from evinam_core.plots.view import MOST_LEVELS, View
from evinam_core.text.formatting import listed


def bands_of(trained: Trained, feature: Hashable, target_class: Any, span: float = SPAN) -> Bands:
    """A feature's bands at the chosen level."""
    asked = (feature, target_class, trained.picks.confidence_level, span)
    model = trained.glass_box
    # Past its training range, an exposure would be drawn at values below zero.
    make = partial(model.bands, *asked, beyond=feature != model.exposure_)
    return trained.cache.get("bands", asked, make, most=128)


def open_feature(trained: Trained, feature: Hashable) -> None:
    """Make ``feature`` the one that is drawn large."""
    trained.picks.feature = feature


def pick_scale(trained: Trained) -> None:
    """Odds or chances, where both are true to the model."""
    model = trained.glass_box
    if not trained.is_classifier or needs_chances(model):
        return
    possible = trained.cache.get("has chances", None, lambda: has_chances(model))
    st.segmented_control(
        "Draw shapes as",
        [False, True],
        format_func=["Odds", "Chance"].__getitem__,
        required=True,
        disabled=not possible,
        help=None if possible else NO_CHANCES,
        **kept(trained, "chances", False),
    )


def show_shape(
    trained: Trained, feature: Hashable, target_class: Any, controls: DeltaGenerator
) -> None:
    """Draw a feature large, with its options in the row of ``controls``."""
    model, chances = trained.glass_box, shows_chances(trained)
    about_dots = (
        "Each held-out row at the chance given by a fit that did not see it."
        if chances
        else "Partial residuals: where each held-out row falls once the other features' effects "
        "are taken out."
    )
    with controls:
        bands = bands_of(trained, feature, target_class, trained.picks.span)
        dots = st.toggle(
            "Show rows",
            help=about_dots + " A saved model has no rows." * (trained.dataset is None),
            disabled=trained.dataset is None,
            **kept(trained, "dots"),
        )
        tails = _tails_toggle(trained, bands)
        with st.popover("Bands", icon=":material/tune:"):
            shares = _band_options(trained)

    view = shape_view(model, bands, chances=chances, tails=tails)
    residuals = _dots(trained, view) if dots else None
    st.markdown(
        shape_headline(
            view,
            model.target_name_,
            ui.strong,
            exposure=model.exposure_,
            shares=shares,
            units=ui.units(trained),
        )
    )
    _warn_of_collinearity(trained, feature)
    show_interaction(trained, feature)
    draw = partial(shape_figure, view, model.target_name_, shares=shares, residuals=residuals)
    if editing := editor.is_open(trained, feature):
        note = editor.show_chart(trained, view, draw)
    else:
        _show_chart(draw(), feature)
        note = _notes(trained, view, tails, residuals)
    with st.container(horizontal=True, wrap=False, gap="medium"):
        st.caption(note, width="stretch")
        editor.offer(trained, feature)
    if editing:
        editor.show_panel(trained, view)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        pick_direction(trained, feature, target_class)
        st.space("stretch")
        if residuals is not None:
            numbers = residuals.rename(columns={"label": "row"}).reset_index(drop=True)
            numbers = for_download(trained.glass_box, feature, numbers)
            ui.download(numbers, f"dots-{feature}", "Download the dots")
        ui.download(for_download(trained.glass_box, feature, bands.frame), f"shape-{feature}")
    show_direction(trained, view)


def _show_chart(figure: Figure, feature: Hashable) -> None:
    """A click on a row's dot opens that row."""
    clicked = ui.chart(
        figure,
        f"shape-{feature}",
        on_select="rerun",
        selection_mode="points",
        config={"modeBarButtonsToRemove": ["autoScale2d", "select2d", "lasso2d"]},
    )
    for point in clicked["selection"]["points"]:
        if isinstance(point.get("customdata"), int):
            session.workspace().selected_row = point["customdata"]
            st.switch_page(ui.ROWS)


def _warn_of_collinearity(trained: Trained, feature: Hashable) -> None:
    if (dataset := trained.dataset) is None:
        return
    concerns = trained.cache.get("concerns", None, lambda: facts_of(dataset).concerns)
    for found in concerns.combinations:
        if feature in found.columns:
            st.caption(
                f":orange[:material/join_inner:] {found.describe(ui.strong)} The Data page can "
                "leave one out."
            )
    for group in concerns.alike:
        if feature in group.columns:
            others = [ui.strong(name) for name in group.columns if name != feature]
            st.caption(
                f":orange[:material/join_inner:] This feature is so like {listed(others)} that "
                "their separate shapes cannot be trusted. The Data page can keep just one."
            )


def _band_options(trained: Trained) -> bool:
    shares = st.radio(
        "What the bands show",
        [False, True],
        format_func=["The whole uncertainty", "This feature's own share"].__getitem__,
        captions=["At the level below.", "As in the paper's Figure 2; no level."],
        index=int(draws_shares(trained.glass_box, trained.picks.shares)),
        **kept_in_popover(trained, "shares"),
    )
    pick_confidence_level(trained, "Level")
    st.slider(
        "Smoothing (LOWESS span)",
        min_value=0.05,
        max_value=1.0,
        step=0.05,
        help="The share of the rows that each point of a band averages over. It changes the "
        "bands of curves only, and never the shape.",
        value=trained.picks.span,
        **kept_in_popover(trained, "span"),
    )
    return shares


def _tails_toggle(trained: Trained, bands: Bands) -> bool:
    if bands.style == "curve" and Dial.of(bands.kind) is None:
        return st.toggle(
            "Show extremes",
            help="The rarest 1% of values, and what the model does beyond the data.",
            **kept(trained, "tails"),
        )
    if bands.style == "levels" and (bands.frame["place"] == "data").sum() > MOST_LEVELS:
        return st.toggle("Show the strongest", **kept(trained, "strongest"))
    return False


def _dots(trained: Trained, view: View) -> pd.DataFrame:
    dataset, tested = trained.dataset, trained.evaluation
    assert dataset is not None and tested is not None

    def sample() -> np.ndarray:
        rows = trained.tested_rows
        return np.random.default_rng(0).choice(rows, min(len(rows), MOST_DOTS), replace=False)

    def compute() -> pd.DataFrame:
        rows = trained.cache.get("dot rows", None, sample)
        table, roles = dataset.table.iloc[rows], dataset.roles
        X, y = table[list(roles.features)], table[roles.target]
        dots = dots_of(trained.glass_box, view, X, y, tested.predicted(rows, view.target_class))
        dots.insert(0, "label", row_labels(trained, rows))
        return dots

    asked = (view.bands.feature, view.target_class, view.chances)
    return trained.cache.get("dots", asked, compute, most=8)


def _notes(trained: Trained, view: View, tails: bool, residuals: pd.DataFrame | None) -> str:
    combine = "multiply" if view.bands.scale == "log" else "add up"
    notes = [date_note(trained.glass_box, view.bands.feature, ui.strong)]
    if view.bands.feature != trained.glass_box.exposure_:
        notes.append(
            "A pattern in this data, not a proven cause."
            + f" The bands assume that effects {combine}." * (not view.learned)
        )
    notes.append(edited_note(trained.glass_box, view))
    if needs_chances(trained.glass_box) and not view.chances:
        notes += [OWN_ODDS * (view.scale == "log_odds"), NO_CHANCES]
    shares = draws_shares(trained.glass_box, trained.picks.shares)
    notes += [zero_note(view) * (not shares), beyond_note(view, shares=shares)]
    pairs = [
        label for label, pair in trained.glass_box.pairs_.items() if view.bands.feature in pair
    ]
    if pairs:
        names = listed([ui.strong(label) for label in pairs], most=3)
        notes.append(f"This is its average effect; it also acts through {names}.")
    if view.trimmed and not tails:
        notes.append("The central 99% of the training rows is shown.")
    if view.hidden_levels:
        kind = "strongest" if tails else "commonest"
        total = MOST_LEVELS + view.hidden_levels
        notes.append(f"The {MOST_LEVELS} {kind} of {total:,} levels; the download has all.")
    if residuals is not None and trained.split is not None:
        held_out = len(trained.tested_rows)
        some = f"a random {len(residuals):,} of " if len(residuals) < held_out else ""
        notes.append(f"Dots are {some}the {held_out:,} held-out rows: click one to open it.")
        if view.chances:
            notes.append("Each is at its own predicted chance, which all of its values decide.")
        elif np.isneginf(residuals["residual"]).any():
            notes.append("Those at −100% have a target of zero.")
        elif view.bands.scale not in REGRESSION_SCALES:
            notes.append(
                "Rows of this class lie above the shape and others below it, the further the "
                "more they surprised the model."
            )
    return " ".join(filter(None, notes))
