"""Writing a file so that it is either complete or not there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from evinam_core.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` if the block ends without an error.

    A file that is replaced hands on its permissions, and a symbolic link is followed. A path that
    cannot be written is an ``InputError``, raised on entry wherever that can be known.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with atomic_write(Path(folder, "note")) as file:
    ...         _ = file.write(b"whole")
    ...     Path(folder, "note").read_bytes()
    b'whole'
    """
    try:
        target = Path(os.path.realpath(path))
        if problem := _problem(target):
            raise InputError(f"Cannot write {path}: {problem}.")
        draft = target.with_name(f".evinam-{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {(error.strerror or str(error)).lower()}."
        ) from error


def _problem(target: Path) -> str:
    if not target.parent.is_dir():
        return f"there is no folder {target.parent}"
    if not target.exists():
        return ""
    if not target.is_file():
        return "it is a folder" if target.is_dir() else "it is not an ordinary file"
    # Renaming over a read-only file would succeed, against its owner's wish.
    return "" if os.access(target, os.W_OK) else "it is read-only"
