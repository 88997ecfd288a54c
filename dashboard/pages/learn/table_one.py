"""The paper's Table 1, with the costs measured for the methods on show."""

import streamlit as st

from dashboard.widgets import ui
from evinam_core.baselines import METHODS
from evinam_core.lessons.methods import COMPARED, TIMED_ROWS, Comparison

ABOUT = "\n".join(
    f"- **{title}.** {ui.literal(METHODS[name].about)}" for name, title in COMPARED.items()
)
_PROPERTIES = {
    "additive": "Adds up by feature",
    "aleatoric": "Noise (aleatoric)",
    "epistemic": "Gaps (epistemic)",
    "single_pass": "Doubt in one pass",
}
_MEASURES = {
    "fit_seconds": ("Training", lambda seconds: f"{seconds:.2f} s"),
    "predict_seconds": (f"{TIMED_ROWS:,} answers", lambda seconds: f"{1000 * seconds:.0f} ms"),
    "gap_ratio": ("Purple: middle ÷ rows", "×{:.1f}".format),
}


def reading(result: Comparison) -> str:
    ratios = result.summary.set_index("title")["gap_ratio"].dropna()
    if ratios.empty:
        return "Pick a method with a purple band, to see whether it notices the gap."
    listed = "; ".join(f"{title} **×{ratio:.1f}**" for title, ratio in ratios.items())
    return f"Purple in the middle, against purple at the rows: {listed}."


def show(result: Comparison) -> None:
    summary = result.summary.set_index("title").rename_axis("Method")
    table = summary[list(_PROPERTIES)].map(lambda has: ":primary[**✓**]" if has else ":gray[✗]")
    for column, (title, written) in _MEASURES.items():
        table[title] = [written(value) if value > 0 else "" for value in summary[column]]
    st.table(table.rename(columns=_PROPERTIES), border="horizontal")
    with st.container(horizontal=True, gap="medium"):
        st.caption(
            "The ticks are the paper's Table 1, with the ensemble and counted evidence added. "
            "Times are processor time on this server, for the methods that you pick.",
            width="stretch",
        )
        ui.download(summary.reset_index(), "lesson-table-1")
