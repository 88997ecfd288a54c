"""Quality: how a model does on held-out rows, where it is weakest, and how others compare."""

import streamlit as st

from dashboard import comparison, state, ui
from dashboard.panels import quality_checks, quality_models, quality_shapes
from dashboard.panels.picks import choices, kept

heading = st.container(horizontal=True, vertical_alignment="bottom")
titles = heading.container(gap=None)
titles.title("Quality")
current = ui.need_model()
titles.markdown(
    f"How well **{ui.literal(current.model.target_name_)}** is predicted for rows that the model "
    f"has not seen. :gray[{'Data' if current.dataset else 'Saved model'}: "
    f"{ui.literal(current.title)}]"
)

if current.dataset is None:
    quality_checks.show_saved(current)
    ui.stop()

workspace = state.workspace()
models = comparison.on_same_split(workspace, current)
name = next(iter(models))
if choices(current).get("checked") not in models:
    choices(current)["checked"] = name
if len(models) > 1:
    name = heading.selectbox("Model to check", models, width=340, **kept(current, "checked", name))

quality_checks.show_scores(models[name])
quality_checks.show_charts(models[name])
quality_checks.show_slices(models[name])
quality_models.show_models(workspace, current, models)
quality_shapes.show_overlay(current, models)
