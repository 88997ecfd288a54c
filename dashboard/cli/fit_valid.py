"""The ``--valid`` of ``evinam fit``."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import click

from dashboard.cli.fit_columns import names_in
from evinam_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

option = click.option(
    "--valid",
    multiple=True,
    metavar="COLUMN=VALUES",
    help="What a feature may hold, such as age=0..120, dose=0.. or site=A,B. Screening flags any "
    "other value. May be repeated.",
)


def declarations(given: tuple[str, ...], features: "pd.DataFrame") -> dict[Hashable, Any]:
    """The options as a model's ``declaring`` takes them, checked before any time goes on a fit."""
    from evinam_core.data.columns import Column, match_columns
    from evinam_core.domain.declared import valid_range

    found: dict[Hashable, Any] = {}
    for text in given:
        name, _, values = text.rpartition("=")
        if not name or not values:
            raise InputError(f"--valid takes COLUMN=LOW..HIGH or COLUMN=A,B, not {text!r}.")
        (at,) = match_columns([name], list(features.columns), "--valid names no feature: {}.")
        column = Column.of(features.iloc[:, at])
        if column.kind == "category":
            found[column.name] = list(names_in((values,)))
        elif values.count("..") == 1:
            found[column.name] = tuple(end.strip() or None for end in values.split(".."))
            valid_range(column, found[column.name])
        else:
            raise InputError(f"{column.name!r} takes a range: --valid {name}=LOW..HIGH.")
    return found
