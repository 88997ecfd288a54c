"""Features: what matters, a gallery of all shapes, and one shape large."""

import streamlit as st

from dashboard import ui
from dashboard.panels.features_gallery import show_gallery, show_importance
from dashboard.panels.features_guide import show_guide
from dashboard.panels.features_shape import show_shape
from dashboard.panels.picks import cached, pick_class

heading = st.container(horizontal=True, vertical_alignment="bottom")
titles = heading.container(gap=None)
titles.title("Features")
trained = ui.need_model()
titles.markdown(
    f"How each feature moves **{ui.literal(trained.model.target_name_)}**, and how sure the model "
    f"is of that. :gray[{'Data' if trained.dataset else 'Saved model'}: "
    f"{ui.literal(trained.title)}]"
)
with heading:
    target_class = pick_class(trained, "class")
importance = cached(
    trained, "importance", target_class, lambda: trained.model.importance(target_class), most=8
)

left, right = st.columns([3, 7], gap="medium")
with right.container(border=True, key="large-shape"):
    bands = show_shape(trained, list(importance.index), target_class)
with left:
    show_importance(trained, importance, bands)
    show_guide(trained, bands, expanded=len(importance) <= 5)
show_gallery(trained, importance, target_class)
