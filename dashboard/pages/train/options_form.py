"""The Train page's options, which start from those of the model on show."""

from itertools import combinations
from typing import Any

import streamlit as st

from dashboard.widgets import session, ui
from dashboard.widgets.picks import ranked_shapes
from dashboard.workspace import choices
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import allows_log_link
from evinam_core.plots.style import TIMES
from evinam_core.text.quality import written_settings

MOST_PAIRS = 50
_MOST_NAMES = 30
_DRAWN = "train-options-drawn"
_FIELDS = ("evidence", "tune", "seed", "pairs", "named_pairs", "link", "exposure", "device")
_DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU"}
_LINKS = {"auto": "Automatic", "identity": "Amounts", "log": "Percentages"}
EVIDENCE = {
    "counted": (
        "Counted (recommended)",
        "Our addition to the paper. The model is surer where more rows support it, and less sure "
        "in gaps and beyond the data. Usually faster, and better with many classes.",
    ),
    "learned": (
        "Learned (as in the EviNAM paper)",
        "The networks learn how sure to be, along with the prediction. Their doubt need not rise "
        "where data is missing.",
    ),
}


def show(dataset: Dataset, trained: Trained | None) -> None:
    _fill(dataset, trained)
    with st.expander("Options", icon=":material/tune:"):
        left, right = st.columns(2, gap="large")
        with left:
            evidence = st.radio(
                "Evidence: how the model judges what it does not know",
                EVIDENCE,
                format_func=lambda name: EVIDENCE[name][0],
                captions=[caption for _, caption in EVIDENCE.values()],
                **_bound("evidence"),
            )
            st.toggle(
                "Tune the settings",
                help=f"{ui.TUNING} Counted evidence has nothing to tune.",
                disabled=evidence != "learned",
                **_bound("tune"),
            )
            st.radio(
                "Train on",
                _DEVICES,
                format_func=_DEVICES.__getitem__,
                horizontal=True,
                help="Automatic takes a GPU only for a large table, and the CPU if the GPU fails.",
                **_bound("device"),
            )
        with right:
            _show_effects(dataset, trained, evidence == "counted")
            st.number_input(
                "Random seed",
                min_value=0,
                max_value=2**31 - 1,
                help="Picks the held-out rows, unless time does, and the networks' starting "
                "point. The same seed gives the same model.",
                width=200,
                **_bound("seed"),
            )


def take_edits(project: str) -> None:
    """Copy to the workspace the values that the user has changed since they were drawn."""
    workspace, drawn = session.workspace(), st.session_state.get(_DRAWN, {})
    if workspace.id != project:
        return  # Another tab of this browser has opened another project.
    for name, before in drawn.items():
        if (value := st.session_state.get(f"train-{name}", before)) != before:
            setattr(workspace.train_options, name, value)


def _bound(name: str) -> dict[str, Any]:
    """Arguments for the widget of a field of `TrainOptions`."""
    return {
        "key": f"train-{name}",
        "on_change": take_edits,
        "args": [session.workspace().id],
        "persist_state": "session",
    }


def _fill(dataset: Dataset, trained: Trained | None) -> None:
    """Set the widgets. An option about a column that is no feature is hidden until it is again."""
    options = session.workspace().train_options
    options.follow(trained)
    values = {name: getattr(options, name) for name in _FIELDS}
    values["named_pairs"] = choices.named_pairs(options, dataset)
    if options.exposure not in choices.exposures(dataset, options.evidence):
        values["exposure"] = None
    st.session_state[_DRAWN] = values
    for name, value in values.items():
        ui.set_widget(f"train-{name}", value)


def _show_effects(dataset: Dataset, trained: Trained | None, counted: bool) -> None:
    options = session.workspace().train_options
    named, monotone = choices.named_pairs(options, dataset), choices.monotone(options, dataset)
    several = len(dataset.roles.features) > 1 or bool(trained and trained.glass_box.cycles_)
    st.number_input(
        "Pairs of features, at most",
        min_value=0,
        max_value=MOST_PAIRS,
        help="A pair (interaction) lets one feature's effect depend on another. Only pairs that "
        "the data support are kept.",
        disabled=bool(named) or not (counted and several),
        width=200,
        **_bound("pairs"),
    )
    st.multiselect(
        "Or name the pairs",
        list(dict.fromkeys([*named, *_possible_pairs(dataset, trained)])),
        format_func=TIMES.join,
        max_selections=MOST_PAIRS,
        placeholder="Type to search",
        help="These are kept whatever the data say. Once a model is trained, its dates' cycles "
        f"can be named too, such as hour by weekday. Up to {_MOST_NAMES} features are offered.",
        disabled=not (counted and several),
        **_bound("named_pairs"),
    )
    if not counted:
        st.caption("Pairs need counted evidence.")
    if dataset.roles.task == "regression":
        _show_link(dataset, "counted" if counted else "learned")
    if monotone:
        shapes = ui.literal(written_settings({"monotone": monotone})[0])
        st.caption(
            f"Stays {shapes}, as set on the Features page."
            if counted
            else f"Will no longer be {shapes}: that needs counted evidence."
        )


def _possible_pairs(dataset: Dataset, trained: Trained | None) -> list[tuple[str, str]]:
    """Of the first features or, once there is a model, of its most important shapes."""
    names = ranked_shapes(trained) if trained else list(dataset.roles.features)
    options = session.workspace().train_options
    fixed = [*options.monotone, options.exposure]
    return list(combinations([name for name in names if name not in fixed][:_MOST_NAMES], 2))


def _show_link(dataset: Dataset, evidence: str) -> None:
    possible = allows_log_link(dataset.table, dataset.roles, evidence)
    exposures = choices.exposures(dataset, evidence)
    exposed = session.workspace().train_options.exposure in exposures
    st.radio(
        "Effects as",
        _LINKS,
        format_func=_LINKS.__getitem__,
        horizontal=True,
        help="Amounts add to the prediction, and percentages multiply it (the log link). With "
        "counted evidence, Automatic usually takes percentages for counts and skewed amounts.",
        disabled=exposed or not possible,
        **_bound("link"),
    )
    if not possible:
        needed = "is never negative" if evidence == "counted" else "is always above 0"
        st.caption(f"Effects will be amounts: percentages need a target that {needed}.")
    elif exposed:
        st.caption("With an exposure, effects are percentages.")
    if exposures:
        st.selectbox(
            "Exposure",
            exposures,
            index=None,
            placeholder="None",
            help="How long or how much each row was observed, such as years insured. Twice the "
            "exposure then gives twice the prediction. It must be above 0 in every row.",
            width=300,
            **_bound("exposure"),
        )
