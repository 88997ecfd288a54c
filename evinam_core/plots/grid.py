"""Which part of a pair's surface is on show, as cells along two axes like those of the shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.explain.results import Bands, Surface
from evinam_core.plots.stretch import as_numbers, weighted_quantiles
from evinam_core.plots.view import MOST_LEVELS, Curve, Separate, View, view_of

CELLS = 48
_FEWEST_ROWS = 0.5


@dataclass(frozen=True)
class Side:
    """The cells of one panel of an axis.

    ``weights`` is (cells, grid values): how each cell is read from the surface's grid.
    """

    x: np.ndarray
    labels: list[str]
    weights: np.ndarray


@dataclass(frozen=True)
class Block:
    """A rectangle of cells. Its arrays are (across, up), and NaN where no rows are near."""

    panels: tuple[int, int]
    across: Side
    up: Side
    effect: np.ndarray
    epistemic: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class Grid:
    """What one drawing of a pair shows. Make one with ``grid_of``.

    The first of ``blocks`` is the main one, and any others are strips for missing values.
    ``numbers`` is the surface's frame, and has ``with_shapes`` if those were added.
    """

    surface: Surface
    axes: tuple[View, View]
    blocks: list[Block]
    numbers: pd.DataFrame

    def cells(self, name: str) -> np.ndarray:
        """One of the blocks' arrays, over all cells that are not blank."""
        return np.concatenate([getattr(b, name)[np.isfinite(b.effect)] for b in self.blocks])

    def reach(self, name: str) -> float:
        """Where the colours of ``name`` end. A few rare corners must not wash out the rest."""
        sizes = np.abs(self.cells(name))
        if not sizes.any():
            return 1.0
        usual = weighted_quantiles(sizes, self.cells("rows"), [0.99])[0]
        return float(max(usual, np.quantile(sizes, 0.95)) or sizes.max())

    def extremes(self) -> list[tuple[str, str, float]]:
        """The two values and the effect of the highest cell and of the lowest.

        Cells with few rows near them are passed over, since chance would often make them win.
        """
        enough = np.median(self.cells("rows")) if len(self.cells("rows")) else np.inf
        found = [
            (block.across.labels[across], block.up.labels[up], float(block.effect[across, up]))
            for block in self.blocks
            for across, up in np.argwhere(np.isfinite(block.effect) & (block.rows >= enough))
        ]
        return [pick(found, key=lambda cell: cell[2]) for pick in (max, min) if found]


def grid_of(
    surface: Surface,
    ordered: Sequence[bool] = (False, False),
    *,
    shapes: Sequence[pd.DataFrame] | None = None,
    tails: bool = False,
    cells: int = CELLS,
    most_levels: int = MOST_LEVELS,
) -> Grid:
    """Choose what to show of a pair. With ``shapes``, its features' own effects are added to it.

    A curve's axis has ``cells`` of one drawn width, over the central 99% of the training values or
    with ``tails`` all of them. Levels that are not ``ordered`` go beside those that act alike.
    """
    values, effect = (surface.first, surface.second), surface.contribution
    known = surface.count >= _FEWEST_ROWS
    own = [np.zeros(len(each)) for each in values]
    if shapes is not None:
        own = [_own_effects(*each) for each in zip(values, surface.styles, shapes, strict=True)]
        effect = effect + own[0][:, None] + own[1]
    left, _, right = np.linalg.svd(np.where(known, surface.contribution, 0))
    order = own if shapes is not None else (left[:, 0], right[0])

    axes, sides = [], []
    for at in (0, 1):
        grid = values[at].reset_index(drop=True)
        frame = pd.DataFrame(
            {
                "value": grid,
                "place": np.where(grid.isna(), "missing", "data"),
                "contribution": order[at],
                "count": surface.count.sum(1 - at),
            }
        )
        central = None if tails else surface.central[at]
        bands = Bands(surface.features[at], frame, surface.styles[at], surface.scale, central, 0.9)
        view = view_of(bands, ordered=ordered[at], most_levels=most_levels)
        axes.append(view)
        sides.append([_side(panel, len(grid), cells) for panel in view.panels])

    def block(first: int, second: int) -> Block:
        across, up = sides[0][first], sides[1][second]
        nearest = np.ix_(across.weights.argmax(1), up.weights.argmax(1))
        shown = (
            np.where(known[nearest], across.weights @ table @ up.weights.T, np.nan)
            for table in (effect, surface.epistemic)
        )
        return Block((first, second), across, up, next(shown), next(shown), surface.count[nearest])

    blocks = [block(*panels) for panels in np.ndindex(len(sides[0]), len(sides[1]))]
    numbers = surface.frame
    if shapes is not None:
        numbers = numbers.assign(with_shapes=effect.ravel())
    return Grid(surface, (axes[0], axes[1]), blocks, numbers)


def _side(panel: Curve | Separate, size: int, cells: int) -> Side:
    if isinstance(panel, Separate):
        points = panel.points
        weights = np.eye(size)[points.index]
    else:
        points, knots = panel.density(cells), panel.knots
        columns = np.eye(size)[knots.index].T
        weights = np.transpose([np.interp(points["number"], knots["number"], c) for c in columns])
    return Side(points["x"].to_numpy(), points["label"].tolist(), weights)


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
