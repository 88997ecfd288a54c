"""The container: a zip of one JSON manifest and .npy arrays, none of whose claims is trusted."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.lib import format as npy

from evinam_core.data.limits import MAX_FILE_BYTES
from evinam_core.data.read.archives import MODEL_MANIFEST
from evinam_core.errors import InputError

VERSION = 2
MAX_BYTES = MAX_FILE_BYTES
MAX_MANIFEST_BYTES = 50_000_000
MAX_MEMBERS = 100_000

Arrays: TypeAlias = dict[str, np.ndarray]

_FORMAT = "evinam-model"
_FOREIGN = "This is not an EviNAM model file. Those come from saving a model, and end in .evinam."
_MEMBER_SIGNATURE = b"PK\x01\x02"
# Where a zip states the name of its first member.
_FIRST_NAME = slice(30, 30 + len(MODEL_MANIFEST))


def require(holds: Any, fault: str) -> None:
    """Refuse the file as damaged unless this holds."""
    if not holds:
        raise _damaged(fault)


@contextmanager
def as_damage(fault: str) -> Iterator[None]:
    """Blame the file for any error: zipfile, json, numpy and torch raise a dozen kinds."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise _damaged(fault) from error


def _damaged(fault: str) -> InputError:
    return InputError(f"The model file is damaged: {fault}. Get a fresh copy of it.")


def pack(record: Any, arrays: Arrays) -> bytes:
    """The file's bytes, which depend on nothing else: no date goes in."""
    manifest = {"format": _FORMAT, "version": VERSION, "model": record}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo(MODEL_MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with zipped.open(zipfile.ZipInfo(name), "w") as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def unpack(file: BinaryIO) -> tuple[int, Any, Arrays]:
    """The format's version, the model's record, and its arrays by name."""
    data = _read_bounded(file)
    ours = data[_FIRST_NAME] == MODEL_MANIFEST.encode()
    # Counted beforehand, because listing millions of members would take minutes.
    crowded = data.count(_MEMBER_SIGNATURE) > MAX_MEMBERS
    with as_damage("it is cut short, or bytes in it have changed"):
        if not ours and (crowded or not zipfile.is_zipfile(io.BytesIO(data))):
            raise InputError(_FOREIGN if data else "The file is empty, so it holds no model.")
        require(not crowded, f"it has over {MAX_MEMBERS:,} parts")
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            if not ours and MODEL_MANIFEST not in zipped.namelist():
                raise InputError(_FOREIGN)
            _check_size(zipped.getinfo(MODEL_MANIFEST).file_size, MAX_MANIFEST_BYTES, "'s manifest")
            _check_size(sum(info.file_size for info in zipped.infolist()), MAX_BYTES, ", unpacked,")
            version, record = _record(json.loads(_member(zipped, MODEL_MANIFEST)))
            names = set(zipped.namelist()) - {MODEL_MANIFEST}
            return version, record, {name: _array(_member(zipped, name)) for name in names}


def _read_bounded(file: BinaryIO) -> bytes:
    if file.seekable():
        start = file.tell()
        _check_size(file.seek(0, io.SEEK_END) - start, MAX_BYTES)
        file.seek(start)
    buffer = io.BytesIO()
    while chunk := file.read(2**20):
        buffer.write(chunk)
        _check_size(buffer.tell(), MAX_BYTES)
    return buffer.getvalue()


def _check_size(size: int, limit: int, part: str = "") -> None:
    if size > limit:
        raise InputError(f"The model file{part} is larger than the limit of {limit / 1e6:,.0f} MB.")


def _member(zipped: zipfile.ZipFile, name: str) -> bytes:
    info = zipped.getinfo(name)
    # Only these two methods stop at the stated size while they unpack.
    bounded = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(bounded, "it is compressed in an unknown way")
    with zipped.open(info) as member:
        return member.read(info.file_size)


def _record(manifest: Any) -> tuple[int, Any]:
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise InputError(_FOREIGN)
    version = manifest.get("version")
    require(type(version) is int and version >= 1, "it states no version")
    if manifest["version"] > VERSION:
        raise InputError(
            f"The model file comes from a newer EviNAM: its format is version {version}, and "
            f"this one reads up to version {VERSION}. Update EviNAM to open it."
        )
    return manifest["version"], manifest["model"]


def _array(data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
    require(npy.read_magic(file) == (1, 0), "an array is in an unknown format")
    shape, _, dtype = npy.read_array_header_1_0(file)
    require(dtype.kind in "biufUMm" and dtype.itemsize, "an array has a type that is not allowed")
    # numpy would set aside as much memory as the header asks for.
    honest = math.prod(shape) * dtype.itemsize == len(data) - file.tell()
    require(honest and max(shape, default=0) <= MAX_BYTES, "an array is not of its stated size")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
