"""What the report says about a table: its flagged rows, shifted columns and scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import match_columns
from evinam_core.data.write.chunks import row_chunks
from evinam_core.diagnostics.scoring import score_held_out
from evinam_core.domain.screening import (
    LOWER,
    UPPER,
    NewRows,
    flags_found,
    naming_column,
    score_rows,
)
from evinam_core.metrics import Scores
from evinam_core.text.formatting import format_percent, format_together, format_value

MOST_ROWS = 500


@dataclass(frozen=True)
class Screened:
    """``listed`` has the oddest flagged rows, and ``blamed`` counts all flags by feature."""

    found: str
    flagged: int
    listed: list[dict[str, Any]]
    names: str | None
    blamed: pd.Series
    shifted: pd.DataFrame
    scores: Scores | None
    notes: tuple[str, ...]


def screen(model: Any, table: NewRows, false_alarm_rate: float) -> Screened:
    """Screen a table, a run of rows at a time."""
    typed = table.typed.reset_index(drop=True)
    features = [column.name for column in model.columns_]
    X = typed.iloc[:, match_columns(features, list(typed.columns))].set_axis(features, axis=1)
    oddest, blamed = None, pd.Series(dtype=float)
    for rows in row_chunks(*X.shape):
        flagged = model.check_domain(X.iloc[rows], false_alarm_rate).query("flagged")
        blamed = blamed.add(flagged["feature"].astype(str).value_counts(), fill_value=0)
        oddest = pd.concat([oddest, flagged["score"]]).nlargest(MOST_ROWS)
    assert oddest is not None

    names, listed = naming_column(model, table.written), []
    if len(oddest):
        for at, row in score_rows(model, X.iloc[oddest.index], false_alarm_rate).iterrows():
            name = table.written[names].iloc[at] if names is not None else ""
            listed.append(
                {"row": at + 1, "name": name, "prediction": _answer(row), "reason": row["reason"]}
            )
    count = int(blamed.sum())
    return Screened(
        flags_found(count, len(X), false_alarm_rate),
        count,
        listed,
        names,
        blamed.sort_values(ascending=False, kind="stable"),
        model.column_shifts(X).query("shifted"),
        _scores(model, X, typed.get(model.target_name_)),
        table.notes,
    )


def _answer(row: pd.Series) -> tuple[str, str]:
    """A row's prediction, and its interval or chance."""
    if LOWER in row:
        middle, low, high = format_together([row["prediction"], row[LOWER], row[UPPER]])
        return middle, f"{low} to {high}"
    chance = row[row.index.str.startswith("probability_")].max()
    return format_value(row["prediction"]), format_percent(chance)


def _scores(model: Any, X: pd.DataFrame, y: pd.Series | None) -> Scores | None:
    """Scores on the rows with a target, beside those of guessing from these same rows."""
    if y is None:
        return None
    X, y = X[y.notna()], y.dropna()
    usual = y[y.isin(model.classes_)] if hasattr(model, "classes_") else y
    if len(usual) < 2:
        return None
    with np.errstate(all="ignore"):  # A target that never varies has no spread to guess with.
        return score_held_out(model, X, y, usual)
