"""Features: what matters, a gallery of all shapes, and one shape or pair large."""

import streamlit as st

from dashboard.pages.features.edit_list import show_edits
from dashboard.pages.features.effects import show_effects
from dashboard.pages.features.gallery import show_gallery, show_importance
from dashboard.pages.features.guide import show_guide, show_pair_guide
from dashboard.pages.features.pair import show_pair
from dashboard.pages.features.shape import pick_scale, show_shape
from dashboard.widgets import heading, report
from dashboard.widgets.picks import kept, pick_class
from evinam_core.plots.terms import title_of

trained, top = heading.show(
    "Features", "How each feature moves {}, and how sure the model is of that."
)
with top:
    target_class = pick_class(trained)
    pick_scale(trained)
    report.offer(trained)
importance = trained.cache.get(
    "importance", target_class, lambda: trained.glass_box.importance(target_class), most=8
)

left, right = st.container(key="features").columns([3, 7], gap="medium")
with right.container(border=True, key="large-shape"):
    controls = st.container(horizontal=True, vertical_alignment="center")
    terms = list(importance.index)
    first = next((each for each in terms if each != trained.glass_box.exposure_), terms[0])
    term = controls.selectbox(
        "Feature",
        terms,
        format_func=lambda term: str(title_of(trained.glass_box, term)),
        label_visibility="collapsed",
        **kept(trained, "feature", first),
    )
    is_pair = term in trained.glass_box.pairs_
    (show_pair if is_pair else show_shape)(trained, term, target_class, controls)
with left:
    show_importance(trained, importance, term)
    (show_pair_guide if is_pair else show_guide)(trained, expanded=len(importance) <= 5)
show_edits(trained)
show_gallery(trained, importance, target_class)
show_effects(trained, target_class)
