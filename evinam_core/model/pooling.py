"""Coarser views of the knots: each one's rank among the training rows, and bins of neighbours."""

import numpy as np

from evinam_core.model.layout import Layout


def mid_ranks(counts: np.ndarray) -> np.ndarray:
    """The share of the rows below each knot, with half of those at it."""
    return (np.cumsum(counts) - counts / 2) / counts.sum()


def pool(layout: Layout, counts: np.ndarray, n_bins: int, n_levels: int) -> np.ndarray:
    """Each knot's bin within its term, (K,).

    Numbers get about ``n_bins`` of equal weight. The ``n_levels`` commonest levels keep a bin of
    their own and the others share one. Missing and unseen values are never pooled.
    """
    bins = np.zeros(layout.size, dtype=np.int64)
    for term, span in zip(layout.terms, layout.spans[1:], strict=True):
        n_knots = len(term.knots)
        rows_at, pooled = counts[span][:n_knots], np.arange(n_knots)
        if term.is_category:
            pooled = np.argsort(-rows_at, kind="stable").argsort().clip(max=n_levels)
        elif n_knots > n_bins:
            pooled = np.unique(
                (mid_ranks(rows_at) * n_bins + 1e-6).astype(int), return_inverse=True
            )[1]
        bins[span] = np.append(pooled, pooled.max(initial=-1) + 1 + np.arange(term.size - n_knots))
    return bins
