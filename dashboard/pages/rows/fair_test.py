"""What a fit that did not see a row said of it."""

import pandas as pd
import streamlit as st

from dashboard.pages.rows.verdict import verdict_on
from dashboard.widgets import ui
from dashboard.workspace.trained import Trained
from evinam_core.text.formatting import format_percent, format_together, format_value


def show(trained: Trained, row: int, values: pd.DataFrame) -> None:
    """One sentence, if the row was held out. The model on show has learned from it since."""
    if (unseen := trained.unseen_by(row)) is None:
        return
    prediction = unseen.model.predict(values)[0]
    if unseen.is_classifier:
        model = unseen.classifier
        chance = model.predict_proba(values)[0][model.classes_ == prediction][0]
        said = ui.strong(format_value(prediction))
        said += f", with a chance of {ui.literal(format_percent(chance))}"
    else:
        middle, low, high = format_together(
            [prediction, *unseen.regressor.predict_interval(values, 0.9)[0]]
        )
        said = f"{ui.strong(middle)} (90% interval: {ui.literal(low)} to {ui.literal(high)})"
    words = f"**A fair test:** a fit that did not see this row predicted {said}."
    if (verdict := verdict_on(unseen, values))["flagged"]:
        words += f" It flagged the row as out of its domain: {ui.literal(verdict['reason'])}"
    st.caption(words)
