"""One project on disk: an SQLite database, and the files that it lists.

A write first puts new files beside the old, then commits the database, and only then removes the
files that are no longer listed. So the listed ones are complete wherever it is cut off. The
database's locks also guard the files against other processes.
"""

import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from dashboard.workspace.store import errors
from dashboard.workspace.store.schema import PART_NAME, VERSION, check_intact

DATABASE = "project.sqlite"

_PATIENCE_SECONDS = 30
_ABANDONED_SECONDS = 3600
_FAILURES = (OSError, sqlite3.Error, errors.ProjectError)
_TABLES = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    PRAGMA user_version = {VERSION};
    CREATE TABLE project (name, description, changed, used, root, writer);
    INSERT INTO project VALUES ('', '', 0, 0, '', '');
    CREATE TABLE parts (name TEXT PRIMARY KEY, record TEXT);
    COMMIT;
"""


class Head(NamedTuple):
    """The times are in seconds since 1970. ``writer`` is a token of the store that last wrote."""

    name: str
    description: str
    changed: float
    used: float
    root: str
    writer: str


class Writing:
    """A transaction, during which no other process writes to the project."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self._path, self._database = path, database
        self.head = _head(database)
        self._listed = _listed(database)
        self.present = {name for name in self._listed if _is_record(name)}
        self.present |= self._listed.intersection(each.name for each in path.iterdir())

    def size_of(self, names: set[str]) -> int:
        """The bytes of some parts that are ``present``."""
        records = dict(self._database.execute("SELECT name, length(record) FROM parts"))
        return sum(records[name] or (self._path / name).stat().st_size for name in names)

    def put(self, head: Head, names: set[str], contents: Mapping[str, bytes]) -> None:
        """Make these the project's parts. ``contents`` has at least those not yet ``present``."""
        run = self._database.execute
        for name in self._listed - names:
            run("DELETE FROM parts WHERE name = ?", [name])
        for name in names - self.present:
            if not _is_record(name):
                _write_file(self._path / name, contents[name])
            record = contents[name].decode() if _is_record(name) else None
            run("INSERT OR REPLACE INTO parts VALUES (?, ?)", [name, record])
        _sync_folder(self._path)
        self.put_head(head)

    def put_head(self, head: Head) -> None:
        columns = ", ".join(f"{name} = ?" for name in Head._fields)
        self._database.execute(f"UPDATE project SET {columns}", head)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def head(self) -> Head:
        with errors.as_damage("its database cannot be read"), self._begun("DEFERRED") as database:
            return _head(database)

    def read(self) -> tuple[Head, dict[str, bytes]]:
        """The head, and the content of each part, which is intact."""
        with errors.as_damage("its database cannot be read"), self._begun("DEFERRED") as database:
            head, contents = _head(database), {}
            # No writer can commit until this transaction ends, so no listed file is removed.
            for name, record in database.execute("SELECT name, record FROM parts").fetchall():
                errors.require(PART_NAME.fullmatch(name), "its database cannot be read")
                file = self.path / name
                errors.require(_is_record(name) or file.exists(), "a part of it is missing")
                contents[name] = record.encode() if _is_record(name) else file.read_bytes()
        check_intact(contents)
        return head, contents

    @contextmanager
    def writing(self) -> Iterator[Writing]:
        """A transaction. A new project appears only once its first one is complete."""
        if not self.path.exists():
            with self._drafted() as draft, draft.writing() as writing:
                yield writing
            return
        try:
            with self._begun("IMMEDIATE") as database:
                yield Writing(self.path, database)
                database.execute("COMMIT")
        finally:
            self._remove_unlisted()

    def mark_used(self) -> None:
        """Move the project to the top of the list, if the disk allows."""
        with suppress(*_FAILURES), self._begun("IMMEDIATE") as database:
            database.execute("UPDATE project SET used = ?", [time.time()])
            database.execute("COMMIT")
        self._remove_unlisted()  # What a write that was cut off has left.

    def size(self) -> int:
        total = 0
        for file in self.path.glob("*"):
            with suppress(FileNotFoundError):
                total += file.stat().st_size
        return total

    def delete(self) -> None:
        """Renamed first, so that being cut off cannot leave half a project in the list."""
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path.rename(self._hidden("deleted")))

    def _remove_unlisted(self) -> None:
        # If this fails, the next write does it.
        with suppress(*_FAILURES), self._begun("IMMEDIATE") as database:
            _head(database)  # Refuses a newer format, whose files may be listed elsewhere.
            listed = _listed(database)
            for file in self.path.iterdir():
                if PART_NAME.match(file.name) and file.name not in listed:
                    file.unlink()

    @contextmanager
    def _begun(self, kind: str) -> Iterator[sqlite3.Connection]:
        address = f"{(self.path / DATABASE).absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, _PATIENCE_SECONDS, uri=True)) as database:
            database.execute("PRAGMA secure_delete = ON")  # A deleted note leaves no trace.
            database.execute(f"BEGIN {kind}")
            yield database

    @contextmanager
    def _drafted(self) -> Iterator["Folder"]:
        draft = self._hidden("draft")
        try:
            for folder in [*reversed(draft.parents), draft]:
                if not folder.is_dir():
                    folder.mkdir(0o700, exist_ok=True)
            (draft / DATABASE).touch(0o600)
            with closing(sqlite3.connect(draft / DATABASE)) as database:
                database.executescript(_TABLES)
            yield Folder(draft)
            draft.rename(self.path)
            _sync_folder(self.path.parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _hidden(self, suffix: str) -> Path:
        return self.path.with_name(f".{secrets.token_hex(8)}.{suffix}")


def sweep(parent: Path) -> None:
    """Remove what killed processes left of the projects that they were making or deleting."""
    with suppress(OSError):
        oldest = time.time() - _ABANDONED_SECONDS
        drafts = [path for path in parent.glob(".*.draft") if path.stat().st_mtime < oldest]
        for path in [*drafts, *parent.glob(".*.deleted")]:
            shutil.rmtree(path, ignore_errors=True)


def _head(database: sqlite3.Connection) -> Head:
    errors.check_version(database.execute("PRAGMA user_version").fetchone()[0], VERSION)
    return Head(*database.execute(f"SELECT {', '.join(Head._fields)} FROM project").fetchone())


def _listed(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM parts")}


def _is_record(name: str) -> bool:
    return name.endswith(".json")


def _write_file(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.part")
    draft.touch(0o600)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _sync_folder(path: Path) -> None:
    """Make new names outlast a power cut, on the systems that let a folder be opened."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
