"""Refuse a compressed file that would not fit in memory, before it is unpacked."""

import io
import re
import zipfile
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from evinam_core.data import limits

_CHUNK_BYTES = 1 << 22
# Cells that are only formatted close their own tag, and take no memory.
_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')
_SHARED = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)')


def check_workbook(content: bytes) -> None:
    """A zipped workbook can unpack hugely, repeat one long text, or put two cells far apart."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_expansion(len(content), sum(part.file_size for part in archive.infolist()))
        names = archive.namelist()
        texts = b"".join(archive.read(n) for n in names if n.lower().endswith("sharedstrings.xml"))
        lengths = np.diff([0, *(end.end() for end in re.finditer(rb"si>(?<!<si>)", texts))])
        repeated = 0
        for name in names:
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            # A sheet states its own extent, but that may be absent, stale or mere formatting.
            height = width = 0
            for chunk in xml_chunks(archive, name):
                if cells := _CELL.findall(chunk):
                    height = max(height, int(cells[-1][1]))
                    width = max(width, *map(column_number, {letters for letters, _ in cells}))
                limits.check_sheet(height, width)
                if len(lengths) and lengths.max() > 100:
                    used = np.array(_SHARED.findall(chunk), dtype=np.int64)
                    repeated += int(lengths.take(used, mode="clip").sum())
                    limits.check_bytes(repeated, unpacked=True)


def check_parquet(content: bytes) -> None:
    """Parquet stores a repeated value once, so its stated sizes say little about its text."""
    file = ParquetFile(pa.BufferReader(content))
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns)
    groups = [facts.row_group(at) for at in range(facts.num_row_groups)]
    limits.check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
    size = 0
    for at in range(facts.num_columns):
        column, chunks = facts.schema.column(at), [group.column(at) for group in groups]
        size += sum(chunk.num_values for chunk in chunks) * max(column.length, 8)
        limits.check_bytes(size, unpacked=True)
        if column.physical_type != "BYTE_ARRAY" or not facts.num_rows:
            continue
        if column.path in file.schema_arrow.names and not any(
            "DELTA" in encoding for chunk in chunks for encoding in chunk.encodings
        ):
            coded = ParquetFile(pa.BufferReader(content), metadata=facts, read_dictionary=[at])
            batches = coded.iter_batches(1 << 20, columns=[column.path])
        else:  # No value is longer than its chunk, so a batch of this many rows fits.
            longest = max(chunk.total_uncompressed_size for chunk in chunks)
            rows = max(1, limits.MAX_UNPACKED_BYTES // 2 // longest)
            batches = file.iter_batches(min(rows, 1 << 16), columns=[column.path])
        for batch in batches:
            size += sum(map(_decoded_bytes, batch.columns))
            limits.check_bytes(size, unpacked=True)


def _decoded_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return cells.nbytes
    return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0


def xml_chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A part's XML in pieces that overlap, so that no cell is missed."""
    with archive.open(name) as part:
        tail = b""
        while chunk := part.read(_CHUNK_BYTES):
            yield tail + chunk
            tail = chunk[-100:]


def column_number(letters: bytes) -> int:
    """A sheet's column by its letters, counting from 1."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
