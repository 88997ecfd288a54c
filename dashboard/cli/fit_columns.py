"""Which columns ``evinam fit`` uses, and what it says about them before training."""

import csv
import shlex
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dashboard.cli.terminal import remark, say
from evinam_core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evinam_core.data.read.options import Corrections
    from evinam_core.data.roles import Roles, Task

_MOST_CONCERNS = 10


def names_in(given: tuple[str, ...]) -> tuple[str, ...]:
    """The names in options such as ``A,B``."""
    rows = csv.reader(given, skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name)


def corrected(
    table: "pd.DataFrame", target: str, blank_isolated: tuple[str, ...]
) -> "tuple[pd.DataFrame, Corrections]":
    """The table with some columns' isolated values missing, and a ticked target as yes and no."""
    from evinam_core.data.checks.isolated import find_isolated
    from evinam_core.data.columns import match_columns
    from evinam_core.data.read.corrections import as_missing, correct, tick_box

    names, corrections = list(table.columns), {}
    for at in match_columns(blank_isolated, names, "There is no column {} to blank."):
        found = find_isolated(table.iloc[:, at])
        count = len(found.rows) if found else 0
        say(f"Isolated values in {names[at]!r} treated as missing: {count:,}.")
        if found:
            corrections[names[at]] = as_missing(table.iloc[found.rows, at].unique())
    # `choose_roles` has the fuller message for a target that is not there.
    with suppress(InputError):
        target = names[match_columns([target], names)[0]]
    ticks = tick_box(table[target]) if target in names else {}
    if ticks:
        corrections[target] = ticks
    table, told = correct(table, corrections)
    remark([told[target]] if ticks else [])
    return table, corrections


def point_out(table: "pd.DataFrame", roles: "Roles", row_numbers: "np.ndarray") -> None:
    """Note each concern, with the option that meets it."""
    from evinam_core.data.concerns import find_concerns

    found = find_concerns(table, roles)
    for lines, advice in (
        ([each.describe() for each in found.giveaways], "Leave it out with --ignore."),
        (
            [each.describe(row_numbers) for each in found.isolated],
            "Treat such values as missing with --blank-isolated.",
        ),
        ([each.describe() for each in found.alike], "Keep just one, and --ignore the others."),
        ([each.describe() for each in found.combinations], "Leave one out with --ignore."),
    ):
        remark(f"{line} {advice}" for line in lines[:_MOST_CONCERNS])
        if len(lines) > _MOST_CONCERNS:
            remark([f"There are {len(lines) - _MOST_CONCERNS:,} more of that kind."])


def with_noticed_groups(table: "pd.DataFrame", roles: "Roles") -> "Roles":
    """Make an id that repeats the groups. Says what was assumed, and how to change it."""
    from evinam_core.data.repeats import find_repeated_id

    found = find_repeated_id(table, besides=[roles.target, roles.weights, roles.time])
    if found is None:
        return roles
    if found.sure:
        roles = found.as_groups(roles)
        say(f"{found.describe()} {found.effect(roles)} Undo that with --no-groups.")
    elif roles.time is None:
        remark(
            [
                f"{found.describe()} The scores assume that you will predict for these same ones. "
                f"For new ones, add --groups {shlex.quote(found.column)}."
            ]
        )
    return roles


def choose_roles(
    table: "pd.DataFrame",
    target: str,
    task: "Task | None",
    ignored: tuple[str, ...],
    **special: str | None,
) -> "Roles":
    """``special`` names the groups, time, weights and ids. Says which columns are left out."""
    from evinam_core.data.columns import match_columns
    from evinam_core.data.roles import columns_to_leave_out, suggest_roles

    names = list(table.columns)

    def column(name: str, purpose: str) -> str:
        try:
            return names[match_columns([name], names, f"There is no column {{}} {purpose}.")[0]]
        except InputError as error:
            listed = ", ".join(map(repr, names[:30])) + ", ..." * (len(names) > 30)
            which = "not ignored " * bool(ignored)
            raise InputError(f"{error} The columns {which}are {listed}.") from error

    target = column(target, "to predict")
    given: dict[str, Any] = {
        role: column(name, f"for --{role}") for role, name in special.items() if name is not None
    }
    left_out = columns_to_leave_out(table)
    for name, reason in left_out.items():
        if name not in (target, *given.values()):
            say(f"Left out {name!r}. {reason}")
    roles = suggest_roles(table, target, left_out=left_out)
    # A time may carry a trend, but held-out groups would all be new to the model.
    ids = given.pop("ids", None)
    others = {ids, given.get("weights"), None if "time" in given else given.get("groups")}
    features = tuple(name for name in roles.features if name not in others)
    return replace(
        roles, features=features, task=task or roles.task, row_names=ids or roles.row_names, **given
    )
