"""Set rows aside for an honest test of the model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from evinam_core.data.columns import Column
from evinam_core.data.examples import Examples, group_numbers
from evinam_core.data.limits import MAX_CLASSES, MAX_FEATURES, MIN_ROWS
from evinam_core.data.roles import Roles, Weighting, is_number
from evinam_core.data.weights import has_weight, read_weighting
from evinam_core.errors import InputError
from evinam_core.text.formatting import format_value

FOLDS = 5
HELD_OUT_SHARE = 1 / FOLDS
FEWEST_GROUPS = 5
AT_RANDOM = "The held-out rows were drawn at random."
# Going further back would test fits to a fifth of the rows, which say little of a fit to all.
_FOLDS_IN_TIME = 3
# These bound the time of cross-validation. A cell is a row's feature, once for each set of shapes.
_MOST_ROWS, _MOST_CELLS = 10_000, 2_000_000
# This bounds its memory, since every fold's model is kept.
_MOST_FEATURES = 500
# A fifth of fewer cases than this is too few to score, so a longer table is worth the time.
_FEW_CASES = 250


@dataclass(frozen=True, eq=False)
class Split:
    """The rows to train on and to test on. Those without a target, or of weight 0, are in neither.

    Attributes
    ----------
    train, test : array of int
        Positions in the table, ascending.
    without_target : int
        The number of rows that have no target.
    how : str
        A sentence on how the rows were chosen.
    train_counts, test_counts : array of int, optional
        If weights count cases, and some rows have cases on both sides: how many of each row's
        cases are on this side. These then stand in for the weights.

    Examples
    --------
    >>> table = pd.DataFrame({"x": range(20), "y": range(20)})
    >>> table.iloc[hold_out(table, Roles("y", ("x",), "regression")).test].shape
    (4, 2)
    """

    train: np.ndarray
    test: np.ndarray
    without_target: int
    how: str = AT_RANDOM
    train_counts: np.ndarray | None = None
    test_counts: np.ndarray | None = None

    @property
    def rows(self) -> np.ndarray:
        """The positions that are on either side."""
        return np.union1d(self.train, self.test)

    def __eq__(self, other: object) -> bool:
        """Whether the same rows, and as many of their cases, are on each side."""
        parts = ("train", "test", "test_counts")
        return isinstance(other, Split) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in parts
        )

    def __hash__(self) -> int:
        return hash(self.test.tobytes())


def training_side(table: pd.DataFrame, roles: Roles, split: Split) -> Examples:
    """The rows to train on, with the weight that each has there."""
    rows = Examples.of(table, roles, split.train)
    return rows if split.train_counts is None else rows._replace(weights=split.train_counts)


def held_out_cases(table: pd.DataFrame, roles: Roles, split: Split) -> np.ndarray:
    """The positions of the rows to test on. Where weights count cases, one for each case."""
    if split.test_counts is not None:
        return np.repeat(split.test, split.test_counts)
    cases = _cases(table, roles, split.rows)
    return cases[np.isin(cases, split.test)]


def hold_out(table: pd.DataFrame, roles: Roles, seed: int = 0) -> Split:
    """Hold out about a fifth: the latest rows, or else whole groups, or else rows at random.

    Copies of a row stay on one side, and so do rows of the same time. Unless time decides, classes
    keep their shares as far as they can, and each keeps a row to train on. Where weights count
    cases, it is a fifth of the cases.

    Parameters
    ----------
    table : DataFrame
    roles : Roles
        Its ``time``, or else its ``groups``, decides how the rows are chosen.
    seed : int
        For the random choice of rows or groups.

    Returns
    -------
    Split

    Examples
    --------
    >>> table = pd.DataFrame({"x": range(21), "y": [*range(20), None]})
    >>> split = hold_out(table, Roles("y", ("x",), "regression"))
    >>> len(split.train), len(split.test), split.without_target
    (16, 4, 1)
    >>> hold_out(table, Roles("y", ("x",), "regression", time="x")).test.tolist()
    [16, 17, 18, 19]
    """
    return next(_splits(table, roles, seed))


def folds(table: pd.DataFrame, roles: Roles, seed: int = 0) -> tuple[Split, ...]:
    """The splits of a cross-validation. The first is `hold_out`'s, and a large table has no other.

    No case is held out twice. By time, each split trains only on rows before those that it tests.

    >>> table = pd.DataFrame({"x": range(30), "y": range(30)})
    >>> [len(split.test) for split in folds(table, Roles("y", ("x",), "regression"))]
    [6, 6, 6, 6, 6]
    >>> by_time = folds(table, Roles("y", ("x",), "regression", time="x"))
    >>> [split.train[-1].item() for split in by_time]
    [23, 17, 11]
    """
    splits = _splits(table, roles, seed)
    first = next(splits)
    return (first,) if _is_large(table, roles, first.rows) else (first, *splits)


def how_tested(table: pd.DataFrame, roles: Roles, splits: Sequence[Split]) -> str:
    """How the rows of some `folds` were chosen, in words."""
    if (count := len(splits)) == 1:
        return splits[0].how
    if roles.time is not None:
        return (
            f"{splits[-1].how} They were predicted in {count} stretches, each by a fit to the rows "
            "before it."
        )
    parts = "The rows were dealt at random"
    if roles.groups is not None:
        n_groups = group_numbers(table[roles.groups].iloc[splits[0].rows]).max() + 1
        parts = f"The {n_groups:,} groups in {roles.groups!r} were dealt whole"
    elif weighting_of(table, roles, splits[0].rows) == "counts":
        parts = f"Each case that {roles.weights!r} counts is a row here. {parts}"
    tested = "each was" if count == FOLDS else f"{count} of them were each"
    return (
        f"{parts} into {FOLDS} parts, and {tested} predicted by a fit to the others "
        "(cross-validation)."
    )


def _is_large(table: pd.DataFrame, roles: Roles, rows: np.ndarray) -> bool:
    """Whether one split tests enough rows, or several would take too much time or memory."""
    cases = _cases(table, roles, rows)
    n_shapes, enough = len(roles.features), len(cases) > _MOST_ROWS
    if roles.task == "classification":
        sizes = np.bincount(pd.factorize(table[roles.target].iloc[cases])[0])
        n_shapes *= len(sizes) - 1
        enough = enough and len(cases) - sizes.max() >= _FEW_CASES
    return enough or len(cases) * n_shapes > _MOST_CELLS or len(roles.features) > _MOST_FEATURES


def _splits(table: pd.DataFrame, roles: Roles, seed: int) -> Iterator[Split]:
    """Each fold in turn. Only the first must be possible: others that are not are passed over."""
    rows = _cases(table, roles, trainable_rows(table, roles))
    used = Examples.of(table, roles, rows)
    copies, target = used.copies(), used.y
    if (distinct := copies.max() + 1) < MIN_ROWS:
        raise InputError(
            f"Only {distinct} of the rows differ from each other; training needs {MIN_ROWS}."
        )
    classes = np.zeros(len(rows), dtype=np.intp)
    if roles.task == "classification":
        classes = pd.factorize(target)[0]
    without_target = int(np.sum(~_has_target(table, roles)))

    def split(fold: int) -> Split:
        later = np.zeros(len(rows), dtype=bool)
        if roles.time is not None:
            times = table[roles.time].iloc[rows]
            held, how = _latest(times, fold + 1)
            later = _latest(times, fold)[0] if fold else later
        elif roles.groups is not None:
            held, how = _whole_groups(table[roles.groups].iloc[rows], classes, seed, fold)
        else:
            held, how = _every_fifth(copies, classes, seed, fold), AT_RANDOM
        if how != AT_RANDOM:
            # A copy of a training row would test nothing, and teaches nothing new.
            held &= np.bincount(copies, ~held)[copies] == 0
        if how != AT_RANDOM or fold:
            _check_sides(target[~later], held[~later], roles.time or roles.groups)
        return _split_of(rows[~later], held[~later], without_target, how, roles)

    yield split(0)
    for fold in range(1, FOLDS if roles.time is None else _FOLDS_IN_TIME):
        with suppress(InputError):
            yield split(fold)


def _split_of(
    rows: np.ndarray, held: np.ndarray, without_target: int, how: str, roles: Roles
) -> Split:
    """From a position for each case, and whether that case is held out."""
    (train, train_counts), (test, test_counts) = (
        np.unique(rows[side], return_counts=True) for side in (~held, held)
    )
    if not np.isin(test, train).any():
        return Split(train, test, without_target, how)
    how = (
        f"Each case that {roles.weights!r} counts is a row here, and the held-out ones were drawn "
        f"at random from all {len(rows):,}."
    )
    return Split(train, test, without_target, how, train_counts, test_counts)


def weighting_of(table: pd.DataFrame, roles: Roles, rows: np.ndarray) -> Weighting | None:
    """How the weights of the `trainable_rows` are read. None if there are no weights."""
    if roles.weights is None:
        return None
    weights = table[roles.weights].iloc[rows].to_numpy(dtype=float)
    used = table[[*roles.features, roles.target]].iloc[rows]
    return read_weighting(weights, used, roles.weighting)


def _cases(table: pd.DataFrame, roles: Roles, rows: np.ndarray) -> np.ndarray:
    """The ``rows``, each as many times as it counts cases."""
    if weighting_of(table, roles, rows) != "counts":
        return rows
    return np.repeat(rows, table[roles.weights].iloc[rows].to_numpy(dtype=np.intp))


def _every_fifth(units: np.ndarray, classes: np.ndarray, seed: int, fold: int) -> np.ndarray:
    """Mark the rows of a random fifth of the ``units``, spread over their rarest classes."""
    rarest_first = np.argsort(np.bincount(classes)[classes], kind="stable")
    strata = classes[rarest_first[np.unique(units[rarest_first], return_index=True)[1]]]
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    by_stratum = by_stratum[np.bincount(units)[by_stratum] <= len(units) / 2]
    # Systematic sampling: every fifth unit, counted on from one class into the next, so that
    # rounding errors do not add up over many small classes. The first fold starts in the middle,
    # which rounds its size to the nearest.
    held = np.isin(units, by_stratum[(fold + FOLDS // 2) % FOLDS :: FOLDS])
    for lacking in np.flatnonzero(np.bincount(classes, ~held) == 0):
        if held[own := classes == lacking].all():
            held &= units != units[own][0]
    return held


def _whole_groups(
    labels: pd.Series, classes: np.ndarray, seed: int, fold: int
) -> tuple[np.ndarray, str]:
    groups = group_numbers(labels)
    if (count := groups.max() + 1) < FEWEST_GROUPS:
        raise InputError(
            f"Holding out whole groups needs at least {FEWEST_GROUPS} of them, and "
            f"{labels.name!r} has {count}. Choose a finer column, or none."
        )
    held = _every_fifth(groups, classes, seed, fold)
    return held, (
        f"The held-out rows are whole groups: {len(np.unique(groups[held])):,} of the {count:,} "
        f"in {labels.name!r}."
    )


def _latest(cells: pd.Series, fifths: int) -> tuple[np.ndarray, str]:
    column, name = Column.of(cells), repr(cells.name)
    if column.kind == "category" and not column.ordered:
        raise InputError(
            f"{name} holds labels that have no order, so it cannot say which rows are the latest. "
            "Choose a column of dates or numbers."
        )
    times = column.encode(cells)
    if missing := int(np.sum(np.isnan(times))):
        raise InputError(
            f"{name} is missing in {missing:,} of the rows, so they cannot be put in order of "
            "time. Fill them in, remove them, or choose another column."
        )
    moments, first, counts = np.unique(times, return_index=True, return_counts=True)
    if len(moments) < 2:
        raise InputError(f"{name} is the same in every row, so no rows are the latest.")
    later = len(times) - np.cumsum(counts)[:-1]
    cut = 1 + np.argmin(np.abs(later - fifths * HELD_OUT_SHARE * len(times)))
    since = format_value(cells.iloc[first[cut]], 10)
    return times >= moments[cut], f"The held-out rows are the latest: {name} from {since} on."


def _check_sides(target: pd.Series, held: np.ndarray, by: str | None) -> None:
    opening, left = f"Holding out by {by!r} leaves", int(np.sum(~held))
    if not held.any():
        raise InputError(
            f"{opening} no rows to test on: those it could take are copies of training rows, or "
            "the only ones of their class. Choose another column, or none."
        )
    if left < MIN_ROWS * (1 - HELD_OUT_SHARE):
        raise InputError(f"{opening} only {left} of the rows to train on, which is too few.")
    if target[~held].nunique() == 1:
        raise InputError(
            f"{opening} only rows where {target.name!r} is {format_value(target[~held].iloc[0])} "
            "to train on, so there is nothing to learn."
        )


def classes_left_out(table: pd.DataFrame, roles: Roles, split: Split) -> list[str]:
    """The classes that only held-out rows have, written out. Only a split by time has any."""
    if roles.task != "classification":
        return []
    target = table[roles.target]
    tested = target.iloc[split.test].drop_duplicates()
    return [format_value(label) for label in tested[~tested.isin(target.iloc[split.train])]]


def trainable_rows(table: pd.DataFrame, roles: Roles) -> np.ndarray:
    """Positions of the rows with a target and some weight.

    Raises `InputError` if no model can be trained.
    """
    _check_columns(table, roles)
    target, name = table[roles.target], repr(roles.target)
    rows = np.flatnonzero(_has_target(table, roles))
    if roles.weights is not None:
        rows = rows[has_weight(table[roles.weights].iloc[rows])]
    n_cases = len(_cases(table, roles, rows))
    if n_cases < MIN_ROWS:
        name += " and a weight above 0" * (roles.weights is not None)
        raise InputError(
            f"Training needs at least {MIN_ROWS} rows with a value of {name}; "
            f"the table has {n_cases}."
        )
    distinct = target.iloc[rows].nunique()
    if distinct == 1:
        raise InputError(f"{name} has the same value in every row, so there is nothing to predict.")
    if roles.task == "classification" and distinct > min(MAX_CLASSES, n_cases // 2):
        advice = "Use regression" if is_number(target) else "Choose another target"
        raise InputError(
            f"{name} has {distinct:,} different values in {n_cases:,} rows. Classification takes "
            f"up to {MAX_CLASSES} classes, with two rows each on average. {advice}."
        )
    return rows


def _has_target(table: pd.DataFrame, roles: Roles) -> np.ndarray:
    target, name = table[roles.target], repr(roles.target)
    if is_datetime64_any_dtype(target):
        raise InputError(f"{name} holds dates. Choose a number or a category to predict.")
    if is_number(target):
        return np.isfinite(target.to_numpy(dtype=float, na_value=np.nan))
    if roles.task == "regression":
        raise InputError(f"{name} holds labels, not numbers, so it needs classification.")
    return target.notna().to_numpy()


def _check_columns(table: pd.DataFrame, roles: Roles) -> None:
    special = {"groups": roles.groups, "time": roles.time, "weights": roles.weights}
    special = {role: name for role, name in special.items() if name is not None}
    for name in (roles.target, *roles.features, *special.values(), roles.row_names):
        if name is not None and name not in table.columns:
            raise InputError(f"The table has no column called {name!r}.")
    if not roles.features:
        raise InputError("Choose at least one feature to predict from.")
    if roles.target in roles.features:
        raise InputError(f"{roles.target!r} is the target, so it cannot also be a feature.")
    for role, name in special.items():
        if name == roles.target:
            raise InputError(f"{name!r} is the target, so it cannot also give the {role}.")
    if roles.weights in roles.features:
        raise InputError(f"{roles.weights!r} gives the weights, so it cannot also be a feature.")
    if len(roles.features) > MAX_FEATURES:
        raise InputError(
            f"{len(roles.features):,} features are chosen; the limit is {MAX_FEATURES:,}."
        )
