"""How the terms' tables are stacked, and where rows fall in them.

Shapes, here and in the rest of the model: n rows, J features, K knots in all, C outputs. Per-term
tensors are (1 + J, n): entry 0 is the background, a term with one knot that every row shares.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from evinam_core.data.cycles import cycle_values
from evinam_core.model import budgets
from evinam_core.model.edits import Change, Layer
from evinam_core.model.knots import Term
from evinam_core.model.support import distance_from

BACKGROUND_SIZE = 2
# As multiples of the typical exposure. Within these, a prediction's square stays finite.
EXPOSURE_RANGE = (1e-60, 1e60)


@dataclass(frozen=True)
class Rows:
    """Rows as positions among the knots: ``fraction`` of the way from ``lower`` to the next."""

    lower: Tensor
    fraction: Tensor
    distance: Tensor
    """How far beyond the training range, in standard deviations of the column."""
    offset: Tensor | None = None
    """What is added to the tables' values: an exposure's log, or a shape that carries on."""
    drift: Tensor | None = None
    """Beyond the range, the standard deviation of how far each shape may have moved on."""
    edit: Tensor | None = None
    """What edits add to each shape. The background's is the shift of the intercept."""

    @classmethod
    def join(cls, blocks: Iterable["Rows"]) -> "Rows":
        parts = zip(*((rows.lower, rows.fraction, rows.distance) for rows in blocks), strict=True)
        return cls(*(torch.cat(part, dim=1) for part in parts))

    @cached_property
    def nearest(self) -> Tensor:
        """The nearer knot. The offset keeps a value midway from depending on rounding."""
        return self.lower + (self.fraction > 0.5 + 1e-6)

    def read(self, table: Tensor) -> Tensor:
        """Each term's value: a table (K, ...) gives (1 + J, n, ...)."""
        fraction = self.fraction.view(*self.fraction.shape, *[1] * (table.dim() - 1))
        return torch.lerp(table[self.lower], table[self.lower + 1], fraction)

    def at(self, positions: np.ndarray | Tensor) -> "Rows":
        """Some of the rows, with their positions among the knots only."""
        return Rows(*(part[:, positions] for part in (self.lower, self.fraction, self.distance)))

    def only(self, index: int) -> "Rows":
        """One term's positions, as (1, n) tensors."""
        extras = (
            None if t is None else t[index, None] for t in (self.offset, self.drift, self.edit)
        )
        lower, fraction = self.lower[index, None], self.fraction[index, None]
        return Rows(lower, fraction, self.distance[index, None], *extras)

    def edit_from(self, other: "Rows") -> Tensor:
        """How far edits have moved each term's difference from the ``other`` rows."""
        if self.edit is None or other.edit is None:
            return torch.zeros_like(self.fraction)
        return self.edit - other.edit

    def beyond(self, variance: float) -> Tensor:
        """Each term's variance for leaving the range, given that of one unit of ``distance``."""
        added = variance * self.distance.square()
        return added if self.drift is None else added + self.drift.square()

    def total(self, table: Tensor) -> Tensor:
        """``read(table).sum(0)`` for a table (K, C), without the large tensor in between."""
        index, weight = self.interpolation()
        return torch.nn.functional.embedding_bag(
            index, table, per_sample_weights=weight.to(table.dtype), mode="sum"
        )

    def interpolation(self) -> tuple[Tensor, Tensor]:
        """The non-zero columns of the interpolation matrix B and their values, each (n, 2 + 2J)."""
        lower, fraction = self.lower.T.int(), self.fraction.T
        return (
            torch.stack([lower, lower + 1], dim=2).flatten(1),
            torch.stack([1 - fraction, fraction], dim=2).flatten(1),
        )


@dataclass(frozen=True)
class Exposure:
    """A feature whose effect under the log link is not fitted, but fixed at its own log."""

    term: int
    """Its position in ``layout.spans``."""
    typical: float
    """The geometric mean of the training values, at which its effect is zero."""

    def log_ratio(self, values: np.ndarray) -> np.ndarray:
        """A missing exposure counts as the typical one, and zero as a vanishingly small one."""
        return np.nan_to_num(np.log((values / self.typical).clip(*EXPOSURE_RANGE)))


@dataclass(frozen=True)
class Layout:
    """The terms in the user's order, and the first row of each one's table in the stack.

    The ``joint`` terms come first in the stack and share one posterior covariance. The others,
    categories with very many levels and the weakest curves of a very wide table, follow. Their
    variances are kept apart.
    """

    terms: tuple[Term, ...]
    joint: tuple[bool, ...]
    distance_cap: float | None = None
    """If set, distances beyond the range level off toward this."""
    exposure: Exposure | None = None
    layer: Layer | None = None
    """An expert's edits, if there are any."""

    @cached_property
    def spans(self) -> list[slice]:
        """The rows of the stack that each term owns, the background's first."""
        spans, start = {}, BACKGROUND_SIZE
        for index in sorted(range(len(self.terms)), key=lambda index: not self.joint[index]):
            spans[index] = slice(start, start := start + self.terms[index].size)
        return [slice(0, BACKGROUND_SIZE), *(spans[index] for index in range(len(self.terms)))]

    @cached_property
    def joint_terms(self) -> list[int]:
        """Positions in ``spans`` of the joint terms, the background included."""
        return [index for index, joint in enumerate([True, *self.joint]) if joint]

    @property
    def size(self) -> int:
        return max(span.stop for span in self.spans)

    @property
    def joint_size(self) -> int:
        return self.spans[self.joint_terms[-1]].stop

    def owners(self, device: torch.device) -> Tensor:
        """For each knot, the position in ``spans`` of its term."""
        owners = np.empty(self.size, dtype=np.int64)
        for index, span in enumerate(self.spans):
            owners[span] = index
        return torch.from_numpy(owners).to(device)

    @cached_property
    def features(self) -> tuple[Term, ...]:
        """The terms that are columns of the table. The cycles of dates come after them."""
        return tuple(term for term in self.terms if term.part is None)

    def change_of(self, index: int) -> Change | None:
        """What edits add to the term ``spans[index]``, if it has any."""
        changes = () if self.layer is None else self.layer.changes
        return next((change for change in changes if change.term == index), None)

    def is_removed(self, index: int) -> bool:
        """Whether an edit has removed all of the term ``spans[index]``."""
        change = self.change_of(index)
        return bool(change and change.removed)

    @cached_property
    def removed_terms(self) -> list[int]:
        """Their positions in ``spans``. Rounding must not leave them a trace of an effect."""
        return [*filter(self.is_removed, range(len(self.spans)))]

    def with_cycles(self, values: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The features' encoded columns, followed by the cycles' unless they are there already."""
        parts = [term.part for term in self.terms[len(values) :] if term.part]
        cycles = (
            cycle_values(part.cycle, values[part.date - 1], self.terms[part.date - 1].column.zone)
            for part in parts
        )
        return [*values, *cycles]

    def blocks(self, values: Sequence[np.ndarray], device: torch.device) -> Iterator[Rows]:
        """Locate encoded columns a block of rows at a time, which bounds every step's memory."""
        step = max(budgets.CELLS_PER_BLOCK // len(self.spans), 2048)
        for start in range(0, max(len(values[0]), 1), step):
            yield self.locate([column[start : start + step] for column in values], device)

    def locate(self, values: Sequence[np.ndarray], device: torch.device) -> Rows:
        by_term = dict(enumerate(self.with_cycles(values), start=1))
        stack = np.array([np.zeros(len(values[0])), *by_term.values()], dtype=np.float64)
        return self._rows(self._place(slice(0, len(stack)), stack), by_term, device)

    def locate_term(self, index: int, values: np.ndarray, device: torch.device) -> Rows:
        """Rows with these values in the term ``spans[index]``, and every other term at its mean."""
        lower = np.tile([[span.stop - 2] for span in self.spans], len(values))
        fraction, distance = np.ones(lower.shape), np.zeros(lower.shape)
        own, stack = slice(index, index + 1), np.array([values], dtype=np.float64)
        lower[own], fraction[own], distance[own] = self._place(own, stack)
        return self._rows([lower, fraction, distance], {index: values}, device)

    def with_exposure(self, table: Tensor) -> Tensor:
        """The table (K,) of the mean, with the effect of any exposure filled in at its knots."""
        if self.exposure is not None:
            knots, start = (
                self.terms[self.exposure.term - 1].knots,
                self.spans[self.exposure.term].start,
            )
            table = table.clone()
            table[start : start + len(knots)] = table.new_tensor(self.exposure.log_ratio(knots))
        return table

    def _rows(
        self, parts: list[np.ndarray], values: dict[int, np.ndarray], device: torch.device
    ) -> Rows:
        """``parts`` has the rows' first three fields, and ``values`` each term's encoded column."""
        lower, fraction, distance = parts
        offsets, drifts, is_beyond = {}, {}, np.any(distance, axis=1)
        for index, column in values.items():
            term = self.terms[index - 1]
            if self.exposure is not None and index == self.exposure.term:
                # Its effect is known for any value, so leaving the range adds no uncertainty.
                offsets[index] = self.exposure.log_ratio(column)
                distance[index] *= np.isnan(column)
            elif term.edges is not None and is_beyond[index]:
                offsets[index], drift = term.edges.at(term, column)
                drifts[index] = self._capped(drift)
                # Time goes on, so a date is never out of place. Its drift is all that it adds.
                distance[index] *= np.isnan(column) | (term.column.kind != "date")

        def stacked(by_term: dict[int, np.ndarray]) -> Tensor | None:
            if not any(part.any() for part in by_term.values()):
                return None
            stack = np.zeros_like(distance)
            stack[list(by_term)] = list(by_term.values())
            return torch.from_numpy(stack).to(device)

        lowers, fractions, distances = (
            torch.from_numpy(t).to(device) for t in (lower, fraction, distance)
        )
        edit = None if self.layer is None else torch.from_numpy(self._edited(values)).to(device)
        return Rows(lowers, fractions, distances, stacked(offsets), stacked(drifts), edit)

    def _edited(self, values: dict[int, np.ndarray]) -> np.ndarray:
        """`Rows.edit`. A term whose values are not given is at its mean."""
        assert self.layer is not None
        amounts = np.zeros((len(self.spans), len(next(iter(values.values())))))
        amounts[0] = self.layer.shift
        for change in self.layer.changes:
            own = values.get(change.term)
            amounts[change.term] = change.mean if own is None else change.at(own)
        return amounts

    def _capped(self, distance: np.ndarray) -> np.ndarray:
        cap = self.distance_cap
        return cap * np.tanh(distance / cap) if cap else distance

    def _place(self, terms: slice, position: np.ndarray) -> list[np.ndarray]:
        """The first three fields of `Rows` for some of ``spans``. It overwrites their values."""
        starts, lasts, lows, highs = (bound[terms] for bound in self._bounds)
        distance = np.zeros(position.shape)
        # Most values are neither missing nor new, and only need their place among the knots.
        usual = (position >= lows) & (position <= highs)
        for index, own, far, all_usual in zip(
            range(terms.start, terms.stop), position, distance, np.all(usual, axis=1), strict=True
        ):
            if index == 0:
                continue
            term = self.terms[index - 1]
            if all_usual:
                own[:] = term.among_knots(own)
            else:
                own[:], far[:] = self._place_any(term, own)
        # The last knot is reached from the one before it, so ``lower + 1`` stays in the term.
        lower = position.astype(np.int64)
        np.minimum(lower, lasts, out=lower)
        position -= lower
        lower += starts
        return [lower, position, distance]

    @cached_property
    def _bounds(self) -> list[np.ndarray]:
        """Each (1 + J, 1): the terms' first rows, their highest ``lower``, and `Term.usual`."""
        rows = np.array([(span.start, span.stop - span.start - 2) for span in self.spans])
        usual = np.array([(0.0, 0.0), *(term.usual for term in self.terms)])
        return [*np.hsplit(rows, 2), *np.hsplit(usual, 2)]

    def _place_any(self, term: Term, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions in the term's table and distances, of values that may be missing or new."""
        n_knots, missing = len(term.knots), np.isnan(values)
        if term.is_category or not n_knots:
            distance, unseen = np.zeros_like(values), values < 0 if n_knots else ~missing
        else:
            distance, unseen = distance_from(term.occupied, values), np.zeros_like(missing)
            if (beyond := np.flatnonzero(distance > 0)).size:
                # Near the data this is the distance itself. Far away it grows slowly, so that one
                # absurd value gives a very wide interval and not an astronomical one.
                unit = np.where(values[beyond] < term.central[0], *term.units)
                far = np.arcsinh(np.minimum(distance[beyond], 1e30 * unit) / unit)
                distance[beyond] = self._capped(far)
        position = term.among_knots(values)
        if term.has_missing:
            position[missing], distance[missing] = n_knots, 0.0
        else:
            unseen |= missing
        position[unseen], distance[unseen] = term.size - 1, term.unseen_distance
        return position, distance
