"""The Quality page's scores and calibration by a column of the visitor's choice."""

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import kept
from dashboard.workspace import comparison
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import kind_of
from evinam_core.diagnostics.subgroups import MOST_LEVELS, subgroups
from evinam_core.plots import subgroups as shown


def show_subgroups(current: Trained, checked: Trained) -> None:
    """Check one model. The choice of column is kept with the ``current`` one."""
    tested = comparison.evaluation(checked)
    table, roles = tested.table, tested.roles
    # Grouped by the true value, even a perfect model of noisy data would seem biased.
    columns = [name for name in table if name != roles.target]

    def first_with_few_levels() -> str:
        labels = (name for name in columns if kind_of(table[name]) == "category")
        return next(
            (name for name in labels if 1 < table[name].nunique() <= MOST_LEVELS), columns[0]
        )

    st.subheader("Does it do as well for every group?")
    first = current.cache.get("first subgroups", None, first_with_few_levels)
    column = st.selectbox(
        "Group the rows by",
        columns,
        width=280,
        help="Any column of the table, whether or not the model learned from it.",
        **kept(current, "subgroups", first),
    )
    found = checked.cache.get("subgroups", column, lambda: subgroups(tested, column), most=8)
    st.markdown(f"{shown.range_sentence(found, ui.strong)} {shown.bias_sentence(found, ui.strong)}")
    if any(each.scores.intervals for each in found.each):
        promise = ", no gap, and what the intervals of all rows should hold"
        ui.chart(
            shown.subgroups_figure(found),
            "subgroups",
            below="Bars are 95% intervals, and a score with too few rows or cases has no dot. The "
            "dashed lines mark the score of all rows"
            f"{', and no gap' if checked.is_classifier else promise}.",
            config=ui.STILL,
        )
    st.dataframe(shown.in_words(found), hide_index=True, height="content")
    with st.container(horizontal=True, wrap=False, gap="medium"):
        st.caption(
            shown.what_is_averaged(found.overall, checked.model.target_name_, ui.strong)
            + " The last column allows for the number of groups, so it is stricter than the bars."
            + " Rows are weighted." * (tested.rows.weights is not None)
            + f" Values that are rare, or beyond the {MOST_LEVELS} commonest, share a line."
            * bool(found.pooled),
            width="stretch",
        )
        ui.download(lambda: shown.in_numbers(found), f"scores-by-{column}")
