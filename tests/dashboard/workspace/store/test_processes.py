"""Real processes that are killed while they write, or that write at the same time."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dashboard.workspace.store import Store, folder
from tests.dashboard.workspace.store import writer

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="The writer forks")


def start(*arguments):
    command = [sys.executable, "-m", writer.__name__, *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[4], stdout=subprocess.PIPE)


def step_in(store, id):
    """Each step puts its number in both the table and a note, so a mixture of two would show."""
    workspace = store.open(id)
    (step,) = set(workspace.dataset.table["step"])
    assert workspace.review.marks["table"].notes == {0: str(step)}
    return step


def test_a_write_killed_at_any_point_leaves_a_complete_state(tmp_path, monkeypatch):
    endings = start("kill", tmp_path).communicate(timeout=300)[0].split()
    assert {*map(int, endings[:-1])} == {-signal.SIGKILL}
    assert endings[-1] == b"0"
    monkeypatch.setattr(folder, "_ABANDONED_SECONDS", -60)
    steps = []
    for point in range(len(endings)):
        store = Store(tmp_path / str(point))
        entries = store.entries()
        steps.append(step_in(store, writer.ID) if entries else 0)
        # Work goes on, and nothing of the killed write is left.
        store.keep(store.open(writer.ID) if entries else writer.at_step(1))
        store.flush()
        assert store.problem(writer.ID) is None
        left = sorted(path.suffix for path in store.folder.rglob("*"))
        assert left == ["", ".parquet", ".sqlite"]
    assert steps == sorted(steps)
    assert set(steps) == {0, 1, 2}


def test_two_processes_and_a_reader_never_see_a_mixture(tmp_path):
    store = Store(tmp_path)
    store.keep(writer.at_step(0))
    store.flush()
    writers = [start("race", tmp_path, first) for first in (100, 200)]
    while any(each.poll() is None for each in writers):
        step_in(store, writer.ID)
    assert [(each.communicate()[0], each.returncode) for each in writers] == [(b"", 0)] * 2
    last = {first + writer.STEPS - 1 for first in (100, 200)}
    assert {step_in(store, each.id) for each in store.entries()} >= last


def test_a_write_that_the_system_refuses_leaves_the_last_state(tmp_path):
    lines = start("limit", tmp_path).communicate(timeout=300)[0].decode().splitlines()
    assert lines == ["0 True", "0 False", "0 False", "0 False", "4 True"]
