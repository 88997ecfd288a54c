"""The sizes of table that are accepted. Past one, the answer is a quick refusal."""

from evinam_core.errors import InputError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_EXPANSION = 100
SMALL_UNPACKED_BYTES = 100_000_000
"""Up to this size, a file may be packed more tightly than `MAX_EXPANSION`."""
MAX_FEATURES = 2_000
MAX_PAIRS = 50
MAX_CLASSES = 200
MIN_ROWS = 10
"""Of a table that is split into training and held-out rows."""
FEWEST_TRAINING_ROWS = 5


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"The table has {count:,} {what}; the limit is {limit:,}.")


def check_bytes(size: int, *, unpacked: bool = False) -> None:
    """Refuse a file that is too large, as it is or once unpacked."""
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if size > limit:
        verb = "unpacks to" if unpacked else "has"
        raise InputError(
            f"The file {verb} {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB."
        )


def check_expansion(packed: int, unpacked: int) -> None:
    """Refuse a large archive that is packed far more tightly than any workbook of data."""
    check_bytes(unpacked, unpacked=True)
    if unpacked > max(SMALL_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"The file unpacks to {unpacked / 1e6:,.0f} MB, {unpacked // packed:,} times its size; "
            f"the limit is {MAX_EXPANSION} times. Save the table as CSV."
        )


def most_unpacked(packed: int) -> int:
    """The bytes that a compressed table of this size may unpack to."""
    return min(MAX_FILE_BYTES, max(SMALL_UNPACKED_BYTES, MAX_EXPANSION * packed))


def check_sheet(rows: int, columns: int) -> None:
    """Refuse a sheet whose cells, empty ones included, would not fit in memory."""
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet reaches to row {rows:,} and column {columns:,}; the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save the table as CSV."
        )
