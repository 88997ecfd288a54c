"""A click on each page, with a thousand rows loaded and with a million.

It times the server's work and counts the bytes of what the page holds. The browser's drawing is
not included; it depends on those bytes alone. Storing and opening the project are timed too.
"""

import argparse
import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import dashboard
from benchmarks import tables
from benchmarks.scale import made_up, timed
from dashboard.workspace import batches, loading, training
from dashboard.workspace.desk import VISITORS
from dashboard.workspace.review import NewTable
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import Store
from evinam_core.data.read.options import ReadOptions

_CLICKS = 7
_BATCH_ROWS = 100_000


def _widget(widgets: Any, label: str) -> Any:
    return next(widget for widget in widgets if widget.label.startswith(label))


def _try_an_edit(app: AppTest, i: int) -> None:
    """After the click that opens the editor, each previews and reviews another range."""
    if i == 1:
        _widget(app.toggle, "Edit this shape").set_value(True)
    else:
        _widget(app.number_input, "From").set_value(i / 10)


def _judge_a_batch(app: AppTest, i: int) -> None:
    """Each click uploads other rows with true values, which get a verdict and a map."""
    workspace = VISITORS.visit(app.session_state["visitor"]).workspace
    assert workspace.trained is not None and workspace.dataset is not None
    X, y, _ = made_up("million", seed=1 + i, n_rows=min(len(workspace.dataset.table), _BATCH_ROWS))
    upload = NewTable(f"batch {i}.parquet", X.assign(target=y).to_parquet())
    batches.take(workspace.trained, workspace.review, upload)
    workspace.review.on_upload = True


# For each page, the i-th click. The Data, Train and Quality pages are simply run again.
CLICKS: dict[str, Callable[[AppTest, int], object]] = {
    "data": lambda app, i: None,
    "train": lambda app, i: None,
    "features": lambda app, i: _widget(app.selectbox, "Feature").select_index(i + 1),
    "rows": lambda app, i: _widget(app.number_input, "Row number").set_value(100 + i),
    "domain": lambda app, i: _widget(app.select_slider, "About").set_value((20, 50, 100)[i % 3]),
    "quality": lambda app, i: None,
    "features, an edit": _try_an_edit,
    "domain, a new batch": _judge_a_batch,
}


def _store_and_open(workspace: Workspace) -> dict[str, dict[str, float]]:
    """A first visit is the first write. A click is the write that follows a small change."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))

        def write() -> None:
            store.keep(workspace)
            store.flush()

        first = timed(write)
        workspace.selected_row = 1
        again = timed(write)
        if problem := store.problem(workspace.id):
            raise RuntimeError(problem)
        return {
            "storing": {"first visit": first, "click": again, "kB": store.entries()[0].size / 1e3},
            "opening": {"first visit": timed(lambda: Store(Path(folder)).open(workspace.id))},
        }


def measure(n_rows: int) -> dict[str, dict[str, float]]:
    X, y, _ = made_up("million", seed=1, n_rows=n_rows)
    visitor = secrets.token_hex(16)
    workspace = VISITORS.visit(visitor).workspace
    upload = loading.Upload("made up.parquet", X.assign(target=y).to_parquet())
    dataset = loading.load(upload, ReadOptions())
    workspace.set_dataset(dataset)
    workspace.trained = training.train(dataset)
    results = _store_and_open(workspace)
    for name, click in CLICKS.items():
        page = name.partition(",")[0]
        app = AppTest.from_file(
            str(Path(dashboard.__file__).with_name("app.py")), default_timeout=600
        )
        app.session_state["visitor"] = visitor
        app.switch_page(f"pages/{page}/{page}.py")
        seconds = []
        for turn in range(1 + _CLICKS):
            started = time.perf_counter()
            if turn:
                click(app, turn)
            if app.run().exception:
                raise RuntimeError(app.exception[0].message)
            seconds.append(time.perf_counter() - started)
        sent = sum(part.proto.ByteSize() for part in app.main if part.proto is not None)
        results[name] = {
            "first visit": seconds[0],
            "click": float(np.median(seconds[1:])),
            "kB": sent / 1e3,
        }
    VISITORS.visit(visitor).close()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[1_000, 1_000_000])
    results = {n_rows: pd.DataFrame(measure(n_rows)).T for n_rows in parser.parse_args().rows}
    tables.show_machine()
    tables.show("Seconds, by rows loaded", pd.concat(results, axis=1), digits=2)


if __name__ == "__main__":
    main()
