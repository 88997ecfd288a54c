"""The program that test_processes.py runs."""

import itertools
import os
import signal
import sys
import threading
from pathlib import Path

import pandas as pd

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.review import Marks
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import Store
from evinam_core.data.roles import Roles

ID = "0123456789abcdef"
STEPS = 15
_DISK_CALLS = {"execute", "executescript", "mkdir", "open", "fsync", "rename", "unlink"}


def at_step(step):
    workspace, table = Workspace(), pd.DataFrame({"step": [step] * 20, "y": range(20)})
    workspace.id = ID
    workspace.set_dataset(Dataset("steps", table, Roles("y", ("step",), "regression")))
    workspace.review.marks["table"] = Marks("table", notes={0: str(step)})
    return workspace


def write(path, steps):
    store = Store(path)
    for step in steps:
        store.keep(at_step(step))
        store.flush()
        assert store.problem(ID) is None


def die_at(point):
    """Be killed after this many of the store's calls that can change something on disk."""
    calls = itertools.count()

    def watch(frame, event, called):
        touches = event == "c_return" and called.__name__ in _DISK_CALLS
        if touches and next(calls) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    threading.setprofile(watch)


def kill_at_each_point(path):
    for point in itertools.count():
        if not (child := os.fork()):
            die_at(point)
            write(path / str(point), [1, 2])
            os._exit(0)
        ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(ending, flush=True)
        if ending != -signal.SIGKILL:
            return


def outgrow_the_limit(path):
    """The system refuses to let any file grow, as on a full disk, and then relents."""
    import resource  # Windows has none.

    store, limits = Store(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    for step, size in enumerate([limits[0], 0, 1000, 5000, limits[0]]):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        store.keep(at_step(step))
        store.flush()
        stored = Store(path).open(ID).dataset.table["step"][0]
        print(stored, store.problem(ID) is None, flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "kill":
        kill_at_each_point(Path(sys.argv[2]))
    elif sys.argv[1] == "limit":
        outgrow_the_limit(Path(sys.argv[2]))
    else:
        write(Path(sys.argv[2]), range(first := int(sys.argv[3]), first + STEPS))
