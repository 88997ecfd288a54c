"""What the visitor has picked on the pages about one model."""

import datetime
import secrets
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

from dashboard.workspace.draft import Draft

SPAN = 0.3
FLAGGED, ALL, MARKED, SELECTED = "Flagged", "All", "Marked", "Selected"

Edits: TypeAlias = dict[Hashable, float | str | datetime.date | None]
"""A row's what-if values, by feature. None stands for a missing value."""


@dataclass
class Focus:
    """What is listed, and which row is shown in detail. ``turn`` renews the chart's widget."""

    listing: str = ALL
    page: int = 1
    selected: list[int] = field(default_factory=list)
    row: int | None = None
    turn: int = 0
    columns: tuple[Hashable, ...] = ()
    """Those of the map that the rows were selected on. It stays on them meanwhile."""

    def show(self, listing: str) -> None:
        self.listing, self.page, self.row, self.selected = listing, 1, None, []
        self.columns = ()
        self.turn += 1

    def select(self, rows: list[int], columns: tuple[Hashable, ...] = ()) -> None:
        self.show(SELECTED if rows else ALL)
        self.selected, self.columns = rows, columns

    def turn_to(self, page: int) -> None:
        self.page, self.row = page, None


@dataclass
class Picks:
    """They outlast a page switch and a refresh. Where one is None, the page has a default.

    Classes are positions in ``classes_``, and rows are positions in the table.
    """

    token: str = field(default_factory=lambda: secrets.token_hex(4))
    """Keeps this model's widgets apart from those of other models."""
    confidence_level: float = 0.9
    target_class: int | None = None

    # The Features page.
    feature: Hashable | None = None
    span: float = SPAN
    shares: bool | None = None
    chances: bool = False
    dots: bool = False
    tails: bool = False
    strongest: bool = False
    pair_view: str | None = None
    gallery_page: int = 1
    editing: bool = False
    draft: Draft = field(default_factory=Draft)
    references: dict[Hashable, object] = field(default_factory=dict)
    """The value that each feature's effects are compared with, where one was chosen."""
    referenced: Hashable | None = None
    effects_level: float = 0.95
    forest_features: list[Hashable] = field(default_factory=list)

    # The Rows page.
    rows_of_upload: bool = False
    row: int | None = None
    other_row: int | None = None
    queries: dict[str, str] = field(default_factory=dict)
    """The search text of each row picker."""
    edits: dict[int, Edits] = field(default_factory=dict)
    more_fields: list[Hashable] = field(default_factory=list)
    limit: float | None = None
    browsing: bool = False
    order: str | None = None
    downward: bool = False
    held_out_only: bool = False

    # The Out of domain page.
    focus: Focus = field(default_factory=Focus)
    chart: str | None = None
    map_columns: tuple[Hashable, ...] = ()
    """Across and up. Without them the map follows the current row."""
    tool: str | None = None
    all_placements: bool = False
    download_scope: str | None = None
    download_count: int | None = None
    of_upload: "dict[str, Picks]" = field(default_factory=dict)
    """The picks about each uploaded table's rows, under that table's key."""

    # The Quality page.
    checked_model: str | None = None
    subgroups: str | None = None
    """The column by which the scores are broken down."""
    class_to_catch: int | None = None
    threshold_way: str | None = None
    threshold_amount: float | None = None
    tune: bool = False
    overlaid_feature: Hashable | None = None
    overlay_scale: str | None = None

    def carried_over(self, terms: Container[Hashable]) -> "Picks":
        """Picks that keep the Features page as it is, for a new model that has ``terms``."""
        return Picks(
            confidence_level=self.confidence_level,
            target_class=self.target_class,
            feature=self.feature if self.feature in terms else None,
            span=self.span,
            shares=self.shares,
            chances=self.chances,
            dots=self.dots,
            tails=self.tails,
            effects_level=self.effects_level,
        )
