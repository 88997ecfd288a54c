"""Read the settings that name features: pairs, monotone shapes and the exposure; and the link."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from evinam_core.data.columns import match_columns
from evinam_core.data.limits import MAX_PAIRS
from evinam_core.errors import InputError
from evinam_core.training.counted.pairs.selection import Interactions
from evinam_core.training.fit import Structure
from evinam_core.training.problem import Problem


def read_structure(settings: Mapping[str, Any], problem: Problem) -> Structure:
    monotone = _monotone(settings["monotone"], problem)
    interactions = _interactions(settings["interactions"], problem, monotone)
    if settings["evidence"] == "learned" and (monotone or interactions):
        raise InputError(
            "Learned evidence is the paper's model, which has no pairs or monotone shapes. "
            "Use counted evidence for those."
        )
    link, learned = settings["link"], settings["evidence"] == "learned"
    if (name := settings["exposure"]) is None:
        if link == "log":
            _check_log_link("The log link", problem, learned)
        return Structure(interactions, monotone, link)
    if link == "identity" or learned:
        raise InputError(
            "An exposure multiplies the prediction, so it needs the log link and counted evidence."
        )
    _check_log_link("An exposure", problem, learned)
    exposure = _position(name, problem, "exposure")
    _check_exposure(exposure, problem)
    paired = () if isinstance(interactions, int) else [j for pair in interactions for j in pair]
    if exposure in monotone or exposure in paired:
        raise InputError(
            f"{name!r} is the exposure, whose effect is fixed. It can have no direction or pair."
        )
    return Structure(interactions, monotone, link, exposure)


def _check_log_link(subject: str, problem: Problem, learned: bool) -> None:
    if problem.n_classes:
        raise InputError(f"{subject} is for numbers. A classifier's shapes multiply the odds.")
    if count := int((problem.y < 0).sum()):
        raise InputError(
            f"{subject} needs a target of zero or more, but it is negative in {count:,} of the "
            f"{len(problem.y):,} rows."
        )
    if learned and (count := int((problem.y == 0).sum())):
        raise InputError(
            f"With learned evidence the log link needs a target above zero, but it is zero in "
            f"{count:,} of the {len(problem.y):,} rows. Counted evidence takes zeros."
        )


def _check_exposure(index: int, problem: Problem) -> None:
    column, values = problem.columns[index - 1], problem.values[index - 1]
    if column.kind != "number":
        raise InputError(f"The exposure {column.name!r} must hold numbers, such as years insured.")
    if count := int((~(values > 0)).sum()):
        raise InputError(
            f"The exposure {column.name!r} is zero, negative or missing in {count:,} of the "
            f"{len(values):,} rows. Training needs it above zero: correct or remove those rows."
        )


def _position(name: Hashable, problem: Problem, setting: str) -> int:
    """In ``layout.spans``. A whole number that is no feature's name counts the columns from 0."""
    names = [column.name for column in problem.columns]
    if isinstance(name, Integral) and name not in names and 0 <= int(name) < len(names):
        return 1 + int(name)
    return 1 + match_columns([name], names, f"{setting} names {{}}, which is not a feature.")[0]


def _monotone(given: Any, problem: Problem) -> dict[int, int]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"monotone must be like {{'age': 1, 'dose': -1}}, not {given!r}.")
    directions = {}
    for name, direction in (given or {}).items():
        index = _position(name, problem, "monotone")
        if direction not in (-1, 0, 1):
            raise InputError(f"monotone takes 1, -1 or 0 for {name!r}, not {direction!r}.")
        is_cycle = index > len(problem.columns) - len(problem.parts or ())
        if direction and (is_cycle or problem.columns[index - 1].period):
            raise InputError(f"{name!r} cannot be monotone, because it comes round again.")
        if direction and not problem.columns[index - 1].can_be_monotone:
            raise InputError(f"{name!r} cannot be monotone, because its levels have no order.")
        if direction:
            directions[index] = int(direction)
    if directions and problem.n_classes > 2:
        raise InputError(
            f"A monotone shape needs a number or two classes to predict, not {problem.n_classes}."
        )
    return directions


def _interactions(given: Any, problem: Problem, monotone: Mapping[int, int]) -> Interactions:
    if isinstance(given, Integral) and not isinstance(given, bool) and int(given) >= 0:
        found: Interactions = int(given)
    elif isinstance(given, list | tuple) and all(map(_is_pair, given)):
        pairs = [_pair(names, problem, monotone) for names in given]
        found = list({frozenset(pair): pair for pair in pairs}.values())
    else:
        raise InputError(f"interactions must be a count or like [('a', 'b')], not {given!r}.")
    if (count := found if isinstance(found, int) else len(found)) > MAX_PAIRS:
        raise InputError(f"interactions asks for {count:,} pairs; the limit is {MAX_PAIRS}.")
    return found


def _is_pair(names: Any) -> bool:
    return isinstance(names, list | tuple) and len(names) == 2


def _pair(
    names: Iterable[Hashable], problem: Problem, monotone: Mapping[int, int]
) -> tuple[int, int]:
    first, second = (_position(name, problem, "interactions") for name in names)
    for name, index in zip(names, (first, second), strict=True):
        if first == second:
            raise InputError(f"A pair needs two features, not {name!r} twice.")
        if index in monotone:
            raise InputError(f"{name!r} is monotone, which a pair could undo. Drop one of the two.")
        if pd.Series(problem.values[index - 1]).nunique(dropna=False) < 2:
            raise InputError(f"{name!r} has one value only, so it cannot be in a pair.")
    return first, second
