"""The button that downloads a model's HTML report."""

from functools import partial

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import chosen_class
from dashboard.workspace.loading import facts_of
from dashboard.workspace.trained import Trained


def offer(trained: Trained) -> None:
    """The report is made only on a click."""
    st.download_button(
        "Download the report",
        partial(_page, trained),
        file_name=f"{ui.file_stem(trained.model.target_name_)}-report.html",
        mime="text/html",
        on_click="ignore",
        icon=":material/description:",
        help="One file to send to a colleague: the scores and every shape. It opens in any "
        "browser, offline, and holds no rows of your table.",
    )


def _page(trained: Trained) -> bytes:
    from evinam_core.plots.report import report

    source, cautions = "", []
    if (dataset := trained.dataset) is not None:
        concerns = facts_of(dataset).concerns
        source = dataset.title
        cautions = [found.describe() for found in concerns.giveaways]
        cautions += [found.describe() for found in concerns.alike]
        cautions += [found.describe() for found in concerns.combinations]
    page = report(
        trained.glass_box,
        trained_on=source,
        cautions=cautions,
        units=ui.units(trained).signs,
        confidence_level=trained.picks.confidence_level,
        target_class=chosen_class(trained),
        chances=trained.picks.chances,
        shares=trained.picks.shares,
        reference=trained.picks.references,
        effects_level=trained.picks.effects_level,
    )
    return page.encode(errors="replace")
