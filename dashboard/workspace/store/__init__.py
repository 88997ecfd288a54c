"""A visitor's projects on disk. docs/projects.md describes the format and what it promises."""

import logging
import os
import re
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from dashboard.workspace.state import Workspace
from dashboard.workspace.store import errors, project_file
from dashboard.workspace.store.folder import Folder, sweep
from dashboard.workspace.store.keeper import Keeper
from dashboard.workspace.store.schema import Project

_ID = re.compile(r"[0-9a-f]{16}")
_LOG = logging.getLogger(__name__)
# Storing a model takes longer than training it, and Python's threads share one core. So the page
# that first shows a model gets this long to be drawn before the model is stored.
_HEAD_START_SECONDS = 2.0


def home() -> Path:
    """The folder for all projects. It is made, for its owner only, with the first of them."""
    chosen = os.environ.get("EVINAM_HOME")
    return Path(chosen or platformdirs.user_data_dir("evinam", False)).expanduser().absolute()


@dataclass(frozen=True)
class Entry:
    """A project in a list. ``changed`` is in seconds since 1970, and ``size`` in bytes."""

    id: str
    name: str
    changed: float
    size: int
    description: str
    problem: str | None = None


class Store:
    """The projects in one ``folder``, which is not made until there is work to keep."""

    def __init__(self, folder: Path, quota_bytes: int | None = None) -> None:
        self.folder, self.quota_bytes = folder, quota_bytes
        self._keepers: dict[str, Keeper] = {}
        self._waiting: dict[str, tuple[str, Project]] = {}
        self._failed: dict[str, tuple[str, Project]] = {}
        self._problems: dict[str, str] = {}
        self._deleted: set[str] = set()
        self._last_kept: str | None = None
        self._writer: threading.Thread | None = None
        self._models_met: weakref.WeakSet[object] = weakref.WeakSet()
        self._not_before, self._hurry = 0.0, threading.Event()
        # The pages take only the first, which is never held for long. Take the second before it.
        self._lock, self._disk_lock = threading.Lock(), threading.RLock()

    def entries(self) -> list[Entry]:
        """The projects on disk, starting with the one that was last worked on."""
        sweep(self.folder)
        found = []
        for folder in self._folders():
            id, size = folder.path.name, folder.size()
            try:
                head = folder.head()
                entry = Entry(id, head.name, head.changed, size, head.description, self.problem(id))
                found.append((head.used, entry))
            except errors.ProjectError as error:
                with suppress(FileNotFoundError):
                    changed = folder.path.stat().st_mtime
                    found.append(
                        (0, Entry(id, "Unreadable project", changed, size, "", str(error)))
                    )
        return [entry for _, entry in sorted(found, key=lambda each: -each[0])]

    def keep(self, workspace: Workspace) -> None:
        """Have what changed written in the background, and any failed write tried again."""
        project = Project.of(workspace)
        if (shown := project.trained) is not None and shown.model not in self._models_met:
            self._models_met.add(shown.model)
            self._not_before = time.monotonic() + _HEAD_START_SECONDS
        if not project.is_empty:
            self._queue({workspace.id: (workspace.name, project)})

    def flush(self) -> None:
        """Wait until all that was kept is written, or has failed once more."""
        self._queue({})
        while (writer := self._writer) is not None:
            self._hurry.set()
            writer.join()

    def problem(self, id: str) -> str | None:
        """Why the project's last write failed, if it did."""
        return self._problems.get(id)

    def open(self, id: str) -> Workspace:
        """The project as it was last kept. An ``InputError`` says why it cannot be opened."""
        self.flush()
        with self._disk_lock:
            if id in self._failed:
                name, project = self._failed[id]
            else:
                keeper = Keeper(self._existing(id).path)
                name, project = keeper.open()
                self._keepers[id] = keeper
        workspace = project.workspace(name)
        workspace.id = id
        return workspace

    def rename(self, id: str, name: str) -> None:
        self.flush()
        with self._disk_lock, _refusing("renamed"):
            if id in self._failed:
                self._failed[id] = name, self._failed[id][1]
                return
            with self._existing(id).writing() as writing:
                writing.put_head(writing.head._replace(name=name))

    def delete(self, id: str) -> None:
        """Remove the project's files. Keeping it again has no effect."""
        with self._disk_lock, _refusing("deleted"):
            self._folder(id).delete()
            with self._lock:
                self._deleted.add(id)
                for each in (self._keepers, self._waiting, self._failed, self._problems):
                    each.pop(id, None)
        self._queue({})  # There may be room now for a project that had none.

    def export(self, id: str) -> bytes:
        """The project as one file, with any changes that could not be stored."""
        self.flush()
        if unstored := self._failed.get(id):
            return project_file.write(*unstored)
        head, contents = self._existing(id).read()
        return project_file.pack(head.name, head.root, contents)

    def _queue(self, work: dict[str, tuple[str, Project]]) -> None:
        with self._lock:
            # Only a project's latest state waits, and the one on show is written last.
            before = self._failed | self._waiting
            self._waiting = {id: each for id, each in before.items() if id not in work} | work
            if self._waiting and self._writer is None:
                # Not a daemon, so that a server which is told to stop finishes writing first.
                writer = threading.Thread(target=self._write_all, name="evinam-store", daemon=False)
                self._hurry.clear()
                writer.start()
                self._writer = writer

    def _write_all(self) -> None:
        while True:
            self._hurry.wait(self._not_before - time.monotonic())
            with self._disk_lock:
                with self._lock:
                    if not self._waiting:
                        self._writer = None
                        return
                    id = next(iter(self._waiting))
                    work = self._waiting.pop(id)
                    # Or it would be queued again, and overwrite the newer state.
                    self._failed.pop(id, None)
                if id not in self._deleted:
                    self._write(id, *work)

    def _write(self, id: str, name: str, project: Project) -> None:
        try:
            folder = self._folder(id)
            self._keepers.setdefault(id, Keeper(folder.path)).write(name, project, self._check_room)
        except Exception as error:
            problem = (
                f"This project's latest changes are not stored: {errors.why_not_stored(error)}. "
                "You can work on, and storing is tried again at each step. Until it succeeds, "
                "download the project to keep them."
            )
            if problem != self.problem(id):
                _LOG.warning("A project could not be stored: %r", error)
            with self._lock:
                self._failed[id], self._problems[id] = (name, project), problem
            return
        self._problems.pop(id, None)
        if id != self._last_kept:
            self._last_kept = id
            folder.mark_used()

    def _check_room(self, growth: int) -> None:
        limit = self.quota_bytes
        if limit is not None and 0 < growth > limit - sum(each.size() for each in self._folders()):
            raise errors.QuotaError(
                f"your projects would take more than the {limit / 1e6:,g} MB that this server "
                "allows. Deleting one on the Home page makes room"
            )

    def _folders(self) -> list[Folder]:
        return [Folder(path) for path in self.folder.glob("*") if _ID.fullmatch(path.name)]

    def _folder(self, id: str) -> Folder:
        if not _ID.fullmatch(id):
            raise errors.ProjectError("There is no such project.")
        return Folder(self.folder / id)

    def _existing(self, id: str) -> Folder:
        if not (folder := self._folder(id)).path.exists():
            raise errors.ProjectError("There is no such project. It may have been deleted.")
        return folder


@contextmanager
def _refusing(done: str) -> Iterator[None]:
    try:
        yield
    except errors.ProjectError:
        raise
    except Exception as error:
        why = errors.why_not_stored(error)
        raise errors.ProjectError(f"The project could not be {done}: {why}.") from error
