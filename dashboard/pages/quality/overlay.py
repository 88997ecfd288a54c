"""The Quality page's overlay of several models' shapes."""

from collections.abc import Hashable
from dataclasses import replace
from typing import cast

import pandas as pd
import streamlit as st

from dashboard.pages.features.shape import bands_of
from dashboard.widgets import ui
from dashboard.widgets.picks import kept, pick_class, ranked_shapes
from dashboard.workspace.trained import Trained
from evinam_core.model.protocols import AdditiveModel
from evinam_core.plots.overlay import overlaid, overlay_figure
from evinam_core.plots.scales import effect_title
from evinam_core.plots.terms import OWN_ODDS, for_download, is_ordered, possible_points, title_of
from evinam_core.plots.view import MOST_LEVELS, view_of
from evinam_core.text.formatting import listed

_SCALES = {
    "target": "Amounts",
    "log": "Percentages",
    "log_odds": "The odds",
    "probability": "The chance",
}


def show_overlay(current: Trained, models: dict[str, Trained]) -> None:
    """One feature's shape in every model that has shapes, if there are several."""
    by_scale: dict[str, dict[str, Trained]] = {}
    for name, each in models.items():
        if scale := getattr(each.model, "shape_scale", None):
            by_scale.setdefault(scale, {})[name] = each
    if sum(map(len, by_scale.values())) < 2:
        return

    st.subheader("Do they agree on the shapes?")
    st.markdown("Trust a pattern more where models of different kinds all find it.")
    features = ranked_shapes(current)
    scale = max(by_scale, key=lambda scale: len(by_scale[scale]))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        feature = st.selectbox(
            "Feature",
            features,
            format_func=lambda term: str(title_of(current.glass_box, term)),
            width=320,
            **kept(current, "overlaid_feature", features[0]),
        )
        target_class = pick_class(current)
        if len(by_scale) > 1:
            if current.picks.overlay_scale not in by_scale:
                current.picks.overlay_scale = None
            scale = st.segmented_control(
                "Models whose effects are on" if current.is_classifier else "Effects as",
                list(by_scale),
                format_func=_SCALES.__getitem__,
                required=True,
                **kept(current, "overlay_scale", scale),
            )

    bands = replace(bands_of(current, feature, target_class), scale=scale)  # type: ignore[arg-type]
    view = view_of(bands, ordered=is_ordered(current.glass_box, feature))
    models = by_scale[scale]
    lacking = [name for name, each in models.items() if not _has_shape(each, feature)]
    shapes = {
        name: overlaid(cast(AdditiveModel, each.model).shape(feature, target_class))
        for name, each in models.items()
        if name not in lacking
    }
    if not shapes:
        st.caption("None of these models has this cycle.")
        return
    notes = ["Click a name to hide its shape."]
    if scale == "probability":
        shapes = {
            name: possible_points(current.glass_box, shapes[name], target_class) for name in shapes
        }
        notes.append("Effects are cut off where they would take the average row past 0 or 100%.")
    elif current.n_classes > 2:
        notes.append(OWN_ODDS)
    if lacking:
        notes.append(f"This cycle is not part of {listed([ui.strong(name) for name in lacking])}.")
    elif bands.part == "trend":
        notes.append("In a model with no cycles, this shape stands for the whole date.")
    if view.trimmed:
        notes.append("The central 99% of the training rows is shown.")
    if view.hidden_levels:
        notes.append(f"The {MOST_LEVELS} commonest levels are shown; the download has all.")
    if len(by_scale) > 1:
        kinds = "Effects on the odds and on the chance" if current.is_classifier else None
        notes.append(f"{kinds or 'Amounts and percentages'} cannot share an axis.")
    if any(getattr(each.model, "pairs_", None) for each in by_scale[scale].values()):
        notes.append("Pairs are not drawn.")

    def numbers() -> pd.DataFrame:
        written = {name: for_download(current.glass_box, feature, shapes[name]) for name in shapes}
        return pd.concat(written, names=["model", None]).droplevel(1)

    ui.chart(
        overlay_figure(view, shapes, scale, effect_title(bands, current.model.target_name_)),
        f"shapes-{feature}",
        data=numbers,
        below=" ".join(notes),
    )


def _has_shape(trained: Trained, term: Hashable) -> bool:
    """A baseline has no cycles, and two EviNAMs may have kept different ones."""
    columns = getattr(trained.model, "terms_", trained.model.columns_)
    return any(column.name == term for column in columns)
