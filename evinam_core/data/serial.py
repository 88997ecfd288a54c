"""Errors that run on in time, and the blocks of time that can stand as independent groups."""

import numpy as np
from scipy import special

# Fewer blocks would leave their jackknife too rough, and more are no longer any quicker to tell.
_FEWEST_BLOCKS, _MOST_BLOCKS = 16, 256
_FEWEST_ROWS_EACH = 4
# A block is this many times as long as the errors' memory, so that its ends matter little.
_MEMORIES_IN_A_BLOCK = 6
_FALSE_ALARM_RATE = 0.01
_TRIMMED = 0.05
# Below this, the variance of a mean is too nearly that of independent rows to need blocks.
_LEAST_DESIGN_EFFECT = 1.2
# Independent rows have a lag-one autocorrelation this far above 0 about one time in twenty.
_LEAST_STANDARD_ERRORS = 1.5


def time_blocks(times: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Each row's block and the errors' design effect, if errors that are near in time are alike.

    By batch means (Flegal and Jones, 2010), the design effect is the variance of the blocks'
    totals over that for independent rows. ``errors`` is (n,) or (n, outputs). Rows with equal
    times share a block, and those with none are dealt out among all.

    >>> noise = np.random.default_rng(0).normal(size=2000)
    >>> days, lasting = np.arange(2000.0), np.convolve(noise, np.ones(10), "same")
    >>> time_blocks(days, noise), round(time_blocks(days, lasting)[1] / 10)
    (None, 1)
    """
    known = ~np.isnan(times)
    n, ordered = int(known.sum()), np.sort(times[known])
    if n < _FEWEST_BLOCKS * _FEWEST_ROWS_EACH // 2:
        return None
    errors, before = errors.reshape(len(times), -1)[known], np.searchsorted(ordered, times[known])
    # A few huge errors, such as holidays, would hide how alike the others are.
    errors = errors.clip(*np.quantile(errors, [_TRIMMED, 1 - _TRIMMED], axis=0))
    errors = errors - errors.mean(0)
    tried = np.unique(
        np.geomspace(_FEWEST_BLOCKS, _MOST_BLOCKS, 5)
        .clip(max=max(n // _FEWEST_ROWS_EACH, _FEWEST_BLOCKS))
        .round()
    ).astype(int)
    effect = 1.0
    for count in tried:
        blocks = np.unique(before * count // n, return_inverse=True)[1]
        if (df := blocks.max()) + 1 < _FEWEST_BLOCKS // 2:
            continue
        totals = sum(np.sum(np.bincount(blocks, column) ** 2) for column in errors.T)
        ratio = totals * (df + 1) / df / max(np.sum(errors**2), 1e-300)
        if special.chdtrc(df, ratio * df) < _FALSE_ALARM_RATE / len(tried):
            effect = max(effect, ratio)
    if effect < _LEAST_DESIGN_EFFECT:
        return None
    count = int(np.clip(n / (_MEMORIES_IN_A_BLOCK * effect), _FEWEST_BLOCKS, _MOST_BLOCKS))
    blocks = np.unique(before * count // n, return_inverse=True)[1]
    found = np.arange(len(times)) % (blocks.max() + 1)
    found[known] = blocks
    return found, float(effect)


def lag_one_effect(times: np.ndarray, values: np.ndarray) -> float:
    """The design effect of an AR(1) series, or 1 if neighbours in time are not clearly alike.

    Unlike `time_blocks` it suits a few rows. ``values`` is (n,) or (n, k).

    >>> noise, days = np.random.default_rng(0).normal(size=30), np.arange(30.0)
    >>> lag_one_effect(days, noise), lag_one_effect(days, noise.cumsum()) > 5
    (1.0, True)
    """
    known = ~np.isnan(times)
    if known.sum() < 2:
        return 1.0
    # Equal times are shuffled, since a file may be sorted by anything within a day.
    order = np.lexsort((np.random.default_rng(0).random(known.sum()), times[known]))
    values = values.reshape(len(times), -1)[known][order]
    values = values - values.mean(0)
    correlation = np.sum(values[1:] * values[:-1]) / max(np.sum(values**2), 1e-300)
    if correlation <= _LEAST_STANDARD_ERRORS / np.sqrt(len(values)):
        return 1.0
    return float((1 + correlation) / (1 - correlation))
