"""How charts mark the parts of a shape that were edited by hand, or are about to be."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.model.protocols import GlassBox
from evinam_core.plots import style
from evinam_core.plots.view import Curve, Separate

EDITED = "Edited by hand"
Spans = list[tuple[Any, Any]]
"""Stretches of a chart's horizontal axis, which do not overlap."""


def is_edited(model: GlassBox, term: Hashable) -> bool:
    return any(edit.feature == term for edit in model.edits_)


def is_edited_at(model: GlassBox, feature: Hashable, values: pd.Series) -> np.ndarray:
    """Mark the values of a feature that an edit covers."""
    if not is_edited(model, feature):
        return np.zeros(len(values), dtype=bool)
    layout, index = model.fitted_.layout, model.fitted_.index(feature)
    return layout.change_of(index).covers(layout.terms[index - 1].column.encode(values))


def edited_terms(model: GlassBox, *rows: pd.DataFrame) -> set[Hashable]:
    """The terms that are edited at the values of any of ``rows``, from ``model.term_values``."""
    return {
        name
        for name in {edit.feature for edit in model.edits_}
        if name in model.pairs_ or any(is_edited_at(model, name, row[name]).any() for row in rows)
    }


def edited_tag(words: str = "edited") -> str:
    """The mark in a chart's label."""
    return f"<span style='color:{style.EDITED};font-weight:bold'>✎ {words}</span>"


def spans_of(panel: Curve | Separate, marked: np.ndarray) -> Spans:
    """The runs of a panel's ``marked`` points."""
    x = panel.points["x"].tolist()
    runs = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    if isinstance(panel, Curve):
        return [(x[first], x[stop - 1]) for first, stop in runs]
    return [(x[first] - panel.spacing / 2, x[stop - 1] + panel.spacing / 2) for first, stop in runs]


def edit_marks(
    panel: Curve | Separate, heights: Sequence[float], edited: np.ndarray | None = None
) -> list[Any]:
    """A trace that hatches the ``edited`` points, if there are any: by default the panel's own."""
    if edited is None:
        edited = np.asarray(panel.points.get("edited", [])) == 1
    faint = style.translucent(style.EDITED, 0.07)
    lines = {"shape": "/", "size": 9, "solidity": 0.14, "fgcolor": style.EDITED, "fgopacity": 0.5}
    look = {"name": EDITED, "fillcolor": faint, "fillpattern": lines | {"bgcolor": faint}}
    return _boxes(spans_of(panel, edited), heights, look)


def selection_marks(spans: Spans, heights: Sequence[float]) -> list[Any]:
    """A trace that shades what is selected, if anything is."""
    look = {"name": "Selected", "fillcolor": style.translucent(style.EDITED, 0.2)}
    return _boxes(spans, heights, look)


def _boxes(spans: Spans, heights: Sequence[float], look: dict[str, Any]) -> list[Any]:
    """As a trace, which unlike a layout's shapes stays with a figure that joins others."""
    if not spans:
        return []
    low, high = heights
    corners = {
        "x": [each for start, end in spans for each in (start, end, end, start, start, None)],
        "y": [low, low, high, high, low, None] * len(spans),
    }
    plain = {"type": "scatter", "mode": "lines", "fill": "toself", "hoverinfo": "skip"}
    line = {"width": 0.8, "color": style.translucent(style.EDITED, 0.6)}
    return [plain | corners | look | {"line": line, "legendrank": 2000}]
