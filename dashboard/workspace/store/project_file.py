"""A project as one file: a zip of a manifest and the parts. Nothing in it is trusted."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import BinaryIO

from dashboard.workspace.store import errors
from dashboard.workspace.store.errors import ProjectError
from dashboard.workspace.store.parts import Parts
from dashboard.workspace.store.schema import PART_NAME, VERSION, Project, check_intact
from evinam_core.data import limits
from evinam_core.data.read.archives import MODEL_MANIFEST

SUFFIX = ".evinam-project"
MANIFEST = "evinam-project.json"
MAX_BYTES = limits.MAX_UNPACKED_BYTES
MAX_MEMBERS = 100_000

_FORMAT = "evinam-project"
_FOREIGN = f"This is not an EviNAM project. Those come from the Home page, and end in {SUFFIX}."
_MEMBER_SIGNATURE = b"PK\x01\x02"
# Where a zip states the name of its first member.
_FIRST_NAME_AT = 30


def pack(name: str, root: str, contents: Mapping[str, bytes]) -> bytes:
    manifest = {"format": _FORMAT, "version": VERSION, "name": name, "root": root}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))
        for part in sorted(contents):
            zipped.writestr(zipfile.ZipInfo(part), contents[part])
    return buffer.getvalue()


def write(name: str, project: Project) -> bytes:
    """The file of a project that is in memory."""
    parts = Parts()
    root, _ = parts.encode(project)
    return pack(name, root, parts.unstored)


def read(file: BinaryIO) -> tuple[str, Project]:
    """The name and the project. Members are only read into memory, never unpacked to a path."""
    data = file.read(MAX_BYTES + 1)
    errors.check_size(len(data), MAX_BYTES)
    if begins_with(data, MODEL_MANIFEST):
        raise ProjectError("This is a saved model, not a project. Open it on the Train page.")
    if not begins_with(data, MANIFEST):
        raise ProjectError(_FOREIGN if data else "The file is empty, so it holds no project.")
    # Counted beforehand, because listing millions of members would take minutes.
    errors.require(data.count(_MEMBER_SIGNATURE) <= MAX_MEMBERS, "it has too many parts")
    with errors.as_damage("its file is cut short, or bytes in it have changed"):
        contents = _members(data)
        manifest = json.loads(contents.pop(MANIFEST))
        if manifest["format"] != _FORMAT:
            raise ProjectError(_FOREIGN)
        errors.check_version(manifest["version"], VERSION)
        errors.require(all(map(PART_NAME.fullmatch, contents)), "it holds a file that is no part")
        check_intact(contents)
        name, root = manifest["name"], manifest["root"]
        errors.require(isinstance(name, str), "it has no name")
    return name, Parts().decode(root, contents, most_bytes=2 * MAX_BYTES)


def begins_with(data: bytes, member: str) -> bool:
    """Whether this is a zip, whole or not, whose first member has this name."""
    return data.startswith(b"PK") and data.startswith(member.encode(), _FIRST_NAME_AT)


def _members(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        members = zipped.infolist()
        # Without compression, and with no members that overlap, nothing outgrows the file.
        plain = all(each.compress_type == zipfile.ZIP_STORED for each in members)
        errors.require(plain, "it has been zipped again")
        honest = sum(each.compress_size for each in members) <= len(data)
        errors.require(honest, "its parts are not of their stated size")
        return {each.filename: zipped.read(each) for each in members}
