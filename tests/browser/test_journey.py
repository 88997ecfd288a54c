"""The first click, and what must survive a refresh."""

import signal
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import chart, go_to, press, sees, settle, upload

# Training waits for a file, so that a test can look at a running job for as long as it needs.
HELD_TRAINING = """
import os
from dashboard.workspace import training
from evinam_core.progress import Progress

train = training.train

def held(dataset, *, progress, cancel, **settings):
    progress(Progress(0.25, 1.0))
    while not os.path.exists("go") and not cancel.wait(0.05):
        pass
    return train(dataset, progress=progress, cancel=cancel, **settings)

training.train = held
"""

# The Train page polls for advice for ever.
ENDLESS_ADVICE = """
from dashboard.workspace import jobs, training

training.advise = lambda workspace, trained: (jobs.Job(print), None)
"""

# A busy browser goes on polling a page that the server has left. This one repeats its last poll.
LATE_POLLS = """() => new Promise(started => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (poll) {
        WebSocket.prototype.send = send;
        const copy = poll.slice();
        setInterval(() => location.pathname === "/train" && this.send(copy), 20);
        started();
    };
})"""


@pytest.fixture(scope="module")
def server(serve):
    return serve()


@pytest.fixture
def houses(tmp_path):
    rng = np.random.default_rng(0)
    area, town = rng.uniform(30, 200, 400).round(1), rng.choice(["North", "South"], 400)
    price = (2 * area + 50 * (town == "North") + rng.normal(0, 10, 400)).round(1)
    path = tmp_path / "houses.csv"
    pd.DataFrame({"Area": area, "Town": town, "Price": price}).to_csv(path, index=False)
    return path


def test_home_is_one_click_from_shapes(server, visit):
    page = visit(server.url)
    press(page, "See an example")
    expect(page.locator("[class*=st-key-shape-] .js-plotly-plot").first).to_contain_text("GDP")


def test_a_late_poll_does_not_blank_the_next_page(serve, visit):
    page = visit(serve(ENDLESS_ADVICE).url)
    press(page, "See an example")
    sees(page, "What matters most")
    go_to(page, "Train")
    sees(page, "Looking for ways")
    settle(page)
    page.evaluate(LATE_POLLS)
    press(page, "See what drives it")
    expect(page.locator("[class*=st-key-shape-] .js-plotly-plot").first).to_contain_text("GDP")
    settle(page)
    sees(page, "What matters most")


def test_work_survives_a_refresh_and_a_link_does_not_share_it(server, visit, houses):
    first = visit(f"{server.url}/data")
    upload(first, houses)
    first.reload()
    sees(first, "houses.csv")
    go_to(first, "Train")
    first.reload()
    sees(first, "houses.csv")

    second = visit(first.url)
    sees(second, "There is no data yet")
    go_to(second, "Data")
    upload(second, houses.rename(houses.with_name("flats.csv")))
    first.reload()
    sees(first, "houses.csv")
    assert "flats" not in first.inner_text("body")


def test_a_running_job_survives_a_refresh_and_can_be_cancelled(serve, visit):
    server = serve(HELD_TRAINING)
    page = visit(server.url)
    press(page, "See an example")
    sees(page, "Training: 25%")
    go_to(page, "Train")
    page.reload()
    chart(page, "train-live-loss")
    press(page, "Cancel")
    sees(page, "Training was cancelled.")

    press(page, "Train the model")
    sees(page, "Training: 25%")
    page.reload()
    sees(page, "Training: 25%")
    server.log.with_name("go").touch()
    sees(page, "rows that it had not seen")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process.")
def test_ctrl_c_during_a_job_exits_cleanly(serve, visit):
    server = serve(HELD_TRAINING)
    page = visit(server.url)
    press(page, "See an example")
    sees(page, "Training: 25%")
    server.send_signal(signal.SIGINT)
    assert server.wait(timeout=90) == 0
    assert "Traceback" not in server.log.read_text()
