"""The two overviews of the Features page: importance, and the gallery of all shapes."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.pages.features.shape import bands_of, open_feature
from dashboard.widgets import ui
from dashboard.widgets.picks import shows_chances, widget_key
from dashboard.workspace.trained import Trained
from evinam_core.plots.bars import importance_figure
from evinam_core.plots.edited import is_edited
from evinam_core.plots.labels import term_lines
from evinam_core.plots.shapes import THUMBNAIL_LEVELS
from evinam_core.plots.terms import (
    DIRECTIONS,
    direction,
    for_download,
    small_views,
    thumbnails,
    title_of,
    titled,
)

MOST_BARS = 15
PER_PAGE = 12
_NAME = 28


def show_importance(trained: Trained, importance: pd.Series, chosen: Hashable) -> None:
    """The features and pairs by importance, with one picked out. A click on one opens it."""
    model = trained.glass_box
    scale, bars = model.shape_scale, titled(model, importance)

    def open_clicked() -> None:
        for point in st.session_state["importance"]["selection"]["points"][:1]:
            open_feature(trained, importance.index[round(point["y"])])

    st.subheader("What matters most")
    some = f"The top {MOST_BARS} of {len(importance):,}. " if len(importance) > MOST_BARS else ""
    what = (
        "it. A pair is named a\u00a0×\u00a0b"
        if trained.glass_box.pairs_
        else "that feature's shape"
    )
    st.caption(f"{some}Click a bar to see {what}.")
    ui.chart(
        importance_figure(bars, scale, title_of(model, chosen), MOST_BARS),
        "importance",
        bars.rename(f"mean absolute contribution ({scale})").rename_axis("feature"),
        on_select=open_clicked,
        selection_mode="points",
        config=ui.STILL,
    )


def show_gallery(trained: Trained, importance: pd.Series, target_class: Any) -> None:
    """Every shape, small, a page at a time. A click on one opens it."""
    features, level = list(importance.index), trained.picks.confidence_level
    st.subheader("All shapes")
    model = trained.glass_box
    chances, learned = shows_chances(trained), model.evidence_ == "learned"
    purple = f" Purple marks gaps in the model's knowledge (epistemic, {level:.0%})."
    if learned:
        purple = " Purple is each feature's own share of the gaps in the model's knowledge."
    st.caption(
        "Most important first, on one vertical scale: a flat line is a feature that hardly matters."
        + " The exposure has a scale of its own." * (model.exposure_ is not None)
        + " Each is the average chance of the class, if every row had that value." * chances
        + purple * (not (learned and trained.is_classifier))
        + " Pairs are heat maps on one scale of colours, blank without data." * bool(model.pairs_)
        + " Hatching marks what was edited by hand." * bool(model.edits_)
        + " A date is split into its slow trend and its cycles." * bool(model.cycles_)
        + " Curves show at least the central 99% of the rows, and categories their"
        f" {THUMBNAIL_LEVELS} commonest levels. Click one to open it."
    )
    page = 1
    if len(features) > PER_PAGE:
        page = trained.picks.gallery_page = st.pagination(
            -(-len(features) // PER_PAGE),
            default=trained.picks.gallery_page,
            key=widget_key(trained, "gallery page"),
        )
    shown = features[(page - 1) * PER_PAGE :][:PER_PAGE]

    def draw() -> list[Any]:
        # The first page's shapes set the scale for later pages too, so that pages compare.
        terms = list({*features[:PER_PAGE], *shown})
        bands = partial(bands_of, trained, target_class=target_class)
        views = small_views(model, terms, target_class, bands, chances)
        return thumbnails(views, shown, model.exposure_)

    figures = trained.cache.get("gallery", (page, target_class, level, chances), draw, most=4)
    titles = titled(model, importance).index
    names = [" ".join(lines) for lines in term_lines(titles, _NAME)][(page - 1) * PER_PAGE :]
    # The style sheet fits as many cards to a row as the window has room for.
    with st.container(key="gallery"):
        for feature, name, figure in zip(shown, names, figures, strict=False):
            with st.container(border=True, gap=None):
                _card(trained, feature, name, features.index(feature), figure, target_class)

    def numbers() -> pd.DataFrame:
        frames = {
            term: model.shape(term, target_class)
            if term in model.pairs_
            else model.bands(term, target_class, level).frame
            for term in shown
        }
        frames = {term: for_download(model, term, frame) for term, frame in frames.items()}
        return pd.concat(frames, names=["feature"]).reset_index(level=0).reset_index(drop=True)

    ui.download(numbers, "shapes")
    _scroll_to_shape()


def _card(
    trained: Trained, feature: Hashable, name: str, rank: int, figure: Any, target_class: Any
) -> None:
    way = direction(trained.glass_box, feature, target_class)
    held = "fixed" if feature == trained.glass_box.exposure_ else DIRECTIONS[way] * bool(way)
    edited = is_edited(trained.glass_box, feature)
    st.button(
        ui.strong(name) + f" :gray[{held}]" * bool(held) + " :blue[edited]" * edited,
        key=f"open-{rank}",
        type="tertiary",
        help=None if name == str(title_of(trained.glass_box, feature)) else ui.literal(feature),
        on_click=_open_from_gallery,
        args=(trained, feature),
    )
    ui.chart(
        figure,
        f"thumbnail-{rank}",
        on_select=partial(_open_from_gallery, trained, feature),
        selection_mode="points",
        config=ui.STILL,
    )


def _open_from_gallery(trained: Trained, feature: Hashable) -> None:
    open_feature(trained, feature)
    st.session_state["scroll"] = True


def _scroll_to_shape() -> None:
    """The large shape is above the gallery, and out of sight when a thumbnail is clicked."""
    if st.session_state.pop("scroll", False):
        # The browser runs a script again only if its text is new.
        count = st.session_state["scrolls"] = st.session_state.get("scrolls", 0) + 1
        st.html(
            f"<script data-count='{count}'>document.querySelector('.st-key-large-shape')"
            "?.scrollIntoView({behavior: 'smooth', block: 'center'})</script>",
            unsafe_allow_javascript=True,
        )
