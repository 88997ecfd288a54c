"""Where each visitor's projects are stored, with how much room and for how long."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from dashboard.workspace.allowance import Allowance
from dashboard.workspace.identities import OWNER, OwnerKey, is_browser
from dashboard.workspace.store import Store

_MB = 1_000_000
_DAY = 24 * 3600
# An empty file in a visitor's folder. Its time of change is when the folder may be deleted, so a
# server with other options keeps the promise that was made.
_DEADLINE = "keep-until"


class Storage:
    """Nothing is stored until `start` is called.

    The data folder has the owner's projects in ``owner/``. Those of other browsers are in
    ``local/`` if only this computer could connect, and otherwise in ``visitors/``. Only the last
    have a quota and a lifetime.
    """

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.home: Path | None = None
        self.key: OwnerKey | None = None
        self.allowance: Allowance | None = None
        self._clock = clock
        self._lock = threading.RLock()
        # A visitor in memory reserves their whole quota, so the total holds whatever they upload.
        self._reserved: dict[str, int] = {}
        self._used: dict[str, int] = {}

    def start(self, home: Path, allowance: Allowance | None) -> None:
        """Store projects in ``home``. A shared server has an ``allowance``."""
        home.mkdir(0o700, parents=True, exist_ok=True)
        # The data folder may be one that the user chose, and shares for other files.
        for name in (OWNER, "local", "visitors"):
            (home / name).mkdir(0o700, exist_ok=True)
        self.key, self.home, self.allowance = OwnerKey.of(home), home, allowance
        self.sweep(dict)

    def store_for(self, visitor: str) -> Store | None:
        """The visitor's store, or None if their work stays in memory."""
        folder = self._folder(visitor)
        if folder is None:
            return None
        if self.allowance is None or not self._is_limited(folder):
            return Store(folder)
        with self._lock:
            taken = self._used | self._reserved
            free = self.allowance.total_mb * _MB - sum(taken.values()) + taken.get(visitor, 0)
            quota = max(0, min(self.allowance.quota_mb * _MB, free))
            if quota < _MB and not folder.exists():
                self._reserved.pop(visitor, None)
                return None
            self._reserved[visitor] = max(quota, self._used.get(visitor, 0))
            self._renew(folder, 0)
            return Store(folder, self._reserved[visitor])

    def sentence(self, visitor: str) -> str:
        """Where this visitor's data are kept and for how long. Call `store_for` first."""
        folder = self._folder(visitor)
        in_memory = "Your projects are in the server's memory only"
        if self.home is None:
            return f"{in_memory}, and are gone when it stops or after you leave."
        if folder is None:
            return f"{in_memory}, and are gone if you refresh, since this browser blocks cookies."
        if visitor == OWNER:
            return f"Your projects are kept in {folder} until you delete them."
        if self.allowance is None or not self._is_limited(folder):
            return (
                f"This browser's projects are kept in {folder.parent} until you delete them. If "
                "you started EviNAM, open the second link in its terminal. That shows your own "
                "projects, and adds this browser's to them."
            )
        if (quota := self._reserved.get(visitor)) is None:
            return f"{in_memory}, since it has no room for them. Download those that you need."
        return (
            f"Your projects are kept on the server, up to {quota // _MB:,} MB, until "
            f"{self.allowance.lifetime} after your last visit. Only this browser "
            "shows them, but whoever runs the server can read the files."
        )

    def give_to_owner(self, visitor: str) -> None:
        """Move a visitor's projects to the owner's folder. Their work must be closed."""
        source, target = self._folder(visitor), self._folder(OWNER)
        if source is None or target is None:
            return
        with self._lock, suppress(OSError):  # What cannot be moved stays whole where it is.
            for project in filter(Path.is_dir, list(source.iterdir())):
                project.rename(target / project.name)
            shutil.rmtree(source)

    def sweep(self, absences: Callable[[], Mapping[str, float]]) -> None:
        """Delete expired folders, and count the rest. ``absences`` is that of `Visitors`."""
        if self.home is None:
            return
        with self._lock:
            in_memory = absences()
            gone = self._reserved.keys() - in_memory.keys()
        used = {}
        for folder in self.home.glob("visitors/*"):
            if not is_browser(visitor := folder.name):
                continue
            with self._lock, suppress(OSError):
                if visitor in in_memory and self.allowance is not None:
                    self._renew(folder, in_memory[visitor])
                elif self._deadline(folder) < self._clock():
                    shutil.rmtree(folder)
                    continue
            # Only a visitor in memory can change their folder.
            unchanged = visitor in self._used and visitor not in self._reserved
            used[visitor] = self._used[visitor] if unchanged else _size(folder)
        with self._lock:
            self._used = used
            for visitor in gone - absences().keys():
                self._reserved.pop(visitor, None)

    def _folder(self, visitor: str) -> Path | None:
        if self.home is None or not (visitor == OWNER or is_browser(visitor)):
            return None
        if visitor == OWNER:
            return self.home / OWNER
        local, shared = self.home / "local" / visitor, self.home / "visitors" / visitor
        return local if self.allowance is None or local.exists() else shared

    def _is_limited(self, folder: Path) -> bool:
        return self.home is not None and folder.parent == self.home / "visitors"

    def _renew(self, folder: Path, absence: float) -> None:
        assert self.allowance is not None
        deadline = self._clock() - absence + self.allowance.days * _DAY
        with suppress(OSError):  # There is no folder until there is work.
            (folder / _DEADLINE).touch()
            os.utime(folder / _DEADLINE, (deadline, deadline))

    def _deadline(self, folder: Path) -> float:
        try:
            return (folder / _DEADLINE).stat().st_mtime
        except FileNotFoundError:  # The server was killed before its next sweep.
            return folder.stat().st_mtime + (self.allowance or Allowance()).days * _DAY


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # A file may be replaced meanwhile.
                total += Path(parent, name).stat().st_size
    return total


STORAGE = Storage()
