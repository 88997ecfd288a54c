"""Where a table came from, and what reading and checking it found."""

import secrets
from dataclasses import dataclass, field

import pandas as pd

from evinam_core.data.checks.isolated import Isolated
from evinam_core.data.concerns import Concerns
from evinam_core.data.openml_sets import About
from evinam_core.data.read.options import ReadOptions, SetAside
from evinam_core.data.repeats import RepeatedId
from evinam_core.data.roles import Weighting
from evinam_core.data.samples import Sample


@dataclass(frozen=True)
class Joined:
    """A first table, with its ``title`` and ``units``, and the batches that were added to it.

    ``rows`` counts each part's rows, in the table's order and by the batch's key.
    """

    title: str
    rows: dict[str, int]
    units: dict[str, str]


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes
    joined: Joined | None = None


Origin = Sample | Upload | About


@dataclass(frozen=True, eq=False)
class Facts:
    """What the Data page shows about a dataset, worked out once so that no click scans the rows.

    ``asked`` holds the user's overrides and ``used`` what the reader went by. ``problem`` says
    why the current roles cannot be trained on, and ``held_out`` what a split by group or time
    takes. ``isolated`` holds the result for each column searched so far. ``weighting`` is how
    the weights are read. ``uncorrected`` has, as they were read, the columns that ``asked`` has
    corrections for, and ``corrected`` says by column what those changed.
    ``repeated`` is a column that looks like a repeated id, until the user says that it is none.
    ``possible_dates`` has a sentence for each column of numbers that could be dates.
    """

    left_out: dict[str, str]
    summary: pd.DataFrame
    origin: Origin | None = None
    asked: ReadOptions = field(default_factory=ReadOptions)
    used: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    units: dict[str, str] = field(default_factory=dict)
    set_aside: tuple[SetAside, ...] = ()
    problem: str | None = None
    without_target: int = 0
    without_weight: int = 0
    weighting: Weighting | None = None
    could_be_counts: bool = False
    held_out: str = ""
    classes_left_out: tuple[str, ...] = ()
    repeated: RepeatedId | None = None
    possible_dates: dict[str, str] = field(default_factory=dict)
    concerns: Concerns = field(default_factory=Concerns)
    isolated: dict[str, Isolated | None] = field(default_factory=dict)
    uncorrected: dict[str, pd.Series] = field(default_factory=dict)
    corrected: dict[str, str] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(4))
