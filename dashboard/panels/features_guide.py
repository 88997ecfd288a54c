"""How to read a shape, in plain words."""

import streamlit as st

from dashboard.panels.picks import choices
from dashboard.state import Trained
from evinam_core.explain.results import Bands
from evinam_core.plots import style

_EFFECT = {
    "target": "what a value adds to the prediction, compared with the average row.",
    "log_odds": "what a value does to the odds of the class, compared with the average row. "
    "×2 doubles them (1 to 4 becomes 2 to 4), and ×0.5 halves them.",
    "probability": "about how many percentage points a value adds to the chance of the class, "
    "compared with the average row.",
}


def show_guide(trained: Trained, bands: Bands, expanded: bool) -> None:
    """A key to the large shape, as it is drawn now."""
    noise, gaps = _uncertainties(trained, bands)
    entries = (
        (style.MAIN, "**Effect**", _EFFECT[bands.scale]),
        (style.ALEATORIC, f"**{style.NOISE}** (aleatoric)", noise),
        (style.EPISTEMIC, f"**{style.GAPS}** (epistemic)", gaps),
        (style.NEUTRAL, "**Rows**", "how many training rows have each value."),
    )
    with st.expander("How to read a shape", expanded, icon=":material/help:"):
        for colour, name, meaning in entries:
            st.markdown(f':color[■]{{foreground="{colour}"}} :small[{name}: {meaning}]')
        st.caption(
            "A shape is not a causal effect. Features that move together can trade parts of "
            "their shapes."
        )


def _uncertainties(trained: Trained, bands: Bands) -> tuple[str, str]:
    level = f"{bands.confidence_level:.0%}"
    if choices(trained).get("shares"):
        return (
            "the part that the model assigns to this feature alone.",
            "this feature's own part. Shares have no level: they tell where uncertainty comes "
            "from, not where rows will fall.",
        )
    noise = (
        f"about {level} of rows fall in this band, once the other features' effects are taken "
        "out. More rows would not narrow it."
        if bands.scale == "target"
        else "the strip beneath tells how mixed the classes are among such rows; at 0, one class "
        "is certain. More rows would not lower it."
    )
    if bands.scale == "probability":
        return noise, "with learned evidence there is no such band. Bands offers its own share."
    if trained.model.evidence == "learned":
        return noise, "the network's own claim, which need not grow where rows are few."
    return noise, (
        f"where the true effect lies, {level} of the time. More rows would narrow it. If "
        "features interact, it is too narrow."
    )
