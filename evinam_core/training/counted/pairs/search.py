"""Find the pairs of features whose two-way means explain most of a model's errors.

Like FAST (Lou et al., 2013), it ranks pairs by binned residuals before any is fitted.
"""

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evinam_core.model import budgets, constants
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import Layout, Rows
from evinam_core.model.pooling import pool
from evinam_core.progress import Monitor


class Found(NamedTuple):
    terms: tuple[int, int]
    """Positions in ``layout.spans``."""
    gain: float
    """The share of the weighted squared error that the pair removes, beyond chance."""
    n_knots: int


def _found(pair: tuple[int, int], gain: float, n_bins: int, is_first: bool) -> Found:
    n_knots = (
        constants.PAIR_KNOTS[n_bins]
        if is_first
        else min(constants.PAIR_KNOTS[n_bins], constants.MOST_KNOTS_OF_LATER_PAIRS)
    )
    return Found(pair, max(gain, 0.0), n_knots)


def free_terms(layout: Layout) -> list[int]:
    """The features that may be in a pair. One could undo a monotone shape or an exposure."""
    terms = enumerate(layout.terms, start=1)
    fixed = layout.exposure and layout.exposure.term
    return [j for j, term in terms if term.size > 2 and not term.monotone and j != fixed]


def least_evidence(layout: Layout, place: int) -> float:
    """The log Bayes factor needed at this ``place`` in the ranking, given the pairs tried."""
    return constants.PAIR_LOG_BAYES_FACTOR + math.log(
        max(math.comb(len(free_terms(layout)), 2) / place**2, 1)
    )


def rank(
    fitted: Fitted,
    values: Sequence[np.ndarray],
    errors: np.ndarray,
    variances: np.ndarray | None,
    weights: np.ndarray,
    groups: np.ndarray | None,
    most: int,
) -> list[Found]:
    """The search, for a fitted model's ``errors`` (n, C) on the rows with these encoded values.

    ``variances`` (n,) is what the model expects of each row's squared errors, if they are skewed.
    """
    if not len(errors):
        return []
    layout, device = fitted.layout, fitted.device
    # Training discounts outliers, and so must a forecast of what it would gain.
    limit = np.quantile(np.abs(errors), 0.99 if variances is None else 1)
    standard = errors.clip(-limit, limit) / (limit or 1.0)
    rows = layout.locate(values, device)
    sizes = fitted.tables.shapes().abs().mean(1) * fitted.weights
    codes = None if groups is None else torch.tensor(groups, device=device)
    residual, row_weights = sizes.new_tensor(standard), sizes.new_tensor(weights)
    expected = None if variances is None else sizes.new_tensor(variances / (limit or 1.0) ** 2)
    search = Search(layout, fitted.counts, rows, residual, row_weights, codes, expected)
    importance = torch.stack([sizes[span].sum() for span in layout.spans])
    return search.best(search.candidates(importance, most), most, Monitor())


class Search:
    """``residual`` is (n, C) and ``weights`` (n,), for ``rows``; ``counts`` set the bins."""

    def __init__(
        self,
        layout: Layout,
        counts: Tensor,
        rows: Rows,
        residual: Tensor,
        weights: Tensor,
        groups: Tensor | None,
        variances: Tensor | None = None,
    ) -> None:
        self._expected = None if variances is None else weights.square() * variances
        self._layout, self._weights, self._groups = layout, weights.double(), groups
        self._residual = residual.double().clone()
        self._total = max(float(self._weights @ self._residual.square().sum(1)), 1e-300)
        at_knots = counts.cpu().numpy()
        self._bins = {
            n: torch.from_numpy(pool(layout, at_knots, n, 4 * n)).to(counts.device)[rows.nearest]
            for n in constants.PAIR_KNOTS
        }
        self._sizes = {n: (bins.amax(1) + 1).tolist() for n, bins in self._bins.items()}
        self._prepare()

    def candidates(self, importance: Tensor, most: int) -> list[tuple[int, int]]:
        """Enough pairs to choose ``most`` from, likeliest first. ``importance`` is (1 + J,)."""
        sizes = importance.tolist()
        free = sorted(
            sorted(free_terms(self._layout), key=lambda j: -sizes[j])[
                : budgets.PAIR_SEARCH_FEATURES
            ]
        )
        # A trend with its own season is any shape of the date at all, which cannot be carried on.
        parts = enumerate((term.part for term in self._layout.terms), start=1)
        whole_dates = {(part.date, j) for j, part in parts if part and part.cycle == "season"}
        pairs = [pair for pair in itertools.combinations(free, 2) if pair not in whole_dates]
        n_rows = max(
            budgets.PAIR_SEARCH_CELLS // (max(len(pairs), 1) * self._parts.shape[1]), 2_000
        )
        every = slice(None, None, math.ceil(len(self._parts) / n_rows))

        def screening_gain(pair: tuple[int, int]) -> tuple[float, float]:
            return self._judge(pair, constants.PAIR_SCREENING_BINS, every)[0], sizes[
                pair[0]
            ] * sizes[pair[1]]

        return sorted(pairs, key=screening_gain, reverse=True)[: 4 * most + 10]

    def best(self, candidates: list[tuple[int, int]], most: int, monitor: Monitor) -> list[Found]:
        """Each pair is judged on what the earlier ones left."""
        least = least_evidence(self._layout, 1)
        queue = [(-math.inf, -1, pair, 0) for pair in candidates]
        found: list[Found] = []
        heapq.heapify(queue)
        while queue and len(found) < most:
            monitor.check()
            loss, judged_at, pair, n_bins = heapq.heappop(queue)
            if judged_at == len(found):
                found.append(_found(pair, -loss, n_bins, is_first=not found))
                self._remove(pair, n_bins)
            elif (verdict := self._at_best(pair))[1] > least and verdict[0] > 0:
                heapq.heappush(queue, (-verdict[0], len(found), pair, verdict[2]))
        return found

    def runners_up(self, candidates: list[tuple[int, int]], most: int) -> list[Found]:
        """The likeliest on what is left, however weak, for the fit itself to judge."""
        ranked = sorted(self.named(candidates), key=lambda found: -found.gain)[:most]
        return [found._replace(n_knots=min(constants.PAIR_KNOTS.values())) for found in ranked]

    def named(self, pairs: Sequence[tuple[int, int]]) -> list[Found]:
        verdicts = map(self._at_best, pairs)
        return [
            _found(pair, gain, n_bins, is_first=pair == pairs[0])
            for pair, (gain, _, n_bins) in zip(pairs, verdicts, strict=True)
        ]

    def _prepare(self) -> None:
        """Each row's weight, the square of its score (weight × residual), and that score."""
        score = self._weights[:, None] * self._residual
        self._parts = torch.column_stack([self._weights, score.square().sum(1), score])

    def _at_best(self, pair: tuple[int, int]) -> tuple[float, float, int]:
        gains, evidence = zip(
            *(self._judge(pair, n_bins) for n_bins in constants.PAIR_KNOTS), strict=True
        )
        return max(gains), max(evidence), [*constants.PAIR_KNOTS][gains.index(max(gains))]

    def _cells(
        self, pair: tuple[int, int], n_bins: int, rows: slice = slice(None)
    ) -> tuple[Tensor, Tensor]:
        """Each row's cell, and each cell's sums of ``_parts``."""
        (a, b), bins, sizes = pair, self._bins[n_bins], self._sizes[n_bins]
        cells = bins[a, rows] * sizes[b] + bins[b, rows]
        sums = self._parts.new_zeros(self._parts.shape[1], sizes[a] * sizes[b])
        sums.index_add_(1, cells, self._parts[rows].T)
        if self._groups is not None:
            # A cluster-robust variance: one group's scores in a cell are added before squaring.
            keys, unit = (self._groups[rows] * sums.shape[1] + cells).unique(return_inverse=True)
            scores = sums.new_zeros(len(keys), len(sums) - 2).index_add_(
                0, unit, self._parts[rows, 2:]
            )
            sums[1].zero_().index_add_(0, keys % sums.shape[1], scores.square().sum(1))
        if self._expected is not None:
            # In a cell where a rare event never happened, the errors are small and all alike.
            sums[1].index_add_(0, cells, self._expected[rows]).div_(2)
        return cells, sums

    def _judge(
        self, pair: tuple[int, int], n_bins: int, rows: slice = slice(None)
    ) -> tuple[float, float]:
        """The gain, and its log Bayes factor, from a score test with each cell's own variance."""
        sums = self._cells(pair, n_bins, rows)[1].cpu().numpy()
        sums = sums[:, sums[1] > 0]
        weight, noise, signal = sums[0], sums[1], (sums[2:] ** 2).sum(0)
        # The single shapes have taken up part of what each row and column of cells could show.
        df = len(weight) - (sum(self._sizes[n_bins][index] for index in pair) - 1) / 2
        if df < 1 or (ratio := float((signal / noise).sum()) / df) <= 1:
            return 0.0, 0.0
        gain = float(((signal - noise * df / len(weight)) / weight).sum()) * (1 - 1 / ratio)
        n_free = max(len(sums) - 3, 1) ** 0.5
        return gain / self._total, n_free * df * (ratio - 1 - math.log(ratio)) / 2

    def _remove(self, pair: tuple[int, int], n_bins: int) -> None:
        cells, sums = self._cells(pair, n_bins)
        signal = sums[2:].square().sum(0).clamp_min(1e-300)
        means = sums[2:] / sums[0].clamp_min(1e-300) * (1 - sums[1] / signal).clamp_min(0)
        self._residual -= means.T[cells]
        self._prepare()
