"""Holding a shape to one direction (monotone), and what that changed and cost."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.widgets import session, ui
from dashboard.widgets.picks import showing
from dashboard.workspace import comparison, training
from dashboard.workspace.forms import DirectionChange
from dashboard.workspace.trained import Trained
from evinam_core.diagnostics.constraint import cost_of_constraint
from evinam_core.plots.overlay import overlaid, overlay_figure
from evinam_core.plots.scales import effect_title
from evinam_core.plots.terms import DIRECTIONS, class_sign, direction
from evinam_core.plots.view import View
from evinam_core.text.formatting import listed, shorten

_ICONS = {0: "", 1: ":material/trending_up: ", -1: ":material/trending_down: "}


def pick_direction(trained: Trained, feature: Hashable, target_class: Any) -> None:
    """Offer the directions, if this model can be trained again and this feature can have one."""
    model = trained.glass_box
    column = next(column for column in model.terms_ if column.name == feature)
    possible = (
        model.evidence_ == "counted" and trained.n_classes <= 2 and feature != model.exposure_
    )
    if (
        trained.dataset is None
        or not possible
        or feature in model.cycles_
        or not column.can_be_monotone
    ):
        return
    workspace = session.workspace()
    change = workspace.direction_change or DirectionChange(None, None, 0)
    busy = workspace.job is not None and workspace.job.active
    changing = busy and change.job is workspace.job and change.feature == feature

    def retrain(picked: int | None) -> None:
        if picked is None:  # The browser never got the control's value, which is sent again.
            return
        sign = class_sign(model, target_class) * picked
        if sign == direction(model, feature):
            workspace.cancel_job()
            return
        monotone = {**_constraints(trained), feature: sign}
        changed: dict[str, Any] = {"monotone": {name: way for name, way in monotone.items() if way}}
        named = model.interactions
        if sign and isinstance(named, list | tuple):
            changed["interactions"] = [pair for pair in named if feature not in pair]
        if not sign and (free := _free_model(trained, feature)) is not None:
            changed["interactions"] = _pairs_back(trained, free, feature)
        training.start_variant(workspace, keep_picks=True, **changed)
        workspace.direction_change = DirectionChange(workspace.job, feature, sign)

    shown = direction(model, feature, target_class)
    if changing:
        shown = class_sign(model, target_class) * change.sign
    about = "If you know that the effect can go only one way, say so (monotone), and the model is "
    about += "trained again on the same rows. Free undoes it."
    if column.kind == "category":
        first, *_, last = (ui.literal(shorten(level, 30)) for level in column.levels)
        about += f" The direction is from {first} to {last}."
    if any(feature in pair for pair in model.pairs_.values()):
        about += " The feature then leaves its pairs."
    if any(feature == date for date, _ in model.cycles_.values()):
        about += " The date then loses its cycles."
    st.markdown("Direction", help=about, width="content")
    st.segmented_control(
        "Direction",
        [0, 1, -1],
        format_func=lambda way: _ICONS[way] + DIRECTIONS[way].capitalize(),
        required=True,
        disabled=busy and not changing,
        label_visibility="collapsed",
        **showing(trained, ("direction", feature, target_class), shown, retrain),
    )


def show_direction(trained: Trained, view: View) -> None:
    """The progress of a change of direction; then the shape before and after, and the cost."""
    model, feature, target_class = trained.glass_box, view.bands.feature, view.bands.target_class
    job, change = session.workspace().job, session.workspace().direction_change
    if job is not None and job.active:
        ui.watch(job)
    elif change is not None and job is change.job:
        ui.show_ending(job)
    if not (way := direction(model, feature, target_class)):
        return
    name = ui.strong(shorten(str(feature), 60))
    if (free := _free_model(trained, feature)) is None:
        st.caption(f"{_ICONS[way]}The model was told that the effect of {name} {DIRECTIONS[way]}.")
        return

    st.subheader("Before and after", anchor=False)
    found = trained.cache.get(
        "cost of direction",
        repr(free.recipe),
        lambda: comparison.compare(trained, trained, free),
    )
    st.markdown(cost_of_constraint(found, trained.is_classifier, "**{}**".format))
    notes = ["Both models were trained on the same rows, and tested on the same."]
    if model.edits_ != free.glass_box.edits_:
        notes.append("They also differ in their edits, which the cost includes.")
    if others := [
        other for other in _constraints(trained) if other not in (*_constraints(free), feature)
    ]:
        names = listed([ui.strong(other) for other in others])
        notes.append(f"The earlier one also left {names} free, which the cost includes.")
    if lost := [label for label, pair in free.glass_box.pairs_.items() if feature in pair]:
        names = listed([ui.strong(label) for label in lost], most=3)
        notes.append(f"The cost includes giving up {names}, as it can be in no pair.")
    if cycles := [name for name in free.glass_box.cycles_ if name not in model.cycles_]:
        names = listed([ui.strong(cycle) for cycle in cycles])
        notes.append(f"The cost includes giving up {names}.")
    shapes = {
        title: overlaid(each.glass_box.shape(feature, target_class))
        for title, each in ((f"After: {DIRECTIONS[way]}", trained), ("Before: free", free))
    }
    figure = overlay_figure(
        view, shapes, view.bands.scale, effect_title(view.bands, model.target_name_)
    )
    ui.chart(
        figure.update_layout(height=320),
        f"before-and-after-{feature}",
        lambda: pd.concat(shapes, names=["model", None]).droplevel(1),
        below="  \n".join(notes),
        config=ui.STILL,
    )


def _constraints(trained: Trained) -> dict[Hashable, int]:
    return dict(trained.recipe.settings.get("monotone") or {})


def _free_model(trained: Trained, feature: Hashable) -> Trained | None:
    """The kept model that is most like this one, but left ``feature`` free."""

    def rest(each: Trained) -> Any:
        recipe, held = each.recipe, _constraints(trained)
        settings = {"interactions": 0} | recipe.settings | {"monotone": None}
        if isinstance(named := settings["interactions"], list | tuple):
            settings["interactions"] = [pair for pair in named if held.keys().isdisjoint(pair)] or 0
        return recipe.method, recipe.seed, settings

    alike = [
        other
        for other in reversed(session.workspace().others)
        if feature not in _constraints(other)
        and _constraints(other).items() <= _constraints(trained).items()
        and rest(other) == rest(trained)
        and trained.shares_split(other)
    ]
    return max(alike, key=lambda other: len(_constraints(other)), default=None)


def _pairs_back(trained: Trained, free: Trained, feature: Hashable) -> Any:
    """The ``interactions`` of the ``free`` model, less pairs with a feature that is still held."""
    named, held = free.glass_box.interactions, _constraints(trained).keys() - {feature}
    if isinstance(named, list | tuple):
        return [pair for pair in named if held.isdisjoint(pair)]
    return named
