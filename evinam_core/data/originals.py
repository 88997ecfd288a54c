"""The rows of a table that was read, as its file has them, for writing them out again."""

import numpy as np
import pandas as pd

from evinam_core.data.read.grid import Grid
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.read.verbatim import verbatim_frame, verbatim_grid
from evinam_core.data.tables import open_cells, read_with_notes


def original_rows(content: bytes, options: ReadOptions) -> pd.DataFrame:
    """The rows that `read_with_notes` keeps, in the types that the file stores, or else as text.

    >>> original_rows(b"lot,price\\n007,2.50\\n008,4\\nTotal,6.50\\n", ReadOptions())
       lot price
    0  007  2.50
    1  008     4
    """
    reading = read_with_notes(content, options)
    cells, _, _ = open_cells(content, reading.options, exact=True)
    if not isinstance(cells, Grid):
        found = verbatim_frame(cells)
    elif cells.values is not None:
        found = verbatim_grid(cells, (), reading.options.header_row)
    else:
        return reading.written
    kept = np.searchsorted(found.row_numbers, reading.row_numbers)
    rows = found.table.iloc[kept].reset_index(drop=True)
    # The reader's names are the better ones, since it joins a header of several rows.
    return (
        rows.set_axis(reading.table.columns, axis=1) if rows.shape == reading.table.shape else rows
    )
