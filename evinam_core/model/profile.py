"""The training rows as an edit needs them: the rows themselves, or their `Profile`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.edits import ABOVE, AT, BELOW, Profile
from evinam_core.model.families.dirichlet import CountedDirichlet
from evinam_core.model.families.nig import CountedNIG
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import Rows
from evinam_core.model.pairs import Pair, on_link_scale


@dataclass(frozen=True)
class TrainingRows:
    values: Sequence[np.ndarray]
    """The encoded columns."""
    weights: np.ndarray

    def thinned(self, most: int) -> "TrainingRows":
        """A seeded sample, if there are more rows than that."""
        if len(self.weights) <= most:
            return self
        picks = np.random.default_rng(0).choice(len(self.weights), most, replace=False)
        return TrainingRows([column[picks] for column in self.values], self.weights[picks])


def can_be_edited(fitted: Fitted) -> bool:
    tables = fitted.tables
    two_classes = isinstance(tables, CountedDirichlet) and len(tables.rates) == 2
    return two_classes or isinstance(tables, CountedNIG)


def counted(fitted: Fitted) -> CountedNIG | CountedDirichlet:
    assert isinstance(fitted.tables, CountedNIG | CountedDirichlet)
    return fitted.tables


def knot_table(fitted: Fitted) -> np.ndarray:
    """(K,): the unedited shapes at the knots. For two classes, the second's."""
    return fitted.tables.shapes()[:, -1].cpu().numpy()


def sums_of(fitted: Fitted, rows: TrainingRows) -> tuple[np.ndarray, np.ndarray]:
    """Each row's sum of terms before any limit, and the log of its exposure."""
    total, exposure = fitted.evaluate(rows.values, counted(fitted).sums)
    return total, exposure


def response(
    fitted: Fitted, total: np.ndarray, exposure: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The prediction, or the second class's chance, for `sums_of`; and its slope."""
    tables, link = counted(fitted), fitted.family.link
    if isinstance(tables, CountedDirichlet):
        return (chance := special.expit(total)), chance * (1 - chance)
    held = total.clip(*tables.limits)
    return link.inverse(held + exposure), link.slope(held + exposure) * (held == total)


def profile_of(fitted: Fitted, rows: TrainingRows) -> Profile:
    rows, size = rows.thinned(budgets.PROFILE_ROWS), fitted.layout.size
    weights = rows.weights / rows.weights.sum()
    amounts = weights * np.stack([np.ones(len(weights)), *response(fitted, *sums_of(fitted, rows))])
    pairs = fitted.tables.pairs
    starts = np.cumsum([size, *(pair.grid.size for pair in pairs)])
    shares, totals, done = np.zeros(2 * size), np.zeros((3, starts[-1])), 0
    for block in fitted.layout.blocks(rows.values, fitted.device):
        own = amounts[:, done : (done := done + block.lower.shape[1])]
        place = (2 * block.lower + (block.fraction > 0) + (block.fraction == 1)).cpu().numpy()
        shares += np.bincount(place.ravel(), np.tile(own[0], len(place)), 2 * size)
        readings = [block.interpolation(), *(pair.grid.interpolation(block) for pair in pairs)]
        for start, (index, weight) in zip([0, *starts[:-1]], readings, strict=True):
            at, part = index.cpu().numpy().ravel() + start, weight.cpu().numpy()
            for total, amount in zip(totals, own, strict=True):
                total += np.bincount(at, (part * amount[:, None]).ravel(), len(total))
    overall = np.tile(totals[1:, :1], totals.shape[1])
    means = np.divide(totals[1:], totals[0], overall, where=totals[0] > 0)
    return Profile(shares.reshape(size, 2), means[0], means[1], rests_of(fitted, rows))


def rests_of(fitted: Fitted, rows: TrainingRows) -> np.ndarray | None:
    """The ``rests`` of a `Profile`, leaving out any shift of the intercept."""
    if not isinstance(tables := fitted.tables, CountedDirichlet):
        return None
    rows = rows.thinned(budgets.REST_ROWS)

    def rests(block: Rows) -> list[Tensor]:
        own = block.read(tables.shapes()[:, 1]) + (0 if block.edit is None else block.edit)
        shift = 0 if block.edit is None else block.edit[0]
        return [(tables.sums(block)[0] - shift - own).T]

    count = len(rows.weights) // constants.FEWEST_ROWS_IN_A_SLICE
    edges = np.linspace(0, 1, min(max(count, 1), constants.REST_SLICES) + 1)
    weights, slices = rows.weights / rows.weights.sum(), []
    for rest in fitted.evaluate(rows.values, rests)[0].T:
        order = rest.argsort()
        below, sums = (np.append(0, part[order].cumsum()) for part in (weights, weights * rest))
        slices.append(np.diff(np.interp(edges, below, sums)) / np.diff(edges))
    return np.column_stack(slices)


def stored_profile(fitted: Fitted) -> Profile:
    """The model's own. A file of format 1 has none, so its terms are taken as independent."""
    if fitted.profile is not None:
        return fitted.profile
    table, weights = knot_table(fitted), (fitted.weights / fitted.weights[0]).cpu().numpy()
    shares = np.column_stack([weights, np.zeros_like(weights)])
    for term, span in zip(fitted.layout.terms, fitted.layout.spans[1:], strict=True):
        if term.n_distinct > len(term.knots) > 1:
            own = shares[span][: len(term.knots)]
            halves = own[:, 0] / 2
            halves[[0, -1]] *= 2
            own[:, 0], own[:-1, 1] = 0, halves[:-1] + halves[1:]
    effects = np.concatenate([table, *map(pair_table, fitted.tables.pairs)])
    return Profile(shares, *response(fitted, table[0] + effects))


def pair_table(pair: Pair) -> np.ndarray:
    """(points,): a pair as it was fitted, on the scale of the shapes."""
    return on_link_scale(pair.table).cpu().numpy()


def masses(fitted: Fitted, index: int, points: np.ndarray) -> np.ndarray:
    """The share of the training rows at each side of a term's points, (3m + 1,), missing last.

    The ``points`` include the knots. Between two knots, rows are taken to be evenly spread, so a
    sum over these shares is the trapezoidal rule.
    """
    term = fitted.layout.terms[index - 1]
    shares, n_knots = stored_profile(fitted).shares[fitted.layout.spans[index]], len(term.knots)
    found = np.zeros((len(points), 3))
    if n_knots:
        found[np.searchsorted(points, term.knots), AT] = shares[:n_knots, 0]
        below = np.append(0, shares[: n_knots - 1, 1].cumsum())
        found[:-1, ABOVE] = found[1:, BELOW] = np.diff(np.interp(points, term.knots, below)) / 2
    return np.append(found, shares[n_knots, 0] * term.has_missing)


def along(fitted: Fitted, index: int, table: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A table (K,) at the places of `masses`."""
    term, own = fitted.layout.terms[index - 1], table[fitted.layout.spans[index]]
    n_knots = len(term.knots)
    at_points = np.interp(points, term.knots, own[:n_knots]) if n_knots else points
    return np.append(at_points.repeat(3), own[n_knots])


def fitted_shape(fitted: Fitted, index: int, points: np.ndarray) -> np.ndarray:
    """The unedited shape at the places of `masses`."""
    shape, term = along(fitted, index, knot_table(fitted), points), fitted.layout.terms[index - 1]
    if term.edges is not None:
        shape[:-1] += term.edges.at(term, points)[0].repeat(3)
    return shape
