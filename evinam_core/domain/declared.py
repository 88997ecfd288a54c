"""Valid ranges and labels that the user declares, which overrule what training showed."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.domain.rules import Rule
from evinam_core.errors import InputError


def declare(rule: Rule, column: Column, valid: Any) -> Rule:
    """The rule with these valid labels, or this (lowest, highest). None takes them away."""
    if valid is None:
        return replace(rule, valid_range=None, labels=None)
    is_list = isinstance(valid, Collection) and not isinstance(valid, str) and len(valid) > 0
    if column.kind == "category":
        if not is_list:
            raise InputError(
                f"{column.name!r} holds labels: declare a list of them, not {valid!r}."
            )
        return replace(rule, labels=Column.of(pd.Series([*valid] * 2, dtype="category")).levels)
    return replace(rule, valid_range=valid_range(column, valid))


def valid_range(column: Column, valid: Any) -> tuple[float, float]:
    """A (lowest, highest) as the column encodes them, with None as infinite."""
    if not isinstance(valid, Collection) or isinstance(valid, str) or len(valid) != 2:
        raise InputError(f"The range of {column.name!r} must be (lowest, highest), not {valid!r}.")
    ends = column.encode(pd.Series(list(valid), dtype=object, name=column.name))
    ends = np.where(np.isnan(ends), [-np.inf, np.inf], ends)
    if ends[0] > ends[1]:
        raise InputError(f"The range of {column.name!r} must start with its lowest value.")
    return float(ends[0]), float(ends[1])


def as_declared(rule: Rule, column: Column) -> tuple[Any, ...] | list[str] | None:
    """The reverse of `declare`."""
    if rule.valid_range is None:
        return None if rule.labels is None else list(rule.labels)
    return tuple(
        column.decode(np.array([end])).tolist()[0] if np.isfinite(end) else None
        for end in rule.valid_range
    )
