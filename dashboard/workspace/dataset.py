"""A visitor's table, with its columns' roles."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from dashboard.workspace.facts import Facts
    from evinam_core.data.roles import Roles


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with a RangeIndex, and its columns' roles. Read ``facts`` through `facts_of`."""

    title: str
    table: pd.DataFrame
    roles: "Roles"
    description: str = ""
    credit: str = ""
    facts: "Facts | None" = None
