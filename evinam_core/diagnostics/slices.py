"""The slices of the held-out rows on which a model misses most."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from evinam_core.data import intraclass
from evinam_core.data.columns import Column
from evinam_core.diagnostics import constants
from evinam_core.model.protocols import GlassBox, Model
from evinam_core.text.formatting import format_cells

# A chance can round to 0, which would make one wrong answer infinitely significant.
_LEAST_CHANCE = 1e-6


class _Binned(NamedTuple):
    """A feature's encoded values and each row's bin. Missing values have the last bin."""

    values: np.ndarray
    bins: np.ndarray
    missing: int


def sliced_by(model: Model, X: pd.DataFrame) -> tuple[Sequence[Column], pd.DataFrame]:
    """The first two arguments of `weak_slices`: a model's features, and any cycles of its dates."""
    if not getattr(model, "cycles_", None):
        return model.columns_, X
    return cast(GlassBox, model).terms_, cast(GlassBox, model).term_values(X)


def weak_slices(
    columns: Sequence[Column],
    X: pd.DataFrame,
    miss: np.ndarray,
    most: int = 8,
    *,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    expected: np.ndarray | None = None,
) -> pd.DataFrame:
    """Where the ``miss`` of the rows of ``X`` is larger than chance explains, worst first.

    A slice is one level of a feature, its missing values, or a run of its tenths. It is listed if
    it has ten rows, its mean miss is 1.2 times that ``elsewhere``, and a one-sided test passes at
    5% after Bonferroni's correction for all slices tried: Fisher's for misses of 0 or 1, otherwise
    Mann and Whitney's, which is robust to outliers. Drop copies first.

    A classifier is often wrong where the outcome is uncertain, and says so itself. Given each
    row's `expected_miss`, a slice is set against that instead, by a binomial test, and the result
    has the column ``expected``.

    ``weights`` enter the means. With ``groups``, each test's z-score is divided by the root of
    its design effect (Kish, 1965).

    >>> X = pd.DataFrame({"age": np.arange(200)})
    >>> found = weak_slices([Column("age", "number")], X, np.where(X["age"] >= 160, 3.0, 1.0))
    >>> found[["feature", "values", "rows", "miss", "elsewhere"]].to_numpy().tolist()
    [['age', '160 to 199', 40, 3.0, 1.0]]
    """
    tested = tested_slices(columns, X, miss, weights, groups, expected)
    tested = tested[
        (tested["log_p"] <= np.log(constants.SIGNIFICANCE_LEVEL / max(len(tested), 1)))
        & (tested["miss"] >= constants.LEAST_ERROR_RATIO * tested["null"])
    ]
    tested = _most_significant(tested.assign(excess=tested["miss"] - tested["expected"]))
    found: list[tuple[object, str, int, float, float, float]] = []
    listed: list[np.ndarray] = []
    for each in tested.sort_values("excess", ascending=False, kind="stable").itertuples():
        if len(found) == most:
            break
        column = columns[each.position]
        values, bins, _ = _binned(column, X.iloc[:, each.position])
        inside = (bins >= each.start) & (bins < each.stop)
        if all(
            np.sum(inside & rows) <= constants.MOST_SLICE_OVERLAP * np.sum(inside | rows)
            for rows in listed
        ):
            listed.append(inside)
            words = _describe(column, values[inside])
            found.append((column.name, words, each.rows, each.miss, each.elsewhere, each.expected))
    frame = pd.DataFrame(
        found, columns=["feature", "values", "rows", "miss", "elsewhere", "expected"]
    )
    return frame.drop(columns="expected") if expected is None else frame


def expected_miss(rows: pd.DataFrame) -> np.ndarray | None:
    """The chance that a classifier gave to each of its `outcomes` being wrong. None for numbers."""
    return 1 - rows["confidence"].to_numpy() if "confidence" in rows else None


def tested_slices(
    columns: Sequence[Column],
    X: pd.DataFrame,
    miss: np.ndarray,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    expected: np.ndarray | None = None,
) -> pd.DataFrame:
    """Every slice that `weak_slices` tries, with the logarithm of its uncorrected p-value.

    ``null`` is the mean miss that the slice would have if it were nothing special.
    """
    ranks, total = stats.rankdata(miss), len(miss)
    weights = np.ones(total) if weights is None else weights / weights.mean()
    chances = np.zeros(total) if expected is None else expected.clip(min=_LEAST_CHANCE)
    amounts = (None, miss, ranks, weights, weights * miss, chances, weights * chances)
    parts = []
    for position, column in enumerate(columns):
        _, bins, missing = _binned(column, X.iloc[:, position])
        sums = [np.bincount(bins, amount, missing + 1) for amount in amounts]
        below = np.cumsum(np.pad(sums, [(0, 0), (1, 0)]), axis=1)
        start, stop = np.array(list(_runs(column, below[0], missing))).T
        inside = below[:, stop] - below[:, start]
        excess = (
            np.zeros(len(start)) if groups is None else _excess_variance(bins, start, stop, groups)
        )
        parts.append(np.vstack([np.full(len(start), position), start, stop, inside, excess]).T)
    whole = ["position", "start", "stop", "rows"]
    names = [*whole, "misses", "ranks", "weight", "weighted", "chances", "allowed", "excess"]
    frame = pd.DataFrame(np.vstack(parts), columns=names)
    frame = frame[
        frame["rows"].between(constants.FEWEST_SLICE_ROWS, total - constants.FEWEST_SLICE_ROWS)
    ]
    frame = frame.astype(dict.fromkeys(whole, int))
    rows, misses = frame["rows"].to_numpy(float), frame["misses"].to_numpy()
    null = elsewhere = (weights @ miss - frame["weighted"]) / (total - frame["weight"])
    allowed, deviations = frame["allowed"] / frame["weight"], ranks - ranks.mean()
    if expected is not None:
        # A model that is too sure everywhere has no weak slice: its calibration shows that.
        overall = max(1.0, miss.sum() / chances.sum())
        null, deviations = overall * allowed, miss - overall * chances
        log_p = _binomial_log_p(
            misses, rows, (overall * frame["chances"].to_numpy() / rows).clip(max=1)
        )
    elif np.ptp(miss) == 0:
        log_p = np.zeros(len(frame))
    elif np.isin(miss, (0, 1)).all():
        log_p = _fisher_exact_log_p(misses, rows, int(miss.sum()), total)
    else:
        null_sd = np.sqrt(ranks.var() * rows * (total - rows) / (total - 1))
        log_p = special.log_ndtr((rows * ranks.mean() - frame["ranks"].to_numpy()) / null_sd)
    if groups is not None:
        icc = intraclass.correlation(*intraclass.correlation_terms(deviations, groups))
        design_effect = 1 + icc * frame["excess"].to_numpy()
        log_p = special.log_ndtr(special.ndtri_exp(log_p.clip(max=0)) / np.sqrt(design_effect))
    here = frame["weighted"] / frame["weight"]
    return frame[whole].assign(
        miss=here, elsewhere=elsewhere, expected=allowed, null=null, log_p=log_p
    )


def _excess_variance(
    bins: np.ndarray, start: np.ndarray, stop: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Each slice's design effect less 1, if the intraclass correlation were 1.

    It is 0 for slices that cut through the groups, and a group's size less 1 for whole groups.
    """
    total, lengths = len(bins), stop - start
    counts = sparse.csr_array((np.ones(total), (groups, bins)), (groups.max() + 1, stop.max()))
    members = np.concatenate([np.arange(*run) for run in zip(start, stop, strict=True)])
    runs = sparse.csc_array((np.ones(len(members)), members, np.r_[0, np.cumsum(lengths)]))
    inside, sizes = counts @ runs, np.bincount(groups).astype(float)
    share = inside.sum(0) / total
    by_group = (inside**2).sum(0) - 2 * share * (sizes @ inside) + share**2 * (sizes @ sizes)
    return np.maximum(by_group / np.maximum(total * share * (1 - share), 1e-9) - 1, 0)


def _fisher_exact_log_p(
    misses: np.ndarray, rows: np.ndarray, all_misses: int, total: int
) -> np.ndarray:
    tail = stats.hypergeom.sf(misses - 1, total, all_misses, rows)
    return _log_of_tail(tail, stats.hypergeom.logpmf(misses, total, all_misses, rows))


def _binomial_log_p(misses: np.ndarray, rows: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """At the rows' mean ``chance``, which is conservative if theirs vary (Hoeffding, 1956)."""
    tail = stats.binom.sf(misses - 1, rows, chance)
    return _log_of_tail(tail, stats.binom.logpmf(misses, rows, chance))


def _log_of_tail(tail: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Where a p-value underflows, the log of the tail's ``first`` term still ranks the slices."""
    return np.log(tail, out=first, where=tail > 1e-300)


def _binned(column: Column, cells: pd.Series) -> _Binned:
    values = column.encode(cells)
    known = ~np.isnan(values)
    if column.kind == "category":
        # Levels that training lacked have the code −1, and so the first bin.
        bins, missing = values + 1, len(column.levels) + 1
    else:
        edges = np.unique(values[known])
        if len(edges) > constants.SLICE_BINS:
            shares = np.arange(1, constants.SLICE_BINS + 1) / constants.SLICE_BINS
            edges = np.unique(np.quantile(values[known], shares, method="inverted_cdf"))
        bins, missing = np.searchsorted(edges, values), len(edges)
    return _Binned(values, np.where(known, bins, missing).astype(np.intp), missing)


def _runs(column: Column, below: np.ndarray, missing: int) -> Iterator[tuple[int, int]]:
    """Each bin alone and, for numbers and dates, neighbours that hold up to half of the rows."""
    for start in range(missing + 1):
        yield start, start + 1
        if column.kind != "category":
            for stop in range(start + 2, missing + 1):
                if below[stop] - below[start] <= below[-1] / 2:
                    yield start, stop


def _most_significant(tested: pd.DataFrame) -> pd.DataFrame:
    """Of a feature's slices that overlap, the one with the least p-value."""
    kept, taken = [], set[tuple[int, int]]()
    for each in tested.sort_values("log_p", kind="stable").itertuples():
        bins = {(each.position, at) for at in range(each.start, each.stop)}
        if taken.isdisjoint(bins):
            taken |= bins
            kept.append(each.Index)
    return tested.loc[kept]


def _describe(column: Column, values: np.ndarray) -> str:
    if column.kind == "category" and values[0] < 0:
        return "a value new to the model"
    ends = np.unique([values.min(), values.max()])
    return " to ".join(format_cells(column.kind, column.decode(ends), 4))
