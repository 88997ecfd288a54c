"""A click on each page, with a thousand rows loaded and with a million.

It times the server's work and counts the bytes of what the page holds. The browser's drawing is
not included; it depends on those bytes alone.
"""

import argparse
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import dashboard
from benchmarks import tables
from benchmarks.scale import made_up
from dashboard.workspace import loading, training
from dashboard.workspace.desk import VISITORS
from evinam_core.data.read.options import ReadOptions

_CLICKS = 7


def _widget(widgets: Any, label: str) -> Any:
    return next(widget for widget in widgets if widget.label.startswith(label))


# For each page, the i-th click. The Data, Train and Quality pages are simply run again.
CLICKS: dict[str, Callable[[AppTest, int], object]] = {
    "data": lambda app, i: None,
    "train": lambda app, i: None,
    "features": lambda app, i: _widget(app.selectbox, "Feature").select_index(i + 1),
    "rows": lambda app, i: _widget(app.number_input, "Row number").set_value(100 + i),
    "domain": lambda app, i: _widget(app.select_slider, "About").set_value((20, 50, 100)[i % 3]),
    "quality": lambda app, i: None,
}


def measure(n_rows: int) -> dict[str, dict[str, float]]:
    X, y, _ = made_up("million", seed=1, n_rows=n_rows)
    visitor = secrets.token_hex(16)
    workspace = VISITORS.visit(visitor).workspace
    upload = loading.Upload("made up.parquet", X.assign(target=y).to_parquet())
    dataset = loading.load(upload, ReadOptions())
    workspace.set_dataset(dataset)
    workspace.trained = training.train(dataset)
    results = {}
    for page, click in CLICKS.items():
        app = AppTest.from_file(
            str(Path(dashboard.__file__).with_name("app.py")), default_timeout=600
        )
        app.session_state["visitor"] = visitor
        app.switch_page(f"pages/{page}/{page}.py")
        seconds = []
        for turn in range(1 + _CLICKS):
            if turn:
                click(app, turn)
            started = time.perf_counter()
            if app.run().exception:
                raise RuntimeError(app.exception[0].message)
            seconds.append(time.perf_counter() - started)
        sent = sum(part.proto.ByteSize() for part in app.main if part.proto is not None)
        results[page] = {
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
