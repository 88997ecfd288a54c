"""One visitor's projects, of which one is open."""

import threading
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from dashboard.workspace import loading, visitors, warmup
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.state import Workspace
from dashboard.workspace.storage import STORAGE
from dashboard.workspace.store import Entry, Store, project_file
from dashboard.workspace.store.schema import Project
from dashboard.workspace.trained import Trained
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.samples import Sample
from evinam_core.errors import InputError


class Desk:
    """Without a ``store``, the projects are kept in memory only.

    The open project is read from the store only once a page needs it, since that loads torch.
    ``failure`` says why it could not be, until a page has shown that.
    """

    def __init__(self, store: Store | None) -> None:
        self.store = store
        self.failure: str | None = None
        self._lock = threading.RLock()
        self._open: Workspace | None = None
        self._held: dict[str, Workspace] = {}  # In the order in which they were last opened.

    @property
    def workspace(self) -> Workspace:
        """The open project: at first the one that was open last, or else an empty one."""
        if (current := self._open) is not None:
            return current
        with self._lock:
            if self._open is None and (last := self.current) is not None:
                try:
                    self.open(last.id)
                except InputError as error:
                    self.failure = f"Your last project could not be opened. {error}"
            return self._open or self._take_up(Workspace())

    @property
    def is_loaded(self) -> bool:
        """Whether `workspace` is there at once."""
        return self._open is not None

    @property
    def current(self) -> Entry | None:
        """The project that `workspace` is or would be, unless that is empty."""
        if self._open is not None and self._open.title is None:
            return None
        return next(iter(self.projects()), None)

    @property
    def previous(self) -> Workspace | None:
        """The project that was open before this one, if it is still in memory."""
        return next((each for each in self._in_memory() if each is not self._open), None)

    @property
    def title(self) -> str | None:
        """The name of the latest project in memory. None if there is none."""
        return next((each.name for each in self._in_memory()), None)

    def projects(self) -> list[Entry]:
        """Every project, stored or not, starting with the one that was open last.

        One that is only in memory has a size of 0, and no time of change.
        """
        stored = {each.id: each for each in self.store.entries()} if self.store else {}
        held = []
        for each in self._in_memory():
            # The store may lag behind, or have nothing yet.
            entry = stored.pop(each.id, None)
            changed, size = (entry.changed, entry.size) if entry else (0, 0)
            description = Project.of(each).description
            held.append(Entry(each.id, each.name, changed, size, description, self._problem(each)))
        return [*held, *stored.values()]

    def problems(self) -> list[tuple[Workspace, str]]:
        """The projects whose latest changes are not stored, each with the reason."""
        return [(each, why) for each in self._in_memory() if (why := self._problem(each))]

    def start(self, work: Dataset | Trained) -> Workspace:
        """Begin a project with a table, or with a model from a file. The open one is left as is."""
        with self._lock:
            new = self._open
            if new is None or new.title is not None:
                new = Workspace()
            if isinstance(work, Dataset):
                new.set_dataset(work)
            else:
                new.open_model(work)
            return self._take_up(new)

    def start_sample(self, sample: Sample) -> Workspace:
        """Open the project that goes by a sample's name, and begin one only if there is none."""
        with self._lock:
            for entry in self.projects():
                if entry.name == sample.title:
                    with suppress(InputError):
                        self.open(entry.id)
                        if self.workspace.title == sample.title:
                            return self.workspace
            return self.start(loading.load(sample, ReadOptions()))

    def add(self, file: BinaryIO) -> Workspace:
        """Open a project file as a new project, even if there is no room to store it."""
        warmup.training_ready.wait()
        name, project = project_file.read(file)
        with self._lock:
            return self._take_up(project.workspace(name))

    def open(self, project: str) -> None:
        """Take up another project. Training that is under way goes on in the one that is left."""
        with self._lock:
            self._take_up(self._held.get(project) or self._stored().open(project))

    def rename(self, project: str, name: str) -> None:
        if not (name := " ".join(name.split())):
            raise InputError("A project needs a name.")
        with self._lock:
            if (held := self._held.get(project)) is None:
                self._stored().rename(project, name)
            else:
                held.name = name
                self._keep(held)

    def delete(self, project: str) -> None:
        with self._lock:
            if self.store is not None:
                self.store.delete(project)
            if (held := self._held.pop(project, None)) is not None:
                held.cancel_job()
                if held is self._open:
                    self._open = None

    def export(self, project: str) -> bytes:
        """The project as one file, for `add`."""
        held = self._held.get(project)
        if held is None:
            return self._stored().export(project)
        if self.store is None:
            return project_file.write(held.name, Project.of(held))
        self._keep(held)
        return self.store.export(project)

    def keep(self) -> None:
        """Have the open project's changes stored, in the background."""
        if self.store is not None and (current := self._open) is not None:
            self.store.keep(current)

    def close(self) -> bool:
        """Stop training, finish storing and free the memory. True if unstored work is lost."""
        with self._lock:
            for each in self._held.values():
                each.cancel_job()
                self._keep(each)
            if self.store is not None:
                self.store.flush()
            lost = bool(self.problems() if self.store else self._in_memory())
            self._open, self._held = None, {}
            return lost

    def _take_up(self, workspace: Workspace) -> Workspace:
        if (left := self._open) is not None:
            self.keep()
            workspace.openml, left.load_failure = left.openml, None
        workspace.on_change = partial(self._keep, workspace)
        self._held.pop(workspace.id, None)
        self._open = self._held[workspace.id] = workspace
        self.keep()
        self._free_memory()
        return workspace

    def _free_memory(self) -> None:
        """Let go of the projects that are safely stored, except for the last two."""
        if self.store is not None and (older := self._in_memory()[2:]):
            safe = {entry.id for entry in self.store.entries() if entry.problem is None}
            for each in older:
                if each.id in safe and not each.training:
                    each.cancel_job()
                    del self._held[each.id]

    def _keep(self, workspace: Workspace) -> None:
        if self.store is not None:
            self.store.keep(workspace)
            if workspace is not self._open:
                self.keep()  # The store takes the last one kept for the open one.

    def _in_memory(self) -> list[Workspace]:
        return [each for each in list(self._held.values())[::-1] if each.title is not None]

    def _problem(self, workspace: Workspace) -> str | None:
        return None if self.store is None else self.store.problem(workspace.id)

    def _stored(self) -> Store:
        if self.store is None:
            raise InputError("There is no such project. It may have been deleted.")
        return self.store


VISITORS = visitors.Visitors(lambda visitor: Desk(STORAGE.store_for(visitor)))
