"""Take a table's file out of its compression or its zip archive."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from evinam_core.data import limits
from evinam_core.data.read.stored import DamagedFileError
from evinam_core.errors import InputError
from evinam_core.text.formatting import listed

MODEL_MANIFEST = "evinam.json"
TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".jsonl", ".sav", ".dta"}
)

_ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
_STREAMS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_CHUNK_BYTES = 1 << 22


class SavedModelError(InputError):
    """A model file was given where a table belongs."""


def unpack(content: bytes) -> bytes:
    """The file inside compressed bytes. Other bytes, a workbook's too, come back as they are."""
    if content.startswith((b"7z\xbc\xaf", b"Rar!\x1a")):
        raise InputError("The file is a 7z or RAR archive. Unpack it first.")
    try:
        for signature, opener in _STREAMS.items():
            if re.match(signature, content):
                with opener(io.BytesIO(content)) as stream:
                    return _bounded(stream, len(content))
        if content.startswith(_ZIP) and zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                    with archive.open(_table_in(archive.namelist())) as stream:
                        return _bounded(stream, len(content))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise DamagedFileError(
            "The file cannot be unpacked. It may be incomplete, or protected by a password."
        ) from error
    return content


def _table_in(names: list[str]) -> str:
    """The only table among an archive's files, which may include a read-me and hidden ones."""
    if MODEL_MANIFEST in names:
        raise SavedModelError(
            "This is a saved EviNAM model, not a table. Open it on the Train page, or give it to "
            "'evinam score' together with a table."
        )
    files = [name for name in names if not re.search(r"/$|(^|/)(\.(?!/)|__MACOSX/)", name)]
    tables = [name for name in files if PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES]
    found = tables or files
    if len(found) == 1:
        return found[0]
    if not found:
        raise InputError("The archive is empty.")
    raise InputError(
        f"The archive holds several files: {listed([repr(name) for name in found], most=4)}. "
        "Unpack it, and use one of them."
    )


def _bounded(stream: Any, packed: int) -> bytes:
    """A stated size may be false or absent, so the bytes are counted as they come."""
    most, unpacked = limits.most_unpacked(packed), io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        unpacked.write(chunk)
        if unpacked.tell() > most:
            raise InputError(
                f"The file unpacks to more than {most / 1e6:,.0f} MB, which is the limit for a "
                "compressed file of its size."
            )
    return unpacked.getvalue()
