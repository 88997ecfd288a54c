"""The Features page's large heat map of a pair."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.pages.features.editor import show_pair_panel
from dashboard.widgets import ui
from dashboard.widgets.picks import kept
from dashboard.workspace.trained import Trained
from evinam_core.plots.headlines import pair_headline
from evinam_core.plots.pairs import levels_note, pair_figure
from evinam_core.plots.terms import OWN_ODDS, for_download, pair_grid

ALONE, TOGETHER, UNCERTAINTY = "Pair alone", "With both shapes", "Uncertainty"


def show_pair(trained: Trained, label: str, target_class: Any, controls: DeltaGenerator) -> None:
    """Draw a pair large, with its options in the row of ``controls``."""
    model, level = trained.glass_box, trained.picks.confidence_level
    with controls:
        showing = st.segmented_control(
            "What the colours show",
            [ALONE, TOGETHER, UNCERTAINTY],
            required=True,
            label_visibility="collapsed",
            **kept(trained, "pair_view", ALONE),
        )
        kinds = {column.kind for column in model.terms_ if column.name in model.pairs_[label]}
        tails = bool(kinds & {"number", "date"}) and st.toggle(
            "Show extremes", help="The rarest 1% of values.", **kept(trained, "tails")
        )
    together = showing == TOGETHER
    grid = trained.cache.get(
        "grid",
        (label, target_class, together, tails),
        lambda: pair_grid(model, label, target_class, with_shapes=together, tails=tails),
        most=8,
    )
    if showing == UNCERTAINTY:
        st.markdown(
            f"How far the pair's true effect may lie from the fitted one, {level:.0%} of the time "
            "(epistemic). **The stronger the purple, the less sure** the model is."
        )
    else:
        st.markdown(
            pair_headline(
                grid, model.target_name_, ui.strong, with_shapes=together, units=ui.units(trained)
            )
        )
    figure = pair_figure(
        grid, model.target_name_, uncertainty=showing == UNCERTAINTY, confidence_level=level
    )
    central = not tails and any(view.trimmed for view in grid.axes)
    ui.chart(
        figure,
        f"pair-{label}",
        lambda: for_download(model, label, grid.numbers),
        below="Blank where no training rows are near."
        + " The central 99% of each feature is shown." * central
        + levels_note(grid)
        + f" {OWN_ODDS}" * (trained.n_classes > 2)
        + "  \nA pattern in this data, not a proven cause.",
        config={"modeBarButtonsToRemove": ["autoScale2d"]},
    )
    show_pair_panel(trained, label)
