"""The Gaussian posterior of the tables' coefficients, and the prior's variance components."""

from collections.abc import Sequence

import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.covariance import Covariance
from evinam_core.model.families.base import RowLoss
from evinam_core.model.pairs import Pair
from evinam_core.training.counted.block import Block
from evinam_core.training.counted.groups import LeftOut, leave_out
from evinam_core.training.counted.monotone import Monotone
from evinam_core.training.counted.pairs.block import PairBlock
from evinam_core.training.counted.prior import Prior
from evinam_core.training.counted.singles import Singles
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.sparse import Sparse


class Posterior:
    """Holds the coefficients (P, C) of the single shapes' block, and then of each pair's.

    The mode is that of all blocks together. Their precisions are kept apart, which costs little
    since a pair is orthogonal to its own two features.
    """

    def __init__(
        self,
        design: Design,
        n_outputs: int,
        variance: float,
        problem: Problem,
        prior: Prior | None = None,
    ) -> None:
        self.design, self.problem, self.monitor = design, problem, problem.monitor
        self.singles = Singles(design, variance, problem.generator, problem.monitor, prior)
        self.n_informative = design.n_effective
        """The rows against which the number of terms is judged."""
        self.pair_blocks: list[PairBlock] = []
        self._pair_rows: Sparse | None = None
        """The pairs' matrices side by side: one pass over that is quicker than one over each."""
        self.coefficients = self.singles.profiles.new_zeros(len(self.singles.profiles), n_outputs)
        self.sums = self._spread(self.coefficients)
        constrained = any(term.monotone and len(term.knots) > 1 for term in design.layout.terms)
        self.monotone = Monotone(self.singles, n_outputs) if constrained else None

    @property
    def blocks(self) -> list[Block]:
        return [self.singles, *self.pair_blocks]

    @property
    def table(self) -> Tensor:
        """The single shapes, (K, C)."""
        table = self.singles.expand(self._parts(self.coefficients)[0][1])
        return self.monotone.tidy(table) if self.monotone else table

    def smoothing_covariance(self) -> Covariance:
        """To be added to the single shapes' covariance."""
        return self.singles.smoothing_covariance(
            self._parts(self.coefficients)[0][1], self.n_informative
        )

    def pairs(self, unit: float = 1.0) -> tuple[Pair, ...]:
        parts = [part for _, part in self._parts(self.coefficients)[1:]]
        blocks = zip(self.pair_blocks, parts, strict=True)
        return tuple(block.pair(part, self.problem.row_counts, unit) for block, part in blocks)

    @property
    def degrees_of_freedom(self) -> float:
        """The fit's effective degrees of freedom: the trace of the hat matrix."""
        return sum(float(block.effective_df.sum()) for block in self.blocks)

    @property
    def components_df(self) -> float:
        return sum(block.components_df for block in self.blocks)

    def add_pairs(self, blocks: Sequence[PairBlock]) -> None:
        self._set_pairs([*self.pair_blocks, *blocks])
        n_added = sum(len(block.profiles) for block in blocks)
        self.coefficients = torch.nn.functional.pad(self.coefficients, (0, 0, 0, n_added))

    def _set_pairs(self, blocks: list[PairBlock]) -> None:
        self.pair_blocks = blocks
        self._pair_rows = Sparse.side_by_side([block.rows for block in blocks]) if blocks else None

    def pair_evidence(self, n_free: float) -> list[float]:
        return [block.evidence(part, n_free) for block, part in self._parts(self.coefficients)[1:]]

    def keep_pairs(self, positions: Sequence[int]) -> None:
        singles, *pairs = (part for _, part in self._parts(self.coefficients))
        self._set_pairs([self.pair_blocks[index] for index in positions])
        self.coefficients = torch.cat([singles, *(pairs[index] for index in positions)])

    def weigh(self, weights: Tensor, exactly: bool = True) -> None:
        """Set the rows' weights W, and with them the posterior's precision."""
        self._weights = weights
        for block in self.blocks:
            block.weigh(weights, exactly)

    def update_smoothing(self, n_free: float, n_steps: int) -> None:
        """Fellner-Schall steps on the variance components, for ``n_free`` independent outputs.

        They take no pass over the rows, whose sums follow at the next ``minimise``.
        """
        design_effects: list[Tensor | None] = [
            each.design_effect for each in self._groups_left_out()
        ]
        design_effects = design_effects or [None] * len(self.blocks)
        n_terms, n = sum(len(block.components) for block in self.blocks), self.n_informative
        for _ in range(n_steps):
            for (block, part), design_effect in zip(
                self._parts(self.coefficients), design_effects, strict=True
            ):
                part += block.update_smoothing(part, n_free, n_terms, n, design_effect)

    def group_design_effect(self) -> Tensor | float:
        """Moulton's factor for each of the single shapes' coefficients. 1 without groups."""
        return next((each.design_effect for each in self._groups_left_out()), 1.0)

    def jackknife_design_effect(self) -> Tensor:
        """Each single coefficient's variance as groups are left out, over that for separate rows.

        It is noisier than Moulton's factor, but sees errors that are alike in part of a group.
        """
        block, moves = self.singles, self._groups_left_out()[0].moves
        independent = block.variance.square() * block.information
        return (moves.square().sum(1) / independent).nan_to_num(1, 1)

    def allow_for_groups(self) -> None:
        """The last step, if rows come in groups: the covariance no longer serves for solving."""
        for block, left_out in zip(self.blocks, self._groups_left_out(), strict=False):
            block.widen(left_out.moves)

    def shift_without_own_group(self) -> Tensor | None:
        """How each row's sums (n, C) would move if its group were left out. None without groups."""
        shifts = [each.shift for each in self._groups_left_out()]
        return torch.stack(shifts).sum(0) if shifts else None

    def _groups_left_out(self) -> list[LeftOut]:
        if (groups := self.problem.groups) is None:
            return []
        return [leave_out(block, groups, self._slope, self._weights) for block in self.blocks]

    def _parts(self, coefficients: Tensor) -> list[tuple[Block, Tensor]]:
        sizes = [block.profiles.shape[0] for block in self.blocks]
        return list(zip(self.blocks, coefficients.split_with_sizes(sizes), strict=True))

    def _spread(self, coefficients: Tensor) -> Tensor:
        table, *of_pairs = (block.expand(part) for block, part in self._parts(coefficients))
        sums = self.design.spread(table)
        return sums + self._pair_rows.spread(torch.cat(of_pairs)) if self._pair_rows else sums

    def _gather(self, slope: Tensor) -> Tensor:
        tables = [self.design.gather(slope)]
        if self._pair_rows:
            tables += self._pair_rows.gather(slope).split([b.rows.size for b in self.pair_blocks])
        return torch.cat([b.contract(table) for b, table in zip(self.blocks, tables, strict=True)])

    def _solve(self, gradient: Tensor) -> Tensor:
        return torch.cat([block.solve(part) for block, part in self._parts(gradient)])

    def minimise(self, row_loss: RowLoss, most_steps: int, roughly: bool = False) -> float:
        """Move the coefficients to the posterior's mode, and return the rows' mean loss there.

        If a later call will finish the work, a long table's mode need only be found ``roughly``.
        """
        tolerance = self._tolerance(roughly)
        loss = self._descend(row_loss, most_steps, tolerance)
        if self.monotone is None or not most_steps:
            return loss
        for attempt in range(budgets.MONOTONE_PROJECTIONS):
            if attempt:
                self._descend(row_loss, most_steps, tolerance)
            part = self._parts(self.coefficients)[0][1]
            part[:], distance = self.monotone.project(part)
            if distance < constants.NEWTON_TOLERANCE:
                break
        return self._descend(row_loss, 0, tolerance)

    def _tolerance(self, roughly: bool) -> float:
        """In nats. Sampling error alone is worth half a nat for each degree of freedom."""
        length = max(self.design.n_rows / budgets.LONG_TABLE, 1)
        # Pairs converge slowly, and a nat spread over very many rows changes no prediction.
        tolerance = constants.NEWTON_TOLERANCE * (min(length**2, 60) if self.pair_blocks else 1)
        if roughly and length > 1:
            return max(tolerance, budgets.ROUGH_NATS_PER_DF * self.degrees_of_freedom)
        return tolerance

    def _descend(self, row_loss: RowLoss, most_steps: int, tolerance: float) -> float:
        """L-BFGS, preconditioned by the posterior covariance.

        For a weighted squared error and no pairs, the first step is all but exact. It stops when
        a step's Newton decrement is less than ``tolerance`` nats.
        """
        precision = torch.cat([block.precision for block in self.blocks])[:, None]
        constraint_force = torch.zeros_like(self.coefficients)
        if self.monotone:
            self._parts(constraint_force)[0][1].copy_(self.monotone.constraint_force)

        def evaluate(coefficients: Tensor, sums: Tensor) -> tuple[float, float, Tensor]:
            loss, slope = row_loss(sums)
            return (
                loss + _dot(coefficients, precision * coefficients / 2 - constraint_force),
                loss,
                slope,
            )

        self.sums = self._spread(self.coefficients)
        value, loss, slope = evaluate(self.coefficients, self.sums)
        history: list[tuple[Tensor, Tensor, float]] = []
        last: tuple[Tensor, Tensor] | None = None
        for _ in range(most_steps):
            self.monitor.check(value)
            gradient = self._gather(slope) + precision * self.coefficients - constraint_force
            if last is not None and (curvature := _dot(last[0], gradient - last[1])) > 0:
                history = [
                    *history[1 - budgets.LBFGS_MEMORY :],
                    (last[0], gradient - last[1], curvature),
                ]
            direction = -self._two_loop(gradient, history)
            if (decrement := -_dot(gradient, direction)) < 2 * tolerance:
                break
            moved = self._spread(direction)
            for size in (0.3**shrinks for shrinks in range(8)):
                coefficients = self.coefficients.add(direction, alpha=size)
                sums = self.sums.add(moved, alpha=size)
                trial = evaluate(coefficients, sums)
                if trial[0] <= value - 1e-4 * size * decrement:
                    break
            else:
                break
            self.coefficients, self.sums, (value, loss, slope) = coefficients, sums, trial
            last = (size * direction, gradient)
        self._slope = slope
        return loss / self.design.n_rows

    def _two_loop(self, gradient: Tensor, history: list[tuple[Tensor, Tensor, float]]) -> Tensor:
        direction, amounts = gradient.clone(), []
        for step, change, curvature in reversed(history):
            amounts.append(_dot(step, direction) / curvature)
            direction.sub_(change, alpha=amounts[-1])
        direction = self._solve(direction)
        for (step, change, curvature), amount in zip(history, reversed(amounts), strict=True):
            direction.add_(step, alpha=amount - _dot(change, direction) / curvature)
        return direction


def _dot(a: Tensor, b: Tensor) -> float:
    return float(a.ravel().dot(b.ravel()))
