"""Train a model in the background, and say how well it does on rows it has not seen."""

import math
from functools import partial

import streamlit as st

from dashboard.pages.train import model_files, options_form, suggestions
from dashboard.widgets import earlier, edits, report, session, ui, verdict, weighting
from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.jobs import Job
from dashboard.workspace.loading import facts_of
from dashboard.workspace.trained import Trained
from evinam_core.plots.training import loss_curve, loss_table
from evinam_core.text import link
from evinam_core.text.formatting import listed
from evinam_core.text.quality import device_name, tuned_settings
from evinam_core.text.rows import on_copies, on_weights


def start(project: str) -> None:
    # A click on Train can arrive together with an edit, and be handled first.
    options_form.take_edits(project)
    training.start_as_chosen(session.workspace())


def show_live_loss(job: Job) -> None:
    # Only the first of the fits reports its losses.
    if losses := [point.loss for point in job.history if not math.isnan(point.loss)]:
        figure = loss_curve(losses)
        if job.title == training.TUNING:
            figure.update_xaxes(title="Trial")
            figure.update_yaxes(title="Best loss so far (lower is better)")
            figure.update_traces(hovertemplate="Trial %{x}: %{y:.4g}<extra></extra>")
        ui.chart(figure, "train-live-loss")


def held_out_words(dataset: Dataset) -> str:
    roles = dataset.roles
    unit = "cases" if facts_of(dataset).weighting == "counts" else "rows"
    tested = f"held-out {unit}"
    if roles.time is not None:
        tested = f"the latest {unit} by {ui.strong(roles.time)}"
    elif roles.groups is not None:
        tested = f"held-out groups of {ui.strong(roles.groups)}"
    words = f"It is tested on {tested}, and then learns from all."
    if roles.weights is not None:
        words += f" Rows are weighted by {ui.strong(roles.weights)}."
    return words


def show_result(trained: Trained) -> None:
    edits.offer_again(trained)
    st.header("How well it does")
    if trained.scores is None:
        verdict.show_no_scores(trained)
    else:
        if trained.dataset is None:
            st.caption("As measured when it was trained. It may do worse on other data.")
        verdict.show(trained)
    for caveat in link.caveats(trained.model):
        st.info(caveat, icon=":material/info:")
    if note := trained.model.device_note_:
        st.caption(ui.literal(note))
    if trained.dataset is None and (reading := on_weights(trained.model)):
        st.caption(reading)
    if copies := on_copies(trained.model):
        remedy = (
            " If they are separate, choose a column of ids to name the rows by, on the Data page."
        )
        has_remedy = trained.dataset is not None and trained.model.weighting_ != "counts"
        st.caption(copies + remedy * has_remedy)
    with st.container(horizontal=True):
        if st.button("See what drives it", type="primary", icon=":material/ssid_chart:"):
            st.switch_page(ui.FEATURES)
        if trained.dataset and st.button("Explain a row", icon=":material/waterfall_chart:"):
            st.switch_page(ui.ROWS)
        if st.button("Screen new rows", icon=":material/flag:"):
            st.switch_page(ui.DOMAIN)
        if trained.scores and st.button("Check its quality", icon=":material/fact_check:"):
            st.switch_page(ui.QUALITY)
        report.offer(trained)
        model_files.offer_to_save(trained)
        model_files.offer_to_export(trained)
    if trained.dataset is not None:
        suggestions.show(session.workspace(), trained)
    elif choice := link.choice(trained.model, ui.strong):
        st.markdown(choice)
    with st.expander("How training went (loss curve)", icon=":material/trending_down:"):
        show_loss(trained)


def show_loss(trained: Trained) -> None:
    model, split = trained.glass_box, trained.split
    effort = (
        f" on all {len(split.rows):,} rows in {trained.seconds:.1f} seconds "
        f"on {device_name(model.device_)}, tests included,"
        if split
        else ""
    )
    random_state = model.get_params()["random_state"]
    seed = "" if random_state is None else f" and seed {ui.literal(random_state)}"
    left_out = split.without_target if split else model.n_rows_without_target_
    st.caption(
        f"{'Tuned' if trained.recipe.tuned else 'Trained'}{effort} with {model.evidence_} "
        f"evidence{seed}."
        + (f" {ui.literal(tuned_settings(model))}" if trained.recipe.tuned else "")
        + f" Left out, having no target: {left_out:,}." * bool(left_out)
    )
    losses = model.loss_curve_
    ui.chart(loss_curve(losses), "train-loss", data=partial(loss_table, losses))


def offer_to_train(dataset: Dataset, trained: Trained | None, running: bool) -> None:
    count, facts = len(dataset.roles.features), facts_of(dataset)
    begin = partial(start, session.workspace().id)
    size = f"{len(dataset.table) - facts.without_target - facts.without_weight:,} rows"
    if facts.without_target:
        size += f", leaving out {facts.without_target:,} with no target"
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.markdown(
                f"Predict {ui.strong(dataset.roles.target)} from {count:,} "
                f"{'feature' if count == 1 else 'features'} of {ui.strong(dataset.title)} "
                f"({size}). {held_out_words(dataset)}",
                width="stretch",
            )
            st.button(
                "Train again" if trained else "Train the model",
                key="train",
                type="secondary" if trained else "primary",
                icon=":material/play_arrow:",
                disabled=running,
                on_click=begin,
            )
        weighting.show(dataset, then=begin if trained else None, disabled=running)
        if facts.problem:
            st.warning(ui.literal(facts.problem), icon=":material/warning:")
        elif names := [repr(found.column) for found in facts.concerns.giveaways]:
            st.warning(
                f"The target seems to be given away by {ui.literal(listed(names))}, so the scores "
                "may be too good to be true. The Data page says why.",
                icon=":material/warning:",
            )
        options_form.show(dataset, trained)


st.title("Train")
workspace = session.workspace()
job = workspace.job
running = job is not None and job.active
dataset, trained = workspace.dataset, workspace.trained

if dataset is not None:
    offer_to_train(dataset, trained, running)
elif trained is not None:
    model_files.show_opened(trained)
else:
    ui.offer_data()

if job is not None and running:
    ui.watch(job, also=show_live_loss)
else:
    ui.show_ending(job)
    if trained:
        show_result(trained)
earlier.show(workspace)
model_files.offer_to_open(workspace)
