"""The Features page's effects against reference values: a forest plot and a table."""

from collections.abc import Hashable
from typing import Any

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import kept, showing
from dashboard.workspace.loading import facts_of
from dashboard.workspace.trained import Trained
from evinam_core.plots.effects import Effects, effects_of, excerpt, forest_figure, how_to_read
from evinam_core.plots.terms import title_of
from evinam_core.text.formatting import listed

_LEVELS = (0.9, 0.95)
_MOST_DRAWN = 30


def show_effects(trained: Trained, target_class: Any) -> None:
    """Differences, ratios or odds ratios, with the controls for their references and level."""
    model, picks = trained.glass_box, trained.picks
    effects = trained.cache.get(
        "effects",
        (tuple(picks.references.items()), target_class, picks.effects_level),
        lambda: effects_of(model, picks.references, target_class, picks.effects_level),
        most=4,
    )
    if not (features := effects.features):
        return
    st.subheader("Effects against a reference")
    st.markdown(f"{ui.strong(effects.title)}. {how_to_read(model)}")
    _warn_of_collinearity(trained)

    def name_of(feature: Hashable) -> str:
        return str(title_of(model, feature))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        feature = st.selectbox(
            "Set the reference of",
            features,
            format_func=name_of,
            width=280,
            **kept(trained, "referenced", features[0]),
        )
        _pick_reference(trained, effects, feature)
        st.button(
            "Reset all",
            help="Go back to each feature's commonest level, or a round number near its median.",
            on_click=picks.references.clear,
            disabled=not picks.references,
        )
        st.space("stretch")
        if effects.has_intervals:
            st.segmented_control(
                "Interval",
                _LEVELS,
                format_func="{:.0%}".format,
                required=True,
                **kept(trained, "effects_level"),
            )
    plot, table = st.tabs(["Forest plot", "Table"])
    with plot:
        drawn = st.multiselect(
            "Features to draw",
            features,
            format_func=name_of,
            placeholder="The most important",
            max_selections=_MOST_DRAWN,
            **kept(trained, "forest_features"),
        )
        shown, left_out = excerpt(model, effects, drawn)
        ui.chart(
            forest_figure(shown),
            "effects",
            effects.in_numbers,
            below=left_out and f"{left_out} The table and the download have all.",
            config=ui.STILL,
        )
    with table:
        words = effects.in_words()
        st.dataframe(words, hide_index=True, height="content" if len(words) <= 20 else 735)
        with st.container(horizontal=True, horizontal_alignment="right"):
            ui.download(effects.in_numbers, "effects-table")


def _warn_of_collinearity(trained: Trained) -> None:
    if (dataset := trained.dataset) is None:
        return
    concerns = trained.cache.get("concerns", None, lambda: facts_of(dataset).concerns)
    tied = [each.columns for each in concerns.alike] + [
        each.columns for each in concerns.combinations
    ]
    if names := list(dict.fromkeys(name for columns in tied for name in columns)):
        st.caption(
            f":orange[:material/join_inner:] {listed(list(map(ui.strong, names)), most=8)} can "
            "hardly change while the others are held, so do not quote their separate effects."
        )


def _pick_reference(trained: Trained, effects: Effects, feature: Hashable) -> None:
    """Any number in a curve's training range, or else one of the values in the table."""
    model, references, own = trained.glass_box, trained.picks.references, effects.of(feature)
    values, at = own["value"].tolist(), int(own["is_reference"].to_numpy().argmax())
    bands = trained.cache.get(
        "reference range", feature, lambda: model.bands(feature, beyond=False)
    )
    if bands.style == "curve" and bands.kind == "number":

        def take(number: float | None) -> None:
            if number is not None:
                references[feature] = number

        known = bands.frame["value"].dropna()
        st.number_input(
            "Reference",
            float(known.min()),
            float(known.max()),
            step=float(f"{(known.max() - known.min()) / 100:.0e}"),
            format="%g",
            width=220,
            **showing(trained, ("reference", feature), float(values[at]), take),
        )
    else:
        by_label = dict(zip(own["label"], values, strict=True))
        bound = showing(
            trained,
            ("reference", feature),
            own["label"].iloc[at],
            lambda label: references.update({feature: by_label[label]}),
        )
        st.selectbox("Reference", by_label, width=220, **bound)
