"""What deserves a second look before training: give-aways, isolated values, redundant features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evinam_core.data.checks.alike import alike_groups
from evinam_core.data.checks.formulas import find_formula
from evinam_core.data.checks.giveaways import how_given_away
from evinam_core.data.checks.isolated import Isolated, find_isolated
from evinam_core.data.checks.sums import find_sums
from evinam_core.data.columns import Column
from evinam_core.data.copies import copy_groups, first_of_each
from evinam_core.data.roles import Roles, words_of
from evinam_core.data.split import trainable_rows
from evinam_core.text.formatting import listed

_SAMPLE_ROWS = 2000
_ROWS_OF_EACH_CLASS = 20


@dataclass(frozen=True)
class Giveaway:
    """A feature from which the target can be read off."""

    column: str
    target: str
    how: str

    def describe(self) -> str:
        """A sentence."""
        return f"{self.column!r} seems to give {self.target!r} away: {self.how}."


@dataclass(frozen=True)
class Alike:
    """Features that say nearly the same, in the table's order."""

    columns: tuple[str, ...]

    def describe(self) -> str:
        """A sentence."""
        names = listed([repr(name) for name in self.columns], most=6)
        return f"{names} are so alike that their separate shapes cannot be trusted."


@dataclass(frozen=True)
class Combination:
    """A feature that is a linear combination of its ``parts``, and if ``plain`` their sum."""

    total: str
    parts: tuple[str, ...]
    plain: bool

    @property
    def columns(self) -> tuple[str, ...]:
        """The total, then its parts."""
        return (self.total, *self.parts)

    def describe(self, name: Callable[[str], str] = repr) -> str:
        """A sentence, in which ``name`` writes each column's name."""
        how = "is the sum of" if self.plain else "can be worked out from"
        parts = listed([name(part) for part in self.parts], most=6)
        return f"{name(self.total)} {how} {parts}, so their separate shapes cannot be trusted."


@dataclass(frozen=True)
class Concerns:
    """What `find_concerns` found. Only someone who knows the data can say what is a fault.

    Each finding's ``describe()`` is a sentence.

    Attributes
    ----------
    giveaways : tuple of Giveaway
        Features from which the target can be read off.
    isolated : tuple of Isolated
        Values far from all others in their column.
    alike : tuple of Alike
        Groups of features that say nearly the same.
    combinations : tuple of Combination
        Features that are the sum of others, or another linear combination.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [*range(18, 90), 9999], "y": np.sin(range(73))})
    >>> find_concerns(table, Roles("y", ("age",), "regression")).isolated[0].describe()
    "'age' has 9999 in row 73. Its other values run from 18 to 89."
    """

    giveaways: tuple[Giveaway, ...] = ()
    isolated: tuple[Isolated, ...] = ()
    alike: tuple[Alike, ...] = ()
    combinations: tuple[Combination, ...] = ()


def find_concerns(
    table: pd.DataFrame, roles: Roles, *, isolated: Mapping[str, Isolated | None] | None = None
) -> Concerns:
    """Check the target and features. Raises `InputError` if they cannot be trained on.

    Columns are compared on a fixed sample of the rows.

    Parameters
    ----------
    table : DataFrame
    roles : Roles
    isolated : dict, optional
        Results of `find_isolated` by column, to save computing them again.

    Returns
    -------
    Concerns

    Examples
    --------
    >>> table = pd.DataFrame({"cents": range(100, 3100, 100), "euros": range(1, 31)})
    >>> find_concerns(table, Roles("euros", ("cents",), "regression")).giveaways[0].describe()
    "'cents' seems to give 'euros' away: it is the same quantity on another scale."
    """
    classes = roles.task == "classification"
    sample = _sample(table, roles)
    target = Column.of(sample[roles.target]).encode(sample[roles.target])
    giveaways, columns, values = [], [], []
    for name in roles.features:
        column = Column.of(sample[name])
        cells = column.encode(sample[name])
        if how := how_given_away(cells, column.kind, target, classes):
            giveaways.append(Giveaway(name, roles.target, how))
        else:
            columns.append(column)
            values.append(cells)
    if not classes and (formula := _in_formula(columns, values, target, roles.target)):
        at, how = formula
        giveaways.append(Giveaway(str(columns.pop(at).name), roles.target, how))
        del values[at]
    groups = alike_groups(columns, values) if len(columns) > 1 else []

    known, given = isolated or {}, {giveaway.column for giveaway in giveaways}
    measured = [name for name in roles.features if name not in given]
    if not classes:
        measured.insert(0, roles.target)
    found = (known[name] if name in known else find_isolated(table[name]) for name in measured)
    return Concerns(
        tuple(giveaways),
        tuple(filter(None, found)),
        tuple(Alike(tuple(str(columns[at].name) for at in group)) for group in groups),
        _combinations(columns, values, groups),
    )


def _in_formula(
    columns: list[Column], values: list[np.ndarray], target: np.ndarray, target_name: str
) -> tuple[int, str] | None:
    """The position of a feature that gives the target away together with another, and how."""
    numeric = [at for at, column in enumerate(columns) if column.kind == "number"]
    pair = find_formula([values[at] for at in numeric], target)
    if pair is None:
        return None
    # The derived one tends to be named after the target, and to come later in the table.
    words = set(words_of(target_name))
    other, derived = sorted(
        (numeric[at] for at in pair), key=lambda at: len(words & {*words_of(columns[at].name)})
    )
    return derived, f"the target can be worked out from it and {columns[other].name!r}"


def _combinations(
    columns: list[Column], values: list[np.ndarray], alike: list[list[int]]
) -> tuple[Combination, ...]:
    """Those that keeping one of each ``alike`` group would not end anyway."""
    numeric = [at for at, column in enumerate(columns) if column.kind == "number"]
    found = []
    for total, parts, plain in find_sums([values[at] for at in numeric]):
        members = [numeric[at] for at in (total, *parts)]
        if all(len({*members} & {*group}) < 2 for group in alike):
            first, *rest = (str(columns[at].name) for at in members)
            found.append(Combination(first, tuple(rest), plain))
    return tuple(found)


def _sample(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Shuffled rows, with some of every class, and without copies, which would pass for proof."""
    rows = np.random.default_rng(0).permutation(trainable_rows(table, roles))
    chosen = np.arange(len(rows)) < _SAMPLE_ROWS
    if roles.task == "classification":
        labels = table[roles.target].iloc[rows].reset_index(drop=True)
        chosen |= labels.groupby(labels, observed=True).cumcount().to_numpy() < _ROWS_OF_EACH_CLASS
    sample = table.iloc[rows[chosen]][[*roles.features, roles.target]]
    return sample[first_of_each(copy_groups(sample))]
