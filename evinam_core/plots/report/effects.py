"""The report's effects against reference values, for each class that has its own charts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evinam_core.model.protocols import GlassBox
from evinam_core.plots.effects import MOST_LINES, effects_of, excerpt, forest_figure
from evinam_core.plots.report.charts import Chart, as_chart, reported_classes

_MOST_LINES = 3000
"""In the tables of all classes together. It bounds the file."""
_MOST_VALUES = 100


@dataclass(frozen=True)
class Section:
    """One outcome's forest plot and table. ``left_out`` is about the table."""

    forest: Chart
    table: pd.DataFrame
    left_out: str


def effect_sections(
    model: GlassBox, chosen: Any, reference: Mapping[Hashable, Any] | None, confidence_level: float
) -> list[Section]:
    """In the order of ``Charts.outcomes``. There are none if no feature has an effect to list."""
    classes, sections = reported_classes(model, chosen), []
    most_lines = max(_MOST_LINES // len(classes), MOST_LINES)
    for target_class in classes:
        effects = effects_of(model, reference, target_class, confidence_level)
        if effects.lines.empty:
            return []
        drawn, not_drawn = excerpt(model, effects)
        listed, not_listed = excerpt(model, effects, (), most_lines, min(most_lines, _MOST_VALUES))
        forest = as_chart(forest_figure(drawn), effects.title, not_drawn)
        sections.append(Section(forest, listed.in_words(), not_listed))
    return sections
