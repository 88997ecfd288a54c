"""Whether one row is in the model's domain, and its chance of passing a limit."""

from collections.abc import Hashable

import pandas as pd
import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.picks import kept
from dashboard.widgets.session import review
from dashboard.workspace.screening import own_key
from dashboard.workspace.trained import Trained
from evinam_core.domain.unreadable import quote_unreadable
from evinam_core.text.formatting import format_percent, format_value, listed, shorten


def verdict_on(
    trained: Trained, row: pd.DataFrame, written: pd.DataFrame | None = None
) -> pd.Series:
    """``check_domain`` on one row, at the visitor's threshold and with what they expect.

    Given the row as ``written``, the reason quotes any cell that could not be read.
    """
    key = review().current if trained.split is None else own_key(trained)
    model = trained.glass_box.expecting_new(review().expected_in(key))
    values = row[[column.name for column in model.columns_]]
    found = model.check_domain(values, review().rate, with_partner=True)
    if written is not None:
        found = quote_unreadable(found, model, values, written)
    return found.iloc[0]


def show_unreadable(cells: dict[Hashable, str]) -> None:
    """Name the cells that the model takes as missing, though something is written in them."""
    if cells:
        named = [f"{ui.literal(text)} in {ui.strong(name)}" for name, text in cells.items()]
        st.caption(f"Not readable, and so taken as missing: {listed(named)}.")


def show_verdict(verdict: pd.Series) -> None:
    """One row of ``check_domain``, at the visitor's threshold."""
    if verdict["flagged"]:
        st.warning(f"**Out of domain.** {ui.literal(verdict['reason'])}", icon=":material/flag:")
    elif verdict["p_value"] > 0.5:
        st.success(
            "**Not flagged.** It looks no odder than most ordinary rows.",
            icon=":material/verified:",
        )
    else:
        share = ui.literal(format_percent(verdict["p_value"]))
        st.success(
            f"**Not flagged.** {share} of ordinary rows look at least as odd; a flag takes "
            f"1 in {review().one_in:,} or fewer.",
            icon=":material/verified:",
        )


def show_exceedance(trained: Trained, values: pd.DataFrame, unedited: pd.DataFrame | None) -> None:
    """A field for a limit, and the chance that a regressor's target is above it."""
    model = trained.regressor
    target = ui.literal(shorten(model.target_name_, 30))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"The chance that **{target}** is above")
        limit = st.number_input(
            "Limit",
            value=None,
            format="%.15g",
            step=1.0,
            placeholder="Type a limit",
            width=190,
            label_visibility="collapsed",
            **kept(trained, "limit"),
        )
        if limit is None:
            return
        chance = float(model.predictive(values).exceedance(limit)[0])
        rest = f"That leaves {format_percent(1 - chance)} for {format_value(limit)} or less."
        if unedited is not None:
            before = float(model.predictive(unedited).exceedance(limit)[0])
            rest = f"It was {format_percent(before)} before your edits."
        st.markdown(f"is {ui.strong(format_percent(chance))}. :gray[{ui.literal(rest)}]")
