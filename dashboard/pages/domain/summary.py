"""The table as a whole: how many flags, which columns have shifted, and what hand-off gains."""

from collections.abc import Callable

import streamlit as st

from dashboard.widgets import ui
from dashboard.widgets.session import review
from dashboard.workspace.review import CONFIRMED, DISMISSED
from dashboard.workspace.screening import ReviewTable
from evinam_core.domain.flags import flags_by_feature
from evinam_core.plots.screening import hand_off_figure
from evinam_core.text.formatting import format_number, format_percent, shorten

_MOST_SHIFTS = 7


def show_counts(screened: ReviewTable) -> None:
    """The flags found, beside those expected by chance."""
    rate, ranking = review().rate, screened.ranking
    expected, _ = ranking.by_chance(rate)
    with st.container(horizontal=True):
        st.metric("Rows screened", f"{len(screened.rows):,}")
        st.metric("Flagged", f"{ranking.flagged(rate):,}")
        st.metric(
            "Expected by chance",
            f"{expected:,.0f}" if expected >= 10 else format_number(expected, 2),
            help="About so many would be flagged if every row were like the training rows.",
        )


def show_headline(screened: ReviewTable) -> None:
    """What the counts mean, in a sentence."""
    rate = review().rate
    found, (_, excess) = screened.ranking.flagged(rate), screened.ranking.by_chance(rate)
    title, share = (
        ui.literal(shorten(screened.title, 60)),
        format_percent(found / len(screened.rows)),
    )
    if excess:
        words = (
            f":red[**{ui.literal(share)} of the rows are flagged, more than chance explains.**] "
            "Do not rely on their predictions."
        )
    elif odd := screened.ranking.beyond_chance(rate):
        words = f"**{odd:,} row{' is' if odd == 1 else 's are'} odder than chance explains.**"
        words += " Chance alone could give the other flags." * (found > odd)
    elif found:
        words = "**Chance alone could give this many flags.** The top rows still deserve a look."
    else:
        words = "**No row is flagged.**"
    if found:
        blamed = screened.results["feature"].iloc[screened.ranking.order[:found]]
        words += f"  \n:gray[{ui.literal(flags_by_feature(blamed))}]"
    st.markdown(f":blue-badge[{title}] {words}")


def progress(screened: ReviewTable) -> str:
    """How far the review has come."""
    decisions = list(screened.marks_in(review()).decisions.values())
    return f"{decisions.count(CONFIRMED):,} confirmed, {decisions.count(DISMISSED):,} dismissed."


def show_shifts(screened: ReviewTable) -> None:
    shifts = screened.screening.shifts
    shifted = shifts[shifts["shifted"]]
    # A date that has run on past training's is not tested, and would only add a long bar.
    dates = [each.name for each in screened.source.model.columns_ if each.kind == "date"]
    later = shifts.index.isin(dates) & (shifts["p_value"] == 1) & (shifts["shift"] > 0)
    st.subheader("Which columns have shifted?", anchor=False)
    if shifted.empty:
        st.markdown("**None clearly.** The differences below are small, or could be chance.")
    else:
        st.markdown(f"**{len(shifted):,} of {len(shifts):,}**, by more than chance explains.")
    for feature, row in (
        (shifts[~later] if shifted.empty else shifted).head(_MOST_SHIFTS).iterrows()
    ):
        name, share = (
            ui.literal(shorten(str(feature), 40)),
            ui.literal(format_percent(row["shift"])),
        )
        words = f":gray[{share} · {name}]"
        if row["shifted"]:
            words = f"**{share}** · {ui.literal(row['description'])}"
        st.progress(float(row["shift"]), words)
    more = len(shifted) - _MOST_SHIFTS
    st.caption(
        "A bar is the share of rows that would have to change for the column to match training."
        + " Later dates are expected, and are left out." * bool(later.any())
        + f" The download has {more:,} more that shifted." * (more > 0)
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        ui.download(shifts.rename_axis("feature"), "shifts")


def show_hand_off(screened: ReviewTable) -> None:
    curve, model = screened.hand_off, screened.source.glass_box
    st.subheader("What if a person took the doubtful rows?", anchor=False)
    assert curve is not None
    written: Callable[[float], str]
    if screened.source.is_classifier:
        target, written = None, format_percent
        what, uncertainty = "share of wrong answers", "the chance it gives to being wrong"
    else:
        target, written = model.target_name_, format_number
        what, uncertainty = "average miss", "both uncertainties together, √(noise² + gaps²)"
    point = curve.iloc[(curve["share_handed_off"] - 0.2).abs().argmin()]
    st.markdown(
        f"Hand over the most doubtful {point['share_handed_off']:.0%}, and the {what} on the rest "
        f"goes from {ui.strong(written(point['error_at_random']))} to "
        f"{ui.strong(written(point['error']))}."
    )
    ui.chart(
        hand_off_figure(curve, target),
        "hand-off",
        curve,
        config=ui.STILL,
        below=f"{screened.targets:,} rows with a true value, in order of the model's total doubt: "
        f"{uncertainty}.",
    )
