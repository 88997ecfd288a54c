"""When pairs join a counted fit, and which of them stay."""

from collections.abc import Callable, Sequence

from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.layout import Rows
from evinam_core.training.counted.pairs import search
from evinam_core.training.counted.pairs.block import PairBlock, make_grid, on_grids
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.sampling import sample_mask
from evinam_core.training.tables import term_means

Interactions = int | Sequence[tuple[int, int]]
"""How many pairs to look for, or the pairs, as positions in ``layout.spans``."""


class NoPairError(Exception):
    """No pair stayed. Those on trial have changed the fit, so it must start again."""


class Pairing:
    def __init__(self, posterior: Posterior, wanted: Interactions, n_free: float) -> None:
        self._posterior, self._wanted, self._n_free = posterior, wanted, n_free
        self.start = constants.ROUNDS_BEFORE_PAIRS if wanted else 0
        """The round from which the fit has all its terms."""

    def before_round(self, round_: int, errors: Callable[[], tuple[Tensor, Tensor]]) -> None:
        """``errors`` gives the residuals (n, C) on the scale of the sums, and the rows' weights."""
        if not self._wanted:
            return
        if round_ == self.start:
            self._add(*errors())
        elif round_ == self.start + constants.ROUNDS_ON_TRIAL and isinstance(self._wanted, int):
            self._keep_best(self._wanted)

    def _add(self, residual: Tensor, weights: Tensor) -> None:
        posterior, wanted = self._posterior, self._wanted
        design, problem = posterior.design, posterior.problem
        sample = sample_mask(
            design.n_rows, budgets.PAIR_SEARCH_ROWS, problem.generator, design.device
        )
        rows = Rows.join(design.select(sample, design.dtype).rows())
        groups = None if problem.groups is None else problem.groups[sample]
        finder = search.Search(
            design.layout, design.counts, rows, residual[sample], weights[sample], groups
        )
        if isinstance(wanted, int):
            candidates = finder.candidates(
                term_means(design, posterior.table.abs()).mean(1), wanted
            )
            found = finder.best(candidates, wanted, problem.monitor)
            self._n_sure = len(found)
            # Two-way means miss smooth pairs of like features, so the fit itself tries some more.
            rest = [pair for pair in candidates if all(pair != terms for terms, _, _ in found)]
            found += finder.runners_up(rest, min(3 * (wanted - len(found)), wanted + 5))
        else:
            found = finder.named(wanted)
        error = float(weights.double() @ residual.double().square().mean(1) / weights.sum())
        grids, blocks = [make_grid(design, each.terms, each.n_knots) for each in found], []
        for each, grid, matrix in zip(found, grids, on_grids(design, grids), strict=True):
            problem.monitor.check()
            variance = max(error * max(each.gain, 0.01), 1e-20)
            blocks.append(PairBlock(design, grid, matrix, variance, problem.monitor))
        posterior.add_pairs(blocks)

    def _keep_best(self, most: int) -> None:
        """Drop the pairs with too little evidence, and put the others in its order."""
        evidence = self._posterior.pair_evidence(self._n_free)
        order = [
            index for index, nats in enumerate(evidence) if nats > constants.PAIR_LOG_BAYES_FACTOR
        ]
        # A runner-up may only repeat another pair, so it displaces none that the search found.
        order.sort(key=lambda index: (index >= self._n_sure, -evidence[index]))
        order = sorted(order[:most], key=lambda index: -evidence[index])
        layout = self._posterior.design.layout
        while order and evidence[order[-1]] < search.least_evidence(layout, len(order)):
            order.pop()
        if not order:
            raise NoPairError
        self._posterior.keep_pairs(order)
