"""Quality: how a model does on held-out rows, where it is weakest, and how others compare."""

from dashboard import comparison, heading, state, ui
from dashboard.panels import quality_checks, quality_models, quality_shapes
from dashboard.panels.picks import choices, kept

current, top = heading.show(
    "Quality", "How well {} is predicted for rows that the model has not seen."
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
    name = top.selectbox("Model to check", models, width=340, **kept(current, "checked", name))

quality_checks.show_scores(models[name])
quality_checks.show_charts(models[name])
quality_checks.show_slices(models[name])
quality_models.show_models(workspace, current, models)
quality_shapes.show_overlay(current, models)
