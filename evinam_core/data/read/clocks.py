"""Read times of day, on the 24-hour clock or with AM and PM."""

import numpy as np
import pandas as pd
import pyarrow as pa

from evinam_core.data.cycles import DAY
from evinam_core.data.read.cells import Cells, fits
from evinam_core.data.read.grid import as_numpy, matches
from evinam_core.text.formatting import format_clock

_REST = r":[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_CLOCK = rf"(?:[01]?\d|2[0-3]){_REST}|24:00(?::00)?|(?:0?[1-9]|1[0-2])(?:{_REST})?\pZ?[ap]\.?m\.?"


def holds_clocks(cells: Cells) -> bool:
    """Whether a column is one of times of day, but for a few strays."""
    read = matches(cells.spellings, _CLOCK)
    return fits(read, np.bincount(cells.codes, minlength=len(read)), cells.absent)


def parse_clocks(spellings: pa.Array) -> pd.Categorical:
    """Trimmed cells in one spelling, which sorts by time. Those that are no time are missing.

    >>> parse_clocks(pa.array(["4:05", "12:30:15 AM", "8:47:00 pm", "24:00", "25:10"])).tolist()
    ['04:05', '00:30:15', '20:47', '00:00', nan]
    """
    read = matches(spellings, _CLOCK)
    text = pd.Series(as_numpy(spellings.filter(read)), dtype=object).str.lower()
    parts = text.str.extract(r"(\d+)(?::(\d+))?(?::([\d.]+))?\s?([ap])?")
    hours, minutes, seconds = parts[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
    hours = np.where(parts[3].isna(), hours, hours % 12 + 12 * (parts[3] == "p"))
    since_midnight = np.round(3600 * hours + 60 * minutes + seconds) % DAY
    codes = np.full(len(spellings), -1)
    distinct, codes[read] = np.unique(since_midnight, return_inverse=True)
    return pd.Categorical.from_codes(codes, list(map(format_clock, distinct)), ordered=True)
