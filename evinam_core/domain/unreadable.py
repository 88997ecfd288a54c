"""Cells such as ``6l.5``: the model takes them as missing, but a reason quotes them as written."""

import re
from collections.abc import Hashable

import pandas as pd

from evinam_core.data.columns import Column, match_columns
from evinam_core.data.read.markers import NO_VALUE
from evinam_core.model.protocols import GlassBox
from evinam_core.text.formatting import shorten

_KINDS = {"number": "a number", "date": "a date", "clock": "a time of day"}
# Where `reasons` starts to speak of a column: at a sentence's start, or after "while" or "that".
_BEFORE = r"(?:^|(?<=\. )|(?<= while )|(?<= is that ))"
_ALONE = r"(, and it \w+ was in training)?"


def quote_unreadable(
    results: pd.DataFrame, model: GlassBox, values: pd.DataFrame, written: pd.DataFrame
) -> pd.DataFrame:
    """``results`` with such cells quoted in ``reason``. All three frames go row for row."""
    columns, reasons = model.columns_, results["reason"].to_numpy(object, copy=True)
    sources = match_columns([str(column.name) for column in columns], list(written.columns))
    for column, source in zip(columns, sources, strict=True):
        if column.kind not in _KINDS:
            continue
        rows = (values[column.name].isna().to_numpy() & (reasons != "")).nonzero()[0]
        phrase = re.compile(f"{_BEFORE}{re.escape(str(column.name))} is missing{_ALONE}")
        for row, cell in zip(rows, written.iloc[rows, source], strict=True):
            if (text := _quoted(cell, model, column)) and (found := phrase.search(reasons[row])):
                unread = f"not read as {_KINDS[column.kind]}"
                why = f", which was {unread}" if found[1] else f" ({unread})"
                quoted = f"{column.name} is {text}{why}"
                reasons[row] = found.string[: found.start()] + quoted + found.string[found.end() :]
    return results.assign(reason=reasons)


def unreadable_cells(
    model: GlassBox, values: pd.DataFrame, written: pd.DataFrame
) -> dict[Hashable, str]:
    """The first row's such cells, in quotes, by feature."""
    columns = model.columns_
    sources = match_columns([str(column.name) for column in columns], list(written.columns))
    return {
        column.name: text
        for column, source in zip(columns, sources, strict=True)
        if column.kind in _KINDS
        and pd.isna(values[column.name].iloc[0])
        and (text := _quoted(written.iloc[0, source], model, column))
    }


def _quoted(cell: object, model: GlassBox, column: Column) -> str:
    """Nothing, for a cell that is blank, says that it has no value, or was corrected to none."""
    text = "" if pd.isna(cell) else str(cell).strip()
    corrected = model.corrections_.get(str(column.name), {})
    is_corrected = text in corrected or re.sub(r"[.,]0+$", "", text) in corrected
    return "" if text.lower() in NO_VALUE or is_corrected else f"“{shorten(text, 60)}”"
