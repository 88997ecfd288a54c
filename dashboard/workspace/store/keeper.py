"""Brings one project's folder up to date with what is in memory."""

import hashlib
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from dashboard.workspace.store.folder import Folder, Head
from dashboard.workspace.store.parts import Parts
from dashboard.workspace.store.schema import Project


class Keeper:
    """It remembers what it last read or wrote, so that it writes only what has changed."""

    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self._parts = Parts()
        self._token = secrets.token_hex(8)
        self._name = self._root = self._stored_root = ""

    def open(self) -> tuple[str, Project]:
        head, contents = self._folder.read()
        project = self._parts.decode(head.root, contents)
        self._name, self._stored_root = head.name, head.root
        # Not the stored root, if a field has been added since: opening alone is no change.
        self._root, _ = self._parts.encode(project)
        return head.name, project

    def write(self, name: str, project: Project, check_room: Callable[[int], None]) -> None:
        """``check_room`` gets the number of bytes by which the project is about to grow."""
        root, names = self._parts.encode(project)
        if (name, root) == (self._name, self._root):
            return
        with self._folder.writing() as writing:
            head = writing.head
            if head.root not in ("", self._stored_root, root):
                self._set_aside(head, check_room)
            if not names <= writing.present | self._parts.unstored.keys():
                self._parts = Parts()  # Some have gone from the disk since they were written.
                root, names = self._parts.encode(project)
            added = sum(len(self._parts.unstored[each]) for each in names - writing.present)
            check_room(added - writing.size_of(writing.present - names))
            # A name that was given elsewhere stays, unless one has been given here too.
            kept, now = head.name if name == self._name and head.root else name, time.time()
            head = Head(kept, project.description, now, now, root, self._token)
            writing.put(head, names, self._parts.unstored)
        self._parts.unstored = {}
        self._name, self._root, self._stored_root = name, root, root

    def _set_aside(self, head: Head, check_room: Callable[[int], None]) -> None:
        """Keep what another server has written as a project of its own, rather than lose it.

        Each server's work goes to the same copy every time, until someone works on that copy.
        """
        copy = self._folder
        while copy is self._folder or (copy.path.exists() and copy.head().writer != head.writer):
            digest = hashlib.sha256(f"{copy.path.name} {head.writer}".encode()).hexdigest()
            copy = Folder(copy.path.with_name(digest[:16]))
        _, contents = self._folder.read()
        check_room(self._folder.size() - copy.size())
        with copy.writing() as writing:
            writing.put(head._replace(name=f"{head.name} (other copy)"), set(contents), contents)
