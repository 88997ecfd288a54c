"""The Quality page's models side by side, and the buttons that add more."""

import math
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import kept
from dashboard.workspace import comparison, training
from dashboard.workspace.state import MOST_MODELS, Workspace
from dashboard.workspace.trained import Recipe, Trained
from evinam_core.diagnostics.comparison import Difference, cost_of_intelligibility
from evinam_core.text import quality
from evinam_core.text.formatting import format_number

BLACK_BOX = "boosted"


def show_models(workspace: Workspace, current: Trained, models: dict[str, Trained]) -> None:
    """What intelligibility costs, the scores of all ``models``, and a way to add one."""
    from evinam_core.baselines import METHODS

    st.header("Side by side")
    readable = {name: METHODS[each.recipe.method].additive for name, each in models.items()}
    _show_cost(current, models, readable)
    if len(models) > 1:
        _show_table(current, models, readable)
    if elsewhere := sum(not current.shares_split(other) for other in workspace.others):
        st.caption(
            f"Not shown, having been tested on other rows: {elsewhere} more. Train with the same "
            "seed again to bring a model back."
        )
    with st.container(border=True):
        _offer_methods(workspace, current, models)


def _difference(
    current: Trained, models: dict[str, Trained], first: str, second: str
) -> Difference:
    shared = comparison.on_shared_rows(current, models)
    yours = next(iter(shared.values()))
    compare = partial(yours.compare, shared[first], shared[second])
    # The recipes stand for the models, so that the key does not keep a dropped one in memory.
    key = repr((models[first].recipe, models[second].recipe, len(yours.folds)))
    return current.cache.get("difference", key, compare, most=2 * MOST_MODELS)


def _show_cost(current: Trained, models: dict[str, Trained], readable: dict[str, bool]) -> None:
    if all(readable.values()):
        st.markdown(
            "A model that can be read may predict less well than one that cannot. Add a black "
            "box to see **what intelligibility costs here**."
        )
        return
    shared = comparison.on_shared_rows(current, models)
    yours = next(iter(shared.values())).scores
    ranked = sorted(models, key=lambda name: quality.main_loss(shared[name].scores, yours))
    ours = next(name for name in ranked if readable[name])
    theirs = next(name for name in ranked if not readable[name])
    found = _difference(current, models, ours, theirs)
    first, second = (f"*{ui.literal(name)}*" for name in (ours, theirs))
    text = cost_of_intelligibility(found, first, second, current.is_classifier, "**{}**".format)
    st.markdown(text + " These two are the best of each kind below." * (len(models) > 2))


def _show_table(current: Trained, models: dict[str, Trained], readable: dict[str, bool]) -> None:
    shared, yours = comparison.on_shared_rows(current, models), next(iter(models))

    def against_yours(name: str) -> str:
        if name == yours:
            return "yours"
        found = _difference(current, models, name, yours)
        if found.within_chance:
            return f":gray-badge[{'too few to tell' if found.too_few else 'within chance'}]"
        return ":blue-badge[better]" if found.high < 0 else ":red-badge[worse]"

    scores = {name: each.scores for name, each in shared.items()}
    misses = "squared misses" if quality.main_error(scores[yours]) == "rmse" else "misses"
    if current.is_classifier:
        misses = "Brier scores" if scores[yours].judged_by_brier else "right answers"
    fewer = any(shared[name] is not each.evaluation for name, each in models.items())
    facts = pd.DataFrame(
        {
            "Against yours": {name: against_yours(name) for name in models},
            "Has shapes": {name: "yes" if has else "no" for name, has in readable.items()},
        }
    )
    # The time of one fit. Only a model's total leaves out the waits for other visitors' jobs.
    seconds = pd.Series(
        {
            name: min(shared[name].folds[0].seconds, each.seconds or math.inf)
            for name, each in models.items()
        }
    )
    table = quality.side_by_side(scores, "**{}**".format)
    table = facts.reindex(table.index).join(table)
    table["Seconds"] = seconds.map(lambda taken: format_number(taken, 2))
    table.insert(0, "Model", table.index.map(ui.literal))
    st.table(table.fillna(""), border="horizontal", hide_index=True)
    with st.container(horizontal=True, horizontal_alignment="right", gap="medium"):
        st.caption(
            "All were trained on the same rows, and tested on the same; the best scores are bold. "
            + f"Slow methods are tested once, so these are for {scores[yours].rows:,} rows only. "
            * fewer
            + f"*Against yours* compares {misses} "
            f"over the held-out {comparison.clusters_called(current)}. It allows for their luck, "
            f"not for that of training. {quality.side_by_side_caveats(scores)}",
            width="stretch",
        )
        numbers = quality.score_table(scores).assign(seconds=seconds)
        ui.download(numbers, "side-by-side")


def _offer_methods(workspace: Workspace, current: Trained, models: dict[str, Trained]) -> None:
    from evinam_core.baselines import METHODS

    assert current.dataset is not None
    task, job = current.dataset.roles.task, workspace.job
    running = job is not None and job.active
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Add a model**, trained on the same rows", width="stretch")
        tuned = st.toggle("Tune the settings", help=ui.TUNING, **kept(current, "tune"))
    recipes = [each.recipe for each in models.values()]

    def offer(key: str) -> None:
        method = METHODS[key]
        tunes = tuned and bool(method.make(task).search_space())
        there = Recipe(key, {}, tunes, current.recipe.seed) in recipes
        st.button(
            ui.literal(method.title),
            key=f"quality-add-{key}",
            help=ui.literal(method.about),
            type="primary" if key == BLACK_BOX and not there else "secondary",
            icon=":material/check:" if there else ":material/add:",
            disabled=running or there,
            on_click=training.start_beside,
            args=(workspace, key, tunes),
        )

    for kind, additive in (("Black boxes", False), ("With shapes", True)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(kind, width=90)
            for key in sorted(METHODS, key=lambda key: key != BLACK_BOX):
                if METHODS[key].supports(task) and METHODS[key].additive == additive:
                    offer(key)
    if job is not None and running:
        ui.watch(job)
    else:
        ui.show_ending(job)
    if len(workspace.others) + 1 >= MOST_MODELS:
        st.caption(f"Up to {MOST_MODELS} models are kept, so the next one replaces the oldest.")
