"""One visitor's projects, of which one is open."""

import threading
from functools import partial
from typing import Any

from dashboard.workspace import visitors
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.state import Workspace
from dashboard.workspace.trained import Trained


class Desk:
    """Without a ``store``, the projects are kept in memory only."""

    def __init__(self, store: Any) -> None:
        self.store = store
        self._lock = threading.RLock()
        self._held: dict[str, Workspace] = {}
        self.workspace = self._hold(Workspace())

    @property
    def title(self) -> str | None:
        """The name of the open project, or else of another in memory. None if there is no work."""
        return next((each.name for each in reversed(self._held.values()) if each.title), None)

    @property
    def previous(self) -> Workspace | None:
        """The project that was open before this one."""
        return next((each for each in list(self._held.values())[-2::-1] if each.title), None)

    def start(self, work: Dataset | Trained) -> Workspace:
        """Begin a project with a table, or with a model from a file. The open one is left as is."""
        with self._lock:
            left = self.workspace
            if left.title is not None:
                self.keep()
                self.workspace = self._hold(Workspace())
                self.workspace.openml = left.openml
            left.load_failure = None
            if isinstance(work, Dataset):
                self.workspace.set_dataset(work)
            else:
                self.workspace.open_model(work)
            self.keep()
            return self.workspace

    def open(self, project: str) -> None:
        with self._lock:
            self.keep()
            self.workspace = self._hold(self._held.pop(project))

    def keep(self) -> None:
        """Have the open project's changes stored, in the background."""
        self._keep(self.workspace)

    def close(self) -> None:
        """Stop training, finish storing and free the memory. Nothing stored is deleted."""
        with self._lock:
            for each in self._held.values():
                each.cancel_job()
                self._keep(each)
            if self.store is not None:
                self.store.flush()
            self._held.clear()
            self.workspace = self._hold(Workspace())

    def _hold(self, workspace: Workspace) -> Workspace:
        workspace.on_change = partial(self._keep, workspace)
        self._held[workspace.id] = workspace
        return workspace

    def _keep(self, workspace: Workspace) -> None:
        if self.store is not None and workspace.title is not None:
            self.store.keep(workspace)


VISITORS = visitors.Visitors(lambda: Desk(None))
