"""Quality: how a model does on held-out rows, where it is weakest, and how others compare."""

from dashboard.pages.quality import checks, overlay, side_by_side, subgroups, threshold
from dashboard.widgets import heading, session, ui
from dashboard.widgets.picks import kept
from dashboard.workspace import comparison

current, top = heading.show(
    "Quality", "How well {} is predicted for rows that the model has not seen."
)

if current.dataset is None:
    threshold.show_saved(current)
    checks.show_saved(current)
    ui.stop()

workspace = session.workspace()
models = comparison.on_same_split(workspace, current)
name = next(iter(models))
if current.picks.checked_model not in models:
    current.picks.checked_model = name
if len(models) > 1:
    name = top.selectbox(
        "Model to check", models, width=340, **kept(current, "checked_model", name)
    )

checks.show_scores(models[name])
if models[name] is current:
    threshold.show(workspace, current)
checks.show_charts(models[name])
checks.show_slices(models[name])
subgroups.show_subgroups(current, models[name])
side_by_side.show_models(workspace, current, models)
overlay.show_overlay(current, models)
