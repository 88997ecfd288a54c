"""Making flags useful to a person: which columns raise them, and the rows to hand over."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from evinam_core.domain.screening import with_results
from evinam_core.model.protocols import GlassBox
from evinam_core.text.formatting import format_number, format_percent, listed, shorten

_FLOOD_SHARE, _FLOOD_ROWS, _FLOOD_RATE = 0.1, 10, 0.01
_ROWS_TRIED = 200
_LEADING = ("rank", "row", "reason")


def flooding(model: GlassBox, verdicts: pd.DataFrame, rows: pd.DataFrame) -> list[Hashable]:
    """The features whose new values flag so many of ``rows`` that they bury the other flags.

    A batch number does so in any later table. Expecting them must lift most of those flags.
    """
    blamed = verdicts["feature"].where(verdicts["p_value"] <= _FLOOD_RATE)
    counts, found = blamed.value_counts(), []
    for name in counts.index[counts >= max(_FLOOD_ROWS, _FLOOD_SHARE * len(rows))]:
        tried = rows[(blamed == name).to_numpy()].head(_ROWS_TRIED)
        after = model.expecting_new([name]).check_domain(tried, _FLOOD_RATE)
        if (after["flagged"] & (after["feature"] == name)).mean() < 0.5:
            found.append(name)
    return found


def flags_found(flagged: int, rows: int, false_alarm_rate: float) -> str:
    """The flags found, beside those that chance alone would raise.

    >>> flags_found(31, 2000, 0.01)[:40]
    'Flagged 31 of 2,000 rows. About 1 in 100'
    """
    expected = rows * false_alarm_rate
    chance = f"about {expected:,.0f}" if expected >= 1 else "fewer than one"
    return (
        f"Flagged {flagged:,} of {rows:,} row{'s' * (rows != 1)}. About 1 in "
        f"{format_number(1 / false_alarm_rate, 2)} ordinary rows would be flagged, so chance "
        f"alone accounts for {chance}."
    )


def flags_by_feature(blamed: pd.Series) -> str:
    """A sentence on the ``feature`` column of the flagged rows.

    >>> flags_by_feature(pd.Series(["age", "town", "age"]))
    'Flags by column: age (2) and town (1).'
    """
    counts = blamed.value_counts()
    words = [f"{shorten(str(name), 40)} ({count:,})" for name, count in counts.items()]
    return f"Flags by column: {listed(words)}."


def with_every_reason(verdicts: pd.DataFrame) -> pd.DataFrame:
    """``verdicts`` with a sentence for the rows that are not flagged, too."""
    unflagged = verdicts[~verdicts["flagged"]]
    reasons = verdicts["reason"].to_numpy(object, copy=True)
    reasons[~verdicts["flagged"]] = [
        f"Not flagged: {format_percent(share)} of ordinary rows look as odd. "
        f"Its oddest column is {feature}."
        for share, feature in zip(unflagged["p_value"], unflagged["feature"], strict=True)
    ]
    return verdicts.assign(reason=reasons)


def hand_over(written: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """A list for a person: ``rank``, ``row`` and ``reason``, the row's cells, and other results.

    ``results`` is in order of rank, and its index holds positions in ``written``.
    """
    rows = results.index.to_numpy()
    results = with_every_reason(results).assign(rank=np.arange(len(rows)) + 1, row=rows + 1)
    table = with_results(written.iloc[rows].reset_index(drop=True), results.reset_index(drop=True))
    # By position, since the user's columns may be named like ours, or like each other.
    leading = written.shape[1] + results.columns.get_indexer(pd.Index(_LEADING))
    return table.iloc[:, [*leading, *np.delete(np.arange(table.shape[1]), leading)]]
