"""A whole table's domain check, as the score command, the report and the page all use it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evinam_core.data.write.chunks import row_chunks
from evinam_core.domain import flags
from evinam_core.domain.ranking import Ranking
from evinam_core.domain.screening import features_of, score_rows
from evinam_core.model.protocols import GlassBox

VERDICT = ["score", "p_value", "feature"]
"""The columns of ``check_domain`` that do not depend on the false-alarm rate."""
# ``check_domain`` writes a reason for each flagged row. At this rate it writes almost none.
_LOWEST_RATE = 1e-9


@dataclass(frozen=True, eq=False)
class Screened:
    """A table's rows, checked once, so that the flags at any false-alarm rate are a look-up.

    ``values`` has the model's features and ``verdicts`` at least the columns `VERDICT`, row for
    row. Call the class itself where `score_rows` has already given the verdicts, and else `of`.
    ``groups`` numbers the rows that belong together, for the tests of shifts and of chance.
    """

    model: GlassBox
    values: pd.DataFrame
    verdicts: pd.DataFrame
    groups: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        model: GlassBox,
        table: pd.DataFrame,
        progress: Callable[[float], None] = lambda done: None,
        groups: np.ndarray | None = None,
    ) -> "Screened":
        """Check ``table`` a chunk of rows at a time. Rows are then indexed by their position."""
        values, parts = features_of(model, table).reset_index(drop=True), []
        for rows in row_chunks(*values.shape):
            parts.append(model.check_domain(values.iloc[rows], _LOWEST_RATE)[VERDICT])
            progress(rows.stop / max(rows.stop, len(values)))
        return cls(model, values, pd.concat(parts), groups)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.verdicts, groups=self.groups)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """The model's ``column_shifts`` for these rows."""
        return self.model.column_shifts(self.values, self.groups)

    @cached_property
    def flooding(self) -> list[Hashable]:
        """The features whose new values raise so many flags that they bury the others."""
        return flags.flooding(self.model, self.verdicts, self.values)

    def blamed(self, false_alarm_rate: float) -> pd.Series:
        """The feature that raised each flagged row's flag."""
        return self.verdicts["feature"][self.verdicts["p_value"] <= false_alarm_rate]

    def summary(self, false_alarm_rate: float) -> str:
        """A sentence on the flags found, beside those that chance alone would raise."""
        flagged = len(self.blamed(false_alarm_rate))
        return flags.flags_found(flagged, len(self.verdicts), false_alarm_rate)

    def least_trustworthy(
        self, count: int, false_alarm_rate: float, written: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """`score_rows` for the first ``count`` rows of the ranking, in that order."""
        rows = self.ranking.order[:count]
        cells = None if written is None else written.iloc[rows]
        return score_rows(self.model, self.values.iloc[rows], false_alarm_rate, cells)
