"""The Features page's large shape, with its options and its explanation."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import state, ui
from dashboard.panels.features_choices import (
    cached,
    choices,
    confidence_level,
    kept,
    pick_confidence_level,
)
from dashboard.panels.rows_finder import row_labels
from dashboard.state import Trained
from evinam_core.explain.results import Bands
from evinam_core.plots.scales import format_effect, outcome
from evinam_core.plots.shapes import shape_figure
from evinam_core.plots.view import MOST_LEVELS, View, view_of

MOST_DOTS = 1000
SPAN = 0.3


def bands_of(trained: Trained, feature: Hashable, target_class: Any, span: float = SPAN) -> Bands:
    """A feature's bands at the chosen level."""
    asked = (feature, target_class, confidence_level(trained), span)
    return cached(trained, "bands", asked, lambda: trained.model.bands(*asked), most=128)


def is_ordered(trained: Trained, feature: Hashable) -> bool:
    """Whether a feature's levels have an order of their own."""
    return any(column.ordered for column in trained.model.columns_ if column.name == feature)


def open_feature(trained: Trained, feature: Hashable) -> None:
    """Make ``feature`` the one that is drawn large."""
    choices(trained)["feature"] = feature


def show_shape(trained: Trained, features: list[Hashable], target_class: Any) -> Hashable:
    """Draw the chosen feature large, and return it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        feature = st.selectbox(
            "Feature",
            features,
            label_visibility="collapsed",
            **kept(trained, "feature", features[0]),
        )
        with st.popover("Bands", icon=":material/tune:"):
            shares, span = _band_options(trained)
    bands = bands_of(trained, feature, target_class, span)
    headline = st.container()
    with st.container(horizontal=True):
        dots = st.toggle(
            "Show rows",
            help="Partial residuals: where each held-out row falls once the other features' "
            "effects are taken out.",
            **kept(trained, "dots", False),
        )
        tails = _tails_toggle(trained, bands)

    view = view_of(bands, tails=tails, ordered=is_ordered(trained, feature))
    residuals = _residuals(trained, feature, target_class) if dots else None
    headline.markdown(_headline(view, trained.model.target_name_))
    clicked = ui.chart(
        shape_figure(view, trained.model.target_name_, shares=shares, residuals=residuals),
        f"shape-{feature}",
        bands.frame,
        on_select="rerun",
        selection_mode="points",
        below=_notes(trained, view, tails, residuals),
    )
    for point in clicked["selection"]["points"]:
        if residuals is not None and point.get("customdata"):
            state.workspace().selected_row = int(next(iter(_values(point["customdata"]))))
            st.switch_page(ui.ROWS)
    if residuals is not None:
        numbers = residuals.rename(columns={"label": "row"}).reset_index(drop=True)
        ui.download(numbers, f"rows-{feature}", "Download the dots' numbers")
    with st.expander("How to read this chart", icon=":material/help:"):
        st.markdown(_guide(view, trained.model.evidence, shares))
    return feature


def _values(customdata: Any) -> Any:
    return customdata.values() if isinstance(customdata, dict) else customdata


def _band_options(trained: Trained) -> tuple[bool, float]:
    shares = st.radio(
        "What the bands show",
        [False, True],
        format_func=["The whole uncertainty", "This feature's own share"].__getitem__,
        captions=["With a level that you can check.", "As in the paper's Figure 2; no level."],
        **kept(trained, "shares", False),
    )
    pick_confidence_level(trained, "Level")
    span = st.slider(
        "Smoothing (LOWESS span)",
        min_value=0.05,
        max_value=1.0,
        step=0.05,
        help="The share of the rows that each point of a band averages over. It changes the "
        "bands of curves only, and never the shape.",
        **kept(trained, "span", SPAN),
    )
    return shares, span


def _tails_toggle(trained: Trained, bands: Bands) -> bool:
    if bands.style == "curve":
        return st.toggle("Show extreme values and beyond", **kept(trained, "tails", False))
    if bands.style == "levels" and (bands.frame["place"] == "data").sum() > MOST_LEVELS:
        return st.toggle("Show the strongest levels", **kept(trained, "strongest", False))
    return False


def _residuals(trained: Trained, feature: Hashable, target_class: Any) -> pd.DataFrame:
    def sample() -> np.ndarray:
        rows = trained.split.test
        return np.random.default_rng(0).choice(rows, min(len(rows), MOST_DOTS), replace=False)

    def compute() -> pd.DataFrame:
        rows = cached(trained, "dot rows", None, sample)
        table, roles = trained.dataset.table.iloc[rows], trained.dataset.roles
        residual = trained.model.partial_residuals(
            table[list(roles.features)], table[roles.target], feature, target_class
        )
        labels = row_labels(trained, rows)
        return pd.DataFrame({"label": labels, "value": table[feature], "residual": residual})

    return cached(trained, "residuals", (feature, target_class), compute, most=8)


def _headline(view: View, target: str) -> str:
    """The shape's lowest and highest points, in a sentence."""
    points = pd.concat([panel.points[["label", "contribution"]] for panel in view.panels])
    low, high = (points.iloc[pick(points["contribution"])] for pick in (np.argmin, np.argmax))
    name, scale = ui.literal(view.bands.feature), view.bands.scale
    if low["contribution"] == high["contribution"]:
        return f"The model makes no use of **{name}**."
    subject = {
        "target": "predicted **{}** is",
        "log_odds": "odds of **{}** are",
        "probability": "chance of **{}** is",
    }[scale].format(ui.literal(outcome(target, view.bands.target_class)))
    most, least = (
        f"**{ui.literal(point['label'])}** ({format_effect(point['contribution'], scale)})"
        for point in (high, low)
    )
    return (
        f"Other things equal, the {subject} highest where **{name}** is {most}, "
        f"and lowest where it is {least}."
    )


def _notes(trained: Trained, view: View, tails: bool, residuals: pd.DataFrame | None) -> str:
    notes = ["A pattern in this data, not a proven cause."]
    if view.bands.style == "curve" and not tails:
        notes.append("The central 99% of the training rows is shown.")
    if view.hidden_levels:
        kind = "strongest" if tails else "commonest"
        total = MOST_LEVELS + view.hidden_levels
        notes.append(f"The {MOST_LEVELS} {kind} of {total:,} levels; the download has all.")
    if residuals is not None:
        held_out = len(trained.split.test)
        some = f"a random {len(residuals):,} of " if len(residuals) < held_out else ""
        notes.append(f"Dots are {some}the {held_out:,} held-out rows: click one to open it.")
    return " ".join(notes)


def _guide(view: View, evidence: str, shares: bool) -> str:
    scale, level = view.bands.scale, f"{view.bands.confidence_level:.0%}"
    effect = {
        "target": "what this value adds to the prediction, compared with the average row.",
        "log_odds": "what this value does to the odds of the class, compared with the average "
        "row. ×2 doubles them (1 to 4 becomes 2 to 4), and ÷2 halves them.",
        "probability": "about how many percentage points this value adds to the chance of the "
        "class, compared with the average row.",
    }[scale]
    if shares:
        noise = "the part of the noise that the model assigns to this feature alone."
        gaps = (
            "this feature's own part. Neither share has a level: they tell where uncertainty "
            "comes from, not where rows will fall."
        )
    else:
        noise = (
            f"about {level} of rows should fall inside this band, once the other features' "
            "effects are taken out. More rows would not narrow it."
            if scale == "target"
            else "the strip beneath tells how mixed the classes are among such rows; 0 means "
            "that one class is certain. More rows would not lower it."
        )
        gaps = {
            "counted": f"the true effect should lie inside this band {level} of the time. It "
            "widens where rows are few, and more rows would narrow it. It assumes that the "
            "features' effects add up: if they interact, it is too narrow.",
            "learned": "with learned evidence this is the network's own claim, which need not "
            "grow where rows are few. It assumes that the features' effects add up.",
        }[evidence]
        if scale == "probability":
            gaps = "with learned evidence there is no such band; Bands offers its own share."
    return (
        f"- **Effect** (green): {effect}\n"
        f"- **Noise in the data** (aleatoric uncertainty, orange): {noise}\n"
        f"- **Gaps in the model's knowledge** (epistemic uncertainty, purple): {gaps}\n"
        "- **Rows** (grey bars): how many training rows have each value. Beyond them, the model "
        "holds the last effect that it saw.\n\n"
        "A shape is not a causal effect. It shows how the model uses a feature, and features "
        "that move together can trade parts of their shapes."
    )
