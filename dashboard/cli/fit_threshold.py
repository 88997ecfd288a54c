"""The ``--threshold`` of ``evinam fit``."""

import math
from typing import TYPE_CHECKING, NamedTuple

import click

from evinam_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from evinam_core.data.roles import Roles


class Threshold(NamedTuple):
    """The option as typed. Without a ``label``, the chance is that of the second class."""

    label: str
    chance: float

    def setting(self, target: "pd.Series", roles: "Roles") -> float:
        """The classifier's ``threshold``, given the ``target`` of the rows it will learn from."""
        from evinam_core.domain.screening import class_labels
        from evinam_core.estimators.inputs import class_codes
        from evinam_core.text.decisions import for_class

        classes = class_labels(class_codes(target)[0]) if roles.task == "classification" else []
        if len(classes) != 2:
            has = f"has {len(classes):,}" if classes else "is a number"
            raise InputError(f"--threshold needs two classes, and {roles.target!r} {has}.")
        if self.label and self.label not in classes:
            raise InputError(
                f"There is no class {self.label!r} for --threshold. The classes are "
                f"{classes[0]!r} and {classes[1]!r}."
            )
        return for_class(self.chance, classes.index(self.label) if self.label else 1)


def _parse(context: click.Context, option: click.Parameter, text: str | None) -> Threshold | None:
    if text is None:
        return None
    label, _, number = text.rpartition("=")
    try:
        chance = float(number)
    except ValueError:
        chance = math.nan
    if not 0 <= chance <= 1:
        raise click.BadParameter(f"{number!r} is not a chance from 0 to 1, such as 0.06.")
    return Threshold(label.strip(), chance)


option = click.option(
    "--threshold",
    metavar="[CLASS=]CHANCE",
    callback=_parse,
    help="Of two classes, predict this one from this chance on, as in died=0.06. Without a name, "
    "it is the second in sorted order.  [default: predict the likelier class]",
)
