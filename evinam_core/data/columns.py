"""What a model remembers of its training columns, and how new rows are read in those terms."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.api.extensions import ExtensionArray

from evinam_core.data import cycles
from evinam_core.data.order import evident_order
from evinam_core.errors import InputError

Cells: TypeAlias = np.ndarray | ExtensionArray

UNSEEN = -1.0
"""The code of a label that training never saw. Missing values are NaN."""

_EPOCH = pd.Timestamp(0, unit="s").as_unit("s")
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATES = {"datetime", "datetime64", "date"}
# A column of labels is an identifier when nearly every row has a label of its own.
_IDENTIFIER_SHARE = 0.9
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1 ?)+", re.IGNORECASE)
_MIXED_CASE_ID = re.compile(r"(?=\S*\d)\S*[a-z]\S*[A-Z]\S*")


def label_key(text: str, keep_case: bool = False) -> str:
    """Fold the differences that do not make another label: case, spaces and Unicode form.

    With ``keep_case``, a genotype or a code with digits keeps its case: see `case_matters`.

    >>> label_key("  New   YORK ")
    'new york'
    """
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    coded = keep_case and (_GENOTYPE.fullmatch(text) or re.search(r"\d", text))
    return text if coded else text.casefold()


def case_matters(labels: Collection[str]) -> bool:
    """Whether distinct labels are genotypes or ids, in which case is meant and is no slip.

    >>> case_matters(["AA", "Aa", "aa"]), case_matters(["NY", "Ny", "ny"])
    (True, False)
    """
    genotypes = list(filter(_GENOTYPE.fullmatch, labels))
    letters = "".join(genotypes)
    if len(genotypes) > max(1, len(labels) / 2) and not (letters.isupper() or letters.islower()):
        return True
    return sum(bool(_MIXED_CASE_ID.fullmatch(label)) for label in labels) > max(1, len(labels) / 4)


@dataclass(frozen=True)
class Column:
    """One feature's name and type. ``encode`` and ``decode`` go to float64 and back."""

    name: Hashable
    kind: Literal["number", "date", "category", "clock", "season"]
    """A clock is a time of day. A season is a day of the year, and only ever a part of a date."""
    levels: tuple[str, ...] = ()
    ordered: bool = False
    zone: str | None = None
    """The time zone of a date, by whose clocks its weekday and hour are read."""

    @classmethod
    def of(cls, values: pd.Series) -> "Column":
        """Type a training column by its dtype or, for Python objects, by what it holds."""
        if _are_plain_numbers(cells_of(values)):
            return cls(values.name, "number")
        held = types.infer_dtype(values) if values.dtype == object else ""
        if types.is_complex_dtype(values) or held == "complex":
            raise InputError(f"Complex data not supported: see the column {values.name!r}.")
        if types.is_datetime64_any_dtype(values) or held in _DATES:
            return cls(values.name, "date", zone=cycles.zone_of(values))
        if held in _NUMBERS or _is_quantity(values):
            return cls(values.name, "number")
        if cycles.is_clock(values):
            return cls(values.name, "clock")
        codes, labels = _factorise(values)
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        # A label seen once in such a column would only memorise its row.
        least = 2 if (counts == 1).sum() > _IDENTIFIER_SHARE * counts.sum() else 1
        levels = dict.fromkeys(np.array(labels, dtype=object)[counts >= least])
        ordered = isinstance(values.dtype, pd.CategoricalDtype) and bool(values.cat.ordered)
        if not ordered and (order := evident_order(list(levels))):
            return cls(values.name, "category", order, True)
        return cls(values.name, "category", tuple(levels if ordered else sorted(levels)), ordered)

    @property
    def can_be_monotone(self) -> bool:
        """Whether its values have an order in which a shape can be told to rise."""
        return self.kind in ("number", "date") or self.ordered or len(self.levels) == 2

    @property
    def period(self) -> float | None:
        """If its values lie on a circle, the encoded value at which they start again."""
        return cycles.PERIODS.get(self.kind)

    def part(self, cycle: cycles.Cycle) -> "Column":
        """The column that stands for one of a date's cycles."""
        name = f"{self.name} ({cycle})"
        if cycle == "weekday":
            return Column(name, "category", cycles.WEEKDAYS, ordered=True)
        return Column(name, "season" if cycle == "season" else "clock")

    def encode(self, values: pd.Series) -> np.ndarray:
        """Numbers as they are, dates as seconds since 1970, labels as positions in ``levels``.

        A clock is seconds since midnight, and a season is days since the start of a leap year.
        """
        if self.kind == "category":
            codes, labels = _factorise(values)
            return np.array([*map(self._position, labels), np.nan])[codes]
        if self.kind == "number" and _are_plain_numbers(cells := cells_of(values)):
            numbers = np.asarray(cells, dtype=np.float64)
        else:
            numbers = self._parsed(values)
        infinite = np.isinf(numbers)
        return np.where(infinite, np.nan, numbers) if np.count_nonzero(infinite) else numbers

    def _parsed(self, values: pd.Series) -> np.ndarray:
        if values.isna().all():
            return np.full(len(values), np.nan)
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(object)
        parsed = _PARSERS[self.kind](values)
        if (unread := parsed.isna().to_numpy() & values.notna().to_numpy()).any():
            raise InputError(
                f"The column {self.name!r} held {PLURALS[self.kind]} in training, "
                f"but here it holds {str(values[unread].iloc[0])!r}."
            )
        return parsed.to_numpy(dtype=np.float64, na_value=np.nan)

    def decode(self, numbers: np.ndarray) -> pd.Series:
        """The user's values for encoded ones. A season is a date in 2000, a clock a timedelta."""
        if self.kind == "category":
            labels = [self.levels[int(code)] if code >= 0 else None for code in numbers]
            return pd.Series(labels, dtype=object)
        if self.kind == "date":
            return pd.Series(np.round(numbers * 1e3).astype("datetime64[ms]"))
        if self.kind == "season":
            return pd.Series(cycles.LEAP_YEAR + pd.to_timedelta(numbers, "D"))
        if self.kind == "clock":
            return pd.Series(pd.to_timedelta(numbers, "s"))
        return pd.Series(numbers, dtype=np.float64)

    @property
    def spellings(self) -> dict[str, str]:
        """The level that is meant by a text that is none, by the text's `label_key`."""
        return {key: self.levels[at] for key, at in self._positions[1].items()}

    @cached_property
    def keeps_case(self) -> bool:
        """Whether its levels are genotypes or ids, in which case is meant."""
        return case_matters(self.levels)

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, int]]:
        exact = {level: position for position, level in enumerate(self.levels)}
        folded = {label_key(level, self.keeps_case): at for level, at in exact.items()}
        if folded.keys() <= {"false", "true"}:
            folded |= {str(int(key == "true")): position for key, position in folded.items()}
        return exact, folded

    def _position(self, label: str) -> float:
        exact, folded = self._positions
        if label in exact:
            return exact[label]
        return folded.get(label_key(label, self.keeps_case), UNSEEN)


def cells_of(values: pd.Series) -> Cells:
    """A column without its index, on which pandas would spend most of the time."""
    return values.values if isinstance(values.dtype, np.dtype) else values.array


def encode(columns: Sequence[Column], table: pd.DataFrame) -> list[np.ndarray]:
    """Encode a table whose columns are in the order of ``columns``."""
    return [column.encode(cells) for column, (_, cells) in zip(columns, table.items(), strict=True)]


def match_columns(
    wanted: Sequence[Hashable],
    present: Sequence[Hashable],
    complaint: str = "The table lacks {}, which the model was trained on.",
) -> list[int]:
    """Find each wanted name's position: as written or, failing that, in any case or spacing.

    >>> match_columns(["age", "house price"], ["House_Price", "id", "age"])
    [2, 0]
    """

    def key(name: Hashable) -> str:
        return label_key(str(name).replace("_", " ")).replace(" ", "")

    exact: dict[Hashable, list[int]] = {}
    loose: dict[str, list[int]] = {}
    claimed = set(wanted)
    for position, name in enumerate(present):
        exact.setdefault(name, []).append(position)
        if name not in claimed:
            loose.setdefault(key(name), []).append(position)
    found = {name: exact.get(name) or loose.get(key(name), []) for name in wanted}
    if missing := [repr(name) for name, positions in found.items() if not positions]:
        listed = ", ".join(missing[:10]) + (f" and {len(missing) - 10} more" * (len(missing) > 10))
        raise InputError(complaint.format(listed))
    for name, positions in found.items():
        if len(positions) > 1:
            twins = " and ".join(repr(present[position]) for position in positions)
            raise InputError(f"The columns {twins} could each be {name!r}. Rename or drop one.")
    return [positions[0] for positions in found.values()]


def _are_plain_numbers(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu"


def _is_quantity(values: pd.Series) -> bool:
    numeric = types.is_numeric_dtype(values) and not types.is_bool_dtype(values)
    return numeric or types.is_timedelta64_dtype(values)


def _factorise(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes (-1 where missing) and their labels, so that 1, 1.0 and "1" are one label."""
    cells = cells_of(values)
    if isinstance(cells, pd.Categorical):
        codes, uniques = cells.codes, cells.categories
    elif cells.dtype == object and types.infer_dtype(cells) != "string":
        codes, uniques = pd.factorize(values.map(_label, na_action="ignore"))
    else:
        # Outside a Series, dates and durations would be listed as whole numbers.
        codes, uniques = pd.factorize(values if cells.dtype.kind in "mM" else cells)
    return codes, [_label(value) for value in uniques.tolist()]


def _label(value: Any) -> str:
    if type(value) is str:
        return value
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if whole else value)


def _numbers(values: pd.Series) -> pd.Series:
    if types.is_timedelta64_dtype(values):
        return values.dt.total_seconds()
    if types.is_datetime64_any_dtype(values) or types.is_complex_dtype(values):
        values = values.astype(str)
    return pd.to_numeric(values, errors="coerce")


def _seconds(values: pd.Series) -> pd.Series:
    if not types.is_datetime64_any_dtype(values):
        # Only ISO text is read here: in any other spelling, day and month could be swapped.
        values = pd.to_datetime(values.astype(str), format="ISO8601", errors="coerce", utc=True)
    if values.dt.tz is not None:
        values = values.dt.tz_convert(None)
    return (values.dt.as_unit("ms") - _EPOCH).dt.total_seconds()


def _season(values: pd.Series) -> pd.Series:
    return pd.Series(cycles.cycle_values("season", _seconds(values).to_numpy(float)))


_PARSERS = {"number": _numbers, "date": _seconds, "clock": cycles.clock_seconds, "season": _season}
PLURALS = {"number": "numbers", "date": "dates", "clock": "times of day", "season": "dates"}
