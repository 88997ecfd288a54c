"""What is written and removed, and what happens when writing fails."""

import errno
import os
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from dashboard.workspace import loading, training
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import Store, folder, frames, home, parts
from evinam_core.errors import InputError
from tests.dashboard.workspace.store import examples


def marks(workspace):
    return next(iter(workspace.review.marks.values()))


def note(store, workspace, text):
    marks(workspace).note(0, text)
    store.keep(workspace)
    store.flush()


def stored_note(store, id):
    return marks(Store(store.folder).open(id)).notes.get(0)


def files(store):
    return {path: path.stat().st_mtime_ns for path in store.folder.rglob("*") if path.is_file()}


def test_the_home_is_the_platforms_unless_one_is_named(monkeypatch, tmp_path_factory):
    assert home().is_relative_to(tmp_path_factory.getbasetemp())
    monkeypatch.delenv("EVINAM_HOME")
    assert home().name == "evinam"


def test_a_project_without_models_opens_without_the_slow_libraries(store, kept):
    script = (
        "import sys, pathlib; from dashboard.workspace.store import Store;"
        "store = Store(pathlib.Path(sys.argv[1])); store.open(store.entries()[0].id);"
        "assert not {'torch', 'scipy.stats', 'sklearn'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, store.folder], check=True)


def test_nothing_is_made_until_there_is_work(store):
    store.keep(Workspace())
    store.flush()
    assert store.entries() == []
    assert not store.folder.parent.exists()


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
def test_only_the_owner_can_read_anything(store, kept):
    paths = [store.folder.parent, *store.folder.parent.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}


def test_projects_are_listed_renamed_and_deleted(store, kept):
    second = examples.untrained()
    note(store, second, "new")
    store.rename(kept.id, "Ward 3")
    assert [(each.id, each.name, each.description) for each in store.entries()] == [
        (second.id, "patients.csv", "80 rows, 1 screened table, 2 marked rows"),
        (kept.id, "Ward 3", "80 rows, 1 screened table, 1 marked row"),
    ]
    store.keep(store.open(kept.id))
    store.flush()
    assert store.entries()[0].id == kept.id
    store.delete(second.id)
    note(store, second, "a late job must not bring it back")
    assert [path.name for path in store.folder.iterdir()] == [kept.id]


@pytest.mark.parametrize("id", ["..", "", "../projects", "0" * 16])
def test_an_id_reaches_only_a_project(store, kept, id):
    with pytest.raises(InputError, match="no such project"):
        store.open(id)


@pytest.mark.parametrize("restart", [False, True])
def test_only_what_changed_is_written(store, kept, restart, monkeypatch):
    if restart:
        store = Store(store.folder)
        note(store, kept := store.open(kept.id), "")
    before = files(store)
    monkeypatch.setattr(frames.pyarrow.parquet, "write_table", None)
    note(store, kept, "")
    assert files(store) == before
    note(store, kept, "changed")
    assert {path.name for path, _ in files(store).items() ^ before.items()} == {"project.sqlite"}
    assert stored_note(store, kept.id) == "changed"


def test_keeping_does_not_wait_for_the_disk(store, kept, monkeypatch):
    release, encode = threading.Event(), parts.Parts.encode
    monkeypatch.setattr(parts.Parts, "encode", lambda *args: release.wait(30) and encode(*args))
    for text in "abc":
        marks(kept).note(0, text)
        store.keep(kept)
    assert store.entries()[0].description.endswith("1 marked row")
    release.set()
    store.flush()
    assert stored_note(store, kept.id) == "c"


def test_what_nothing_refers_to_is_removed(store, kept):
    before, dataset = set(files(store)), kept.dataset
    kept.set_dataset(loading.without_corrections(dataset, "town"))
    note(store, kept, "a secret")
    assert before - set(files(store))
    kept.set_dataset(dataset)
    note(store, kept, "")
    assert set(files(store)) == before
    kept.review.remove(kept.review.current)
    store.keep(kept)
    store.flush()
    assert not [path for path in files(store) if examples.csv(12, 1) in path.read_bytes()]
    assert not [path for path in files(store) if b"a secret" in path.read_bytes()]


@pytest.mark.parametrize("resumed_by", ["keep", "flush"])
def test_a_full_disk_is_told_and_storing_resumes(store, kept, monkeypatch, resumed_by):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, new = set(files(store)), examples.untrained(rows=90)
    with monkeypatch.context() as patch:
        patch.setattr(folder.os, "fsync", full)
        kept.set_dataset(loading.without_corrections(kept.dataset, "town"))
        for each in kept, new:
            note(store, each, "in memory")
            assert "the disk is full" in store.problem(each.id)
        assert set(files(store)) == before
        assert stored_note(store, kept.id) is None
        assert marks(store.open(kept.id)).notes[0] == "in memory"
        exported = store.export(new.id)
    assert stored_note(store, examples.added(store, exported)) == "in memory"
    if resumed_by == "keep":
        store.keep(kept)
    store.flush()
    for each in kept, new:
        assert (store.problem(each.id), stored_note(store, each.id)) == (None, "in memory")


def test_deleting_makes_room_under_a_quota(store, kept):
    store.quota_bytes = int(store.entries()[0].size * 1.1)
    new = examples.untrained()
    note(store, new, "waits")
    assert "Deleting one on the Home page makes room" in store.problem(new.id)
    note(store, kept, "still fits")
    assert store.problem(kept.id) is None
    store.delete(kept.id)
    store.flush()
    assert (store.problem(new.id), stored_note(store, new.id)) == (None, "waits")


def _flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def _make_newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("pattern", "harm", "message"),
    [
        ("*.parquet", _flip_a_byte, "damaged: bytes in it have changed"),
        ("*.bin", os.remove, "damaged: a part of it is missing"),
        ("*.sqlite", os.remove, "damaged: its database"),
        ("*.sqlite", lambda path: path.write_bytes(b""), "damaged"),
        ("*.sqlite", lambda path: path.write_bytes(b"x" * 999), "damaged: its database"),
        ("*.sqlite", _make_newer, "newer EviNAM: its format is version 99"),
    ],
)
def test_a_damaged_project_harms_no_other(store, kept, pattern, harm, message):
    other = examples.untrained()
    note(store, other, "safe")
    harm(next((store.folder / kept.id).glob(pattern)))
    before = set(files(store))
    for read in store.open, store.export:
        with pytest.raises(InputError, match=message):
            read(kept.id)
    if pattern == "*.sqlite":
        note(store, kept, "in memory")
        assert "damaged, or comes from a newer" in store.problem(kept.id)
        assert store.entries()[-1].problem
    assert set(files(store)) == before
    assert stored_note(store, other.id) == "safe"
    store.delete(kept.id)
    assert [each.id for each in store.entries()] == [other.id]


def test_files_that_vanish_from_an_open_project_are_written_again(store, kept):
    for path in store.folder.glob("*/*.parquet"):
        path.unlink()
    note(store, kept, "mended")
    assert stored_note(store, kept.id) == "mended"


def test_two_servers_both_keep_their_work(store, kept):
    other = Store(store.folder)
    theirs = other.open(kept.id)
    theirs.set_dataset(loading.without_corrections(theirs.dataset, "town"))
    for turn in range(3):
        note(other, theirs, f"theirs {turn}")
        note(store, kept, f"ours {turn}")
    entries = store.entries()
    assert len(entries) == 3
    assert stored_note(store, kept.id) == "ours 2"
    copies = {stored_note(store, each.id) for each in entries if "(other copy)" in each.name}
    assert copies == {"theirs 2", "ours 1"}


def test_a_new_model_waits_for_its_page_but_not_for_a_flush(store, monkeypatch):
    monkeypatch.setattr("dashboard.workspace.store._HEAD_START_SECONDS", 3600)
    workspace = examples.untrained()
    workspace.trained = training.train(workspace.dataset)
    store.keep(workspace)
    try:
        assert not store.entries()
    finally:
        store.flush()
    assert Store(store.folder).open(workspace.id).trained.scores.rows > 0
