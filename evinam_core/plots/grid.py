"""Which part of a pair's surface is on show, as cells along two axes like those of the shapes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.model.results import Bands, Surface
from evinam_core.plots.dials import Dial, joined_counts
from evinam_core.plots.stretch import as_numbers, weighted_quantiles
from evinam_core.plots.view import MOST_LEVELS, Curve, Separate, View, takes_whole_values, view_of

CELLS = 48
_FEWEST_ROWS = 0.5


@dataclass(frozen=True)
class Side:
    """The cells of one panel of an axis.

    ``weights`` is (cells, grid values): how each cell is read from the surface's grid. ``own``
    is the feature's own shape at each cell.
    """

    x: np.ndarray
    labels: list[str]
    weights: np.ndarray
    own: np.ndarray


@dataclass(frozen=True)
class Patch:
    """A rectangle of cells, (across, up). Effect and uncertainty are NaN where no rows are near."""

    panels: tuple[int, int]
    across: Side
    up: Side
    effect: np.ndarray
    epistemic: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class HeatMap:
    """What one drawing of a pair shows. Make one with ``grid_of``.

    The first of ``blocks`` is the main one, and any others are strips for missing values.
    ``numbers`` is the surface's frame, and has ``with_shapes`` if those were added.
    """

    surface: Surface
    axes: tuple[View, View]
    blocks: list[Patch]
    numbers: pd.DataFrame

    def cells(self, name: str) -> np.ndarray:
        """One of the blocks' arrays, over all cells that are not blank."""
        return np.concatenate([getattr(b, name)[np.isfinite(b.effect)] for b in self.blocks])

    @property
    def unclear(self) -> bool:
        """Whether under a tenth of the rows lie where the effect is two standard deviations out."""
        rows = self.cells("rows")
        clear = np.abs(self.cells("effect")) > 2 * self.cells("epistemic")
        return bool(rows[clear].sum() < 0.1 * rows.sum())

    def colour_limit(self, name: str) -> float:
        """Where the colours of ``name`` end. A few rare corners must not wash out the rest."""
        sizes = np.abs(self.cells(name))
        if not sizes.any():
            return 1.0
        usual = weighted_quantiles(sizes, self.cells("rows"), [0.99])[0]
        return float(max(usual, np.quantile(sizes, 0.95)) or sizes.max())

    def extremes(self) -> list[tuple[str, str, float]]:
        """The two values and the effect of the highest cell and of the lowest.

        The thinnest cells, with a tenth of the rows, are passed over: chance would make them win.
        """
        rows = self.cells("rows")
        # Where rows are spread evenly, as over hours and weekdays, no cell is thin.
        enough = min(weighted_quantiles(rows, rows, [0.1, 0.5]) / [1, 3]) if len(rows) else np.inf
        found = [
            (block.across.labels[across], block.up.labels[up], float(block.effect[across, up]))
            for block in self.blocks
            for across, up in np.argwhere(np.isfinite(block.effect) & (block.rows >= enough))
        ]
        return [pick(found, key=lambda cell: cell[2]) for pick in (max, min) if found]


def grid_of(
    surface: Surface,
    shapes: Sequence[pd.DataFrame],
    ordered: Sequence[bool],
    *,
    with_shapes: bool = False,
    tails: bool = False,
    cells: int = CELLS,
    most_levels: int = MOST_LEVELS,
) -> HeatMap:
    """Choose what to show of a pair. ``with_shapes`` adds its two features' own ``shapes`` to it.

    A curve's axis has ``cells`` of one drawn width, over the central 99% of the training values or
    with ``tails`` all of them. Levels that are not ``ordered`` are sorted as in their own shape.
    """
    values, effect = (surface.first, surface.second), surface.contribution
    count = surface.count.copy()
    for at in (0, 1):
        if Dial.of(surface.kinds[at]) and surface.styles[at] == "curve":
            circle = np.moveaxis(count, at, 0)[: values[at].count()]
            circle[:] = joined_counts(circle)
    known = count >= _FEWEST_ROWS
    own = [_own_effects(*each) for each in zip(values, surface.styles, shapes, strict=True)]
    numbers = surface.frame
    if with_shapes:
        numbers = numbers.assign(with_shapes=(effect + own[0][:, None] + own[1]).ravel())

    axes, sides = [], []
    for at in (0, 1):
        grid = values[at].reset_index(drop=True)
        frame = pd.DataFrame(
            {
                "value": grid,
                "place": np.where(grid.isna(), "missing", "data"),
                "contribution": own[at],
                "count": count.sum(1 - at),
            }
        )
        central = None if tails else surface.central[at]
        bands = Bands(surface.features[at], frame, surface.styles[at], surface.scale, central, 0.9)
        bands = replace(bands, kind=surface.kinds[at], part=surface.parts[at])
        view = view_of(bands, ordered=ordered[at], most_levels=most_levels)
        if isinstance(
            view.main, Curve
        ):  # Ask the shape: a pair's few knots may be whole by chance.
            whole = takes_whole_values(shapes[at], bands.kind)
            view = replace(view, main=replace(view.main, whole=whole))
        elif view.main.numeric:  # A knot with no rows keeps its blank cells, but gets no label.
            points = view.main.points
            named = points.assign(label=points["label"].where(points["count"] >= _FEWEST_ROWS, ""))
            view = replace(view, main=replace(view.main, points=named))
        axes.append(view)
        sides.append([_side(panel, shapes[at], own[at], cells) for panel in view.panels])

    def block(first: int, second: int) -> Patch:
        across, up = sides[0][first], sides[1][second]
        nearest = np.ix_(across.weights.argmax(1), up.weights.argmax(1))
        shown, epistemic = (
            np.where(known[nearest], across.weights @ table @ up.weights.T, np.nan)
            for table in (effect, surface.epistemic)
        )
        if with_shapes:
            shown = shown + across.own[:, None] + up.own
        # Each grid point's rows are shared out over the cells that read from it.
        left, right = (side.weights / side.weights.sum(0).clip(min=1e-9) for side in (across, up))
        return Patch((first, second), across, up, shown, epistemic, left @ count @ right.T)

    blocks = [block(*panels) for panels in np.ndindex(len(sides[0]), len(sides[1]))]
    return HeatMap(surface, (axes[0], axes[1]), blocks, numbers)


def _side(panel: Curve | Separate, shape: pd.DataFrame, on_grid: np.ndarray, cells: int) -> Side:
    size = len(on_grid)
    if isinstance(panel, Separate):
        points = panel.points
        weights = np.eye(size)[points.index]
        own = weights @ on_grid
    else:
        points, knots = panel.density(cells), panel.knots
        columns = np.eye(size)[knots.index].T
        weights = np.transpose([np.interp(points["number"], knots["number"], c) for c in columns])
        # A shape has more knots than the grid, and can peak between two of the grid's.
        known = shape[shape["value"].notna()]
        own = np.interp(points["number"], panel.numbers(known["value"]), known["contribution"])
    return Side(points["x"].to_numpy(), points["label"].tolist(), weights, own)


def _own_effects(values: pd.Series, style: str, shape: pd.DataFrame) -> np.ndarray:
    """A feature's ``shape`` at a grid's values. Pooled levels get the mean of their rows."""
    absent = shape["value"].isna()
    known = shape[~absent]
    effects: Any = np.zeros(len(values))
    if style == "levels":
        pooled = known[~known["value"].isin(values)]
        mean = pooled["contribution"] @ pooled["count"] / (pooled["count"].sum() or 1)
        effects = values.map(known.set_index("value")["contribution"]).fillna(mean)
    elif len(known):
        effects = np.interp(as_numbers(values), as_numbers(known["value"]), known["contribution"])
    return np.where(values.isna(), shape.loc[absent, "contribution"].sum(), effects)
