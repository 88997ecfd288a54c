"""Find a column that says whose row it is, such as a patient's id, and repeats.

As a feature, such a column lets a model recognise its rows, and the held-out score flatter it. No
one sign tells it from a postcode or a product type, so its name and its structure each earn points.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evinam_core.data.copies import equal_pairs
from evinam_core.data.roles import AXIS_WORDS, Roles, is_whole, kind_of, without_copies, words_of
from evinam_core.data.split import FEWEST_GROUPS
from evinam_core.text.formatting import listed

_SURE, _WORTH_ASKING = 4, 2

_INDIVIDUALS = (
    "patient|subject|subj|participant|respondent|person|individual|volunteer|donor|child|infant|"
    "mother|student|pupil|employee|worker|customer|client|user|member|account|household|player|"
    "athlete|animal|mouse|rat|pig|cow|dog|bird|specimen|policyholder|borrower|mrn"
)
# A user may want to predict for new ones of these, or for the same ones again.
_SITES = (
    "school|hospital|clinic|centre|center|site|firm|company|store|shop|farm|herd|litter|family|"
    "plot|batch|cluster|machine|device|sensor|vehicle|engine|unit|team|teacher|doctor|session"
)
_KINDS = (
    "(zip|post|postal)(code)?|plz|type|kind|category|class|species|breed|brand|make|model|status|"
    "grade|level|region|district|neighbou?rhood|area|zone|department|industry|sector|occupation|"
    "diagnosis|treatment|colou?r|count|total"
)
_OCCASIONS = AXIS_WORDS | {"date", "yr", "visit", "wave", "round", "trial", "occasion", "cycle"}
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "key"}
_LABEL_WORDS = {"no", "nr", "num", "number", "#", "code", "name", "ref"}
_CODE = re.compile(r"[A-Za-z]{0,12}[-_ #]?\d[\w-]*|[0-9a-f-]{8,}")

_FEW_GROUPS, _MANY_GROUPS, _SMALL_GROUP = 10, 30, 50
_NEARLY_ALL = 0.98
# These only bound the time.
_SAMPLE_ROWS, _MOST_CANDIDATES, _MOST_OTHERS = 5000, 15, 50


@dataclass(frozen=True)
class RepeatedId:
    """A column whose values seem to name individuals that have several rows each.

    ``sure`` is false where it could as well be a category to learn from. ``within`` are other ids
    whose values each occur in one group only, such as the patient's name.
    """

    column: str
    n_groups: int
    n_rows: int
    sure: bool
    within: tuple[str, ...] = ()

    def describe(self) -> str:
        """A sentence."""
        looks = "looks like" if self.sure else "could be a category, or"
        return (
            f"{self.column!r} {looks} an id that repeats: {self.n_groups:,} values in "
            f"{self.n_rows:,} rows."
        )

    def effect(self, roles: Roles) -> str:
        """A sentence on what follows from ``roles``, whose groups this column gives."""
        text = "Rows that share a value " + (
            "are held out together" if roles.time is None else "count as one group"
        )
        unused = [repr(name) for name in (self.column, *self.within) if name not in roles.features]
        return text + f", and the model does not learn from {listed(unused)}" * bool(unused) + "."

    def as_groups(self, roles: Roles) -> Roles:
        """The roles with this column as the groups.

        It stays a feature if the latest rows are held out, since their groups are then known.
        """
        ids = (self.column, *self.within) if roles.time is None else ()
        features = tuple(name for name in roles.features if name not in ids)
        return replace(roles, groups=self.column, features=features)


def find_repeated_id(
    table: pd.DataFrame, besides: Collection[str | None] = ()
) -> RepeatedId | None:
    """The column that looks most like an id that repeats, ``besides`` those with another role.

    >>> visits = pd.DataFrame({"patient": np.arange(60) // 3, "postcode": np.arange(60) % 12})
    >>> visits["pulse"] = np.random.default_rng(0).normal(70, 9, 60)
    >>> find_repeated_id(visits).describe()
    "'patient' looks like an id that repeats: 20 values in 60 rows."
    >>> find_repeated_id(visits, besides=["patient"]) is None
    True
    """
    distinct = without_copies(table)
    named = {name: _name_points(name) for name in table.columns if name not in besides}
    hints = {name: points for name, points in named.items() if points is not None}
    found: dict[str, tuple[int, np.ndarray]] = {}
    for name in sorted(hints, key=lambda name: -hints[name]):
        if len(found) == _MOST_CANDIDATES:
            break
        if (groups := _groups(distinct[name], hints[name])) is not None:
            found[name] = hints[name] + _structure_points(distinct, name, groups), groups
    likely = [name for name in found if found[name][0] >= _WORTH_ASKING]
    if not likely:
        return None
    best = max(likely, key=lambda name: (min(found[name][0], _SURE), hints[name], found[name][0]))
    points, groups = found[best]
    within = tuple(name for name in likely if name != best and _fixed(groups, found[name][1]))
    # The target and one feature must be left.
    sure = points >= _SURE and table.shape[1] > len(within) + 2
    return RepeatedId(best, int(groups.max()) + 1, int(table[best].count()), sure, within)


def _name_points(name: str) -> int | None:
    """None for the name of a category or an occasion. The last noun says what a column is."""
    words = words_of(name)
    if len(words) == 1 and (joined := re.fullmatch(r"(.{3,}?)(id|num|no)", words[0])):
        known = re.fullmatch(f"{_INDIVIDUALS}|{_SITES}|{_KINDS}", joined[1])
        words = list(joined.groups()) if known else words
    nouns = [word for word in words if word not in _ID_WORDS | _LABEL_WORDS]
    noun = nouns[-1] if nouns else ""
    if re.fullmatch(_KINDS, noun) or noun.removesuffix("s") in _OCCASIONS or "per" in nouns:
        return None
    is_id = not _ID_WORDS.isdisjoint(words)
    if re.fullmatch(_INDIVIDUALS, noun) or (is_id and not nouns):
        return _SURE
    marked = 2 if is_id else int(not _LABEL_WORDS.isdisjoint(words[-1:]))
    return marked + bool(re.fullmatch(_SITES, noun))


def _groups(column: pd.Series, hint: int) -> np.ndarray | None:
    """Each row's group, or −1 where it is blank. None if the column cannot be a repeated id."""
    kind = kind_of(column)
    if kind in ("date", "clock"):
        return None
    declared = not (_ID_WORDS | _LABEL_WORDS).isdisjoint(words_of(column.name)[-1:]) and hint > 1
    if kind == "number":
        start = column.iloc[:_SAMPLE_ROWS].dropna()
        if start.empty or not is_whole(start):
            return None
        # Numbers are measurements, unless they are named as ids or the table is in their order.
        in_runs = 1 + np.count_nonzero(np.diff(start.to_numpy(float))) <= 1.1 * start.nunique()
        spread_out = start.value_counts(normalize=True).iloc[0] <= 0.1 and hint >= _SURE
        if not (declared or in_runs or spread_out):
            return None
    groups = pd.factorize(column)[0]
    sizes = np.bincount(groups[groups >= 0])
    fewest = FEWEST_GROUPS if hint else _FEW_GROUPS
    if len(sizes) < fewest or sizes.sum() < len(column) / 2 or sizes.max() > sizes.sum() / 3:
        return None
    # A few ties are common in a measurement by which the table is sorted.
    most = 0.9 if hint else 0.5
    return groups if len(sizes) <= most * sizes.sum() else None


def _structure_points(table: pd.DataFrame, name: str, groups: np.ndarray) -> int:
    sizes = np.bincount(groups[groups >= 0])
    # Whole groups, and enough of them to compare.
    n_sampled = max(int(np.searchsorted(sizes.cumsum(), _SAMPLE_ROWS)) + 1, _FEW_GROUPS)
    rows = np.flatnonzero((groups >= 0) & (groups < n_sampled))[: 20 * _SAMPLE_ROWS]
    groups, traits, series = groups[rows], 0, False
    for other in table.columns.drop(name)[:_MOST_OTHERS]:
        cells = table[other].iloc[rows]
        values = pd.factorize(cells, use_na_sentinel=False)[0]
        if _fixed(values, groups):
            traits += not _fixed(groups, values)
        elif kind_of(cells) == "date" or _is_occasion(other):
            series = series or _once_each(values, groups)
    is_number, first = kind_of(table[name]) == "number", np.unique(groups, return_index=True)[1]
    labels = table[name].iloc[rows[first]].astype(str)
    coded = not is_number and labels.str.fullmatch(_CODE.pattern).mean() >= 0.9
    small = len(sizes) >= _MANY_GROUPS and sizes.mean() <= _SMALL_GROUP
    few = len(sizes) < _FEW_GROUPS
    return int(2 * series + (traits > 0) + (traits > 2) + coded + small - few)


def _is_occasion(name: str) -> bool:
    return not _OCCASIONS.isdisjoint(word.removesuffix("s") for word in words_of(name))


def _fixed(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a group's rows agree on ``values``, as a patient's do on sex, beyond chance."""
    order = np.argsort(groups, kind="stable")
    together = (np.diff(groups[order]) == 0) & (groups[order][1:] >= 0)
    changes = np.count_nonzero(np.diff(values[order])[together])
    by_chance = together.sum() * (1 - np.sum((np.bincount(values + 1) / len(values)) ** 2))
    return bool(by_chance >= 5 and changes <= (1 - _NEARLY_ALL) * by_chance)


def _once_each(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a group has each value once, as a patient has each visit, beyond chance."""
    repeats = len(groups) - len(np.unique(groups * (values.max() + 1) + values))
    by_chance = equal_pairs(groups) / 2 * equal_pairs(values) / (len(values) * (len(values) - 1))
    return bool(by_chance >= 5 and repeats <= (1 - _NEARLY_ALL) * min(by_chance, len(groups)))
