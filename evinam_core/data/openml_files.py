"""A data set's file: fetched from OpenML, checked, and kept in the client's cache.

The client's own download has no usable time-out, no limit on size, and refuses an ARFF file that
is not UTF-8. So the bytes are fetched here, under the names that the client would give them.
"""

import hashlib
import os
import re
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from evinam_core.data import limits
from evinam_core.data.openml_client import (
    Deadline,
    OpenMLUnavailableError,
    cache_folder,
    client,
    result,
    start,
)
from evinam_core.data.read.stored import is_arff
from evinam_core.errors import InputError

PARQUET_SILENCE = 10.0
"""Seconds without a byte, after which the ARFF file is tried instead."""
ARFF_SILENCE = 120.0

_transfers: dict[Path, Future[Path]] = {}
_transfers_lock = threading.Lock()


class _DamagedTransferError(OpenMLUnavailableError):
    """What arrived is not the file that was described."""


@dataclass(frozen=True)
class SetFiles:
    """Where a data set is, on the server and in the cache."""

    id: int
    arff_url: str
    md5: str | None

    @classmethod
    def of(cls, described: Any) -> "SetFiles":
        """From the client's ``OpenMLDataset``."""
        return cls(described.dataset_id, described.url, described.md5_checksum)

    @property
    def folder(self) -> Path:
        return cache_folder() / "datasets" / str(self.id)

    @property
    def parquet(self) -> Path:
        return self.folder / f"dataset_{self.id}.pq"

    @property
    def arff(self) -> Path:
        return self.folder / "dataset.arff"

    @property
    def description(self) -> Path:
        return self.folder / "description.xml"

    def field(self, name: str) -> str | None:
        """A field of the cached description, for those that the client does not pass on."""
        try:
            return ElementTree.parse(self.description).findtext(f"{{*}}{name}")
        except (OSError, ElementTree.ParseError):
            return None

    def cached(self) -> Path | None:
        """A whole copy on disk, if there is one."""
        for path, is_whole in ((self.parquet, _is_whole_parquet), (self.arff, self._is_whole_arff)):
            with suppress(OSError):
                if is_whole(path):
                    return path
        return None

    def fetch(self, deadline: Deadline, try_parquet: bool) -> Path:
        """Download the set, or join a download of it that is under way."""
        with _transfers_lock:
            for folder in [folder for folder, future in _transfers.items() if future.done()]:
                del _transfers[folder]
            if self.folder not in _transfers:
                _transfers[self.folder] = start(
                    lambda: self._fetch(deadline, try_parquet), deadline
                )
            transfer = _transfers[self.folder]
        return result(transfer, deadline, self.id)

    def _fetch(self, deadline: Deadline, try_parquet: bool) -> Path:
        import requests

        if path := self.cached():  # An earlier download may have ended since the caller looked.
            return path
        skipped = os.environ.get("OPENML_SKIP_PARQUET", "").lower() == "true"
        # The server gives this address for every dense set, whether or not a file is there.
        if try_parquet and not skipped and (url := self.field("parquet_url")):
            silence = min(PARQUET_SILENCE, deadline.seconds / 3)
            refused = client().exceptions.OpenMLServerException
            with suppress(requests.RequestException, refused, _DamagedTransferError):
                return _save(url, self.parquet, _is_whole_parquet, silence)
        key = client().config.apikey or None  # It opens the user's private sets.
        try:
            return _save(self.arff_url, self.arff, self._is_whole_arff, ARFF_SILENCE, key)
        except (requests.HTTPError, _DamagedTransferError):
            # The cached address or checksum may be out of date, so the next try asks afresh.
            self.description.unlink(missing_ok=True)
            raise

    def _is_whole_arff(self, path: Path) -> bool:
        content = path.read_bytes()
        if self.md5 is None:
            return is_arff(content[:1_000_000].decode("utf-8-sig", errors="replace"))
        # On Windows the client saves its own downloads with every \n turned into \r\n.
        return _md5(content) == self.md5 or _md5(content.replace(b"\r\n", b"\n")) == self.md5


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def _is_whole_parquet(path: Path) -> bool:
    """OpenML has no checksum for Parquet, but such a file starts and ends with the same mark."""
    with path.open("rb") as file:
        if file.read(4) != b"PAR1":
            return False
        file.seek(-4, os.SEEK_END)
        return file.tell() > 0 and file.read() == b"PAR1"


def _save(
    url: str, path: Path, is_whole: Callable[[Path], bool], silence: float, key: str | None = None
) -> Path:
    """Download to ``path``, which is left as it was unless the whole file arrives."""
    import requests

    partial = path.with_name(f"{uuid.uuid4().hex}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with requests.get(url, {"api_key": key}, stream=True, timeout=silence) as reply:
            if not reply.ok and (code := re.search(r"<oml:code>(\d+)<", reply.text)):
                raise client().exceptions.OpenMLServerException(reply.reason, code=int(code[1]))
            reply.raise_for_status()
            limits.check_bytes(int(reply.headers.get("Content-Length", 0)))
            with partial.open("wb") as file:
                for chunk in reply.iter_content(1 << 20):
                    file.write(chunk)
                    # A compressed reply does not say beforehand how long its file is.
                    if file.tell() > limits.MAX_FILE_BYTES:
                        raise InputError(
                            f"The file is over the limit of {limits.MAX_FILE_BYTES / 1e6:,.0f} MB."
                        )
        if not is_whole(partial):
            raise _DamagedTransferError("The file from OpenML arrived damaged. Try again.")
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
