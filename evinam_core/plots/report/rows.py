"""What the report says about a table: its verdict and its flagged rows."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import pandas as pd

from evinam_core.data.examples import groups_in
from evinam_core.diagnostics.batch import judge_screened
from evinam_core.diagnostics.batch_text import BatchText
from evinam_core.domain.screened import Screened
from evinam_core.domain.screening import (
    LOWER,
    UPPER,
    NewRows,
    naming_column,
)
from evinam_core.model.protocols import GlassBox, Model, is_classifier, is_regressor
from evinam_core.text.formatting import format_percent, format_together, format_value
from evinam_core.text.units import NO_UNITS, Units

MOST_ROWS = 500


@dataclass(frozen=True)
class ListedRow:
    """A flagged row, numbered from 1."""

    row: int
    name: object
    prediction: tuple[str, str]
    reason: str


@dataclass(frozen=True)
class TableSection:
    """``listed`` has the oddest flagged rows, and ``blamed`` counts all flags by feature."""

    found: str
    flagged: int
    listed: list[ListedRow]
    names: str | None
    blamed: pd.Series
    verdict: BatchText
    notes: tuple[str, ...]


def section_on(
    model: GlassBox,
    table: NewRows,
    false_alarm_rate: float,
    confidence_level: float,
    units: Units = NO_UNITS,
    expect_new: Collection[Hashable] = (),
) -> TableSection:
    """Screen a table for the report."""
    groups = groups_in(table.written, model.groups_name_)
    screened = Screened.of(model, table.typed, groups=groups)
    blamed = screened.blamed(false_alarm_rate)
    names, listed = naming_column(model, table.written), []
    if len(blamed):
        oddest = screened.least_trustworthy(
            min(len(blamed), MOST_ROWS), false_alarm_rate, table.written
        )
        if is_regressor(model):
            rows = screened.values.iloc[oddest.index]
            oddest[[LOWER, UPPER]] = model.predict_interval(rows, confidence_level)
        for at, row in oddest.iterrows():
            name = table.written[names].iloc[at] if names is not None else ""
            listed.append(ListedRow(at + 1, name, _answer(model, row), row["reason"]))
    counts = blamed.astype(str).value_counts().sort_index()
    target = table.typed.reset_index(drop=True).get(model.target_name_)
    verdict = judge_screened(screened, target, false_alarm_rate).expecting(expect_new)
    return TableSection(
        screened.summary(false_alarm_rate),
        len(blamed),
        listed,
        names,
        counts.sort_values(ascending=False, kind="stable"),
        BatchText(verdict, model.target_name_, units),
        table.notes,
    )


def _answer(model: Model, row: pd.Series) -> tuple[str, str]:
    """A row's prediction, and its interval or chance."""
    if not is_classifier(model):
        middle, low, high = format_together([row["prediction"], row[LOWER], row[UPPER]])
        return middle, f"{low} to {high}"
    chance = row[row.index.str.startswith("probability_")].iloc[
        list(model.classes_).index(row["prediction"])
    ]
    return format_value(row["prediction"]), format_percent(chance)
