"""The two waits that every user meets, in this checkout and in another, side by side.

One is from the command to the example's first shape in Chromium. The other is Train's work on
20,000 rows. The checkouts take turns, and the quickest turn of each counts.
"""

import argparse
import compileall
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from benchmarks import tables
from benchmarks.features import large

ROOT = Path(__file__).parent.parent
_ROWS = 20_000
_TRAIN = """
import sys, time
import pandas as pd
try:
    from dashboard.workspace import training
except ImportError:  # An older checkout has it at the top of the package.
    from dashboard import training
from evinam_core.data.roles import Roles

table, target = pd.read_parquet(sys.argv[1]), sys.argv[2]
task = "classification" if table[target].dtype == bool else "regression"
roles = Roles(target, tuple(table.columns[:-2]), task)
training.train(training.Dataset("warm-up", table.head(500), roles))
started = time.perf_counter()
training.train(training.Dataset("flights", table, roles))
print(time.perf_counter() - started)
"""


def to_first_shape(checkout: Path, browser: Browser) -> dict[str, float]:
    command = [sys.executable, "-m", "dashboard", "--port", "0", "--no-browser"]
    with tempfile.TemporaryDirectory() as home, browser.new_page() as page:
        page.set_default_timeout(120_000)
        environment = os.environ | {"EVINAM_HOME": home, "PYTHONUNBUFFERED": "1"}
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=checkout, env=environment, stdout=subprocess.PIPE
        ) as server:
            try:
                assert server.stdout is not None
                page.goto(re.findall(r"http://\S+", server.stdout.readline().decode())[0])
                page.get_by_role("button", name="See an example").click()
                clicked = time.perf_counter()
                # Locators look only twice a second, which is too coarse for this.
                page.wait_for_function(
                    "document.querySelector('[class*=st-key-shape-] .js-plotly-plot .trace')",
                    polling=20,
                )
                return {
                    "command to the click on the example": clicked - started,
                    "command to the first shape": time.perf_counter() - started,
                }
            finally:
                server.kill()


def to_train(checkout: Path, file: Path, target: str) -> float:
    command = [sys.executable, "-c", _TRAIN, str(file), target]
    return float(subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--turns", type=int, default=2)
    options = parser.parse_args()
    checkouts = {"this": ROOT, "other": options.against}
    for checkout in checkouts.values():
        for package in ("dashboard", "evinam_core"):
            compileall.compile_dir(checkout / package, quiet=1)  # As installing would.

    turns: dict[str, list[dict[str, float]]] = {name: [] for name in checkouts}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file, flights = Path(folder) / "flights.parquet", large()[0].sample(_ROWS, random_state=0)
        flights.assign(long_haul=flights["air_time"] > 150).to_parquet(file, index=False)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(options.turns):
            for name, checkout in checkouts.items():
                seconds = to_first_shape(checkout, browser)
                seconds["Train, a number"] = to_train(checkout, file, "air_time")
                seconds["Train, two classes"] = to_train(checkout, file, "long_haul")
                turns[name].append(seconds)
    results = pd.DataFrame({name: pd.DataFrame(each).min() for name, each in turns.items()})
    tables.show_machine()
    tables.show("Seconds", results.assign(ratio=results["this"] / results["other"]), digits=2)


if __name__ == "__main__":
    main()
