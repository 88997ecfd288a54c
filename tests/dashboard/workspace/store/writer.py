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
from dashboard.workspace.store import Store, folder
from evinam_core.data.roles import Roles

ID = "0123456789abcdef"
STEPS = 30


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
    """Be killed just before the line of folder.py that is run after ``point`` others."""
    lines = itertools.count()

    def trace(frame, event, argument):
        if event == "line" and next(lines) == point:
            os.kill(os.getpid(), signal.SIGKILL)
        # A comprehension changes nothing on disk.
        code = frame.f_code
        return trace if code.co_filename == folder.__file__ and "<" not in code.co_name else None

    threading.settrace(trace)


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


if __name__ == "__main__":
    if sys.argv[1] == "kill":
        kill_at_each_point(Path(sys.argv[2]))
    else:
        write(Path(sys.argv[2]), range(first := int(sys.argv[3]), first + STEPS))
