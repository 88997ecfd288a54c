"""How to read a shape or a pair, in plain words."""

from collections.abc import Sequence

import streamlit as st

from dashboard.widgets.picks import shows_chances
from dashboard.workspace.trained import Trained
from evinam_core.plots import style
from evinam_core.plots.scales import REGRESSION_SCALES
from evinam_core.plots.terms import draws_shares

_EFFECT = {
    "target": "what a value adds to the prediction, compared with the average row.",
    "log": "the percentage by which a value changes the prediction, compared with a typical row. "
    "Percentages multiply: +50% and +20% make +80%.",
    "log_odds": "what a value does to the odds of the class, compared with the average row. "
    "×2 doubles them (1 to 4 becomes 2 to 4), and ×0.5 halves them.",
    "probability": "about how many percentage points a value adds to the chance of the class, "
    "compared with the average row.",
}
_CHANCE = (
    "the chance of the class, averaged over the training rows, if they all had this value and kept "
    "their other values."
)


def show_guide(trained: Trained, expanded: bool) -> None:
    """A key to the large shape, as it is drawn now."""
    noise, gaps = _uncertainties(trained)
    shape = "**Effect**", _EFFECT[trained.glass_box.shape_scale]
    if shows_chances(trained):
        shape = "**Average chance**", _CHANCE
    entries = (
        (style.MAIN, *shape),
        (style.ALEATORIC, f"**{style.NOISE}** (aleatoric)", noise),
        (style.EPISTEMIC, f"**{style.GAPS}** (epistemic)", gaps),
        (style.NEUTRAL, "**Rows**", "how many training rows have each value."),
    )
    _show_key("shape", entries, expanded)


def show_pair_guide(trained: Trained, expanded: bool) -> None:
    """A key to the large heat map."""
    entries = (
        (style.RAISES, "**Blue**", "together, these values give more than their shapes say."),
        (style.LOWERS, "**Red**", "together, they give less."),
        (style.NEUTRAL, "**Grey**", "the two shapes already say it all."),
        (
            style.EPISTEMIC,
            f"**{style.GAPS}** (epistemic)",
            f"under Uncertainty, how far the true effect may lie from the fitted one, "
            f"{trained.picks.confidence_level:.0%} of the time.",
        ),
    )
    _show_key("pair", entries, expanded)


def _show_key(noun: str, entries: Sequence[tuple[str, str, str]], expanded: bool) -> None:
    with st.expander(f"How to read a {noun}", expanded, icon=":material/help:"):
        for colour, name, meaning in entries:
            st.markdown(f':color[■]{{foreground="{colour}"}} :small[{name}: {meaning}]')
        st.caption(
            f"A {noun} is not a causal effect. Features that move together can trade parts of "
            "their shapes."
        )


def _uncertainties(trained: Trained) -> tuple[str, str]:
    level, scale = f"{trained.picks.confidence_level:.0%}", trained.glass_box.shape_scale
    if draws_shares(trained.glass_box, trained.picks.shares):
        return (
            "the part that the model assigns to this feature alone.",
            "this feature's own part. Shares have no level: they tell where uncertainty comes "
            "from, not where rows will fall.",
        )
    noise = (
        f"about {level} of rows fall in this band, once the other features' effects are taken "
        "out. More rows would not narrow it."
        if scale in REGRESSION_SCALES
        else "the strip beneath tells how mixed the classes are among such rows; at 0, one class "
        "is certain. More rows would not lower it."
    )
    if trained.scores and "expected_coverage" in trained.scores.model:
        noise += " As rows often lie right on its edge, it holds somewhat more."
    if scale == "probability":
        return noise, "with learned evidence there is no such band. Bands offers its own share."
    if trained.glass_box.evidence_ == "learned":
        return noise, (
            "the network's own claim. It is no confidence band: it can be as wide as the noise, "
            "and need not grow where rows are few."
        )
    paired = bool(trained.glass_box.pairs_)
    noun = "average chance" if shows_chances(trained) else "effect"
    return noise, (
        f"where the true {noun} lies, {level} of the time. More rows would narrow it, and it "
        "widens where there are none. If "
        f"features interact{' beyond these pairs' * paired}, it is too narrow."
    )
